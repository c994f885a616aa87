"""A model's fields over the station, whichever container they came in."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from aerostrata.arrays import Floats, Ints
from aerostrata.errors import ForeignSiteError, InputError, TooLargeError
from aerostrata.observations.base import Site
from aerostrata.observations.weather import ProfileKind, WeatherProfile
from aerostrata.physics.geodesy import distance_km
from aerostrata.readers.format import Reading

#: Limit on the points of a grid, and on the values of one field over the station. A global grid of
#: 0.1 degrees has 6.5 million points.
MAX_POINTS = 30_000_000

_NEIGHBOURHOOD = 9
# A file of one point does not say how large its cell is. CAMS has the largest.
_LONE_CELL_DEG = 0.55

LevelKind = Literal["surface", "pressure", "hybrid"]


@dataclass(frozen=True)
class Location:
    """The station's cell in a grid."""

    #: Indices of the cell's point, and then of its neighbours.
    points: Ints
    site: Site
    distance_km: float


@dataclass(frozen=True, kw_only=True)
class Cell:
    """The fields on one kind of level in the station's grid cell, under ECMWF's short names."""

    model: str
    kind: ProfileKind
    location: Location
    #: (record): the time that the fields hold for, and the start of their model run.
    time: Floats
    issued: Floats
    level_kind: LevelKind
    #: (level): Pa, or the model's level numbers. One zero for the surface.
    level: Floats
    #: Each (record, level), averaged over the members of an ensemble.
    fields: dict[str, Floats]
    #: Each (record, level): standard deviation over the cell and its eight neighbours.
    spread: dict[str, Floats]
    #: On model levels: the surface's `sp`, `lnsp` and `z`, each (record), where the file has them.
    ground: dict[str, Floats] = field(default_factory=dict)
    #: (2, half level): the hybrid coefficients a (Pa) and b, where the file has them.
    hybrid: Floats | None = None


def check_size(points: int) -> None:
    """Refuse a grid or a field that is past the limit."""
    if points > MAX_POINTS:
        raise TooLargeError(f"a field has {points} values; the limit is {MAX_POINTS}")


def locate(latitude: Floats, longitude: Floats, reading: Reading) -> Location:
    """Return the station's place in a grid, given the position of each of its points."""
    if not latitude.size or not np.all((np.abs(latitude) <= 90.01) & (np.abs(longitude) <= 720)):
        raise InputError("the grid's latitudes or longitudes are missing or impossible")
    north, east = reading.config.station.latitude, reading.config.station.longitude
    if north is None or east is None:
        if latitude.size > 1:
            reading.need(
                "the file is a grid, and the station's cell in it is unknown",
                "station.latitude and station.longitude",
            )
        middle = np.argmin(_degrees_between(latitude, longitude, latitude.mean(), longitude.mean()))
        north, east = float(latitude[middle]), float(longitude[middle])
    offset = _degrees_between(latitude, longitude, north, east)
    centre = int(np.argmin(offset))
    site = Site(
        latitude=round(float(latitude[centre]), 4),
        longitude=round(float(longitude[centre] + 180) % 360 - 180, 4),
    )
    around = _degrees_between(latitude, longitude, latitude[centre], longitude[centre])
    near = np.argpartition(around, min(_NEIGHBOURHOOD, around.size) - 1)[:_NEIGHBOURHOOD]
    near = near[np.argsort(around[near], kind="stable")]
    spacing = around[near[:3]].max() or _LONE_CELL_DEG
    if offset[centre] > spacing:
        raise ForeignSiteError(
            f"the grid ({latitude.min():g} to {latitude.max():g} N, {longitude.min():g} to "
            f"{longitude.max():g} E) does not hold the station; check station.latitude and "
            "station.longitude"
        )
    distance = distance_km(north, east, latitude[centre], longitude[centre])
    if distance > WeatherProfile.reach_km:
        raise ForeignSiteError(
            f"the grid is too coarse: its nearest point is {distance:.0f} km from the station "
            f"(the limit is {WeatherProfile.reach_km:g} km)"
        )
    # At the edge of a grid, the nine nearest points reach past the ring of neighbours.
    return Location(near[around[near] < 1.9 * spacing], site, distance)


def mean_and_spread(samples: Floats) -> tuple[Floats, Floats]:
    """Reduce (member, point, ...) values to the first point's mean and the points' deviation."""
    points = np.ma.masked_invalid(samples).mean(axis=0)
    spread = np.where(points.count(axis=0) > 1, points.std(axis=0).filled(np.nan), np.nan)
    return points[0].filled(np.nan), spread


def _degrees_between(latitude: Floats, longitude: Floats, north: float, east: float) -> Floats:
    # In degrees, not km, so that the nearest point of a regular grid is the cell's centre.
    return np.asarray(np.hypot(latitude - north, (longitude - east + 180) % 360 - 180))
