"""One profile's optics, by the best method that its signals and the calibrations allow."""

from dataclasses import dataclass, fields, replace
from typing import Literal, TypeAlias, get_args

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.flags import Quality
from aerostrata.retrieval.lidar.beam import Beam, Estimate, Particles
from aerostrata.retrieval.lidar.elastic import elastic_optics, lidar_ratio_from_aod
from aerostrata.retrieval.lidar.overlap import LEAST_OVERLAP, Overlap, fill_below, overlap_knee
from aerostrata.retrieval.lidar.raman import RamanSettings, RamanSolution, mean_noise, raman_optics
from aerostrata.retrieval.lidar.reference import Reference, find_reference
from aerostrata.retrieval.lidar.windows import window_mean

Method: TypeAlias = Literal["none", "raman", "klett", "forward"]
#: In the order of the products' `retrieval_method` codes.
METHODS: tuple[Method, ...] = get_args(Method)
DEFAULT_LIDAR_RATIO = Estimate(50.0, 17.0)
#: Overlap is taken as complete at this multiple of the knee in the signal.
_BEYOND_KNEE = 1.5
#: A column that ends lower may miss particles that a photometer sees.
_WHOLE_COLUMN_M = 5000.0


@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """What is known beside the signals."""

    lidar_ratio: Estimate = DEFAULT_LIDAR_RATIO
    aod: Estimate | None = None
    constant: Estimate | None = None
    #: The elastic channel's constant over the Raman channel's.
    channel_ratio: Estimate | None = None
    #: Ranges, where they are stated. Otherwise they are read from the signal's shape.
    full_overlap_m: float | None = None
    overlap: Overlap | None = None
    #: Relative systematic error of the elastic signal at each level, or at all.
    signal_uncertainty: Floats | float = 0.0
    #: Invert upward from the constant even where there is clean air, as suits a ceilometer.
    prefer_forward: bool = False
    lowest_reference_m: float = 2500.0
    raman: RamanSettings = RamanSettings()  # noqa: RUF009


@dataclass(frozen=True, kw_only=True)
class Inversion:
    """A profile's optics from the ground up, and how they were found."""

    method: Method
    particles: Particles
    #: The lidar constant that was measured against clean air, or else the one that was used.
    constant: Estimate | None = None
    raman: RamanSolution | None = None
    reference: Reference | None = None
    #: The photometer set the lidar ratio.
    constrained: bool = False


def invert(elastic: Beam, raman: Beam | None, known: Knowledge) -> Inversion:
    """Return the Raman fit if possible, else Klett-Fernald, else the forward inversion."""
    corrected, span, error = _usable(elastic, known)
    nothing = Inversion(method="none", particles=Particles.missing(len(elastic.height_m)))
    if span.stop - span.start < 3:
        return nothing
    reference = None
    if not (known.prefer_forward and known.constant):
        reference = find_reference(corrected, span, lowest_m=known.lowest_reference_m)
    solution = _try_raman(elastic, raman, reference, known) if raman else None
    anchor = reference or known.constant
    particles, measured = nothing.particles, None
    if anchor and (reference or not solution):
        measured = None if solution else _from_photometer(corrected, span, anchor, known)
        particles = elastic_optics(corrected, span, anchor, measured or known.lidar_ratio, error)
        mended = np.abs(corrected.signal - elastic.signal) > 0.01 * np.abs(elastic.signal)
        particles = replace(particles, flags=particles.flags | mended * Quality.OVERLAP_CORRECTED)
    if solution:
        levels = slice(0, np.flatnonzero(np.isfinite(solution.particles.backscatter))[-1] + 1)
        values = {f.name: getattr(solution.particles, f.name)[levels] for f in fields(Particles)}
        particles = particles.replacing(levels, **values)
    if not np.isfinite(particles.backscatter).any():
        return nothing
    particles = fill_below(particles, elastic)
    return Inversion(
        method="raman" if solution else "klett" if reference else "forward",
        particles=particles,
        constant=_constant(elastic, particles, reference) if reference else known.constant,
        raman=solution,
        reference=reference,
        constrained=measured is not None,
    )


def _usable(beam: Beam, known: Knowledge) -> tuple[Beam, slice, Floats]:
    """Return the overlap-corrected beam, its usable levels and its relative systematic error."""
    if known.overlap:
        overlap, error = known.overlap.along(beam)
        beam, lowest = beam.divided(overlap), 0.0
    elif known.full_overlap_m is not None:
        lowest, error = known.full_overlap_m, np.zeros(len(beam.height_m))
    else:
        # Just past the knee a few percent are still missing, which is less than a fill may miss.
        knee = overlap_knee(beam.range_m, beam.ratio)
        lowest, error = 1.2 * knee, 0.08 * np.minimum(knee / beam.range_m, 1) ** 3
    return beam, beam.span(lowest), np.hypot(error, known.signal_uncertainty)


def _try_raman(
    elastic: Beam, raman: Beam, reference: Reference | None, known: Knowledge
) -> RamanSolution | None:
    full = known.full_overlap_m
    if full is None:
        full = _BEYOND_KNEE * overlap_knee(raman.range_m, raman.ratio)
    both = replace(raman, noise=raman.noise + 0 * elastic.noise)
    span = both.span(0.0)
    first = max(int(np.searchsorted(raman.range_m, full)), span.start)
    if first >= span.stop:
        return None
    half = raman.levels(250)
    noise = np.sqrt(window_mean(raman.ratio_noise**2, -half, half) / (2 * half + 1))
    strong = window_mean(raman.ratio, -half, half) > 8 * noise
    top = first + int(np.logical_and.accumulate(strong[first : span.stop]).sum())
    anchor: Reference | Estimate | None = known.channel_ratio
    if reference and first <= reference.levels.start < min(top, span.stop):
        clean = reference.levels
        if clean.stop <= span.stop and mean_noise(raman, clean, reference.weights) < 0.03:
            anchor, top = reference, clean.stop
    level = raman.ratio[first : first + 3].mean()
    lit = (raman.ratio > LEAST_OVERLAP * level) & (raman.ratio > 10 * raman.ratio_noise)
    lit &= (elastic.ratio > 0) & (raman.range_m > 60)
    bottom = first - int(np.logical_and.accumulate(lit[span.start : first][::-1]).sum())
    if anchor is None or mean_noise(raman, slice(first, first + 2 * half)) > 0.015:
        return None
    return raman_optics(elastic, raman, slice(bottom, top), anchor, full, known.raman)


def _from_photometer(
    beam: Beam, span: slice, anchor: Reference | Estimate, known: Knowledge
) -> Estimate | None:
    if known.aod is None or beam.height_m[span.stop - 1] < _WHOLE_COLUMN_M:
        return None
    top = int(np.searchsorted(beam.height_m, _WHOLE_COLUMN_M))
    top = anchor.levels.stop if isinstance(anchor, Reference) else top
    if top <= span.start:
        return None
    return lidar_ratio_from_aod(beam, slice(span.start, top), anchor, known.aod, known.lidar_ratio)


def _constant(beam: Beam, particles: Particles, reference: Reference) -> Estimate | None:
    """Return the lidar constant: the reference's signal with the particles' loss put back."""
    below = slice(0, reference.levels.start)
    depth = particles.extinction[below].sum() * beam.path_m
    if not np.isfinite(depth):
        return None
    # Errors at different heights are partly independent.
    error = 0.7 * particles.extinction_bias[below].sum() * beam.path_m
    value = reference.ratio * float(np.exp(2 * depth))
    return Estimate(value, value * float(np.hypot(reference.uncertainty, 2 * error)))
