"""Particle optics for hours whose lidar files already hold retrieved profiles."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from aerostrata.arrays import Floats
from aerostrata.errors import UnavailableError
from aerostrata.flags import Quality
from aerostrata.observations.lidar import OpticalQuantity
from aerostrata.pipeline.context import Context
from aerostrata.pipeline.lidar.heights import layer_heights
from aerostrata.pipeline.lidar.knowledge import at_wavelength
from aerostrata.pipeline.lidar.optical_profiles import (
    Regridded,
    clean_air,
    profile_on_grid,
    wavelengths_of,
)
from aerostrata.pipeline.results.lidar import Optics
from aerostrata.retrieval.lidar.beam import Beam, Estimate, Particles
from aerostrata.retrieval.lidar.gridding import row_medians
from aerostrata.retrieval.lidar.inversion import DEFAULT_LIDAR_RATIO
from aerostrata.retrieval.lidar.overlap import fill_below
from aerostrata.retrieval.lidar.plausibility import low_signal, noise_limit
from aerostrata.retrieval.lidar.published import Completed, Measured, complete, screened
from aerostrata.retrieval.lidar.windows import levels_in

# Files state random errors. These shares are added for calibration and assumed lidar ratios.
_RAMAN_BIAS, _ELASTIC_BIAS = 0.08, 0.15
# From higher up than this, a value says nothing of the air at the ground.
_HIGHEST_FILL_M = 2000.0


def optics_from_profiles(context: Context) -> Optics:
    """Return extinction and backscatter at each wavelength that the hour's files have either of."""
    wavelengths = wavelengths_of(context, "extinction", "backscatter")
    if not wavelengths:
        raise UnavailableError("the lidar's files have neither extinction nor backscatter")
    grids = [
        (_on_grid(context, "extinction", line), _on_grid(context, "backscatter", line))
        for line in wavelengths
    ]
    # A cloud that one quantity shows spoils them all.
    hidden = np.any([grid.hidden for pair in grids for grid in pair], axis=0)
    profiles = [
        [
            _profile(context, line, slot, *(replace(grid, hidden=hidden) for grid in pair))
            for line, pair in zip(wavelengths, grids, strict=True)
        ]
        for slot in range(len(context.slots))
    ]

    def stacked(quantity: str, part: str) -> Floats:
        return np.array([[getattr(getattr(p, quantity), part) for p in row] for row in profiles])

    backscatter = stacked("backscatter", "value")
    flags = np.array([[profile.flags for profile in row] for row in profiles], np.int32)
    measured = np.where(flags & Quality.FILLED_BELOW_OVERLAP, np.nan, backscatter)
    noise = np.array([np.nan_to_num(pair[1].uncertainty) for pair in grids]).swapaxes(0, 1)
    lowest_m, layer_m, layer_uncertainty_m = layer_heights(
        context.height, np.array(wavelengths), measured, noise
    )
    return Optics(
        wavelength_nm=np.array(wavelengths),
        extinction=stacked("extinction", "value"),
        extinction_uncertainty=stacked("extinction", "uncertainty"),
        backscatter=backscatter,
        backscatter_uncertainty=stacked("backscatter", "uncertainty"),
        lidar_ratio=stacked("lidar_ratio", "value"),
        lidar_ratio_uncertainty=stacked("lidar_ratio", "uncertainty"),
        flags=flags,
        boundary_layer_height_m=layer_m,
        boundary_layer_height_uncertainty_m=layer_uncertainty_m,
        lowest_measured_height_m=lowest_m,
    )


def _on_grid(context: Context, quantity: OpticalQuantity, wavelength_nm: float) -> Regridded:
    if found := profile_on_grid(context, quantity, wavelength_nm):
        return found
    nothing = np.full((len(context.slots), len(context.height)), np.nan)
    nowhere = np.zeros(nothing.shape, bool)
    return Regridded(nothing, nothing, nowhere, nowhere, nowhere, nothing[:, 0])


