"""Results from photometers."""

from dataclasses import dataclass

from aerostrata.arrays import Floats
from aerostrata.pipeline.results.base import Result


@dataclass(frozen=True, kw_only=True, eq=False)
class ColumnOptics(Result):
    """The hour's mean column optics, offered to the lidar chain. Never from a daily mean."""

    description = "photometer measurement"

    #: POSIX seconds: the mean time of the measurements.
    time: float
    #: (wavelength): 355, 532, 910 and 1064 nm.
    wavelength_nm: Floats
    #: Each (wavelength), from the measured spectrum.
    aod: Floats
    aod_uncertainty: Floats
    #: Between 440 and 870 nm.
    angstrom_exponent: float
    #: Each (wavelength), in sr, from the retrieved composition; NaN where there is none.
    lidar_ratio: Floats
    lidar_ratio_uncertainty: Floats
