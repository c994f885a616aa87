"""The quantities that monitors report: their usual headings, units and possible values."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.config.monitor import Quantity
from aerostrata.physics.humidity import ZERO_CELSIUS
from aerostrata.readers.table import key

#: For each spelling of a unit, as `unit_key` gives it: the factor and offset to the canonical unit.
Units = Mapping[str, tuple[float, float]]


def _scales(**factors: float) -> Units:
    return {name: (factor, 0.0) for name, factor in factors.items()}


MASS = _scales(ugm3=1, ugcm3=1, ugclcm3=1, ngm3=1e-3, ngcm3=1e-3, mgm3=1e3)
# Networks for acid deposition count sulfate as its sulfur, and nitrogen species as their nitrogen.
_SULFATE = {**MASS, **_scales(ugsm3=96.06 / 32.06)}
_NITRATE = {**MASS, **_scales(ugnm3=62.005 / 14.007)}
_AMMONIUM = {**MASS, **_scales(ugnm3=18.039 / 14.007)}
_OPTICAL = _scales(mm1=1e-6, km1=1e-3, m1=1)
_TEMPERATURE = (
    dict.fromkeys(("c", "degc", "oc", "celsius"), (1.0, ZERO_CELSIUS))
    | dict.fromkeys(("f", "degf"), (5 / 9, 459.67 * 5 / 9))
    | dict.fromkeys(("k", "kelvin"), (1.0, 0.0))
)
_HUMIDITY = {"%": (1.0, 0.0), "%rh": (1.0, 0.0), **_scales(percent=1, pct=1, fraction=100)}
_PRESSURE = _scales(hpa=100, mbar=100, mb=100, pa=1, kpa=1e3, mmhg=133.322, inhg=3386.39)
_SPEED = _scales(ms=1, ms1=1, mps=1, kmh=1 / 3.6, kt=0.514444, knots=0.514444, mph=0.44704)
_ANGLE = {"": (1.0, 0.0), **_scales(deg=1, degree=1, degrees=1)}
_DEPTH = {"mm": (1e-3, 0.0), "in": (0.0254, 0.0)}


@dataclass(frozen=True)
class Kind:
    """How a quantity appears in tables."""

    #: A pattern for the `key` of its heading in a plain table, without the unit.
    names: str
    units: Units
    #: The unit of a plain table that states none.
    usual_unit: str
    #: In the canonical unit. Instruments' noise reaches below zero.
    possible: tuple[float, float]
    #: In the usual unit: a longer column that never passes this is in some other unit.
    surely_reached: float = -np.inf


QUANTITIES: dict[Quantity, Kind] = {
    "pm1": Kind(r"pm1(?:\.0)?", MASS, "ug/m3", (-20, 5000), 0.1),
    "pm25": Kind(r"pm-?2[.p-]?5|细颗粒物", MASS, "ug/m3", (-20, 5000), 0.3),
    "pm10": Kind(r"pm-?10", MASS, "ug/m3", (-20, 30000), 0.3),
    "sulfate": Kind(r"sul(?:f|ph)ate|so4(?:2-)?|硫酸盐", _SULFATE, "ug/m3", (-5, 500)),
    "nitrate": Kind(r"nitrate|no3-?|硝酸盐", _NITRATE, "ug/m3", (-5, 500)),
    "ammonium": Kind(r"ammonium|nh4\+?|铵盐", _AMMONIUM, "ug/m3", (-5, 500)),
    "chloride": Kind(r"chloride|chl|cl-", MASS, "ug/m3", (-5, 500)),
    "organic_matter": Kind(r"organicmatter|organics|org|om", MASS, "ug/m3", (-10, 3000)),
    "organic_carbon": Kind(r"organiccarbon|oc|有机碳", MASS, "ug/m3", (-10, 2000)),
    "black_carbon": Kind(r"blackcarbon|e?bc|elementalcarbon|ec|黑碳", MASS, "ug/m3", (-10, 200)),
    "scattering_dry": Kind("scatteringdry", _OPTICAL, "Mm-1", (-2e-5, 0.05), 0.5),
    "extinction_dry": Kind("extinctiondry", _OPTICAL, "Mm-1", (-2e-5, 0.05), 1),
    "extinction": Kind("extinction", _OPTICAL, "Mm-1", (-2e-5, 0.2), 1),
    "temperature": Kind(
        r"(?:air|ambient)?temp(?:erature)?|at|气温|温度", _TEMPERATURE, "C", (183, 333)
    ),
    "dew_point": Kind(r"dewp(?:oint)?(?:temperature)?|露点", _TEMPERATURE, "C", (173, 313)),
    "relative_humidity": Kind(
        r"(?:relative)?humidity|rh|(?:相对)?湿度", _HUMIDITY, "%", (0.5, 105), 1.05
    ),
    "pressure": Kind(r"(?:air|station)?pressure|pres|bp|气压", _PRESSURE, "hPa", (4e4, 1.1e5)),
    "wind_u": Kind("windu", _SPEED, "m/s", (-90, 90)),
    "wind_v": Kind("windv", _SPEED, "m/s", (-90, 90)),
    "wind_speed": Kind("windspeed|ws|风速", _SPEED, "m/s", (0, 90)),
    "wind_direction": Kind("winddir(?:ection)?|wd|风向", _ANGLE, "deg", (0, 360)),
    "precipitation": Kind("precip(?:itation)?|rain(?:fall)?|降水量?", _DEPTH, "mm", (0, 0.9)),
}

#: Numbers that stand for a gap in the tables of any network.
GAPS = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -99999, 9999, 9999.9, 99999)

#: Aethalometers write ng m-3 and most networks ug m-3, and clean air looks alike in both.
NO_USUAL_UNIT = re.compile("e?bc|黑碳")

_UNIT_AFTER_NAME = (
    r"[(\[].*[)\]]|[.-]?(?:[uμnm]g/?m[-^]*3|k?m?m-1|1/[km]?m"
    r"|°?[cfk]|deg[cf]?|%|[hk]?pa|mbar|m/?s|mm)"
)


def plain_heading(quantity: Quantity) -> re.Pattern[str]:
    """Return the pattern of a quantity's usual headings, with or without a unit."""
    return re.compile(f"(?:{QUANTITIES[quantity].names})(?:{_UNIT_AFTER_NAME})?")


