"""Cloud, fog and precipitation in single profiles, and which profiles to average."""

from dataclasses import dataclass

import numpy as np

from aerostrata.arrays import Bools, Floats, Ints
from aerostrata.flags import Quality
from aerostrata.retrieval.lidar.beam import Beam
from aerostrata.retrieval.lidar.windows import integral, minimum_below, shifted, window_mean

#: The bits that say why a level is not aerosol.
SCREENED = Quality.CLOUD | Quality.ABOVE_CLOUD | Quality.FOG | Quality.PRECIPITATION

_MARGIN_M = 60.0
# Precipitation from higher clouds does not reach the ground.
_RAIN_CLOUD_M = 4500.0


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    """What counts as cloud."""

    #: Backscatter (m-1 sr-1) that a warm cloud adds to the air below it. Colder ones need less.
    cloud_backscatter: float = 2e-5
    #: Attenuated backscatter (sr-1), summed from the ground to a cloud, that means precipitation.
    precipitation_backscatter: float = 0.011
    #: A cloud with a lower base is fog.
    fog_below_m: float = 60.0


@dataclass(frozen=True)
class Sky:
    """What each profile met."""

    #: NaN without cloud.
    cloud_base_m: Floats
    #: Levels below hold aerosol alone; infinite for a clear profile.
    clear_to_m: Floats
    #: The `Quality` bit of what lies just above that.
    obstacle: Ints


def screen(
    beam: Beam,
    temperature_k: Floats,
    *,
    calibrated: bool,
    overlap_m: float,
    reported_base_m: Floats | None = None,
    single: bool = True,
    thresholds: Thresholds = Thresholds(),
) -> Sky:
    """Find cloud, fog and precipitation in a beam whose signal is (record, level).

    A level is cloud if it stands far above the air below it, if the return dies just beyond it,
    or if it flares up in a few profiles only. The first test starts at `overlap_m`, below which
    any signal rises; the others reach the ground. `calibrated` means attenuated backscatter.
    Averages of profiles that were already screened `single` get the first test alone.
    """
    height, ratio, noise = beam.height_m, beam.ratio, beam.ratio_noise
    depth = beam.levels(120)
    trailing, variance = window_mean(np.stack([ratio, noise**2]), 1 - depth, 0)
    trailing = np.maximum(trailing, -np.sqrt(variance / depth)) + 2 * np.sqrt(variance / depth)
    seen = np.where(height >= overlap_m + 60, trailing, np.nan)
    seen = np.where((height >= overlap_m) & (height < overlap_m + 60), ratio + 2 * noise, seen)
    near_floor, deep_floor = (minimum_below(seen, beam.levels(m)) for m in (450, 1500))
    # One level must be beyond doubt, or two in a row fairly sure.
    fairly = ratio - 3.5 * noise
    surely = np.fmax(ratio - 7 * noise, np.minimum(fairly, shifted(fairly, 1)))

    limit = _cloud_limit(height, temperature_k, thresholds.cloud_backscatter)
    icy = limit < 3e-6
    floor = np.maximum(np.where(icy, deep_floor, near_floor), 1e-100)
    # Ice clouds are deep and faint: they may show only in a mean over some levels.
    deep, variance = window_mean(np.stack([ratio, noise**2]), 0, 2 * depth - 1)
    deep -= 5 * np.sqrt(variance / (2 * depth)) + 0 * shifted(ratio, 2 * depth - 1)
    surely = np.where(icy & (ratio > floor), np.fmax(surely, deep), surely)
    unit = beam.molecular_backscatter
    if not calibrated:
        # The air below is taken as usual, but no air can scatter less than its molecules do.
        cleanest = np.fmax(np.fmin.reduce(seen, axis=1, keepdims=True), 1e-100)
        unit = np.minimum(_usual_backscatter(beam) / floor, unit / cleanest)
    contrast = 1.3 + 0.7 * limit / thresholds.cloud_backscatter
    cloud = ((surely - floor) * unit > limit) & (surely > contrast * floor)
    dense = 5 * thresholds.cloud_backscatter
    opaque = _opaque(beam, dense)
    if calibrated:
        opaque &= ratio * unit > dense / 10
        cloud |= surely * unit > dense
        # Short of full overlap a rise means nothing, but a tenfold fall beyond it does.
        beyond = np.fmin.reduce(seen[:, height < overlap_m + 300], axis=1, initial=np.inf)
        cloud |= (height < overlap_m) & (surely * unit > limit) & (surely > 10 * beyond[:, None])
    if single:
        cloud |= opaque | _fleeting(
            beam, surely, trailing, 0.35 * thresholds.cloud_backscatter, calibrated=calibrated
        )

    base = np.where(cloud.any(axis=1), height[cloud.argmax(axis=1)] - beam.step_m / 2, np.nan)
    if reported_base_m is not None:
        base = np.fmin(base, reported_base_m)
    # Swollen particles and falling ice hang under a cloud, down to where the signal is usual again.
    under = height < base[:, None]
    usual = under & ~(ratio - noise > 2 * deep_floor)
    edge = np.where(usual, height + beam.step_m / 2, 0).max(axis=1)
    raining = _showers(beam, base, overlap_m) & single
    if calibrated:
        raining |= is_precipitation(
            beam, base, overlap_m, 1.3 * thresholds.precipitation_backscatter
        )
    foggy = base < thresholds.fog_below_m
    clear_to = np.where(np.isnan(base), np.inf, np.minimum(edge, base) - _MARGIN_M)
    obstacle = np.select(
        [foggy, raining | (base - edge > 600), np.isfinite(base)],
        [Quality.FOG, Quality.PRECIPITATION, Quality.CLOUD],
    )
    return Sky(base, np.where(foggy | raining, 0, np.maximum(clear_to, 0)), obstacle)


