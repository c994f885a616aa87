"""The ratio of two noisy signals: averaged in height as little as noise allows, then divided."""

from dataclasses import dataclass

import numpy as np

from aerostrata.arrays import Floats, Ints


@dataclass(frozen=True)
class SignalRatio:
    """Arrays are (time, height), and NaN where either signal is missing or the lower one weak."""

    value: Floats
    noise: Floats
    #: Levels on either side that went into each value.
    reach: Ints

    def smooth(self, profile: Floats) -> Floats:
        """Return another profile at the same resolution."""
        total, count = _window_sum(np.stack([profile, 1 + 0 * profile]), self.reach)
        return np.asarray(total / count)


def signal_ratio(
    upper: tuple[Floats, Floats],
    lower: tuple[Floats, Floats],
    step_m: float,
    *,
    absolute: float = 0.0,
    relative: float = 0.05,
    reaches_m: tuple[float, ...] = (0, 30, 60, 120, 210),
    min_snr: float = 5.0,
) -> SignalRatio:
    """Return `upper` over `lower`, each a (time, height) signal with its noise.

    Each level takes the shortest reach that brings the noise under `absolute`, or under `relative`
    times the ratio; failing that, the longest.
    """
    terms = np.stack([upper[0], upper[1] ** 2, lower[0], lower[1] ** 2])
    terms = np.where(np.isfinite(terms).all(axis=0), terms, np.nan)
    widest, *narrower = sorted({round(reach / step_m) for reach in reaches_m}, reverse=True)

    def divide(reach: Ints) -> tuple[Floats, Floats]:
        top, top_variance, bottom, bottom_variance = _window_sum(terms, reach)
        bottom = np.where(bottom > min_snr * np.sqrt(np.abs(bottom_variance)), bottom, np.nan)
        ratio = top / bottom
        return ratio, np.sqrt(np.abs(top_variance + ratio**2 * bottom_variance)) / bottom

    reach = np.full(terms.shape[1:], widest)
    # Judged against the smoothest ratio, since a lucky high value must not pass for a precise one.
    tolerance = np.fmax(absolute, relative * np.abs(divide(reach)[0]))
    for candidate in narrower:
        reach[divide(np.full_like(reach, candidate))[1] <= tolerance] = candidate
    return SignalRatio(*divide(reach), reach)


def _window_sum(terms: Floats, reach: Ints) -> Floats:
    """Return sums of (term, time, height) over the finite levels in reach of each finite one."""
    finite = np.isfinite(terms)
    values = np.where(finite, terms, 0.0)
    total = values.astype(np.float64)
    for shift in range(1, int(reach.max(initial=0)) + 1):
        within = reach >= shift
        total[..., shift:] += values[..., :-shift] * within[:, shift:]
        total[..., :-shift] += values[..., shift:] * within[:, :-shift]
    return np.where(finite, total, np.nan)
