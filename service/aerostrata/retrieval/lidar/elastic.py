"""Particle optics from one elastic signal and a lidar ratio (Fernald 1984; Klett 1985).

With Z = X exp(-2 int(S b_mol - a_mol)), total backscatter is Z / (K - 2 int(S Z)). The constant
K comes from a Rayleigh reference (backward, stable) or from the lidar constant (forward).
"""

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.flags import Quality
from aerostrata.retrieval.lidar.beam import Beam, Estimate, Particles
from aerostrata.retrieval.lidar.reference import Reference
from aerostrata.retrieval.lidar.windows import denoise, integral

LIDAR_RATIO_RANGE_SR = (10.0, 130.0)


def share_aloft(height_m: Floats) -> Floats:
    """Return how far each level counts as above the mixing layers of both day and night."""
    return np.interp(height_m, [1500, 2500], [0, 1])


def fernald(
    beam: Beam,
    span: slice,
    anchor: Reference | Estimate,
    lidar_ratio: Floats,
    scale: Floats | float = 1.0,
    layering: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Return particle backscatter (m-1 sr-1) on a span of levels, and its noise.

    Args:
        beam: The elastic signal, corrected for overlap.
        span: Levels that all have a signal. Particles below are taken to be like the lowest.
        anchor: A Rayleigh reference inside the span, or the lidar constant.
        lidar_ratio: (case, 1), in sr. The results are (case, level), NaN where they diverge.
        scale: (case, 1): a factor on the anchor's calibration.
        layering: A factor on the lidar ratio at each of the beam's levels.
    """
    layering = np.ones(len(beam.height_m)) if layering is None else layering
    molecular = beam.molecular_backscatter[span]
    depth = integral(layering * beam.molecular_backscatter, beam.path_m)[span]
    weight = molecular * np.exp(-2 * lidar_ratio * depth)
    reduced = beam.ratio[span] * weight
    spent = 2 * lidar_ratio * integral(layering[span] * reduced, beam.path_m)
    if isinstance(anchor, Reference):
        clean = anchor.levels_within(span)
        implied = scale * reduced[:, clean] / molecular[clean] + spent[:, clean]
        remaining = (implied @ anchor.weights)[:, None] - spent
        # Going upward would feed every error back, so from the reference on air is transparent.
        level = scale * (beam.ratio[anchor.levels] @ anchor.weights)
        remaining[:, clean.start :] = level * np.exp(-2 * lidar_ratio * depth[clean.start :])
    else:
        blind_m = span.start * beam.path_m
        blind_depth = beam.molecular_backscatter[: span.start].sum() * beam.path_m
        clear = scale * anchor.value * np.exp(-2 * lidar_ratio * blind_depth)
        constant = clear
        for _ in range(5):
            lowest = np.maximum(reduced[:, :1] / constant - molecular[0], 0)
            constant = clear * np.exp(-np.minimum(2 * lidar_ratio * lowest * blind_m, 3))
        remaining = constant - spent
    remaining = np.where(np.minimum.accumulate(remaining, axis=1) > 0, remaining, np.nan)
    return reduced / remaining - molecular, beam.ratio_noise[span] * weight / remaining


def elastic_optics(
    beam: Beam,
    span: slice,
    anchor: Reference | Estimate,
    lidar_ratio: Estimate,
    signal_uncertainty: Floats,
    baseline: float = 0.0,
    aloft_factor: float = 1.0,
) -> Particles:
    """Return optics with their errors, which come from solving again with each input perturbed.

    `signal_uncertainty` is the relative systematic error at each level, as from overlap. An upward
    solution ends where one standard deviation in the constant or the lidar ratio would double it.
    `baseline` is the least error of the signal before range correction, in m-3 sr-1.
    `aloft_factor` multiplies the lidar ratio of the levels that `share_aloft` counts.
    """
    forward = isinstance(anchor, Estimate)
    ratio, spread = lidar_ratio.value, lidar_ratio.uncertainty
    ratios = np.array([[ratio], [ratio + spread], [max(ratio - spread, 1)], [ratio], [ratio]])
    scales = np.exp(_relative_uncertainty(anchor) * np.array([[0], [0], [0], [-1], [1]]))
    layering = 1 + (aloft_factor - 1) * share_aloft(beam.height_m)
    cases, noises = fernald(beam, span, anchor, ratios, scales, layering)
    stable = (noises < 3 * noises[0]).all(axis=0) | (
        not forward and np.isfinite(noises).all(axis=0)
    )
    count = int(np.logical_and.accumulate(stable).sum())
    particles = Particles.missing(len(beam.height_m))
    if count < 2:
        return particles
    levels = slice(span.start, span.start + count)
    cases, noises = cases[:, :count], noises[:, :count]
    smooth, noise = smooth_backscatter(beam, cases[0], noises[0])
    # Perturbations scale the total backscatter, so they can be applied to its smoothed value.
    total = smooth + beam.molecular_backscatter[levels]
    # A baseline error grows with range squared, and shows where the total falls below nothing.
    square = beam.range_m[levels] ** 2
    far = beam.range_m[levels] > 1000
    baseline = max(baseline, ((-total - 3 * noise) / square)[far].max(initial=0))
    noise = np.hypot(noise, baseline * square)
    change = total * (noises / noises[0] - 1)
    anchor_m = beam.height_m[anchor.levels].mean() if isinstance(anchor, Reference) else 0.0
    density = beam.density_drift * (1 + np.abs(beam.height_m[levels] - anchor_m) / 1000)
    calibration = np.sqrt(
        ((change[3] - change[4]) / 2) ** 2
        + (total * signal_uncertainty[levels]) ** 2
        + (beam.molecular_backscatter[levels] * density) ** 2
    )
    extinction = ratios[1:3] * (smooth + change[1:3])
    return particles.replacing(
        levels,
        backscatter=smooth,
        backscatter_noise=noise,
        backscatter_bias=np.hypot(calibration, (change[1] - change[2]) / 2),
        lidar_ratio=ratio * layering[levels],
        lidar_ratio_uncertainty=spread * layering[levels],
        extinction_bias=layering[levels]
        * np.sqrt(
            (ratio * calibration) ** 2
            + ((extinction[0] - extinction[1]) / 2) ** 2
            # The lidar ratio also changes from layer to layer, which no column value can show.
            + (0.1 * ratio * smooth) ** 2
        ),
        flags=Quality.ASSUMED_LIDAR_RATIO | (Quality.FORWARD_INVERSION if forward else 0),
    )


def smooth_backscatter(
    beam: Beam, backscatter: Floats, noise: Floats, *, widest_m: float = 500.0
) -> tuple[Floats, Floats]:
    """Return particle backscatter smoothed toward a noise of 2 %, and that noise."""
    target = 0.02 * np.abs(backscatter) + 5e-9
    return denoise(backscatter, noise, target, beam.levels(widest_m))


def lidar_ratio_from_aod(
    beam: Beam, span: slice, anchor: Reference | Estimate, aod: Estimate, prior: Estimate
) -> Estimate | None:
    """Return the lidar ratio (sr) with which the profile adds up to a photometer's optical depth.

    The span must reach through the particles. None if no plausible ratio does it, as when the
    photometer saw a layer that the lidar does not.
    """
    ratios = np.linspace(*LIDAR_RATIO_RANGE_SR, 49)
    backscatter, noise = fernald(beam, span, anchor, ratios[:, None])
    blind = backscatter[:, : beam.levels(90)].mean(axis=1) * span.start
    column = ratios * beam.step_m
    modelled = column * (backscatter.sum(axis=1) + blind)
    calibration = _relative_uncertainty(anchor)
    total = backscatter.sum(axis=1) + beam.molecular_backscatter[span].sum()
    variance = aod.uncertainty**2 + column**2 * (
        (0.3 * blind) ** 2 + (noise**2).sum(axis=1) + (0.5 * calibration * total) ** 2
    )
    misfit = np.nan_to_num((modelled - aod.value) ** 2 / variance, nan=np.inf)
    if misfit.min() > 4:
        return None
    weight = np.exp(-(misfit + ((ratios - prior.value) / prior.uncertainty) ** 2) / 2) + 1e-300
    mean = float(np.average(ratios, weights=weight))
    spread = np.sqrt(np.average((ratios - mean) ** 2, weights=weight))
    return Estimate(mean, float(np.hypot(spread, 0.05 * mean)))


def _relative_uncertainty(anchor: Reference | Estimate) -> float:
    return anchor.uncertainty / anchor.value if isinstance(anchor, Estimate) else anchor.uncertainty
