"""The present value of a slowly changing quantity, from its recent samples."""

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.times import DAY


def track(
    age_s: Floats, value: Floats, uncertainty: Floats, *, memory_s: float, daily_drift: float
) -> tuple[Floats, Floats]:
    """Return a weighted mean of positive samples that outliers cannot pull, and its uncertainty.

    Samples run along the first axis, may be NaN, and have relative uncertainties, as the result
    does. Half of their variance is taken as shared, and so does not average out. Their scatter
    adds to it, and so does a relative `daily_drift` that grows with the root of their age.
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
    reach = 2 * np.sqrt((weight * variance).sum(axis=0))
    centre = (weight * np.clip(logarithm, median - reach, median + reach)).sum(axis=0)
    shared = 0.5 + 0.5 * (weight**2).sum(axis=0)
    spread = np.sqrt((weight * (shared * variance + (logarithm - centre) ** 2)).sum(axis=0))
    return np.exp(centre), spread
