"""Results of the lidar chain. Profile arrays are on the context's slots and heights."""

from dataclasses import dataclass

from aerostrata.arrays import Floats, Ints
from aerostrata.observations.lidar import Crosstalk, Polarization, Scattering
from aerostrata.pipeline.results.base import Result
from aerostrata.records import Record


@dataclass(frozen=True, kw_only=True, eq=False)
class Signal(Record):
    """One detector's screened, glued, range-corrected mean signal. Overlap is not corrected."""

    wavelength_nm: float
    emission_nm: float
    scattering: Scattering
    polarization: Polarization
    crosstalk: Crosstalk | None = None
    #: True for attenuated backscatter. Raw channels are in photon counts per second times m2, or
    #: in volts times m2 where the detector has no counter.
    calibrated: bool = False
    #: (time, height), NaN where nothing usable was measured.
    value: Floats
    #: (time, height): random error, one standard deviation.
    noise: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Signals(Result):
    """The hour's averaged signals. There are no channels if the input was optical profiles."""

    description = "lidar signal"

    instrument: str
    channels: tuple[Signal, ...]
    #: (time, height): `Quality` bits.
    flags: Ints
    #: (time)
    cloud_base_m: Floats
    #: (time): mean angle of the beam from the vertical.
    zenith_deg: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Optics(Result):
    """Particle optics. NaN where unknown; uncertainties hold random and systematic errors."""

    description = "extinction profile"

    #: (wavelength): emitted, ascending. This is the product's `wavelength` coordinate.
    wavelength_nm: Floats
    #: Each (time, wavelength, height), in m-1, m-1 sr-1 and sr.
    extinction: Floats
    extinction_uncertainty: Floats
    backscatter: Floats
    backscatter_uncertainty: Floats
    lidar_ratio: Floats
    lidar_ratio_uncertainty: Floats
    #: (time, wavelength, height): `Quality` bits of each wavelength's retrieval.
    flags: Ints
    #: Each (time), above ground.
    boundary_layer_height_m: Floats
    boundary_layer_height_uncertainty_m: Floats
    lowest_measured_height_m: Floats
