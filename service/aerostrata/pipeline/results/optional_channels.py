"""Results from polarization, fluorescence and water-vapour channels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aerostrata.arrays import Bools, Floats, Ints
from aerostrata.flags import Quality
from aerostrata.pipeline.results.base import Result


@dataclass(frozen=True, kw_only=True, eq=False)
class DepolarizationProfile(Result):
    """Linear depolarization ratios, NaN where unknown or too noisy to mean anything."""

    description = "calibrated depolarization"

    #: Each (time, wavelength, height), on the wavelengths of `Optics`.
    volume: Floats
    volume_uncertainty: Floats
    particle: Floats
    particle_uncertainty: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class FluorescenceProfile(Result):
    """Fluorescence backscatter over particle backscatter, NaN by day and where screened."""

    description = "fluorescence"

    #: Each (time, height).
    capacity: Floats
    capacity_uncertainty: Floats
    reference_wavelength_nm: float
    bandwidth_nm: float | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Humidity(Result):
    """The best humidity: the lidar's where it has one, else the weather's. Always there."""

    description = "humidity profile"

    #: Each (time, height) and finite, in % over water.
    relative_humidity: Floats
    uncertainty: Floats
    #: (time, height): the `ASSUMED_HUMIDITY` bit.
    flags: Ints
    #: (time, height): where the value is the lidar's own; None if nowhere.
    from_lidar: Bools | None = None
    source: str = "assumed"

    def variables(self) -> dict[str, NDArray[Any]]:
        """Return the humidity and, level by level, where it comes from."""
        origin = np.where(self.flags & Quality.ASSUMED_HUMIDITY, 0, 1)
        if self.from_lidar is not None:
            origin = np.where(self.from_lidar, 2, origin)
        return {
            "relative_humidity": self.relative_humidity,
            "relative_humidity_uncertainty": self.uncertainty,
            "relative_humidity_source": origin,
            "quality_flag": self.flags,
        }

    def attributes(self) -> dict[str, str | float]:
        """Return the name of the source."""
        return {"humidity_source": self.source}
