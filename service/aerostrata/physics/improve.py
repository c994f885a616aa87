"""The IMPROVE relation between dry particle mass and extinction.

This is Eqs. 7-9 of Li et al. (2026, AMT 19, 2225) without the Rayleigh term, which particle
extinction does not contain, and with organic matter where they write OC. Masses are in ug m-3,
extinction in m-1 and humidity in %. All arguments broadcast.
"""

import numpy as np
from numpy.typing import ArrayLike

from aerostrata.arrays import Floats

#: The growth tables end here, and hold their last value beyond.
MAX_HUMIDITY = 95.0
#: Dry mass extinction efficiencies at 550 nm, in m2 g-1.
INORGANIC_EFFICIENCY = 3.0
ORGANIC_EFFICIENCY = 3.63
BLACK_CARBON_EFFICIENCY = 10.0
FINE_DUST_EFFICIENCY = 1.0
SEA_SALT_EFFICIENCY = 1.7
COARSE_EFFICIENCY = 0.6

# Particles are larger in polluted air, so the first two efficiencies rise with mass (Eqs. 8-9).
_SIZE_INTERCEPT = 0.7
_SIZE_SLOPE = 0.002
_SCATTERING_ANGSTROM = 1.4
_PER_MEGAMETRE = 1e-6

# The IMPROVE programme's f(RH) for ammonium salts and for sea salt, at each per cent up to 95.
_SALT_GROWTH = np.array([
    1.00, 1.02, 1.04, 1.06, 1.08, 1.10, 1.13, 1.15, 1.18, 1.20, 1.23, 1.26, 1.28, 1.31, 1.34,
    1.37, 1.41, 1.44, 1.47, 1.51, 1.54, 1.58, 1.62, 1.66, 1.70, 1.74, 1.79, 1.83, 1.88, 1.93,
    1.98, 2.03, 2.08, 2.14, 2.19, 2.25, 2.31, 2.37, 2.43, 2.50, 2.56, 2.63, 2.70, 2.78, 2.86,
    2.94, 3.03, 3.12, 3.22, 3.33, 3.45, 3.58, 3.74, 3.93, 4.16, 4.45, 4.84, 5.37, 6.16, 7.40,
])  # fmt: skip
_SEA_SALT_GROWTH = np.array([
    1.00, 2.36, 2.38, 2.42, 2.45, 2.48, 2.50, 2.51, 2.53, 2.56, 2.58, 2.59, 2.62, 2.66, 2.69,
    2.73, 2.78, 2.83, 2.83, 2.86, 2.89, 2.91, 2.95, 3.01, 3.05, 3.13, 3.17, 3.21, 3.25, 3.27,
    3.35, 3.42, 3.52, 3.57, 3.63, 3.69, 3.81, 3.95, 4.04, 4.11, 4.28, 4.49, 4.61, 4.86, 5.12,
    5.38, 5.75, 6.17, 6.72, 7.35,
])  # fmt: skip


def growth_factor(relative_humidity: ArrayLike) -> Floats:
    """Return f(RH): ambient over dry extinction of sulfate, nitrate and ammonium."""
    return _looked_up(relative_humidity, _SALT_GROWTH)


def sea_salt_growth_factor(relative_humidity: ArrayLike) -> Floats:
    """Return ambient over dry extinction of sea salt, which crystallises below 47 %."""
    return _looked_up(relative_humidity, _SEA_SALT_GROWTH)


def extinction(
    *,
    inorganic: ArrayLike = 0.0,
    organic_matter: ArrayLike = 0.0,
    black_carbon: ArrayLike = 0.0,
    fine_dust: ArrayLike = 0.0,
    sea_salt: ArrayLike = 0.0,
    coarse: ArrayLike = 0.0,
    relative_humidity: ArrayLike = 0.0,
    wavelength_nm: float = 532.0,
) -> Floats:
    """Return particle extinction (m-1) of green light; dry unless a humidity is given.

    `inorganic` is the sum of sulfate, nitrate and ammonium, and `coarse` the mass between 2.5 and
    10 um. Dust, sea salt and coarse particles are taken as grey.
    """
    linear, quadratic = _fine_terms(
        inorganic, organic_matter, black_carbon, relative_humidity, wavelength_nm
    )
    grey = (
        np.multiply(FINE_DUST_EFFICIENCY, fine_dust)
        + SEA_SALT_EFFICIENCY * sea_salt_growth_factor(relative_humidity) * np.asarray(sea_salt)
        + np.multiply(COARSE_EFFICIENCY, coarse)
    )
    return np.asarray(linear + quadratic + _PER_MEGAMETRE * grey)


def closing_scale(
    fine_extinction: ArrayLike,
    *,
    inorganic: ArrayLike,
    organic_matter: ArrayLike,
    black_carbon: ArrayLike,
    relative_humidity: ArrayLike = 0.0,
    wavelength_nm: float = 532.0,
) -> Floats:
    """Return the common factor on three masses that makes their extinction `fine_extinction`.

    Given shares of one ug m-3, the factor is their total mass. Negative extinction, which is noise,
    gives the mirrored negative factor, so that averages stay unbiased. NaN if all masses are zero.
    """
    linear, quadratic = _fine_terms(
        inorganic, organic_matter, black_carbon, relative_humidity, wavelength_nm
    )
    target = np.asarray(fine_extinction)
    denominator = linear + np.sqrt(linear**2 + 4 * quadratic * np.abs(target))
    return np.asarray(2 * target / np.where(denominator > 0, denominator, np.nan))


def _fine_terms(
    inorganic: ArrayLike,
    organic_matter: ArrayLike,
    black_carbon: ArrayLike,
    relative_humidity: ArrayLike,
    wavelength_nm: float,
) -> tuple[Floats, Floats]:
    """Return the parts of extinction (m-1) that are linear and quadratic in the masses."""
    colour = 550.0 / wavelength_nm
    scattering = colour**_SCATTERING_ANGSTROM * (
        INORGANIC_EFFICIENCY * growth_factor(relative_humidity) * np.asarray(inorganic)
        + np.multiply(ORGANIC_EFFICIENCY, organic_matter)
    )
    absorption = np.multiply(colour * BLACK_CARBON_EFFICIENCY, black_carbon)
    linear = _SIZE_INTERCEPT * scattering + absorption
    quadratic = _SIZE_SLOPE * np.add(inorganic, organic_matter) * scattering
    return _PER_MEGAMETRE * linear, _PER_MEGAMETRE * quadratic


def _looked_up(relative_humidity: ArrayLike, table: Floats) -> Floats:
    humidity = np.arange(MAX_HUMIDITY + 1 - len(table), MAX_HUMIDITY + 1)
    return np.asarray(np.interp(np.asarray(relative_humidity, np.float64), humidity, table))
