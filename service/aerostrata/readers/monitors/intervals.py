"""The interval that each of a monitor's time stamps stands for."""

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.config.monitor import MonitorRule
from aerostrata.times import DAY, HOUR, MINUTE


def intervals(stamps: Floats, settings: MonitorRule, otherwise_s: float) -> tuple[Floats, Floats]:
    """Return starts and ends. `otherwise_s` is the length where too few stamps show a step."""
    stated = settings.interval_minutes
    length = stated * MINUTE if stated else _usual_step(stamps, otherwise_s)
    return (stamps, stamps + length) if settings.stamp == "start" else (stamps - length, stamps)


def _usual_step(stamps: Floats, otherwise_s: float) -> float:
    gaps = np.diff(np.unique(stamps))
    # Loggers stamp a second or two late.
    gaps = np.where(gaps > 55, np.round(gaps / MINUTE) * MINUTE, gaps)
    steps, counts = np.unique(np.minimum(gaps, DAY), return_counts=True)
    if not len(steps):
        return otherwise_s
    step = float(steps[np.argmax(counts)])
    # A few long steps are more likely gaps in hourly records than long records.
    if HOUR < step < DAY and (counts.max() < 3 or HOUR in steps):
        return min(float(steps[0]), otherwise_s)
    return step
