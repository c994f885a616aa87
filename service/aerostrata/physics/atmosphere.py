"""The U.S. Standard Atmosphere 1976 and the ideal gas."""

import numpy as np
from numpy.typing import ArrayLike

from aerostrata.arrays import Floats

BOLTZMANN = 1.380649e-23
GRAVITY = 9.80665
DRY_AIR_CONSTANT = 287.053

_EARTH_RADIUS_M = 6_356_766.0
# Geopotential height (m) and temperature (K) at the layer boundaries.
_HEIGHTS = np.array([-2000.0, 0.0, 11000.0, 20000.0, 32000.0, 47000.0, 51000.0, 71000.0])
_TEMPERATURES = np.array([301.15, 288.15, 216.65, 216.65, 228.65, 270.65, 270.65, 214.65])
_FINE_HEIGHTS = np.arange(_HEIGHTS[0], _HEIGHTS[-1] + 1, 25.0)


def standard_atmosphere(altitude_m: ArrayLike) -> tuple[Floats, Floats]:
    """Return pressure (Pa) and temperature (K) at altitudes from -2 to 71 km above sea level."""
    altitude = np.asarray(altitude_m, np.float64)
    geopotential = altitude * _EARTH_RADIUS_M / (_EARTH_RADIUS_M + altitude)
    column = hydrostatic_pressure(
        _FINE_HEIGHTS, np.interp(_FINE_HEIGHTS, _HEIGHTS, _TEMPERATURES), 0.0, 101325.0
    )
    pressure = np.exp(np.interp(geopotential, _FINE_HEIGHTS, np.log(column)))
    return np.asarray(pressure), np.asarray(np.interp(geopotential, _HEIGHTS, _TEMPERATURES))


def hydrostatic_pressure(
    height_m: Floats, temperature_k: Floats, known_height_m: float, known_pressure_pa: float
) -> Floats:
    """Return pressure (Pa) on ascending heights, from temperature and one known pressure."""
    layer_temperature = (temperature_k[1:] + temperature_k[:-1]) / 2
    drop = GRAVITY * np.diff(height_m) / (DRY_AIR_CONSTANT * layer_temperature)
    depth = np.cumulative_sum(drop, include_initial=True)
    return np.asarray(
        known_pressure_pa * np.exp(np.interp(known_height_m, height_m, depth) - depth)
    )


def number_density(pressure_pa: ArrayLike, temperature_k: ArrayLike) -> Floats:
    """Return molecules of air per m3."""
    return np.asarray(np.divide(pressure_pa, np.multiply(BOLTZMANN, temperature_k)))


def air_density(pressure_pa: ArrayLike, temperature_k: ArrayLike) -> Floats:
    """Return the density of dry air in kg m-3."""
    return np.asarray(np.divide(pressure_pa, np.multiply(DRY_AIR_CONSTANT, temperature_k)))
