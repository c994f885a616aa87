"""A sun photometer and an FTIR spectrometer beside the simulated lidar.

Their spectra are the scene's power laws, not the Mie theory that the column retrieval assumes.
"""

from collections.abc import Iterator, Mapping
from typing import Literal

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.physics.direct_sun import air_mass, rayleigh_optical_depth
from aerostrata.physics.sun import solar_distance, solar_elevation
from aerostrata.simulate.scene import Scene
from aerostrata.simulate.truth import Truth, atmosphere
from aerostrata.times import DAY, MINUTE, iso, utc

PHOTOMETER_NM = np.array([340.0, 380.0, 440.0, 500.0, 675.0, 870.0, 1020.0, 1640.0])
FTIR_NM = np.array([1020.9, 1238.25, 1558.25, 2133.4, 2192.0, 2314.2])

_SITE = "Aerostrata_simulated"
_STEP_M = 50.0
_HEIGHTS_M = np.arange(_STEP_M / 2, 8000, _STEP_M)
_LOWEST_SUN_DEG = 9.0
_INVERSION_NM = np.array([440.0, 675.0, 870.0, 1020.0])
# Albedo and asymmetry at those wavelengths, effective radius (um), extinction efficiency at 440 nm.
_DUST = ((0.90, 0.96, 0.97, 0.975), (0.77, 0.74, 0.73, 0.73), 1.3, 2.1)
_INVERSION = {
    "pollution": ((0.92, 0.92, 0.905, 0.895), (0.70, 0.65, 0.62, 0.61), 0.27, 1.3),
    "smoke": ((0.92, 0.90, 0.88, 0.86), (0.68, 0.59, 0.53, 0.51), 0.2, 1.2),
    "marine": ((0.98, 0.98, 0.98, 0.98), (0.75, 0.72, 0.71, 0.71), 0.7, 1.8),
    "desert_dust": _DUST,
    "mineral_dust": _DUST,
}
# The FTIR's mirror tarnishes by 1.5 % a month, and is renewed every 365 days.
_FADING_PER_DAY = 0.015 / 30


def photometer_files(
    scene: Scene, hour: int, *, ftir: Literal["aod", "intensity"] | None = "aod"
) -> Iterator[tuple[str, bytes]]:
    """Yield the relative path and content of the files for the hour that opens at `hour`.

    There are none unless the sun is up and clear of cloud. The FTIR writes optical depths, or the
    raw intensities that need days of clean air to calibrate.
    """
    stamp = f"{utc(hour):%Y%m%dT%H}Z"
    rng = np.random.default_rng([scene.seed, hour, 2])
    if truth := _sunlit(scene, hour + MINUTE * np.arange(5.0, 60, 15)):
        yield f"photometer/{stamp}.lev15", _direct_sun(scene, truth, rng)
        # An almucantar scan needs a low sun.
        if solar_elevation(truth.time[0], scene.latitude, scene.longitude) < 40:
            yield f"photometer/{stamp}.all", _inversion(scene, truth, rng)
    if ftir and (truth := _sunlit(scene, hour + MINUTE * np.arange(2.5, 60, 5)[_scans(ftir)])):
        yield f"ftir/{ftir}_{stamp}.csv", _ftir(scene, truth, ftir, rng)


def optical_depth(truth: Truth, wavelength_nm: Floats) -> Floats:
    """Return the true (time, wavelength) aerosol optical depth, on evenly spaced heights."""
    step = truth.height_m[1] - truth.height_m[0]
    return np.column_stack([truth.extinction(nm).sum(1) * step for nm in wavelength_nm])


def _scans(ftir: str) -> slice:
    """A Langley plot needs many spectra. Otherwise one is taken beside each of the photometer's."""
    return slice(None) if ftir == "intensity" else slice(1, None, 3)


def _sunlit(scene: Scene, time: Floats) -> Truth | None:
    time = time[solar_elevation(time, scene.latitude, scene.longitude) > _LOWEST_SUN_DEG]
    if time.size:
        time = time[np.isnan(atmosphere(scene, time, 0.0).cloud_base_m)]
    return atmosphere(scene, time, _HEIGHTS_M) if time.size else None


def _measured(
    scene: Scene, truth: Truth, wavelength_nm: Floats, rng: np.random.Generator
) -> Floats:
    """Return optical depths with noise, and a calibration error that lasts for months."""
    offsets = [scene.wander(f"calibration {nm:g}", truth.time, 180 * DAY) for nm in wavelength_nm]
    error = 0.008 * np.column_stack(offsets) / _air_mass(scene, truth)[:, None]
    return rng.normal(optical_depth(truth, wavelength_nm) + error, 0.002)


