"""Taking the station's cell from a latitude-longitude netCDF file, reading nothing around it."""

import math
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from netCDF4 import Dataset, Variable

from aerostrata.arrays import Floats, Ints
from aerostrata.errors import InputError, NoDataError
from aerostrata.observations.weather import ProfileKind
from aerostrata.physics.atmosphere import GRAVITY
from aerostrata.readers.format import Reading
from aerostrata.readers.netcdf import attribute, times, units, values
from aerostrata.readers.weather.grid import Cell, LevelKind, check_size, locate, mean_and_spread

_LEVELS = ("pressure_level", "level", "isobaricInhPa", "plev", "model_level", "hybrid", "lev")
_PASCALS = {"millibars": 100.0, "millibar": 100.0, "mbar": 100.0, "hPa": 100.0, "Pa": 1.0}
# An ensemble is averaged. Of the final and the preliminary release, each time has only one.
_AVERAGED = ("number", "realization", "expver")


def cells(dataset: Dataset, names: Collection[str], model: str, reading: Reading) -> Iterator[Cell]:
    """Yield those of the named fields that the file has: at the surface, and on its levels."""
    north, east = _first(dataset, "latitude", "lat"), _first(dataset, "longitude", "lon")
    clock = _first(dataset, "valid_time", "time")
    if north is None or east is None or clock is None or north.ndim > 1:
        raise InputError("the file lacks a time, or a regular grid of latitude and longitude")
    check_size(max(north.size * east.size, clock.size))
    latitude, longitude = np.meshgrid(
        values(dataset, north.name), values(dataset, east.name), indexing="ij"
    )
    location = locate(latitude.ravel(), longitude.ravel(), reading)
    rows, columns = np.unravel_index(location.points, latitude.shape)
    chosen: dict[str, Ints] = dict.fromkeys(north.dimensions, rows)
    chosen |= dict.fromkeys(east.dimensions, columns)
    time = times(dataset, clock.name)
    _refuse_means(dataset, names, time)
    issued = _issued(dataset, clock, time)
    kind: ProfileKind = "forecast" if np.any(time > issued) else "reanalysis"
    if any(len(dataset.dimensions.get(name, ())) > 1 for name in _AVERAGED[:2]):
        model += " ensemble"
    axis = _first(dataset, *_LEVELS)
    level_kind, level = _levels(dataset, axis)
    groups: dict[LevelKind, dict[str, tuple[Floats, Floats]]] = {"surface": {}, level_kind: {}}
    for name in sorted(set(names) & set(dataset.variables)):
        dimensions = dataset[name].dimensions
        aloft = axis is not None and set(axis.dimensions) <= set(dimensions)
        aloft_dimensions = axis.dimensions if axis is not None and aloft else ()
        samples = _samples(dataset[name], chosen, (*clock.dimensions, *aloft_dimensions))
        samples = samples.reshape(*samples.shape[:2], time.size, -1)
        if name == "z" and units(dataset, name) in {"m", "gpm"}:
            samples *= GRAVITY  # Someone has already turned geopotential into height.
        groups[level_kind if aloft else "surface"][name] = mean_and_spread(samples)
    ground = {name: mean[:, 0] for name, (mean, _) in groups["surface"].items()}
    for group, found in groups.items():
        if found:
            yield Cell(
                model=model.replace("ERA5", "ECMWF") if kind == "forecast" else model,
                kind=kind,
                location=location,
                time=time.ravel(),
                issued=issued.ravel(),
                level_kind=group,
                level=np.zeros(1) if group == "surface" else level,
                fields={name: mean for name, (mean, _) in found.items()},
                spread={name: spread for name, (_, spread) in found.items()},
                ground=ground,
            )


def _first(dataset: Dataset, *names: str) -> "Variable[Any] | None":
    return next((dataset.variables[name] for name in names if name in dataset.variables), None)


def _refuse_means(dataset: Dataset, names: Collection[str], time: Floats) -> None:
    present = [dataset[name] for name in names if name in dataset.variables]
    averaged = any(attribute(field, "GRIB_stepType").startswith("avg") for field in present)
    # The old layout does not say so, but stamps a month's mean with its first midnight.
    stamps = np.nan_to_num(time).clip(0, 2**40).astype("datetime64[s]")
    if averaged or (time.size > 1 and np.all(stamps == stamps.astype("datetime64[M]"))):
        raise NoDataError("a monthly mean is no hour's value; download hourly fields")


def _issued(dataset: Dataset, clock: "Variable[Any]", time: Floats) -> Floats:
    run = _first(dataset, "forecast_reference_time", "time")
    if run is None or not set(run.dimensions) <= set(clock.dimensions):
        return time
    shape = [len(axis) if axis.name in run.dimensions else 1 for axis in clock.get_dims()]
    return np.broadcast_to(times(dataset, run.name).reshape(shape), time.shape)


def _levels(dataset: Dataset, axis: "Variable[Any] | None") -> tuple[LevelKind, Floats]:
    if axis is None:
        return "surface", np.zeros(1)
    check_size(axis.size)
    level, unit = values(dataset, axis.name).ravel(), units(dataset, axis.name)
    if unit in _PASCALS:
        return "pressure", level * _PASCALS[unit]
    if unit in {"1", ""} and axis.name not in {"pressure_level", "isobaricInhPa", "plev"}:
        return "hybrid", level
    raise InputError(f"the levels are in {unit!r}: neither pressures nor ECMWF's model levels")


def _samples(variable: "Variable[Any]", chosen: dict[str, Ints], kept: tuple[str, ...]) -> Floats:
    """Return a field as (member, point, *kept)."""
    sizes = dict(zip(variable.dimensions, variable.shape, strict=True))
    others = [name for name in sizes if name not in {*chosen, *kept}]
    unknown = [name for name in others if name not in _AVERAGED and sizes[name] > 1]
    if unknown or not {*chosen, *kept} <= set(sizes):
        raise InputError(f"{variable.name} has unexpected dimensions: {', '.join(sizes)}")
    check_size(math.prod(size for name, size in sizes.items() if name not in chosen))
    # The box around the points is read at once: netCDF is slow at scattered indices.
    box = {name: np.unique(index) for name, index in chosen.items()}
    block = values(
        variable.group(), variable.name, tuple(box.get(name, slice(None)) for name in sizes)
    )
    block = block.transpose([list(sizes).index(name) for name in (*chosen, *others, *kept)])
    within = tuple(np.searchsorted(box[name], index) for name, index in chosen.items())
    points = block[within] if within else block[np.newaxis]
    shape = (len(points), -1, *(sizes[name] for name in kept))
    return np.asarray(points.reshape(shape).swapaxes(0, 1))
