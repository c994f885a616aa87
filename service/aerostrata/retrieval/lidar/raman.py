"""Extinction, backscatter and lidar ratio from an elastic and a Raman signal, fitted jointly.

The ratio of the two signals gives a sharp backscatter b (Ansmann et al. 1992). The Raman signal's
optical depth is then fitted as the integral of S b, with a lidar ratio S that is linear between
knots and penalised for roughness. That replaces the usual sliding slope, which is noisy or blurred.
"""

from dataclasses import dataclass

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.flags import Quality
from aerostrata.retrieval.lidar.beam import Beam, Estimate, Particles
from aerostrata.retrieval.lidar.elastic import LIDAR_RATIO_RANGE_SR, smooth_backscatter
from aerostrata.retrieval.lidar.reference import Reference
from aerostrata.retrieval.lidar.windows import denoise, integral, window_mean

_ANGSTROM_UNCERTAINTY = 0.6
_DRIFT_KNOT_M = 1000.0


@dataclass(frozen=True, kw_only=True)
class RamanSettings:
    """What the fit assumes."""

    #: Of particle extinction, between the emitted and the Raman wavelength.
    angstrom_exponent: float = 1.0
    knot_m: float = 150.0
    #: Typical change of the lidar ratio over a kilometre, in sr.
    roughness_sr: float = 20.0
    #: Relative error that air density and the detector add to the signal over a kilometre.
    drift: float = 0.004
    prior: Estimate = Estimate(50.0, 30.0)  # noqa: RUF009


@dataclass(frozen=True, kw_only=True)
class RamanSolution:
    """The fit's optics and what it learnt about the instrument."""

    particles: Particles
    #: On all levels: the Raman signal over that which full overlap would give.
    overlap: Floats
    overlap_uncertainty: Floats
    #: The elastic channel's lidar constant over the Raman channel's.
    channel_ratio: Estimate
    #: The backscatter-weighted lidar ratio of the fitted levels.
    mean_lidar_ratio: Estimate
    #: Above this range the Raman signal's slope was trusted.
    full_overlap_m: float


@dataclass(frozen=True)
class _Fit:
    lidar_ratio: Floats
    #: (level, knot): multiplied by unit normal deviates, it gives the lidar ratio's errors.
    errors: Floats
    log_constant: float


def raman_optics(
    elastic: Beam,
    raman: Beam,
    span: slice,
    anchor: Reference | Estimate,
    full_overlap_m: float,
    settings: RamanSettings = RamanSettings(),
) -> RamanSolution | None:
    """Return the joint fit on a span of levels, or None if the signals do not support one.

    The anchor is a Rayleigh reference inside the span, or the channel ratio of earlier hours.
    Overlap cancels in backscatter, so the span may begin below `full_overlap_m`. Where the slope
    just above that range gives an impossible lidar ratio, overlap is taken to be incomplete still.
    """
    for lowest in full_overlap_m + np.array([0, 0.5, 1.5, 3]) * max(full_overlap_m, 400):
        first = max(int(np.searchsorted(elastic.range_m, lowest)), span.start)
        if span.stop - first < max(elastic.levels(450), 4):
            return None
        solution = _solve(elastic, raman, span, anchor, first, settings)
        if solution is None or _plausible(solution.particles, first, elastic.levels(600)):
            return solution
    return None


def _plausible(particles: Particles, first: int, depth: int) -> bool:
    low, high = LIDAR_RATIO_RANGE_SR
    ratio = particles.lidar_ratio[first : first + depth]
    return not np.any((ratio <= low) | (ratio >= high))


