"""What the products of EARLINET's Single Calculus Chain have in common."""

import netCDF4
import numpy as np

from aerostrata.arrays import Floats
from aerostrata.observations.base import Site
from aerostrata.readers.lidar.fields import site_in
from aerostrata.readers.netcdf import attribute, times


def instrument_and_site(dataset: netCDF4.Dataset) -> tuple[str, Site]:
    """Return the lidar's name, which is the same at every level of the chain, and its site."""
    name = f"{attribute(dataset, 'station_ID')} {attribute(dataset, 'system')}".strip()
    return name or "EARLINET", site_in(dataset, attribute(dataset, "location"), "station_altitude")


def periods(dataset: netCDF4.Dataset) -> tuple[Floats, Floats]:
    """Return each profile's start and end, in the whole seconds that the stored values miss."""
    if "time_bounds" in dataset.variables:
        bounds = np.round(times(dataset, "time_bounds", units_of="time")).reshape(-1, 2)
        return bounds[:, 0].copy(), bounds[:, 1].copy()
    # Without bounds, `time` opens each of a run of equal periods.
    start = np.round(times(dataset, "time"))
    return start, start + (np.min(np.abs(np.diff(start))) if len(start) > 1 else 0)
