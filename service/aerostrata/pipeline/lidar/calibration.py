"""The `calibration` stage: what one hour says, on its own, about the lidar and its aerosol."""

import math
from dataclasses import replace

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.errors import UnavailableError
from aerostrata.flags import Quality
from aerostrata.pipeline.context import Context
from aerostrata.pipeline.lidar.beams import Line, laser_lines, slot_beams
from aerostrata.pipeline.lidar.depth import deepened
from aerostrata.pipeline.lidar.knowledge import stated_knowledge
from aerostrata.pipeline.results.lidar import Calibration, CalibrationSample, Signal, Signals
from aerostrata.retrieval.lidar.beam import Beam, Estimate
from aerostrata.retrieval.lidar.gridding import weighted_mean
from aerostrata.retrieval.lidar.inversion import Inversion, invert_together
from aerostrata.retrieval.lidar.overlap import OVERLAP_RANGE_M
from aerostrata.retrieval.lidar.screening import SCREENED, choose_profiles


def run(context: Context) -> Calibration:
    """Invert the hour's mean signals against clean air, with nothing from earlier hours."""
    context = deepened(context)
    signals = context.require(Signals)
    if not signals.channels:
        raise UnavailableError("optical profiles need no calibration")
    lines = laser_lines(context, signals)
    known = [stated_knowledge(context, line) for line in lines]
    clear = signals.flags & (Quality.NO_DATA | SCREENED) == 0
    used, top = choose_profiles(np.where(clear, context.height, 0).max(axis=1))
    # A ceilometer's maker or network has calibrated it better than one hour's faint reference can.
    if not used.any() or all(each.prefer_forward and each.constant for each in known):
        return Calibration(instrument=signals.instrument, samples=())

    def hourly(signal: Signal) -> Beam:
        mean = weighted_mean(signal.value, signal.noise**2, used[None] * 1.0)
        value, noise = (np.where(context.height <= top, part, np.nan) for part in mean)
        zenith = np.median(signals.zenith_deg[used], keepdims=True)
        return slot_beams(context, replace(signal, value=value, noise=noise), zenith)[0]

    elastic = [hourly(line.elastic) for line in lines]
    raman = [hourly(line.raman) if line.raman else None for line in lines]
    found = invert_together(list(zip(elastic, raman, known, strict=True)))
    samples = (_sample(*each) for each in zip(lines, elastic, found, strict=True))
    return Calibration(instrument=signals.instrument, samples=tuple(filter(None, samples)))


def _sample(line: Line, elastic: Beam, found: Inversion) -> CalibrationSample | None:
    if found.reference is None:
        return None
    return CalibrationSample(
        wavelength_nm=line.wavelength_nm,
        elastic_id=line.elastic.scale_id,
        raman_id=line.raman.scale_id if line.raman else "",
        constant=_relative(found.constant),
        channel_ratio=_relative(found.raman.channel_ratio if found.raman else None),
        lidar_ratio=_relative(found.raman.mean_lidar_ratio if found.raman else None),
        aloft_lidar_ratio=_relative(found.raman.aloft_lidar_ratio if found.raman else None),
        overlap=_overlap(found, elastic),
    )


def _relative(estimate: Estimate | None) -> tuple[float, float]:
    if estimate is None:
        return math.nan, math.nan
    return estimate.value, estimate.uncertainty / estimate.value


def _overlap(found: Inversion, beam: Beam) -> Floats | None:
    if found.raman is None:
        return None
    rows = found.raman.overlap, found.raman.overlap_uncertainty, found.raman.density
    return np.array([np.interp(OVERLAP_RANGE_M, beam.range_m, row) for row in rows], np.float32)
