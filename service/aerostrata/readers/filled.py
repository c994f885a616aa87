"""Leaving out records that hold nothing but fill values."""

from collections.abc import Iterable

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.observations.base import AnyObservation


def filled(observation: AnyObservation, arrays: Iterable[Floats]) -> AnyObservation:
    """Return the records for which any of these (record, ...) arrays has a value."""
    kept = np.zeros(len(observation), bool)
    for array in arrays:
        kept |= np.isfinite(array).any(axis=tuple(range(1, array.ndim)))
    return observation.select(kept)