def _cloud_limit(height_m: Floats, temperature_k: Floats, warm: float) -> Floats:
    """Return the least backscatter of a cloud. Ice clouds are faint, but so is haze in winter."""
    by_cold = np.interp(temperature_k, [233, 243, 258, 273], np.log([0.015, 0.075, 0.35, 1]))
    by_height = np.interp(height_m, [0, 2000, 6000], np.log([0.5, 0.25, 0.015]))
    return np.asarray(warm * np.exp(np.maximum(by_cold, by_height)))


def _usual_backscatter(beam: Beam) -> Floats:
    """Return the backscatter of moderately polluted air, as a scale for uncalibrated signals."""
    particles = (2e-6 * np.exp(-beam.height_m / 2000) + 2e-8) * 532 / beam.emission_nm
    return np.asarray(beam.molecular_backscatter + particles)


def _opaque(beam: Beam, dense: float) -> Bools:
    """Mark peaks beyond which far less is left than the molecules above a haze would give."""
    ratio, first, last = beam.ratio, beam.levels(300), beam.levels(900)
    beyond, variance = window_mean(np.stack([ratio, beam.ratio_noise**2]), first, last)
    noise = np.sqrt(variance / (last - first + 1))
    # An analog baseline undershoots after a strong return.
    left = np.maximum(beyond, -beyond / 5) + noise
    dies = ratio * beam.molecular_backscatter > dense * left
    dies |= (
        (np.abs(beyond) < 3 * noise) & (ratio > 300 * noise) & (shifted(ratio, first) < ratio / 20)
    )
    higher = np.fmax(shifted(ratio, -1), -minimum_below(-ratio[:, ::-1], first)[:, ::-1])
    return np.asarray(dies & ~(higher > ratio) & (ratio > 10 * beam.ratio_noise))


def _fleeting(
    beam: Beam, surely: Floats, trailing: Floats, least: float, *, calibrated: bool
) -> Bools:
    """Mark levels that stand out from the air below far more than they do in most profiles."""
    if len(surely) < 5:
        return np.zeros(surely.shape, bool)
    floor = minimum_below(trailing, beam.levels(450))
    floor[floor <= 0] = np.nan
    usual = np.median(np.nan_to_num(beam.ratio / floor, nan=1.0), axis=0)
    excess = surely / floor / np.maximum(usual, 1) - 1
    lit = beam.ratio > 0.1 * np.fmax.reduce(trailing[:, : beam.levels(1500)], axis=1)[:, None]
    # A change of alignment also lifts the signal, but makes no peak.
    peak = beam.ratio > 1.3 * shifted(trailing, beam.levels(360))
    below = floor * beam.molecular_backscatter if calibrated else _usual_backscatter(beam)
    return np.asarray((excess > 0.3) & (excess * below > least) & lit & peak)


