"""Vaisala CL61 netCDF, from the 2021 pre-release layout on."""

from collections.abc import Iterator

import netCDF4
import numpy as np

from aerostrata.arrays import Bools, Floats
from aerostrata.observations.lidar import LidarSignal
from aerostrata.readers.format import Format, Reading
from aerostrata.readers.lidar.fields import (
    beam_zenith,
    gates,
    lowest_cloud,
    metres,
    per_record,
    profiles,
    site_in,
)
from aerostrata.readers.lidar.models import CL61
from aerostrata.readers.lidar.polarization import with_balanced_pair
from aerostrata.readers.netcdf import attribute, times, values
from aerostrata.readers.source import Source

_INTERVAL = ("profile_interval_in_seconds", "time between consecutive profiles in seconds")


def _read(source: Source, reading: Reading) -> Iterator[LidarSignal]:
    dataset = source.netcdf
    end = times(dataset, "time")
    zenith_deg = beam_zenith(per_record(dataset, len(end), "tilt_angle"), reading)
    total = LidarSignal(
        instrument=f"CL61 {attribute(dataset, 'instrument_serial_number')}".strip(),
        family="ceilometer",
        site=site_in(dataset, "", "elevation"),
        start=end - float(attribute(dataset, *_INTERVAL) or 0),
        end=end,
        wavelength_nm=CL61.wavelength_nm,
        emission_nm=CL61.wavelength_nm,
        calibrated=True,
        calibration_uncertainty=CL61.calibration_uncertainty,
        lowest_range_m=CL61.lowest_range_m,
        range_m=gates(metres(dataset, "range")),
        signal=profiles(dataset, "beta_att", "range", "per_length"),
        zenith_deg=zenith_deg,
        cloud_base_m=_cloud_base(dataset, zenith_deg),
        obscured=_obscured(dataset, len(end), reading.config.lidar.min_window_transmission_percent),
    )
    if not source.has_variables("p_pol", "x_pol"):
        yield total
        return
    parallel, cross = (
        profiles(dataset, name, "range", "per_length") for name in ("p_pol", "x_pol")
    )
    yield from with_balanced_pair(total, parallel, cross)


def _cloud_base(dataset: netCDF4.Dataset, zenith_deg: Floats) -> Floats:
    count = len(zenith_deg)
    base = lowest_cloud(dataset, "cloud_base_heights", count)
    base -= np.nan_to_num(per_record(dataset, count, "height_offset"))
    along_beam = per_record(dataset, count, "tilt_correction") != 1
    return np.where(along_beam, base * np.cos(np.radians(np.nan_to_num(zenith_deg))), base)


def _obscured(dataset: netCDF4.Dataset, count: int, min_window_percent: float) -> Bools:
    obscured = np.zeros(count, bool)
    for name in ("vertical_visibility", "precipitation_detection", "fog_detection"):
        obscured |= per_record(dataset, count, name) > 0
    if (monitoring := dataset.groups.get("monitoring")) is None:
        return obscured
    # Early firmware gives the window's condition once a file, as an attribute.
    if "window_condition" in monitoring.variables:
        window = values(monitoring, "window_condition")
    else:
        window = np.array([float(attribute(monitoring, "window_condition") or "nan")])
    dirty = window < min_window_percent
    return obscured | (dirty if len(dirty) == count else dirty.any())


FORMATS = (
    Format(
        name="cl61",
        title="Vaisala CL61, netCDF",
        content="Attenuated backscatter with both polarizations, cloud base, fog and rain",
        tested_on_real_files=True,
        recognises=lambda source: source.has_variables("beta_att", "range", "cloud_base_heights"),
        read=_read,
    ),
)