def _profile(
    context: Context, wavelength_nm: float, slot: int, extinction: Regridded, backscatter: Regridded
) -> Completed:
    height, hidden = context.height, extinction.hidden[slot]

    assumed = _assumed_ratio(context, wavelength_nm, float(backscatter.lidar_ratio_sr[slot]))
    limit = noise_limit(wavelength_nm)

    def measured(grid: Regridded, most_noise: Floats) -> Measured:
        stated = Measured(grid.value[slot], grid.uncertainty[slot]).where(~hidden)
        clean = screened(stated, height, most_noise)
        bias = np.where(grid.raman[slot], _RAMAN_BIAS, _ELASTIC_BIAS) * clean.value
        return Measured(clean.value, np.hypot(clean.uncertainty, bias))

    alpha, beta = measured(extinction, limit), measured(backscatter, limit / assumed.value)
    profile = complete(alpha, beta, height, assumed)
    noise = np.where(
        profile.extinction.value == alpha.value,
        extinction.uncertainty[slot],
        backscatter.uncertainty[slot] * np.nan_to_num(profile.lidar_ratio.value, nan=assumed.value),
    )
    step_m = context.config.products.height_step_m
    weak, _ = low_signal(
        profile.extinction.value,
        profile.extinction.uncertainty,
        _steadied(noise, step_m),
        limit,
        step_m,
    )
    profile = replace(profile, flags=profile.flags | weak * Quality.LOW_SIGNAL)
    profile = _to_the_ground(profile, clean_air(context, wavelength_nm)[0])
    missing = np.isnan(profile.extinction.value)
    offered = np.isfinite(extinction.value[slot]) | np.isfinite(backscatter.value[slot])
    base = height[hidden][0] if hidden.any() else np.inf
    reason = np.select(
        [hidden & (height < base + 150), hidden, offered],
        [Quality.CLOUD, Quality.ABOVE_CLOUD, Quality.LOW_SIGNAL],
        Quality.NO_DATA,
    )
    partly = extinction.partly_hidden[slot] | backscatter.partly_hidden[slot]
    flags = np.where(missing, reason, profile.flags | partly * Quality.PARTLY_SCREENED)
    return replace(profile, flags=flags)


def _steadied(noise: Floats, step_m: float) -> Floats:
    """Return each level's noise, or the median of the kilometre around it if that is higher.

    Errors from a few Monte Carlo draws scatter, so that some levels look precise by chance.
    """
    half = levels_in(500, step_m)
    windows = sliding_window_view(np.pad(noise, half, constant_values=np.nan), 2 * half + 1)
    return np.maximum(noise, row_medians(windows))


def _assumed_ratio(context: Context, wavelength_nm: float, in_file_sr: float) -> Estimate:
    """Return the station file's ratio if it sets one, else the retrieval's, else the default."""
    settings = context.config.lidar
    stated = settings.lidar_ratio_sr if "lidar_ratio_sr" in settings.model_fields_set else None
    otherwise = in_file_sr if in_file_sr > 0 else DEFAULT_LIDAR_RATIO.value
    ratio = at_wavelength(stated, wavelength_nm) or otherwise
    return Estimate(ratio, ratio * settings.lidar_ratio_uncertainty)


def _to_the_ground(profile: Completed, beam: Beam) -> Completed:
    height_m = beam.height_m
    known = np.isfinite(profile.backscatter.value)
    first = int(known.argmax())
    if not known.any() or height_m[first] > _HIGHEST_FILL_M:
        return profile
    zero, usual = np.zeros(len(height_m)), DEFAULT_LIDAR_RATIO
    ratio = profile.lidar_ratio.otherwise(Measured(zero + usual.value, zero + usual.uncertainty))

    def filled(backscatter: Floats) -> Particles:
        particles = Particles(
            backscatter=backscatter,
            backscatter_noise=zero,
            backscatter_bias=profile.backscatter.uncertainty,
            lidar_ratio=ratio.value,
            lidar_ratio_uncertainty=ratio.uncertainty,
            extinction_bias=profile.extinction.uncertainty,
            flags=profile.flags,
        )
        return fill_below(particles, beam)

    beta = filled(profile.backscatter.value)
    below = beta.flags & Quality.FILLED_BELOW_OVERLAP > 0
    first = int(below.sum())
    # Measured extinction need not be the ratio times backscatter, so each is carried down alone.
    alpha = filled(np.where(below, np.nan, profile.extinction.value / ratio.value[first]))
    return Completed(
        extinction=profile.extinction.where(~below).otherwise(
            Measured(alpha.extinction, alpha.extinction_uncertainty).where(below)
        ),
        backscatter=Measured(beta.backscatter, beta.backscatter_uncertainty),
        lidar_ratio=profile.lidar_ratio.where(~below).otherwise(
            Measured(beta.lidar_ratio, beta.lidar_ratio_uncertainty).where(below)
        ),
        flags=beta.flags,
    )
