"""From the rows of a radiosonde ascent to a profile."""

from collections.abc import Iterator

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.observations.base import Site
from aerostrata.observations.weather import WeatherProfile
from aerostrata.physics.geopotential import geometric_altitude, hypsometric_altitude
from aerostrata.physics.humidity import humidity_from_dew_point
from aerostrata.readers.format import Reading
from aerostrata.readers.weather.levels import plausible, wind_components


def sounding(
    time: float, site: Site, rows: dict[str, Floats], reading: Reading
) -> Iterator[WeatherProfile]:
    """Yield the ascent, if it has temperature at two levels.

    `rows` has, in SI units, `pressure`, `height` (geopotential), `temperature`, `dew_point`,
    `relative_humidity`, `speed` and `direction`.
    """
    with np.errstate(all="ignore"):
        # The dew point is printed to more digits than the humidity.
        humidity = humidity_from_dew_point(rows["dew_point"], rows["temperature"])
        values = {
            "pressure": rows["pressure"],
            "altitude": geometric_altitude(rows["height"]),
            "temperature": rows["temperature"],
            "relative_humidity": np.where(np.isnan(humidity), rows["relative_humidity"], humidity),
        } | wind_components(rows["speed"], rows["direction"])
    values = plausible(values, reading)
    if "pressure" not in values or "temperature" not in values:
        return
    values = _one_row_per_pressure(values)
    measured = np.flatnonzero(np.isfinite(values["temperature"]))
    if len(measured) < 2:
        return
    # Rows below the launch are extrapolated heights of standard levels.
    values = {name: array[measured[0] :] for name, array in values.items()}
    if np.isfinite(values.get("altitude", np.nan)).any():
        values["altitude"] = _all_altitudes(values)
    else:
        values.pop("altitude", None)
    if site.latitude is None:
        reading.note("the sounding gives no position, and is taken to be from near the station")
    yield WeatherProfile(
        instrument=f"radiosonde {site.name}".strip(),
        site=site,
        start=np.array([time]),
        end=np.array([time]),
        kind="sounding",
        values={name: array[np.newaxis] for name, array in values.items()},
    )


def launch_site(name: str, latitude: float, longitude: float) -> Site:
    """Return the site, without a position where the archive has a fill value for it."""
    if abs(latitude) <= 90 and abs(longitude) <= 360:
        return Site(name=name, latitude=latitude, longitude=longitude)
    return Site(name=name)


def _one_row_per_pressure(values: dict[str, Floats]) -> dict[str, Floats]:
    known = np.isfinite(values["pressure"])
    falling, group = np.unique(-values["pressure"][known], return_inverse=True)

    def mean(array: Floats) -> Floats:
        count = np.bincount(group, np.isfinite(array), len(falling))
        total = np.bincount(group, np.nan_to_num(array), len(falling))
        return np.asarray(total / np.where(count > 0, count, np.nan))

    return {name: mean(array[known]) for name, array in values.items()}


def _all_altitudes(values: dict[str, Floats]) -> Floats:
    """Return the reported altitudes, with absent and miscoded ones from the hypsometric law."""
    pressure, temperature = values["pressure"], values["temperature"]
    depth, measured = -np.log(pressure), np.isfinite(temperature)
    temperature = np.interp(depth, depth[measured], temperature[measured])
    rise = hypsometric_altitude(pressure, temperature, pressure[0], 0.0)
    offset = values["altitude"] - rise
    reported = np.sort(offset[np.isfinite(offset)])
    sound = np.abs(offset - reported[len(reported) // 2]) <= 150 + 0.03 * rise
    return np.maximum.accumulate(rise + np.interp(depth, depth[sound], offset[sound]))
