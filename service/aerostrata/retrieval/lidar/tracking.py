"""The present value of a slowly changing quantity, from its recent samples."""

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.times import DAY


def track(
    age_s: Floats, value: Floats, uncertainty: Floats, *, memory_s: float, daily_drift: float
) -> tuple[Floats, Floats]:
    """Return the weighted median of positive samples, and its relative uncertainty.

    Samples run along the first axis, may be NaN, and have relative uncertainties. Their errors
    are mostly systematic, so many samples are no surer than one; their scatter adds to that, and
    so does a relative `daily_drift` that grows with the root of their age.
    """
    age = age_s.reshape(-1, *(1,) * (value.ndim - 1))
    known = (value > 0) & np.isfinite(uncertainty)
    logarithm = np.log(np.where(known, value, 1.0))
    variance = np.where(known, uncertainty, 1.0) ** 2 + daily_drift**2 * age / DAY + 1e-8
    weight = known * np.exp(-(age - age.min()) / memory_s) / variance
    total = weight.sum(axis=0)
    weight = weight / np.where(total > 0, total, np.nan)
    order = np.argsort(logarithm, axis=0)
    middle = (np.take_along_axis(weight, order, axis=0).cumsum(axis=0) >= 0.5).argmax(axis=0)
    median = np.take_along_axis(logarithm, np.take_along_axis(order, middle[None], axis=0), axis=0)
    spread = np.sqrt((weight * (variance + (logarithm - median) ** 2)).sum(axis=0))
    return np.where(total > 0, np.exp(median[0]), np.nan), spread
