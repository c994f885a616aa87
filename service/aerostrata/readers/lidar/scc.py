"""What the products of EARLINET's Single Calculus Chain have in common."""

from datetime import UTC, datetime

import netCDF4
import numpy as np

from aerostrata.arrays import Bools, Floats
from aerostrata.observations.base import Site
from aerostrata.readers.lidar.fields import profiles, site_in
from aerostrata.readers.netcdf import attribute, times
from aerostrata.times import DAY

_UNKNOWN_CLOUD = 1


def instrument_and_site(dataset: netCDF4.Dataset) -> tuple[str, Site]:
    """Return the lidar's name, which is the same at every level of the chain, and its site."""
    name = f"{attribute(dataset, 'station_ID')} {attribute(dataset, 'system')}".strip()
    return name or "EARLINET", site_in(dataset, attribute(dataset, "location"), "station_altitude")


def cloud_mask(dataset: netCDF4.Dataset, vertical: str) -> Bools | None:
    """Return (record, level): where the chain found cloud; None if it did not look."""
    if "cloud_mask" not in dataset.variables:
        return None
    codes = profiles(dataset, "cloud_mask", vertical)
    # A profile that is "unknown cloud" from end to end was never screened.
    unscreened = np.all((codes == _UNKNOWN_CLOUD) | np.isnan(codes), axis=1, keepdims=True)
    return np.asarray((codes > 0) & ~unscreened)


def periods(dataset: netCDF4.Dataset) -> tuple[Floats, Floats]:
    """Return each profile's start and end, in the whole seconds that the stored values miss."""
    if "time_bounds" in dataset.variables:
        bounds = np.round(times(dataset, "time_bounds", units_of="time")).reshape(-1, 2)
        stated = [attribute(dataset, f"measurement_{edge}_datetime") for edge in ("start", "stop")]
        # Stations' own programs sometimes leave the bounds unset.
        if len(bounds) == 1 and not 0 <= bounds[0, 1] - bounds[0, 0] < DAY and all(stated):
            stamps = [datetime.fromisoformat(text) for text in stated]
            bounds[0] = [item.replace(tzinfo=item.tzinfo or UTC).timestamp() for item in stamps]
        return bounds[:, 0].copy(), bounds[:, 1].copy()
    # Without bounds, `time` opens each of a run of equal periods.
    start = np.round(times(dataset, "time"))
    return start, start + (np.min(np.abs(np.diff(start))) if len(start) > 1 else 0)
