"""The top of the lowest aerosol layer, by a Haar wavelet (Brooks 2003)."""

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.retrieval.lidar.windows import levels_in, shifted, window_mean


def boundary_layer_height(
    height_m: Floats,
    backscatter: Floats,
    noise: Floats,
    *,
    dilation_m: float = 300.0,
    highest_m: float = 4500.0,
    least_drop: float = 0.15,
) -> tuple[Floats, Floats]:
    """Return the height (m) of the lowest marked drop in particle backscatter, and its uncertainty.

    Profiles are (time, height), NaN where not measured. A drop is marked if it is clear of the
    noise, at least `least_drop` of the backscatter below, and not dwarfed by one higher up. By
    night this is often the top of the residual layer. NaN where there is none.
    """
    step = float(height_m[1] - height_m[0])
    half = levels_in(dilation_m / 2, step)
    near = height_m < highest_m
    values, variance = backscatter[:, near], noise[:, near] ** 2
    below, spread = window_mean(np.stack([values, variance]), 1 - half, 0)
    drop = below - shifted(below, half)
    marked = (drop > least_drop * below) & (drop > 3 * np.sqrt(2 * spread)) & (drop > 3e-8)
    marked &= np.isfinite(shifted(values, 2 - half)) & np.isfinite(shifted(values, half))
    strength = np.where(marked, drop, 0.0)
    peak = (strength >= shifted(strength, -1)) & (strength > shifted(strength, 1))
    peak &= strength >= 0.4 * strength.max(axis=1, keepdims=True)
    level = peak.argmax(axis=1)
    # The transition is as deep as the run of levels with half the peak's strength.
    strong = strength > strength[np.arange(len(level)), level][:, None] / 2
    nearby = np.abs(np.arange(near.sum()) - level[:, None]) <= 3 * half
    depth = (strong & nearby).sum(axis=1) * step
    found = np.where(peak.any(axis=1), 1.0, np.nan)
    return found * (height_m[level] + step / 2), found * np.hypot(step, depth / 3)
