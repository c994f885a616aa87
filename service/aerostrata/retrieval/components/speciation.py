"""Correction of the composition by recent measurements at the ground.

Each component's ratio of measured to predicted mass is tracked twice: over days, for the site and
the season, and over the last hours, for the air mass. The estimate so far counts as one more
measurement, so that the correction fades by itself as the real ones age.
"""

from dataclasses import dataclass

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.retrieval.components.chemistry import AMMONIUM, neutralising_ammonium

#: Older measurements are not used.
MEMORY_HOURS = 168

# These constants were chosen on the training periods of Tunghai and ARM SGP.
# Measured mass follows a change of extinction a little less than in proportion.
_RESPONSE = 0.8
# The same time of day is the better guide.
_DIURNAL = 0.7
# Each tracker's e-folding age in hours, and the weight of the estimate that it starts from.
_DAYS = (48.0, 1.0)
_HOURS = (1.2, 0.06)
_LARGEST_RATIO = 20.0
# Scatter about a fit understates the error of a forecast.
_FORECAST_PENALTY = 1.3
_SCATTER_PRIOR_WEIGHT = 3.0
_MONITOR_ERROR = 0.15


@dataclass(frozen=True)
class Correction:
    """What measurements say about each hour. Arrays are (hour, component) but for the last."""

    #: Multiplies the predicted mass.
    ratio: Floats
    #: From 0, where nothing was measured, toward 1.
    weight: Floats
    #: Relative standard deviation of the corrected mass.
    spread: Floats
    #: (hour): ammonium over its neutralising amount that the measurements allow; at least 1.
    ammonium_limit: Floats


def correction(
    predicted: Floats, measured: Floats, prior_spread: Floats, *, delay_hours: int = 0
) -> Correction:
    """Return each hour's correction, from measurements at least `delay_hours` old.

    The masses are (hour, component) in ug m-3, on consecutive hours with NaN in the gaps.
    `prior_spread` is the relative standard deviation of the prediction by itself.
    """
    # The offset keeps clean air, where ratios mean nothing, from dividing by zero.
    predicted = np.maximum(predicted, 1e-3)
    guide = predicted**_RESPONSE
    # A reading this far off is a monitor's fault or a source at its inlet. NaN fails the test too.
    paired = measured < _LARGEST_RATIO * predicted + 5.0

    def total(values: Floats | float, lifetime: float) -> Floats:
        return _trailing_sum(np.where(paired, values, 0.0), lifetime, delay_hours)

    estimate, weights = predicted, []
    for lifetime, inertia in (_DAYS, _HOURS):
        seen = total(measured, lifetime) + inertia * estimate
        estimate = guide * seen / (total(guide, lifetime) + inertia * guide)
        estimate = np.clip(estimate, predicted / _LARGEST_RATIO, predicted * _LARGEST_RATIO)
        count = total(1.0, lifetime)
        weights.append(count / (count + inertia))

    # The variance about the slow ratio, taken to grow in proportion to mass.
    count, sum_guide, sum_measured = (total(v, _DAYS[0]) for v in (1.0, guide, measured))
    divisor = np.maximum(sum_guide, 1e-12)
    slope = sum_measured / divisor
    squares = total(measured**2, _DAYS[0]) - 2 * slope * total(measured * guide, _DAYS[0])
    squares = np.maximum(squares + slope**2 * total(guide**2, _DAYS[0]), 0.0)
    scatter = _FORECAST_PENALTY**2 * squares * guide / divisor / estimate**2 + _MONITOR_ERROR**2
    # A fresh measurement removes about half of it.
    scatter *= 1 - weights[1] / 2
    variance = count * scatter + _SCATTER_PRIOR_WEIGHT * prior_spread**2
    spread = np.sqrt(variance / (count + _SCATTER_PRIOR_WEIGHT))

    excess = estimate[:, AMMONIUM] / neutralising_ammonium(estimate)
    # Only measurements of all three ions can show that ammonium is out of balance.
    evidence = weights[0][:, : AMMONIUM + 1].min(axis=1)
    return Correction(
        ratio=estimate / predicted,
        weight=weights[0],
        spread=spread,
        ammonium_limit=1 + evidence * np.maximum(excess - 1, 0.0),
    )


def reach(height_m: Floats, mixed_layer_m: Floats, *, fade_m: float = 500.0) -> Floats:
    """Return how far the ground's composition holds: 1 in the mixed layer, fading above it."""
    return np.exp(-np.maximum(height_m - mixed_layer_m, 0.0) / fade_m)


def _trailing_sum(values: Floats, lifetime: float, delay_hours: int) -> Floats:
    age = np.arange(delay_hours, MEMORY_HOURS + 1)
    kernel = np.zeros(MEMORY_HOURS + 1)
    kernel[age] = np.exp(-age / lifetime) * (1 + _DIURNAL * np.cos(2 * np.pi * age / 24))
    return np.column_stack([np.convolve(column, kernel)[: len(values)] for column in values.T])
