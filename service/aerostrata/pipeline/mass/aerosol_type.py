"""The stage that types the aerosol at each level."""

from itertools import pairwise

import numpy as np

from aerostrata.arrays import Bools, Floats, Ints
from aerostrata.flags import Quality
from aerostrata.physics.aerosol_classes import NO_CLASS, AerosolClass
from aerostrata.pipeline.context import Context
from aerostrata.pipeline.mass.presets import lacking_capacity, station_preset
from aerostrata.pipeline.mass.sea import marine_prior
from aerostrata.pipeline.mass.wavelengths import Source, best_source
from aerostrata.pipeline.optional_channels.gain import pair_settings
from aerostrata.pipeline.optional_channels.pairs import backscatter_ratio
from aerostrata.pipeline.results.lidar import Optics
from aerostrata.pipeline.results.mass import AerosolMixture
from aerostrata.pipeline.results.optional_channels import (
    DepolarizationProfile,
    FluorescenceProfile,
    Humidity,
)
from aerostrata.pipeline.results.place import Place
from aerostrata.retrieval.aerosol_type import features
from aerostrata.retrieval.aerosol_type.classify import Typing, classify
from aerostrata.retrieval.aerosol_type.end_members import GREEN_NM, Preset
from aerostrata.retrieval.aerosol_type.unmixing import Feature
from aerostrata.retrieval.mass.profiles import nearest_known, running_mean

#: Errors of backscatter share their lidar ratio and reference height between wavelengths.
_COLOUR_CORRELATION = 0.7
#: A level without a measurement takes one from this far away.
_NEIGHBOURHOOD_M = 150.0
#: Air with less extinction at 532 nm is clean, unless its uncertainty is above the second (m-1).
_CLEAN_EXTINCTION = (4e-6, 2e-5)


def run(context: Context) -> AerosolMixture:
    """Return the fractions and the class, from whichever measurements the hour has."""
    optics = context.require(Optics)
    preset = station_preset(context)
    source = best_source(optics)
    shape = source.extinction.shape
    depolarization = _depolarization(context, preset)
    fluorescence = _fluorescence(context, preset)
    none = np.full(source.extinction.size, np.nan)
    potential = np.fmax.reduce([none, *(feature.value for feature in depolarization)])
    weights = np.nan_to_num(np.maximum(source.extinction, 0))
    prior = marine_prior(context.config.pm25.site, context.require(Place), context.height)
    typing = classify(
        preset,
        depolarization=depolarization,
        fluorescence=fluorescence,
        size=_size(context, preset, np.isfinite(potential)),
        marine_prior=np.broadcast_to(prior, shape).ravel(),
        pool=lambda values: running_mean(values.reshape(shape), weights, _reach(context)).ravel(),
        assumed_type=context.config.pm25.assumed_type,
    )
    assumed = typing.assumed.reshape(shape)
    code = _screened(typing.code.reshape(shape), assumed, source, _reach(context))
    shown = ~assumed & (code > AerosolClass.CLEAN)
    return AerosolMixture(
        preset=preset.name,
        classes=tuple(preset.members),
        wavelength_nm=preset.wavelength_nm,
        basis=_basis(context, preset, depolarization, fluorescence),
        fractions=typing.fractions.reshape(*shape, -1),
        covariance=typing.covariance.reshape(*shape, *typing.covariance.shape[1:]),
        code=code.astype(np.int8),
        flags=(
            Quality.ASSUMED_TYPE * (assumed & np.isfinite(source.extinction))
            | Quality.UNKNOWN_TYPE * (code == AerosolClass.UNKNOWN)
        ).astype(np.int32),
        depolarization=(potential / (1 - potential)).reshape(shape),
        published=_fractions(preset, typing, shown) if depolarization or shown.any() else {},
    )


def _reach(context: Context) -> int:
    return round(_NEIGHBOURHOOD_M / context.config.products.height_step_m)


def _spread_out(context: Context, value: Floats, uncertainty: Floats) -> tuple[Floats, Floats]:
    """Return a measurement as points, with small gaps and the lidar's blind zone filled."""
    lowest = np.nan_to_num(context.require(Optics).lowest_measured_height_m)
    floor = np.searchsorted(context.height, lowest + 2 * _NEIGHBOURHOOD_M)
    nearest = nearest_known(np.isfinite(value + uncertainty), _reach(context), floor)
    value, uncertainty = (np.take_along_axis(a, nearest, -1) for a in (value, uncertainty))
    return value.ravel().astype(float), uncertainty.ravel().astype(float)


def _depolarization(context: Context, preset: Preset) -> list[Feature]:
    """Return features that give each point its depolarization nearest the preset's wavelength."""
    profile = context.result(DepolarizationProfile)
    if profile is None:
        return []
    wavelengths = context.require(Optics).wavelength_nm
    found: list[Feature] = []
    for index in np.argsort(abs(np.log(wavelengths / preset.wavelength_nm))):
        value, uncertainty = _spread_out(context, *_particle(context, profile, index))
        for earlier in found:
            value[np.isfinite(earlier.value)] = np.nan
        found.append(features.depolarization(preset, value, uncertainty, wavelengths[index]))
    return found