def _solve(
    elastic: Beam,
    raman: Beam,
    span: slice,
    anchor: Reference | Estimate,
    first: int,
    settings: RamanSettings,
) -> RamanSolution | None:
    shift = (elastic.emission_nm / raman.wavelength_nm) ** settings.angstrom_exponent
    molecular = elastic.molecular_backscatter[span]
    measured, noise = raman.ratio[span], raman.ratio_noise[span]
    fitted = slice(first - span.start, None)
    half = elastic.levels(250)
    model = window_mean(measured, -half, half)
    model = np.maximum(model, noise / 3)
    depth = np.zeros(len(molecular))
    for _ in range(4):
        # Dividing by the noisy Raman signal itself would bias backscatter and double its noise.
        smooth, smooth_noise = measured / model, noise / model
        smooth[fitted], smooth_noise[fitted] = denoise(
            smooth[fitted], smooth_noise[fitted], 0.002, elastic.levels(2000), sigmas=2.5
        )
        smooth[fitted] = np.maximum(smooth[fitted], 0.3)
        gain = np.exp((1 - shift) * depth) / (smooth * model)
        channel_ratio = _channel_ratio(elastic, raman, span, anchor, gain)
        total = elastic.ratio[span] * gain * molecular / channel_ratio.value
        total_noise = elastic.ratio_noise[span] * gain * molecular / channel_ratio.value
        backscatter, backscatter_noise = smooth_backscatter(elastic, total - molecular, total_noise)
        paths = (1 + shift) * elastic.path_m * backscatter
        fit = _fit_lidar_ratio(
            np.log(model[fitted]) + measured[fitted] / model[fitted] - 1,
            noise[fitted] / model[fitted],
            paths[fitted],
            elastic.step_m,
            settings,
        )
        lidar_ratio = np.pad(fit.lidar_ratio, (fitted.start, 0), "edge")
        depth = integral(lidar_ratio * backscatter, elastic.path_m)
        below = (
            depth[fitted.start] - lidar_ratio[0] * backscatter[fitted.start] * elastic.path_m / 2
        )
        model = np.exp(np.clip(fit.log_constant - (1 + shift) * (depth - below), -300, 300))
        depth += span.start * elastic.path_m * lidar_ratio[0] * max(backscatter[0], 0)

    # Below full overlap the ratio is carried down, and may change as it does anywhere else.
    carried_km = np.maximum(fitted.start - np.arange(len(depth)), 0) * elastic.step_m / 1000
    spread = np.pad(np.linalg.norm(fit.errors, axis=1), (fitted.start, 0), "edge")
    spread = np.sqrt(spread**2 + 0.25 * settings.roughness_sr**2 * carried_km)
    overlap = np.minimum(measured / model, 10)
    mismatch = 0.03 * np.abs(1 - overlap) * (carried_km > 0)
    anchored = depth[-1] if isinstance(anchor, Reference) else depth[-1] / 2
    angstrom = _ANGSTROM_UNCERTAINTY * np.log(raman.wavelength_nm / elastic.emission_nm)
    relative = np.sqrt(
        (channel_ratio.uncertainty / channel_ratio.value) ** 2
        + (angstrom * (depth - anchored)) ** 2
        + mismatch**2
    )
    total = backscatter + molecular
    bias = np.hypot(total * relative, 2.5 * settings.drift * backscatter)
    # Where the slope rules the fit, an error in backscatter moves the lidar ratio, not extinction.
    assumed = np.minimum(spread / settings.prior.uncertainty + (carried_km > 0), 1)
    extinction_bias = np.sqrt(
        (spread * backscatter) ** 2
        + (lidar_ratio * bias * np.maximum(assumed, 0.5)) ** 2
        + (lidar_ratio * backscatter * angstrom / 2) ** 2
    )
    share = bias / np.maximum(np.abs(backscatter), bias)
    unmeasured = (carried_km > 0) | (spread > 0.6 * settings.prior.uncertainty)
    particles = Particles.missing(len(elastic.height_m)).replacing(
        span,
        backscatter=backscatter,
        backscatter_noise=np.hypot(backscatter_noise, total * smooth_noise / smooth),
        backscatter_bias=bias,
        lidar_ratio=lidar_ratio,
        lidar_ratio_uncertainty=np.hypot(spread, lidar_ratio * share * (1 - assumed)),
        extinction_bias=extinction_bias,
        flags=unmeasured * Quality.ASSUMED_LIDAR_RATIO
        | (carried_km > 0) * Quality.OVERLAP_CORRECTED,
    )
    slack = np.cumsum((spread * np.abs(paths) * (carried_km > 0))[::-1])[::-1]
    overlap_error = np.hypot(slack, noise / np.abs(measured).clip(1e-300))
    outside = (span.start, len(elastic.height_m) - span.stop)
    weight = np.maximum(backscatter[fitted], 0) + 1e-15
    weight /= weight.sum()
    mean = float(weight @ fit.lidar_ratio)
    mean_error = np.hypot(np.linalg.norm(weight @ fit.errors), mean * (weight @ share[fitted]))
    return RamanSolution(
        particles=particles,
        overlap=np.pad(np.where(carried_km > 0, overlap, 1), outside, constant_values=(np.nan, 1)),
        overlap_uncertainty=np.pad(overlap_error * (carried_km > 0), outside),
        channel_ratio=channel_ratio,
        mean_lidar_ratio=Estimate(mean, float(mean_error)),
        full_overlap_m=float(elastic.range_m[first]),
    )


