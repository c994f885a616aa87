"""The truth as hourly means, to score products against."""

from collections.abc import Iterator

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.simulate.scene import Scene
from aerostrata.simulate.truth import atmosphere
from aerostrata.times import HOUR, iso

_HEIGHTS_M = np.arange(15.0, 6000, 90)
_SAMPLES = (np.arange(12) + 0.5) * HOUR / 12


def hourly_truth(scene: Scene, hour: float, height_m: Floats) -> dict[str, Floats]:
    """Return mean profiles in the products' units. Ratios are of means, as a lidar's are."""
    truth = atmosphere(scene, hour + _SAMPLES, height_m)
    backscatter, cross = truth.backscatter(355).mean(0), truth.cross_backscatter(355).mean(0)
    with np.errstate(invalid="ignore"):
        return {
            "pm25": truth.pm25.mean(0),
            "pm25_anthropogenic": truth.pm25_anthropogenic.mean(0),
            "relative_humidity": truth.relative_humidity.mean(0),
            "extinction_532": truth.extinction(532).mean(0),
            "backscatter_355": backscatter,
            "particle_depolarization_355": cross / (backscatter - cross),
            "fluorescence_capacity": truth.fluorescence_backscatter().mean(0) / backscatter,
        }


def truth_lines(scene: Scene, start: int, end: int) -> Iterator[str]:
    """Yield the lines of a CSV table, stamped with each hour's middle."""
    for hour in range(start, end, HOUR):
        columns = {"height": _HEIGHTS_M} | hourly_truth(scene, hour, _HEIGHTS_M)
        if hour == start:
            yield ",".join(["time", *columns]) + "\n"
        stamp = iso(hour + HOUR / 2)
        for row in zip(*columns.values(), strict=True):
            yield ",".join([stamp, *(f"{value:.5g}" for value in row)]) + "\n"
