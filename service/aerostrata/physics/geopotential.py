"""Geopotential height, in which models and soundings count, and true altitude, as lidars do."""

import numpy as np
from numpy.typing import ArrayLike

from aerostrata.arrays import Floats
from aerostrata.physics.atmosphere import DRY_AIR_CONSTANT, GRAVITY, standard_atmosphere
from aerostrata.physics.geodesy import EARTH_RADIUS_KM

_RADIUS_M = 1e3 * EARTH_RADIUS_KM


def geometric_altitude(geopotential_height_m: ArrayLike) -> Floats:
    """Return metres above sea level: 16 m more than the geopotential height at 10 km."""
    height = np.asarray(geopotential_height_m, np.float64)
    return np.asarray(height * _RADIUS_M / (_RADIUS_M - height))


def geopotential_height(altitude_m: ArrayLike) -> Floats:
    """Return the geopotential height (m) of an altitude above sea level."""
    altitude = np.asarray(altitude_m, np.float64)
    return np.asarray(altitude * _RADIUS_M / (_RADIUS_M + altitude))


def standard_temperature(pressure_pa: Floats) -> Floats:
    """Return the standard atmosphere's temperature (K) at pressures."""
    pressure, temperature = standard_atmosphere(np.arange(70e3, -1e3, -500.0))
    return np.asarray(np.interp(pressure_pa, pressure, temperature))


def hypsometric_altitude(
    pressure_pa: Floats, temperature_k: Floats, known_pressure_pa: float, known_altitude_m: float
) -> Floats:
    """Return the altitudes (m) of falling pressures, from (virtual) temperature and one known pair.

    If the known pressure lies outside the levels, the nearest level's temperature bridges the gap.
    """
    depth = np.log(known_pressure_pa / pressure_pa)
    nodes = np.sort(np.append(depth, 0.0))
    scale_height = DRY_AIR_CONSTANT * np.interp(nodes, depth, temperature_k) / GRAVITY
    thickness = np.diff(nodes) * (scale_height[1:] + scale_height[:-1]) / 2
    rise = np.cumulative_sum(thickness, include_initial=True)
    above_known = np.interp(depth, nodes, rise) - np.interp(0.0, nodes, rise)
    return geometric_altitude(above_known + geopotential_height(known_altitude_m))
