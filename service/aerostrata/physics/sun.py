"""Where the sun is. The Astronomical Almanac's short formulas, good to about 0.01 degrees."""

import numpy as np
from numpy.typing import ArrayLike

from aerostrata.arrays import Floats
from aerostrata.times import DAY

_J2000 = 946_728_000


def solar_elevation(time: ArrayLike, latitude: float, longitude: float) -> Floats:
    """Return the sun's elevation in degrees, without refraction, at POSIX times."""
    days = (np.asarray(time, np.float64) - _J2000) / DAY
    anomaly = _mean_anomaly(days)
    ecliptic = np.radians(
        280.460 + 0.9856474 * days + 1.915 * np.sin(anomaly) + 0.020 * np.sin(2 * anomaly)
    )
    obliquity = np.radians(23.439 - 4e-7 * days)
    ascension = np.arctan2(np.cos(obliquity) * np.sin(ecliptic), np.cos(ecliptic))
    declination = np.arcsin(np.sin(obliquity) * np.sin(ecliptic))
    hour_angle = np.radians(280.46061837 + 360.98564736629 * days + longitude) - ascension
    north = np.radians(latitude)
    sine = np.sin(north) * np.sin(declination)
    sine = sine + np.cos(north) * np.cos(declination) * np.cos(hour_angle)
    return np.asarray(np.degrees(np.arcsin(sine)))


def solar_distance(time: ArrayLike) -> Floats:
    """Return the distance to the sun in astronomical units at POSIX times."""
    anomaly = _mean_anomaly((np.asarray(time, np.float64) - _J2000) / DAY)
    return np.asarray(1.00014 - 0.01671 * np.cos(anomaly) - 0.00014 * np.cos(2 * anomaly))


def _mean_anomaly(days: Floats) -> Floats:
    return np.asarray(np.radians(357.528 + 0.9856003 * days))
