"""Opening netCDF bytes and taking plain arrays and times from them."""

import netCDF4
import numpy as np

from aerostrata.arrays import Floats
from aerostrata.errors import IncompleteError


def open_netcdf(data: bytes) -> netCDF4.Dataset:
    """Return the open file."""
    try:
        return netCDF4.Dataset("input.nc", memory=data)
    except OSError as error:
        raise IncompleteError(f"the netCDF file is cut short or damaged: {error}") from None


def values(dataset: netCDF4.Dataset, name: str) -> Floats:
    """Return a variable as float64, scaled, with NaN for fill."""
    return np.asarray(np.ma.filled(np.ma.asarray(dataset[name][...], np.float64), np.nan))
