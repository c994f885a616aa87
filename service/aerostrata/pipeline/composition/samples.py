"""Measured components beside the uncorrected prediction, and the correction that they give."""

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.errors import UnavailableError
from aerostrata.pipeline.composition.factors import factors_for
from aerostrata.pipeline.context import Context
from aerostrata.pipeline.monitors import hourly_means
from aerostrata.pipeline.results.composition import RawComposition, SpeciationSample
from aerostrata.pipeline.results.weather import Air
from aerostrata.retrieval.components.chemistry import COMPONENTS, GROUND_TRUST
from aerostrata.retrieval.components.profile import constrained
from aerostrata.retrieval.components.speciation import MEMORY_HOURS, Correction, correction
from aerostrata.times import HOUR


def run(context: Context) -> SpeciationSample:
    """Return the measurements that closed in this hour, with the prediction for their span."""
    if not context.config.components.use_speciation or not context.records:
        raise UnavailableError("no speciation is in use")
    now, air = context.require(RawComposition), context.require(Air)
    hours = {start: raw for start, raw in context.history(RawComposition) if raw.model == now.model}
    measured, predicted = np.full((2, len(COMPONENTS)), np.nan)
    for index, name in enumerate(COMPONENTS):
        means = hourly_means(context, name, air)
        pairs = np.array(
            [
                (value, _at_ground(context, hours[start])[index])
                for start, value in zip(means.hours.tolist(), means.values, strict=True)
                if start in hours and np.isfinite(hours[start].extinction[0])
            ]
        )
        if len(pairs):
            measured[index], predicted[index] = pairs.mean(axis=0)
    if np.isnan(measured).all():
        raise UnavailableError("no component was measured")
    return SpeciationSample(measured=measured, predicted=predicted, model=now.model)


def ground_correction(context: Context, raw: RawComposition, spread: Floats) -> Correction | None:
    """Return the correction for this hour alone, or None if no sample is in view."""
    predicted, measured = np.full((2, MEMORY_HOURS + 1, len(COMPONENTS)), np.nan)
    for start, sample in context.history(SpeciationSample):
        age = (context.start - start) // HOUR
        if sample.model == raw.model and 0 <= age <= MEMORY_HOURS:
            predicted[-1 - age], measured[-1 - age] = sample.predicted, sample.measured
    if np.isnan(measured).all():
        return None
    predicted[-1] = np.where(np.isnan(predicted[-1]), _at_ground(context, raw), predicted[-1])
    found = correction(predicted, measured, spread)
    return Correction(**{name: values[-1] for name, values in vars(found).items()})


def ground_trust(raw: RawComposition) -> float:
    """Return the weight of the network's total: none, for a model of another site."""
    return 0.0 if raw.prior else GROUND_TRUST


def _at_ground(context: Context, raw: RawComposition) -> Floats:
    """Return the constrained masses in the lowest layer that has any."""
    layer = np.argmax(np.isfinite(raw.extinction))
    return constrained(
        raw.yields[layer],
        factors_for(context, raw)[layer],
        raw.extinction[layer],
        raw.relative_humidity[layer],
        explained_share=raw.explained_share,
        ammonium_limit=raw.ammonium_limit,
        trust=ground_trust(raw),
    )
