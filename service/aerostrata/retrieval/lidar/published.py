"""Optical profiles that another program retrieved: regridded, screened and made complete."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from aerostrata.arrays import Bools, Floats, Ints
from aerostrata.flags import Quality
from aerostrata.retrieval.lidar.beam import Beam, Estimate
from aerostrata.retrieval.lidar.gridding import row_medians, to_levels
from aerostrata.retrieval.lidar.plausibility import low_signal
from aerostrata.retrieval.lidar.screening import Thresholds, screen
from aerostrata.retrieval.lidar.windows import levels_in, shifted, window_mean

# A normal distribution's standard deviation over its median absolute deviation.
_SIGMA_PER_MAD = 1.4826
_ENOUGH_FOR_SCATTER = 5
_PLAUSIBLE_RATIO_SR = (12.0, 120.0)
_OVERLAP_REACH_M = 1500.0


@dataclass(frozen=True)
class Measured:
    """One quantity at each level, NaN where there is none, with its standard deviation."""

    value: Floats
    uncertainty: Floats

    def where(self, keep: Bools) -> "Measured":
        """Return it with the other levels missing."""
        return Measured(
            np.where(keep, self.value, np.nan), np.where(keep, self.uncertainty, np.nan)
        )

    def otherwise(self, other: "Measured") -> "Measured":
        """Return it with its missing levels taken from another."""
        gaps = np.isnan(self.value)
        return Measured(
            np.where(gaps, other.value, self.value),
            np.where(gaps, other.uncertainty, self.uncertainty),
        )


@dataclass(frozen=True)
class Completed:
    """Extinction (m-1), backscatter (m-1 sr-1) and lidar ratio (sr) of one profile."""

    extinction: Measured
    backscatter: Measured
    lidar_ratio: Measured
    flags: Ints


def onto_levels(values: Floats, from_m: Floats, to_m: Floats) -> Floats:
    """Return (record, level) values on even levels: averaged if finer, interpolated if coarser.

    Nothing is interpolated across a missing value or a gap in the axis, and nothing extrapolated.
    """
    step = to_m[1] - to_m[0]
    mean = to_levels(values, from_m, np.zeros(len(values)), to_m)
    upper = np.clip(np.searchsorted(from_m, to_m), 1, len(from_m) - 1)
    gap = from_m[upper] - from_m[upper - 1]
    share = (to_m - from_m[upper - 1]) / gap
    line = values[:, upper - 1] * (1 - share) + values[:, upper] * share
    coarse = (gap > 0.75 * step) & (share >= 0) & (share <= 1)
    in_hole = (gap > max(500, 3 * float(np.median(np.diff(from_m))))) & (share > 0) & (share < 1)
    return np.where(in_hole, np.nan, np.where(coarse & np.isfinite(line), line, mean))


def average(
    values: Floats, errors: Floats, weights: Floats, *, step_m: float, is_ratio: bool
) -> tuple[Floats, Floats]:
    """Return the mean of (record, level) values, and the stated error or else their scatter's."""

    def mean(rows: Floats) -> Floats:
        total = weights @ np.isfinite(rows)
        return np.asarray(weights @ np.nan_to_num(rows) / np.where(total > 0, total, np.nan))

    count = np.isfinite(values).sum(axis=0)
    many = count >= _ENOUGH_FOR_SCATTER
    # A mean of ratios is ruled by the records in which the denominator was weakest.
    value = np.where(many & is_ratio, row_medians(values.T), mean(values))
    spread = _SIGMA_PER_MAD * row_medians(np.abs(values - value).T)
    rough = roughness(value, step_m)
    # A stretch too short for the usual lag would otherwise pass for free of noise.
    rough = np.where(rough > 0, rough, roughness(value, step_m, lag_m=step_m))
    estimated = np.where(many, spread / np.sqrt(count.clip(1)), rough)
    # Stated errors are partly systematic, so averaging is not taken to shrink them.
    stated = mean(np.where(np.isnan(values), np.nan, errors))
    return value, np.where(np.isnan(value), np.nan, np.where(np.isnan(stated), estimated, stated))


def roughness(values: Floats, step_m: float, *, lag_m: float = 150.0) -> Floats:
    """Return the noise of a profile whose file states none, from its second differences.

    The lag reaches past most smoothing, and a running median keeps layer edges from counting.
    It is 0 where no stretch nearby is twice as long as the lag.
    """
    lag = levels_in(lag_m, step_m)
    bends = np.abs(shifted(values, -lag) - 2 * values + shifted(values, lag))
    windows = sliding_window_view(np.pad(bends, 5 * lag, constant_values=np.nan), 10 * lag + 1)
    return np.nan_to_num(row_medians(windows)) * _SIGMA_PER_MAD / math.sqrt(6)


def clear_heights(
    backscatter: Floats, noise: Floats, air: Beam, temperature_k: Floats, thresholds: Thresholds
) -> Floats:
    """Return the height (m) below which each (record, level) profile is free of cloud and fog.

    Particle backscatter is turned into the signal that it would give if it did not attenuate, so
    that cloud means here what it means for signals.
    """
    signal = (backscatter + air.molecular_backscatter) * air.transmission
    beam = replace(air, signal=signal, noise=noise * air.transmission)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        sky = screen(
            beam, temperature_k, calibrated=True, overlap_m=0, single=False, thresholds=thresholds
        )
    return sky.clear_to_m


