"""Water vapour in air. Relative humidity is in % over liquid water, at every temperature."""

import numpy as np
from numpy.typing import ArrayLike

from aerostrata.arrays import Floats

ZERO_CELSIUS = 273.15
TRIPLE_POINT = 273.16
#: Molar mass of water over that of dry air.
MASS_RATIO = 0.62198
#: Temperatures below which these centres' models refer relative humidity to ice alone.
ECMWF_ALL_ICE_K = 250.16
NCEP_ALL_ICE_K = 253.16


def saturation_pressure(temperature_k: ArrayLike) -> Floats:
    """Return the vapour pressure (Pa) over liquid water, 123 to 332 K (Murphy and Koop 2005)."""
    t = np.asarray(temperature_k, np.float64)
    transition = np.tanh(0.0415 * (t - 218.8))
    cold = 54.842763 - 6763.22 / t - 4.210 * np.log(t) + 0.000367 * t
    warm = 53.878 - 1331.22 / t - 9.44523 * np.log(t) + 0.014025 * t
    return np.asarray(np.exp(cold + transition * warm))


def saturation_pressure_ice(temperature_k: ArrayLike) -> Floats:
    """Return the vapour pressure (Pa) over ice, above 110 K (Murphy and Koop 2005)."""
    t = np.asarray(temperature_k, np.float64)
    return np.asarray(np.exp(9.550426 - 5723.265 / t + 3.53068 * np.log(t) - 0.00728332 * t))


def vapour_pressure(relative_humidity: ArrayLike, temperature_k: ArrayLike) -> Floats:
    """Return the partial pressure of water vapour in Pa."""
    return np.asarray(np.multiply(relative_humidity, saturation_pressure(temperature_k) / 100))


def mixing_ratio(
    relative_humidity: ArrayLike, pressure_pa: ArrayLike, temperature_k: ArrayLike
) -> Floats:
    """Return kg of water vapour per kg of dry air."""
    vapour = vapour_pressure(relative_humidity, temperature_k)
    return np.asarray(MASS_RATIO * vapour / np.subtract(pressure_pa, vapour))


def humidity_from_mixing_ratio(
    ratio: ArrayLike, pressure_pa: ArrayLike, temperature_k: ArrayLike
) -> Floats:
    """Return relative humidity from kg of water vapour per kg of dry air."""
    vapour = np.multiply(pressure_pa, ratio) / np.add(MASS_RATIO, ratio)
    return np.asarray(100 * vapour / saturation_pressure(temperature_k))


def humidity_from_specific(
    specific: ArrayLike, pressure_pa: ArrayLike, temperature_k: ArrayLike
) -> Floats:
    """Return relative humidity from kg of water vapour per kg of moist air."""
    ratio = np.divide(specific, np.subtract(1, specific))
    return humidity_from_mixing_ratio(ratio, pressure_pa, temperature_k)


def humidity_from_dew_point(dew_point_k: ArrayLike, temperature_k: ArrayLike) -> Floats:
    """Return relative humidity from the dew point."""
    return np.asarray(100 * saturation_pressure(dew_point_k) / saturation_pressure(temperature_k))


def dew_point(relative_humidity: ArrayLike, temperature_k: ArrayLike) -> Floats:
    """Return the dew point in K; NaN in perfectly dry air."""
    table = np.arange(123.0, 340.0, 0.25)
    vapour = vapour_pressure(relative_humidity, temperature_k)
    logarithm = np.log(np.where(vapour > 0, vapour, np.nan))
    return np.asarray(np.interp(logarithm, np.log(saturation_pressure(table)), table))


def humidity_over_water(
    humidity: ArrayLike, temperature_k: ArrayLike, *, all_ice_k: float = ECMWF_ALL_ICE_K
) -> Floats:
    """Return relative humidity over water from a model's, which refers to ice in the cold.

    Saturation passes from water at the triple point to ice at `all_ice_k`, quadratically. The
    default is ECMWF's mixed phase.
    """
    t = np.asarray(temperature_k, np.float64)
    liquid = np.clip((t - all_ice_k) / (TRIPLE_POINT - all_ice_k), 0, 1) ** 2
    ice_over_water = saturation_pressure_ice(t) / saturation_pressure(t)
    return np.asarray(np.multiply(humidity, liquid + (1 - liquid) * ice_over_water))


def virtual_temperature(
    relative_humidity: ArrayLike, pressure_pa: ArrayLike, temperature_k: ArrayLike
) -> Floats:
    """Return the temperature (K) at which dry air would have the moist air's density."""
    share = np.divide(vapour_pressure(relative_humidity, temperature_k), pressure_pa)
    return np.asarray(np.divide(temperature_k, 1 - share * (1 - MASS_RATIO)))
