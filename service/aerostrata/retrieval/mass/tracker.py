"""What a surface monitor says about the lidar's conversion, and about the air at the ground.

The difference between monitor and lidar is a Gaussian process of two kinds of term. A gain on each
part of the mass drifts over weeks: it is an error of the conversion, and holds aloft too. The rest
belongs to the ground: an offset, a daily cycle, passing plumes, and the layer that builds up under
the lidar's lowest height when the air is not stirred.

The amplitudes and times of the offset, cycle, plumes and noise are the most likely ones for the
training period of the Tunghai data. The others are assumed.
"""

from dataclasses import dataclass

import numpy as np

from aerostrata.arrays import Bools, Floats

#: Prior standard deviation of the gain on anthropogenic mass, fine dust and sea salt.
GAIN_SPREAD = np.array([0.35, 0.45, 0.5])
_GAIN_LIMITS = (0.25, 4.0)
_SLOW_HOURS = 600.0
_PASSING_SCALES = (0.35, 0.7, 1.4)


@dataclass(frozen=True, kw_only=True)
class Pairs:
    """The lidar's lowest levels beside the monitor, in ug m-3. The last row is the present hour."""

    #: (hour): since any origin.
    hours: Floats
    #: (hour, 3): the parts of the lidar's mass.
    lidar: Floats
    #: Each (hour). The lidar's uncertainty is the part that changes from hour to hour.
    lidar_uncertainty: Floats
    #: NaN where there is none.
    monitor: Floats
    #: Whether the lidar sees the same air as the monitor.
    mixed: Bools


@dataclass(frozen=True, kw_only=True)
class Correction:
    """For the present hour."""

    #: Each (3): factors on the parts of the mass.
    gain: Floats
    gain_uncertainty: Floats
    #: PM2.5 at the ground, in ug m-3.
    surface: float
    surface_uncertainty: float


def stuck(monitor: Floats, repeats: int) -> Bools:
    """Return the readings in runs of `repeats` or more equal values. Gaps do not end a run."""
    known = np.isfinite(monitor)
    run = np.cumsum(np.diff(monitor[known], prepend=np.nan) != 0)
    found = np.zeros(len(monitor), bool)
    found[known] = np.bincount(run, minlength=1)[run] >= repeats
    return found


def implausible(pairs: Pairs, *, mixed_ratio: float = 5.0, unmixed_ratio: float = 12.0) -> Bools:
    """Return the readings that differ from the lidar by more than conversion or layering can."""
    lidar = pairs.lidar.sum(-1)
    ratio = np.where(pairs.mixed, mixed_ratio, unmixed_ratio)
    too_high = pairs.monitor > ratio * (lidar + pairs.lidar_uncertainty + 5)
    too_low = pairs.monitor < (lidar - 2 * pairs.lidar_uncertainty) / mixed_ratio - 4
    return np.asarray(too_high | too_low)


def track(pairs: Pairs) -> Correction:
    """Return the best estimates for the last hour, which need not have a reading of its own."""
    lidar = pairs.lidar.sum(-1)
    lag = abs(pairs.hours[:, None] - pairs.hours)
    slow = np.exp(-lag / _SLOW_HOURS)
    daily = np.exp(-lag / 150 - 4 * np.sin(np.pi * lag / 24) ** 2)
    signal = slow * ((pairs.lidar * GAIN_SPREAD**2) @ pairs.lidar.T + 4.3**2)
    signal += _outer(lidar + 18) * (0.05**2 * np.exp(-lag / 2) + 0.023**2 * daily)
    unmixed = _outer(~pairs.mixed * (lidar + 10))
    signal += 0.2**2 * unmixed * slow
    # How large the passing errors are at this station is itself learnt from the readings.
    passing = (_outer(pairs.lidar_uncertainty) + 0.25**2 * unmixed) * np.exp(-lag / 6)
    known = np.isfinite(pairs.monitor + lidar)
    difference = (pairs.monitor - lidar)[known]
    noise = np.diag(2.3**2 + (0.05 * lidar[known]) ** 2)
    gain_links = slow[-1, :, None] * pairs.lidar * GAIN_SPREAD**2
    evidence, means, variances = [], [], []
    for scale in _PASSING_SCALES:
        prior = signal + scale**2 * passing
        readings = prior[np.ix_(known, known)] + noise
        # Covariances of the readings with the three gains and with the present difference.
        links = np.column_stack([gain_links, prior[-1]])[known]
        solved = np.linalg.solve(readings, np.column_stack([links, difference]))
        evidence.append(-(difference @ solved[:, 4] + np.linalg.slogdet(readings)[1]) / 2)
        means.append(difference @ solved[:, :4])
        variances.append(np.append(GAIN_SPREAD**2, prior[-1, -1]) - (links * solved[:, :4]).sum(0))
    weights = np.exp(evidence - np.max(evidence))
    mean, variance = (np.average(values, 0, weights) for values in (means, variances))
    return Correction(
        gain=np.clip(1 + mean[:3], *_GAIN_LIMITS),
        gain_uncertainty=np.sqrt(variance[:3]),
        surface=float(np.maximum(lidar[-1] + mean[3], 0)),
        surface_uncertainty=float(np.sqrt(variance[3])),
    )


def _outer(amplitude: Floats) -> Floats:
    return np.outer(amplitude, amplitude)
