"""The path of direct sunlight through the air."""

import numpy as np
from numpy.typing import ArrayLike

from aerostrata.arrays import Floats
from aerostrata.physics.atmosphere import BOLTZMANN, DRY_AIR_CONSTANT, GRAVITY
from aerostrata.physics.molecules import rayleigh_cross_section


def air_mass(elevation_deg: ArrayLike) -> Floats:
    """Return the relative air mass (Kasten and Young 1989); NaN with the sun below the horizon.

    The elevation is the geometric one. Refraction is added by Saemundsson's formula.
    """
    true = np.where(np.greater(elevation_deg, 0), elevation_deg, np.nan)
    seen = true + 1.02 / 60 / np.tan(np.radians(true + 10.3 / (true + 5.11)))
    return np.asarray(1 / (np.sin(np.radians(seen)) + 0.50572 * (seen + 6.07995) ** -1.6364))


def rayleigh_optical_depth(wavelength_nm: ArrayLike, pressure_pa: ArrayLike) -> Floats:
    """Return the optical depth of the air above a level of pressure."""
    molecules_per_m2 = np.multiply(pressure_pa, DRY_AIR_CONSTANT / (BOLTZMANN * GRAVITY))
    return np.asarray(rayleigh_cross_section(wavelength_nm) * molecules_per_m2)
