"""The simulator's aerosol types.

They lie within the published ranges but are on purpose not the retrievals' values, and they drift
with time. Water uptake follows Brock et al. (2016), which no retrieval here uses.
"""

from dataclasses import dataclass

import numpy as np

from aerostrata.arrays import Floats

_LASER_LINES_NM = (355.0, 532.0, 1064.0)


@dataclass(frozen=True, kw_only=True)
class AerosolType:
    """Mean properties of the dry particles. Triples are at 355, 532 and 1064 nm."""

    #: Extinction of all sizes at 532 nm over the mass below 2.5 um, in m2 g-1.
    efficiency: float
    pm10_over_pm25: float
    angstrom_exponent: float
    lidar_ratio: tuple[float, float, float]
    depolarization: tuple[float, float, float]
    #: Fluorescence backscatter in 44 nm around 466 nm, over backscatter at 355 nm.
    fluorescence_capacity: float
    #: Extinction grows as 1 + kappa RH / (100 - RH).
    kappa: float


TYPES = {
    "pollution": AerosolType(
        efficiency=3.7,
        pm10_over_pm25=1.25,
        angstrom_exponent=1.3,
        lidar_ratio=(54, 49, 38),
        depolarization=(0.128, 0.09, 0.06),
        fluorescence_capacity=0.98e-4,
        kappa=0.19,
    ),
    "desert_dust": AerosolType(
        efficiency=1.9,
        pm10_over_pm25=3.3,
        angstrom_exponent=0.15,
        lidar_ratio=(47, 42, 46),
        depolarization=(0.29, 0.33, 0.27),
        fluorescence_capacity=0.36e-4,
        kappa=0.005,
    ),
    "mineral_dust": AerosolType(
        efficiency=1.7,
        pm10_over_pm25=3.6,
        angstrom_exponent=0.3,
        lidar_ratio=(50, 45, 47),
        depolarization=(0.28, 0.30, 0.26),
        fluorescence_capacity=1.04e-4,
        kappa=0.01,
    ),
    "marine": AerosolType(
        efficiency=3.0,
        pm10_over_pm25=2.6,
        angstrom_exponent=0.35,
        lidar_ratio=(21, 20, 24),
        depolarization=(0.03, 0.035, 0.03),
        fluorescence_capacity=0.1e-4,
        kappa=0.6,
    ),
    "smoke": AerosolType(
        efficiency=4.7,
        pm10_over_pm25=1.1,
        angstrom_exponent=1.45,
        lidar_ratio=(56, 68, 75),
        depolarization=(0.06, 0.045, 0.02),
        fluorescence_capacity=2.7e-4,
        kappa=0.06,
    ),
}


@dataclass(frozen=True, kw_only=True)
class Particles:
    """One type's particles. Arrays broadcast to (time, height)."""

    kind: AerosolType
    #: Dry mass in ug m-3.
    pm25: Floats
    #: At 532 nm, in m-1.
    extinction_dry: Floats
    #: Ambient over dry extinction.
    growth: Floats
    #: The moment's values over the type's means.
    lidar_ratio_drift: Floats
    depolarization_drift: Floats
    fluorescence_drift: Floats

    def extinction(self, wavelength_nm: float) -> Floats:
        """Return the ambient extinction in m-1."""
        return self._dry_extinction(wavelength_nm) * self.growth

    def backscatter(self, wavelength_nm: float) -> Floats:
        """Return the ambient backscatter in m-1 sr-1. It grows less than extinction does."""
        return self._dry_backscatter(wavelength_nm) * self.growth**0.75

    def cross_backscatter(self, wavelength_nm: float) -> Floats:
        """Return its cross-polarized part. Water makes the particles rounder."""
        dry = _spectral(self.kind.depolarization, wavelength_nm) * self.depolarization_drift
        share = dry / (1 + dry)
        return np.asarray(self._dry_backscatter(wavelength_nm) * share * np.sqrt(self.growth))

    def fluorescence_backscatter(self) -> Floats:
        """Return the fluorescence in m-1 sr-1, to which water adds nothing."""
        capacity = self.kind.fluorescence_capacity * self.fluorescence_drift
        return self._dry_backscatter(355.0) * capacity

    def _dry_extinction(self, wavelength_nm: float) -> Floats:
        return self.extinction_dry * float((532 / wavelength_nm) ** self.kind.angstrom_exponent)

    def _dry_backscatter(self, wavelength_nm: float) -> Floats:
        lidar_ratio = _spectral(self.kind.lidar_ratio, wavelength_nm) * self.lidar_ratio_drift
        return self._dry_extinction(wavelength_nm) / lidar_ratio


def _spectral(values: tuple[float, float, float], wavelength_nm: float) -> float:
    return float(np.interp(wavelength_nm, _LASER_LINES_NM, values))