def is_precipitation(beam: Beam, base_m: Floats, overlap_m: float, limit: float) -> Bools:
    """Return whether more light comes back from under a cloud than any haze could return.

    The signal must be attenuated backscatter. However thick a haze is, its sum along the beam
    cannot pass one over twice the lidar ratio: the `limit`, in sr-1. Drops and flakes have a far
    lower lidar ratio, and do pass it.
    """
    height, molecular = beam.height_m, beam.molecular_backscatter
    # The weights take out the molecules' share of the return, as Fernald's solution does.
    weight = np.exp(-integral(molecular, beam.path_m) / limit)
    particles = np.nan_to_num((beam.ratio - 1) * molecular * weight)
    under = (height >= overlap_m) & (height < np.minimum(base_m[..., None] - 2 * _MARGIN_M, 2500))
    first = min(int(np.searchsorted(height, overlap_m)), len(height) - 1)
    blind = (particles * under)[..., first : first + 1] * first
    summed = (np.cumsum(particles * under, axis=-1) + blind) * beam.path_m / weight
    return np.asarray((summed * under > limit).any(axis=-1) & (base_m < _RAIN_CLOUD_M))


def _showers(beam: Beam, base_m: Floats, overlap_m: float) -> Bools:
    """Mark cloudy profiles whose lowest air scatters twice as much as in the clearest ones."""
    low = (beam.height_m >= overlap_m) & (beam.height_m < overlap_m + 300)
    level = np.nan_to_num(beam.ratio[:, low]).sum(axis=1)
    comparable = ~(base_m < overlap_m + 300) & (level > 0)
    if not comparable.any():
        return np.zeros(len(base_m), bool)
    clearest = np.sort(level[comparable])[comparable.sum() // 8]
    return np.asarray(comparable & (base_m < _RAIN_CLOUD_M) & (level > 2 * clearest))


def cloud_remnants(beam: Beam, base_m: Floats) -> Bools:
    """Mark (profile, level) peaks that clear profiles keep at the height of nearby clouds.

    Between broken clouds the air holds swollen particles and evaporating drops.
    """
    near = np.abs(beam.height_m - base_m[:, None] - 75) < 225
    floor = minimum_below(beam.ratio + 2 * beam.ratio_noise, beam.levels(450))
    added = (beam.ratio - 2 * beam.ratio_noise) / np.where(floor > 0, floor, np.nan) - 1
    peak = beam.ratio > 1.3 * shifted(beam.ratio, beam.levels(300))
    return np.asarray(near & peak & (added > 0.5) & (added * _usual_backscatter(beam) > 1e-6))


def has_return(signal: Floats, noise: Floats, height_m: Floats) -> Bools:
    """Return the (record, level) profiles that show the atmosphere: not so with the laser off."""
    low = (height_m > 150) & (height_m < 3000)
    values, errors = (np.nan_to_num(part[:, low] / height_m[low]) for part in (signal, noise))
    strength = values.sum(axis=1)
    return np.asarray(
        (strength > 8 * np.linalg.norm(errors, axis=1)) & (strength > 0.03 * np.median(strength))
    )


def choose_profiles(clear_to_m: Floats, *, enough_m: float = 9000.0) -> tuple[Bools, float]:
    """Return the profiles to average, and the height to which all of them are clear.

    One set serves all levels: sets that changed with height would put steps into the mean, which
    an inversion takes for layers. The choice weighs the height reached against the noise.
    """
    tops = np.sort(clear_to_m)[::-1]
    count = np.arange(1, len(tops) + 1)
    merit = np.minimum(tops, enough_m) * np.sqrt(count) * (count >= 0.1 * len(tops))
    top = float(tops[merit.argmax()]) if merit.any() else 0.0
    return (clear_to_m >= top) & (clear_to_m > 0), top