def screened(measured: Measured, height_m: Floats, limit: Floats) -> Measured:
    """Return a profile without what overlap spoils at its foot and what noise swamps."""
    value, error = measured.value, measured.uncertainty
    useless = low_signal(value, error, error, limit, float(height_m[1] - height_m[0]))[1]
    # Incomplete overlap drives a retrieval negative, and it takes some depth to recover.
    spoiled = height_m[(value < -np.maximum(limit / 2, error)) & (height_m < _OVERLAP_REACH_M)]
    floor_m = spoiled.max() + 150 if len(spoiled) else 0
    # Above the first height that noise swamps, a value that passes does so by chance.
    lost = np.logical_or.accumulate(useless & (error > limit) & (height_m > 2 * _OVERLAP_REACH_M))
    return measured.where(~(useless | lost) & (height_m >= floor_m))


def complete(
    extinction: Measured, backscatter: Measured, height_m: Floats, assumed: Estimate
) -> Completed:
    """Return both coefficients wherever either is known.

    Measured extinction stands where it is more certain than backscatter times a lidar ratio. That
    ratio is the one measured nearby, if there is one, and otherwise the `assumed` one.
    """
    measured = _measured_ratio(extinction, backscatter, height_m)
    ratio = _carried(measured, backscatter.value, height_m, assumed)
    derived = Measured(
        backscatter.value * ratio.value,
        np.hypot(backscatter.uncertainty * ratio.value, backscatter.value * ratio.uncertainty),
    )
    local = np.isfinite(measured.value)
    # A ratio measured here adds nothing to the extinction, except where that is much noisier.
    kept = extinction.where(~(extinction.uncertainty > (1 + local) * derived.uncertainty))
    derived = replace(derived, value=derived.value - _excess(derived, kept, ~local, height_m))
    reverse = Measured(
        kept.value / ratio.value,
        np.hypot(kept.uncertainty, kept.value * ratio.uncertainty / ratio.value) / ratio.value,
    )
    either = np.isfinite(kept.value) | np.isfinite(backscatter.value)
    both = np.isfinite(kept.value + backscatter.value)
    return Completed(
        extinction=kept.otherwise(derived),
        backscatter=backscatter.otherwise(reverse),
        lidar_ratio=ratio.where(either & (local | ~both)),
        flags=np.where(either & ~both & ~local, Quality.ASSUMED_LIDAR_RATIO, 0),
    )


def _measured_ratio(extinction: Measured, backscatter: Measured, height_m: Floats) -> Measured:
    """Return the lidar ratio over 300 m, where it is plausible and known to 30 %."""
    half = levels_in(150, float(height_m[1] - height_m[0]))
    fields = [extinction.value, extinction.uncertainty, backscatter.value, backscatter.uncertainty]
    both = np.isfinite(extinction.value + backscatter.value)
    alpha, alpha_error, beta, beta_error = window_mean(np.where(both, fields, np.nan), -half, half)
    positive = np.where((alpha > 0) & (beta > 0), 1.0, np.nan)
    ratio = alpha / (beta * positive)
    relative = np.hypot(alpha_error / (alpha * positive), beta_error / (beta * positive))
    low, high = _PLAUSIBLE_RATIO_SR
    trusted = both & (ratio > low) & (ratio < high) & (relative < 0.3)
    return Measured(ratio, ratio * relative).where(trusted)


def _excess(derived: Measured, extinction: Measured, unmatched: Bools, height_m: Floats) -> Floats:
    """Return by how much derived extinction exceeds that measured within a kilometre.

    Backscatter that was calibrated too high gives no plausible lidar ratio, and would otherwise
    put a false layer into each gap of the measured extinction.
    """
    reach = levels_in(1000, float(height_m[1] - height_m[0]))
    difference = (derived.value - extinction.value) * unmatched
    excess = np.nan_to_num(window_mean(difference, -reach, reach))
    return np.clip(excess, 0, np.maximum(derived.value, 0))


def _carried(
    measured: Measured, backscatter: Floats, height_m: Floats, assumed: Estimate
) -> Measured:
    """Return the ratio at every level: that measured in like air within a kilometre, or assumed."""
    reach = levels_in(1000, float(height_m[1] - height_m[0]))
    weighted = (
        np.stack([measured.value, measured.uncertainty, 1 + 0 * measured.value]) * backscatter
    )
    value, error, level = window_mean(weighted, -reach, reach)
    value, error = np.array([value, error]) / np.where(level > 0, level, np.nan)
    # Much stronger backscatter is another layer, such as sea spray under dust.
    nearby = Measured(value, np.hypot(error, 0.6 * assumed.uncertainty)).where(
        backscatter < 2 * level
    )
    default = Measured(np.full_like(value, assumed.value), np.full_like(value, assumed.uncertainty))
    return measured.otherwise(nearby).otherwise(default)