def unit_key(unit: str) -> str:
    """Return a unit's spelling without what people vary: `µg/m³` and `ug m-3` give `ugm3`."""
    spelled = key(unit).replace("μ", "u").replace("微克/立方米", "ugm3")
    return re.sub(r"[^a-z\d%]", "", re.sub(r"^1/(.+)", r"\g<1>1", spelled))


def unit_in_heading(quantity: Quantity, heading: str) -> str | None:
    """Return what stands in brackets or after the quantity's name, known as a unit or not."""
    if brackets := re.search(r"[(\[]([^(\[]*)[)\]]$", key(heading)):
        return brackets[1]
    named = re.fullmatch(f"(?:{QUANTITIES[quantity].names})({_UNIT_AFTER_NAME})", key(heading))
    last_word = re.split(r"[\s_]", heading)[-1]
    if not named and unit_key(last_word) in {*MASS, *_OPTICAL, *_PRESSURE}:
        return last_word
    return named[1] if named else None


def is_unit(quantity: Quantity, unit: str | None) -> bool:
    """Whether this is a known unit of the quantity."""
    return bool(unit) and unit_key(unit or "") in QUANTITIES[quantity].units


def converted(quantity: Quantity, numbers: Floats, unit: str) -> Floats:
    """Return numbers in the canonical unit, with NaN for those that cannot be measurements."""
    kind = QUANTITIES[quantity]
    factor, offset = kind.units[unit_key(unit)]
    values = np.where(np.abs(numbers) < 1e30, numbers, np.nan) * factor + offset
    return np.where((values >= kind.possible[0]) & (values <= kind.possible[1]), values, np.nan)
