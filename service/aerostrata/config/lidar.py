"""The `[lidar]` section."""

from pydantic import Field

from aerostrata.config.lidar_files import LidarFiles
from aerostrata.config.optional_channels import Depolarization, Fluorescence


class Lidar(LidarFiles):
    """The lidar or ceilometer."""

    instrument: str | None = None
    """Which instrument to use where the inbox has several, by the name that `inspect` shows."""
    full_overlap_m: float | None = Field(None, ge=0, le=5000)
    """Range from which overlap is complete. Estimated, or assumed with caution, if left out."""
    dead_time_ns: float | None = Field(None, ge=0, le=100)
    """Dead time of the photon counters."""
    depolarization: dict[int, Depolarization] = Field(default_factory=dict)
    """One table per wavelength in nm, such as `[lidar.depolarization.355]`."""
    fluorescence: Fluorescence | None = None
    """The fluorescence channel, if there is one."""
