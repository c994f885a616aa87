"""Rayleigh scattering by air, from 230 nm to the short-wave infrared (Bodhaine et al. 1999)."""

import numpy as np
from numpy.typing import ArrayLike

from aerostrata.arrays import Floats
from aerostrata.physics.atmosphere import number_density

_STANDARD_DENSITY = 2.546899e25


def king_factor(wavelength_nm: ArrayLike) -> Floats:
    """Return the correction for the anisotropy of air with 400 ppm of carbon dioxide."""
    inverse_square = (1e3 / np.asarray(wavelength_nm, np.float64)) ** 2
    nitrogen = 1.034 + 3.17e-4 * inverse_square
    oxygen = 1.096 + 1.385e-3 * inverse_square + 1.448e-4 * inverse_square**2
    return np.asarray((78.084 * nitrogen + 20.946 * oxygen + 0.934 + 0.04 * 1.15) / 100.004)


def rayleigh_cross_section(wavelength_nm: ArrayLike) -> Floats:
    """Return the total scattering cross-section of a molecule of air, in m2."""
    wavelength = np.asarray(wavelength_nm, np.float64)
    inverse_square = (1e3 / wavelength) ** 2
    refractivity = 1e-8 * (
        8060.51 + 2480990 / (132.274 - inverse_square) + 17455.7 / (39.32957 - inverse_square)
    )
    square = (1 + refractivity) ** 2
    lorentz = ((square - 1) / (square + 2) / _STANDARD_DENSITY) ** 2
    return np.asarray(24 * np.pi**3 * lorentz / (wavelength * 1e-9) ** 4 * king_factor(wavelength))


def molecular_lidar_ratio(wavelength_nm: ArrayLike) -> Floats:
    """Return extinction over backscatter (sr) for the whole Rayleigh band: about 8.5."""
    anisotropy = 4.5 * (king_factor(wavelength_nm) - 1)
    return np.asarray(8 * np.pi / 3 * (45 + 10 * anisotropy) / (45 + 7 * anisotropy))


def molecular_extinction(
    wavelength_nm: ArrayLike, pressure_pa: ArrayLike, temperature_k: ArrayLike
) -> Floats:
    """Return the extinction of air in m-1."""
    density = number_density(pressure_pa, temperature_k)
    return np.asarray(rayleigh_cross_section(wavelength_nm) * density)


def molecular_backscatter(
    wavelength_nm: ArrayLike, pressure_pa: ArrayLike, temperature_k: ArrayLike
) -> Floats:
    """Return the backscatter of air in m-1 sr-1."""
    extinction = molecular_extinction(wavelength_nm, pressure_pa, temperature_k)
    return np.asarray(extinction / molecular_lidar_ratio(wavelength_nm))