def _particle(
    context: Context, profile: DepolarizationProfile, index: int
) -> tuple[Floats, Floats]:
    """Return particle depolarization with its uncertainty; rough where only the volume's is."""
    wavelength = float(context.require(Optics).wavelength_nm[index])
    known = np.isfinite(profile.particle[:, index])
    value, uncertainty = features.rough_depolarization(
        profile.volume[:, index],
        profile.volume_uncertainty[:, index],
        backscatter_ratio(context, wavelength)[0],
        pair_settings(context.config, wavelength).molecular,
    )
    return (
        np.where(known, profile.particle[:, index], value),
        np.where(known, profile.particle_uncertainty[:, index], uncertainty),
    )


def _fluorescence(context: Context, preset: Preset) -> Feature | None:
    profile = context.result(FluorescenceProfile)
    if profile is None or lacking_capacity(preset):
        return None
    return features.fluorescence(
        preset,
        *_spread_out(context, profile.capacity, profile.capacity_uncertainty),
        context.require(Humidity).relative_humidity.ravel(),
    )


def _size(context: Context, preset: Preset, polarized: Bools) -> list[Feature]:
    """Return the measured lidar ratios, and the colour ratios of neighbouring wavelengths."""
    optics = context.require(Optics)
    measured = optics.flags & Quality.FILLED_BELOW_OVERLAP == 0
    raman = measured & (optics.flags & Quality.ASSUMED_LIDAR_RATIO == 0)
    lidar_ratio = np.where(raman, optics.lidar_ratio, np.nan)
    found = [
        features.lidar_ratio(
            preset,
            *_spread_out(context, lidar_ratio[:, index], optics.lidar_ratio_uncertainty[:, index]),
            wavelength,
        )
        for index, wavelength in enumerate(optics.wavelength_nm)
        if raman[:, index].any()
    ]
    backscatter = np.where(measured & (optics.backscatter > 0), optics.backscatter, np.nan)
    error = optics.backscatter_uncertainty / backscatter
    for short, long in pairwise(np.flatnonzero(np.isfinite(backscatter).any((0, 2)))):
        first, second = error[:, short], error[:, long]
        ratio, spread = _spread_out(
            context,
            backscatter[:, long] / backscatter[:, short],
            np.sqrt(first**2 + second**2 - 2 * _COLOUR_CORRELATION * first * second),
        )
        if context.config.pm25.site == "auto":
            # Dust is grey too, and only depolarization can rule it out.
            ratio[~polarized] = np.nan
        found.append(
            features.colour_ratio(preset, ratio, spread, *optics.wavelength_nm[[short, long]])
        )
    return found


def _screened(code: Ints, assumed: Bools, source: Source, reach: int) -> Ints:
    """Return the codes, less those of levels with no aerosol to speak of or no measurement."""
    known = np.isfinite(source.extinction)
    to_green = source.wavelength_nm / GREEN_NM
    extinction, backscatter = (
        running_mean(values, known.astype(float), reach // 2)
        for values in (source.extinction * to_green, source.backscatter)
    )
    lost = assumed & (backscatter < 1.5 * source.backscatter_uncertainty)
    weak = known & ((extinction < _CLEAN_EXTINCTION[0]) | lost)
    clean = weak & (source.extinction_uncertainty * to_green < _CLEAN_EXTINCTION[1])
    # A class is never lent to a neighbouring level that cloud or fog has emptied.
    return np.select([clean, weak | ~known], [AerosolClass.CLEAN, NO_CLASS], code)


def _fractions(preset: Preset, typing: Typing, shown: Bools) -> dict[str, Floats]:
    spread = np.sqrt(np.maximum(np.diagonal(typing.covariance, axis1=1, axis2=2), 0))
    return {
        f"{name}_fraction{suffix}": np.where(shown, values[:, index].reshape(shown.shape), np.nan)
        for index, name in enumerate(preset.members)
        for suffix, values in (("", typing.fractions), ("_uncertainty", spread))
    }


def _basis(
    context: Context, preset: Preset, depolarization: list[Feature], fluorescence: Feature | None
) -> str:
    used = [
        name
        for name, found in (("depolarization", depolarization), ("fluorescence", [fluorescence]))
        if any(feature and np.isfinite(feature.value).any() for feature in found)
    ]
    basis = " and ".join(used) or f"assumed {context.config.pm25.assumed_type}"
    if context.result(FluorescenceProfile) and (lacking := lacking_capacity(preset)):
        settings = ", ".join(f"pm25.end_members.{name}.capacity" for name in lacking)
        return f"{basis}; no preset fits the fluorescence channel: to use it, set {settings}"
    return basis
