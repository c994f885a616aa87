"""A PM2.5 monitor at the foot of the simulated lidar."""

from datetime import timedelta, timezone

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.simulate.scene import Scene
from aerostrata.simulate.truth import atmosphere
from aerostrata.times import HOUR, utc

_INLET_M = 5.0
_SAMPLES = (np.arange(6) + 0.5) * HOUR / 6


def monitor_pm25(scene: Scene, hours: Floats) -> Floats:
    """Return what it reports (ug m-3) for hours given by their starts: noise is 4 % and 1.5."""
    truth = atmosphere(scene, np.add.outer(hours, _SAMPLES).ravel(), _INLET_M)
    mean = truth.pm25.reshape(len(hours), -1).mean(axis=1)
    noise = [np.random.default_rng([scene.seed, int(hour), 1]).standard_normal() for hour in hours]
    return np.asarray(mean + np.hypot(0.04 * mean, 1.5) * noise)


def monitor_file(scene: Scene, hours: Floats) -> bytes:
    """Return a table of `time,pm25`. Each stamp is in local time and opens its hour."""
    local = timezone(timedelta(hours=round(((scene.longitude + 180) % 360 - 180) / 15)))
    rows = (
        f"{utc(hour).astimezone(local).isoformat()},{value:.1f}\n"
        for hour, value in zip(hours, monitor_pm25(scene, hours), strict=True)
    )
    return ("time,pm25\n" + "".join(rows)).encode()
