"""The heights that an hour's optics report beside their profiles."""

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.retrieval.lidar.boundary_layer import boundary_layer_height


def layer_heights(
    height_m: Floats, wavelength_nm: Floats, measured: Floats, noise: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return the lowest measured height, the boundary layer's and its uncertainty, in m.

    `measured` backscatter and its `noise` are (time, wavelength, height). Of the wavelengths that
    have values, the one nearest 532 nm is used.
    """
    known = np.isfinite(measured)
    line = (np.abs(wavelength_nm - 532) + 1e4 * ~known.any(axis=2)).argmin(axis=1)
    slot = np.arange(len(line))
    known = known[slot, line]
    lowest = np.where(known.any(axis=1), height_m[known.argmax(axis=1)], np.nan)
    return lowest, *boundary_layer_height(height_m, measured[slot, line], noise[slot, line])
