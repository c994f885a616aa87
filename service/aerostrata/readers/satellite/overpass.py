"""Aerostrata's overpass file: a spaceborne lidar and a polarimeter, put on common pixels."""

from collections.abc import Iterator

import netCDF4
import numpy as np

from aerostrata.arrays import Floats
from aerostrata.errors import InputError, NoDataError, TooLargeError
from aerostrata.observations.overpass import (
    CONSTANTS,
    COORDINATES,
    FIELDS,
    MARK,
    VERSION,
    Field,
    Overpass,
)
from aerostrata.readers.format import Format, Reading
from aerostrata.readers.netcdf import attribute, times, units, values
from aerostrata.readers.source import Source
from aerostrata.times import HOUR

#: The longest that each dimension may be. A file's retrieval is one job, of a few minutes at most.
LIMITS = {"pixel": 200, "height": 2000, "lidar_wavelength": 4, "band": 16, "view": 90}
_GEOMETRY = ("band", "solar_zenith_angle", "view_zenith_angle", "relative_azimuth_angle")
_SCALES = (
    ("relative_humidity", np.max, 1.2, np.inf, "a fraction"),
    ("pressure", np.max, 2000, np.inf, "in hPa"),
    ("attenuated_backscatter", np.median, -np.inf, 5e-5, "per km"),
)


def _read(source: Source, reading: Reading) -> Iterator[Overpass]:
    dataset = source.netcdf
    _check_layout(dataset)
    time = times(dataset, "time")
    if not np.isfinite(time).all() or len(np.unique(time)) < len(time) or np.ptp(time) > 2 * HOUR:
        raise InputError("each pixel needs a time of its own, and all of them within two hours")
    found = {
        name: _variable(dataset, name, field, reading)
        for name, field in (COORDINATES | FIELDS).items()
        if field.required or name in dataset.variables
    }
    coordinates = {name: found.pop(name) for name in COORDINATES if name in found}
    for name, axis in coordinates.items():
        order = np.argsort(axis)
        if not (np.diff(axis[order], prepend=-np.inf) >= 1).all():
            low, high = COORDINATES[name].low, COORDINATES[name].high
            raise InputError(f"{name} must hold distinct values from {low:g} to {high:g}")
        coordinates[name] = axis[order]
        for other in (key for key in found if name in FIELDS[key].dimensions):
            found[other] = found[other].take(order, FIELDS[other].dimensions.index(name))
    _check_scales(found)
    yield Overpass(
        instrument=attribute(dataset, "platform") or "satellite",
        simulated=attribute(dataset, "source") == "simulation",
        start=time,
        end=time,
        closing=np.full(len(time), time.max()),
        coordinates=coordinates,
        fields=found,
        constants={name: _constant(dataset, name, usual) for name, usual in CONSTANTS.items()},
    )


def _check_layout(dataset: netCDF4.Dataset) -> None:
    if (version := attribute(dataset, MARK)) not in {str(VERSION), str(float(VERSION))}:
        raise InputError(f"{MARK} is {version!r}; this release reads version {VERSION}")
    sizes = {name: len(dimension) for name, dimension in dataset.dimensions.items()}
    for name, limit in LIMITS.items():
        if sizes.get(name, 0) > limit:
            raise TooLargeError(f"the overpass has {sizes[name]} of {name}; the limit is {limit}")
    for name, least in (("pixel", 1), ("height", 5), ("lidar_wavelength", 2)):
        if sizes.get(name, 0) < least:
            raise NoDataError(f"an overpass needs a dimension {name} of {least} or more")
    present = dataset.variables
    if "time" not in present or present["time"].dimensions != ("pixel",):
        raise InputError("an overpass needs a variable time(pixel)")
    if "reflectance" in present and (lacking := [n for n in _GEOMETRY if n not in present]):
        raise InputError(f"the overpass has reflectance but no {lacking[0]}")


def _check_scales(found: dict[str, Floats]) -> None:
    """Refuse values that belie their stated units, and would give plausible wrong species."""
    known = {name: array[np.isfinite(array)] for name, array in found.items()}
    for name, statistic, low, high, guess in _SCALES:
        if len(known.get(name, ())) and not low < statistic(known[name]) < high:
            raise InputError(f"{name} is not in {FIELDS[name].units}: is it {guess}?")


def _variable(dataset: netCDF4.Dataset, name: str, field: Field, reading: Reading) -> Floats:
    declared = dataset.variables.get(name)
    if declared is None or declared.dimensions != field.dimensions:
        raise InputError(f"an overpass needs a variable {name}({', '.join(field.dimensions)})")
    if (stated := units(dataset, name) or "1") not in {field.units, f"{field.units}s"}:
        raise InputError(f"{name} must have the units {field.units!r}, not {stated!r}")
    found = values(dataset, name)
    wrong = (found < field.low) | (found > field.high)
    if wrong.sum() > np.isfinite(found).sum() / 2:
        raise InputError(f"most of {name} is outside {field.low:g} to {field.high:g} {field.units}")
    if wrong.any():
        reading.note(f"{wrong.sum()} impossible values of {name} are left out")
    return np.where(wrong, np.nan, found)


def _constant(dataset: netCDF4.Dataset, name: str, usual: float) -> float:
    text = attribute(dataset, name)
    try:
        value = float(text or usual)
    except ValueError:
        value = np.nan
    if not 0 <= value <= 0.5:
        raise InputError(f"the attribute {name} must be a number from 0 to 0.5, not {text!r}")
    return value


def _recognises(source: Source) -> bool:
    return source.has_variables() and bool(attribute(source.netcdf, MARK))


FORMATS = (
    Format(
        name="overpass",
        title="Aerostrata overpass, netCDF",
        content="A satellite's attenuated backscatter, depolarization and polarized reflectance",
        tested_on_real_files=False,
        recognises=_recognises,
        read=_read,
    ),
)
