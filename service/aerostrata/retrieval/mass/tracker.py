"""What a surface monitor says about the lidar's conversion, and about the air at the ground.

A gain on each part of the mass is an error of the conversion, and holds aloft too. What the gains
leave belongs to the ground: an offset, a daily cycle, passing plumes, and the layer that builds up
under the lidar's lowest height when the air is not stirred. It is a Gaussian process in time.

The amplitudes and times of the offset, cycle, plumes and noise are the most likely ones for the
training period of the Tunghai data. The others are assumed.
"""

from dataclasses import dataclass

import numpy as np

from aerostrata.arrays import Bools, Floats

#: Prior standard deviation of the gain on anthropogenic mass, fine dust and sea salt.
GAIN_SPREAD = np.array([0.35, 0.45, 0.5])
_GAIN_LIMITS = (0.25, 4.0)
#: Of an hourly reading, in ug m-3.
_NOISE = 2.3
#: Relative difference between the ground and the lidar's lowest level in unstirred air.
_UNMIXED_SPREAD = 0.2
#: Relative change of the conversion from one air mass to the next.
_DAY_TO_DAY = 0.15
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
    lidar, uncertainty = pairs.lidar.sum(-1), pairs.lidar_uncertainty
    # A conversion that has long been off by a possible factor must not condemn the monitor.
    telling = np.isfinite(pairs.monitor) & (lidar > 5)
    usual = np.median(pairs.monitor[telling] / lidar[telling]) if telling.sum() >= 12 else 1.0
    if _GAIN_LIMITS[0] < usual < _GAIN_LIMITS[1]:
        lidar, uncertainty = usual * lidar, usual * uncertainty
    ratio = np.where(pairs.mixed, mixed_ratio, unmixed_ratio)
    too_high = pairs.monitor > ratio * (lidar + uncertainty + 5)
    too_low = pairs.monitor < (lidar - uncertainty) / mixed_ratio - _NOISE
    return np.asarray(too_high | too_low)


def track(pairs: Pairs) -> Correction:
    """Return the best estimates for the last hour, which need not have a reading of its own."""
    gain, covariance = _gains(pairs)
    surface, variance = _surface(pairs, gain, covariance)
    return Correction(
        gain=gain,
        gain_uncertainty=np.sqrt(np.diag(covariance)),
        surface=float(np.maximum(surface, 0)),
        surface_uncertainty=float(np.sqrt(variance)),
    )


def _gains(pairs: Pairs) -> tuple[Floats, Floats]:
    """Return the gains and their covariance, from each day's means of mixed and of unmixed hours.

    On single hours the lidar's own noise would dilute the regression, and bias the gains low.
    """
    known = np.isfinite(pairs.monitor + pairs.lidar.sum(-1))
    age = (pairs.hours[-1] - pairs.hours[known]) // 24
    blocks, block_of = np.unique(2 * age + ~pairs.mixed[known], return_inverse=True)
    members = block_of == np.arange(len(blocks))[:, None]
    count = members.sum(-1)
    lidar, monitor, uncertainty = (
        members / count[:, None] @ values[known]
        for values in (pairs.lidar, pairs.monitor, pairs.lidar_uncertainty)
    )
    level = (lidar.sum(-1) + monitor) / 2
    unmixed = _UNMIXED_SPREAD * (blocks % 2) * (level + 10)
    passing = (uncertainty**2 + unmixed**2) / np.minimum(count, 6) + _NOISE**2 / count
    drift = (_DAY_TO_DAY * level) ** 2 * (1 + blocks // 2 / 4)
    links = lidar * GAIN_SPREAD**2
    readings = links @ lidar.T + _outer(unmixed) + _NOISE**2
    weights = np.linalg.solve(readings + np.diag(passing + drift), links)
    gain = 1 + (monitor - lidar.sum(-1)) @ weights
    return np.clip(gain, *_GAIN_LIMITS), np.diag(GAIN_SPREAD**2) - links.T @ weights


def _surface(pairs: Pairs, gain: Floats, gain_covariance: Floats) -> tuple[float, float]:
    """Return PM2.5 at the ground in the last hour, and its variance."""
    lidar = pairs.lidar @ gain
    lag = abs(pairs.hours[:, None] - pairs.hours)
    daily = np.exp(-lag / 150 - 4 * np.sin(np.pi * lag / 24) ** 2)
    unmixed = _outer(_UNMIXED_SPREAD * ~pairs.mixed * (lidar + 10))
    lasting = (pairs.lidar @ gain_covariance @ pairs.lidar.T + unmixed + 4.3**2) * np.exp(
        -lag / 600
    )
    signal = lasting + _outer(lidar + 18) * (0.05**2 * np.exp(-lag / 2) + 0.023**2 * daily)
    signal += _outer(_DAY_TO_DAY * lidar) * np.exp(-((lag / 24) ** 2))
    passing = _outer(pairs.lidar_uncertainty) * (np.exp(-lag / 6) + (lag == 0)) / 2
    passing += unmixed * np.exp(-lag / 6)
    known = np.isfinite(pairs.monitor + lidar)
    difference = (pairs.monitor - lidar)[known]
    noise = np.diag(_NOISE**2 + (0.05 * lidar[known]) ** 2)
    evidence, moments = [], []
    # How large the passing errors are at this station is itself learnt from the readings.
    for scale in _PASSING_SCALES:
        prior = signal + scale**2 * passing
        readings, link = prior[np.ix_(known, known)] + noise, prior[-1, known]
        explained, weights = np.linalg.solve(readings, np.column_stack([difference, link])).T
        evidence.append(-(difference @ explained + np.linalg.slogdet(readings)[1]) / 2)
        moments.append((lidar[-1] + difference @ weights, prior[-1, -1] - link @ weights))
    mean, variance = np.average(moments, 0, np.exp(evidence - np.max(evidence)))
    return mean, variance


def _outer(amplitude: Floats) -> Floats:
    return np.outer(amplitude, amplitude)
