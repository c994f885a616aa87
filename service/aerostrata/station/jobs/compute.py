"""Running one stage on stored inputs."""

import pkgutil
from functools import lru_cache
from typing import Any

from aerostrata.errors import AerostrataError, UnavailableError
from aerostrata.pipeline.context import Context
from aerostrata.records import decode, encode
from aerostrata.station.inputs import Inputs
from aerostrata.station.ledger.results import Outcome

# Each hour of history is read by many later hours.
_decode_small = lru_cache(maxsize=8192)(decode)
_SMALL_BYTES = 4096


def run_stage(function: str, inputs: Inputs) -> Outcome:
    """Return a stage's encoded result, or the reason why it gives none."""
    try:
        result = pkgutil.resolve_name(function)(context_of(inputs))
    except UnavailableError as error:
        return Outcome("unavailable", str(error))
    except AerostrataError as error:
        return Outcome("refused", str(error))
    return Outcome("done", data=encode(result))


def context_of(inputs: Inputs) -> Context:
    """Return the inputs decoded."""
    return Context(
        config=inputs.config.at(inputs.start),
        start=inputs.start,
        length=inputs.length,
        records=[observation for chunk in inputs.chunks for observation in _decoded(chunk)],
        results=[(start, _decoded(data)) for start, data in inputs.results],
        assets=inputs.assets,
    )


def _decoded(data: bytes) -> Any:  # noqa: ANN401
    return _decode_small(data) if len(data) <= _SMALL_BYTES else decode(data)