def _channel_ratio(
    elastic: Beam, raman: Beam, span: slice, anchor: Reference | Estimate, gain: Floats
) -> Estimate:
    if isinstance(anchor, Estimate):
        return anchor
    clean = slice(anchor.levels.start - span.start, anchor.levels.stop - span.start)
    value = float((elastic.ratio[span] * gain)[clean] @ anchor.weights)
    noise = mean_noise(raman, anchor.levels, anchor.weights)
    return Estimate(value, value * float(np.hypot(anchor.uncertainty, noise)))


def mean_noise(beam: Beam, levels: slice, weights: Floats | float = 1.0) -> float:
    """Return the relative noise of a signal's mean over some levels; infinite without signal."""
    total = (beam.ratio[levels] * weights).sum()
    noise = np.linalg.norm(beam.ratio_noise[levels] * weights)
    return float(noise / total) if total > 0 else np.inf


def _fit_lidar_ratio(
    log_signal: Floats, noise: Floats, paths: Floats, step_m: float, settings: RamanSettings
) -> _Fit:
    """Fit log_signal = constant + drift - cumulative sum of (lidar ratio times `paths`)."""
    height = np.arange(len(paths)) * step_m
    knot_m = max(settings.knot_m, step_m)
    tents = _tents(height, knot_m)
    knots = tents.shape[1]
    drifts = np.clip(height[:, None] / _DRIFT_KNOT_M - np.arange(height[-1] / _DRIFT_KNOT_M), 0, 1)
    design = np.column_stack([-integral(tents.T * paths, 1).T, np.ones(len(height)), drifts])
    # No detector follows the lidar equation to better than a part in a thousand.
    weight = 1 / np.hypot(noise, 1e-3)
    design *= weight[:, None]

    # The prior is a first-order autoregression with the given spread and roughness.
    prior = settings.prior
    memory = np.exp(-knot_m / 1000 * (settings.roughness_sr / prior.uncertainty) ** 2 / 2)
    whiten = (np.eye(knots) - memory * np.eye(knots, k=-1)) / np.sqrt(1 - memory**2)
    whiten[0, 0] = 1
    penalty = np.diag(np.r_[np.zeros(knots + 1), np.full(drifts.shape[1], settings.drift**-2)])
    penalty[:knots, :knots] = whiten.T @ whiten / prior.uncertainty**2

    offset = log_signal[0]
    start = np.r_[np.full(knots, prior.value), np.zeros(len(penalty) - knots)]
    residual = (log_signal - offset) * weight - design @ start
    root = np.linalg.inv(np.linalg.cholesky(design.T @ design + penalty)).T
    step = root @ (root.T @ (design.T @ residual))
    misfit = max(1.0, float(np.mean((residual - design @ step) ** 2)))
    return _Fit(
        np.clip(tents @ (start + step)[:knots], *LIDAR_RATIO_RANGE_SR),
        tents @ root[:knots] * np.sqrt(misfit),
        float(offset + step[knots]),
    )


def _tents(height: Floats, knot_m: float) -> Floats:
    """Return (level, knot) weights that interpolate linearly between evenly spaced knots."""
    position = height / knot_m
    knots = np.arange(np.ceil(position[-1]) + 1)
    return np.asarray(np.maximum(1 - np.abs(position[:, None] - knots), 0))
