"""Results from polarization, fluorescence and water-vapour channels."""

from dataclasses import dataclass

from aerostrata.arrays import Floats, Ints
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