def _air_mass(scene: Scene, truth: Truth) -> Floats:
    return air_mass(solar_elevation(truth.time, scene.latitude, scene.longitude))


def _direct_sun(scene: Scene, truth: Truth, rng: np.random.Generator) -> bytes:
    aod = _measured(scene, truth, PHOTOMETER_NM, rng)
    columns = _spectral("AOD_{:g}nm", PHOTOMETER_NM[::-1], aod[:, ::-1])
    columns["Optical_Air_Mass"] = _air_mass(scene, truth)
    return _aeronet(scene, "AOD Level 1.5", truth.time, columns)


def _inversion(scene: Scene, truth: Truth, rng: np.random.Generator) -> bytes:
    extinction, scattering, forward = np.zeros((3, len(_INVERSION_NM)))
    volume = area = 0.0
    for name, (albedo, asymmetry, radius, efficiency) in _INVERSION.items():
        particles = truth.particles[name]
        depth = np.array([particles.extinction(nm)[0].sum() * _STEP_M for nm in _INVERSION_NM])
        extinction += depth
        scattering += depth * albedo
        forward += depth * albedo * asymmetry
        area += depth[0] / efficiency
        volume += depth[0] / efficiency * radius
    albedos = np.minimum(scattering / extinction + rng.normal(0, 0.015), 0.999)
    asymmetries = forward / scattering + rng.normal(0, 0.015)
    time = truth.time[:1]
    zenith = 90 - solar_elevation(time, scene.latitude, scene.longitude)
    columns = {
        **_spectral("Single_Scattering_Albedo[{:g}nm]", _INVERSION_NM, albedos[None]),
        **_spectral("Asymmetry_Factor-Total[{:g}nm]", _INVERSION_NM, asymmetries[None]),
        "REff-T": volume / area * rng.lognormal(0, 0.1, 1),
        "Solar_Zenith_Angle_for_Measurement_Start(Degrees)": zenith,
        "Sky_Residual(%)": rng.uniform(1.5, 5, 1),
        "Coincident_AOD440nm": extinction[:1],
    }
    return _aeronet(scene, "Almucantar Level 1.5 Inversion", time, columns)


def _ftir(scene: Scene, truth: Truth, quantity: str, rng: np.random.Generator) -> bytes:
    if quantity == "aod":
        columns = _spectral("aod_{:g}", FTIR_NM, _measured(scene, truth, FTIR_NM, rng))
    else:
        pressure = truth.pressure_pa[:, :1]
        depth = optical_depth(truth, FTIR_NM) + rayleigh_optical_depth(FTIR_NM, pressure)
        fading = _FADING_PER_DAY * (truth.time / DAY % 365)
        outside = np.outer(np.exp(-fading) / solar_distance(truth.time) ** 2, 1e7 / FTIR_NM)
        slant = rng.normal(depth * _air_mass(scene, truth)[:, None], 0.002)
        columns = _spectral("intensity_{:g}", FTIR_NM, outside * np.exp(-slant))
        columns["pressure_hpa"] = pressure[:, 0] / 100
    return _table({"time": [iso(time) for time in truth.time]}, columns).encode()


def _aeronet(scene: Scene, title: str, time: Floats, columns: Mapping[str, Floats]) -> bytes:
    labels = {
        "AERONET_Site": [_SITE] * len(time),
        "Date(dd:mm:yyyy)": [f"{utc(moment):%d:%m:%Y}" for moment in time],
        "Time(hh:mm:ss)": [f"{utc(moment):%H:%M:%S}" for moment in time],
    }
    position = {
        "Site_Latitude(Degrees)": np.full(len(time), scene.latitude),
        "Site_Longitude(Degrees)": np.full(len(time), scene.longitude),
        "Site_Elevation(m)": np.full(len(time), scene.altitude_m),
    }
    preamble = f"AERONET Version 3;\n{_SITE}\nVersion 3: {title}\nSimulated, not measured.\n"
    return (preamble + "All Points\n" + _table(labels, {**columns, **position})).encode()


def _spectral(heading: str, wavelength_nm: Floats, values: Floats) -> dict[str, Floats]:
    return {heading.format(nm): column for nm, column in zip(wavelength_nm, values.T, strict=True)}


def _table(labels: Mapping[str, list[str]], numbers: Mapping[str, Floats]) -> str:
    cells = [*labels.values(), *([f"{n:.6f}" for n in column] for column in numbers.values())]
    return "".join(",".join(row) + "\n" for row in ([*labels, *numbers], *zip(*cells, strict=True)))
