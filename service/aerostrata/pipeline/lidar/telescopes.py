"""One signal for each role, where a lidar has a near and a far telescope or changed its gain."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.pipeline.results.lidar import Signal
from aerostrata.retrieval.lidar.overlap import join_telescopes, overlap_knee


def one_per_role(signals: list[Signal], height_m: Floats) -> list[Signal]:
    """Return the signals, with those of one wavelength and polarization joined or chosen from."""
    roles: dict[tuple[float, str, str], list[Signal]] = defaultdict(list)
    for signal in signals:
        roles[signal.wavelength_nm, signal.scattering, signal.polarization].append(signal)
    return [_one(roles[role], height_m) for role in sorted(roles)]


def _one(rivals: list[Signal], height_m: Floats) -> Signal:
    if len(rivals) == 1:
        return rivals[0]
    reach = [int((signal.value > 5 * signal.noise).sum()) for signal in rivals]
    far = rivals[int(np.argmax(reach))]
    working = [s for s, levels in zip(rivals, reach, strict=True) if levels >= 0.1 * max(reach)]
    near = min(
        working, key=lambda s: (overlap_knee(height_m, np.fmax.reduce(s.value)), s is not far)
    )
    if near is far:
        return far
    value, noise = near.value.copy(), near.noise.copy()
    for slot in range(len(value)):
        value[slot], noise[slot] = join_telescopes(
            height_m, (value[slot], noise[slot]), (far.value[slot], far.noise[slot])
        )
    return replace(near, value=value, noise=noise)
