"""Instruments that deliver a polarization pair on one scale."""

from collections.abc import Iterator
from dataclasses import replace

from aerostrata.arrays import Floats
from aerostrata.observations.lidar import Crosstalk, LidarSignal


def with_balanced_pair(
    total: LidarSignal, parallel: Floats, cross: Floats, *, gain_uncertainty: float = 0.1
) -> Iterator[LidarSignal]:
    """Yield the total signal, then its two parts as ideal channels of equal gain."""
    yield total
    yield replace(total, polarization="parallel", signal=parallel, crosstalk=Crosstalk(g=1, h=1))
    crosstalk = Crosstalk(g=1, h=-1, gain_uncertainty=gain_uncertainty)
    yield replace(total, polarization="cross", signal=cross, crosstalk=crosstalk)
