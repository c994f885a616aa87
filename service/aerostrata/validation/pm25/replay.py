"""Run the mass stages hour by hour on inputs made in memory, as the daemon would on stored ones."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import nan
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from aerostrata.config import Config
from aerostrata.errors import UnavailableError
from aerostrata.observations.surface import MonitorSeries
from aerostrata.pipeline.context import Context
from aerostrata.pipeline.mass import STAGES
from aerostrata.pipeline.results.base import Result
from aerostrata.pipeline.results.mass import MassSample
from aerostrata.times import HOUR

_MEMORY = STAGES[-1].results["mass_sample"].back


@dataclass
class Replay:
    """A station that remembers its monitor samples."""

    config: Config
    assets: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    samples: list[tuple[int, MassSample]] = field(default_factory=list)

    def hour(self, start: int, inputs: Sequence[Result], monitor: float = nan) -> Context:
        """Return a context that holds the inputs and the results of every mass stage."""
        opens = np.array([float(start)])
        reading = MonitorSeries(
            instrument="monitor",
            start=opens,
            end=opens + HOUR,
            values={"pm25": np.array([monitor])},
        )
        results: list[tuple[int, Result]] = [
            (time, sample) for time, sample in self.samples if time >= start - _MEMORY
        ]
        results += [(start, result) for result in inputs]
        context = Context(
            config=self.config, start=start, records=[reading], results=results, assets=self.assets
        )
        for stage in STAGES:
            with suppress(UnavailableError):
                results.append((start, resolve_name(stage.function)(context)))
        if sample := context.result(MassSample):
            self.samples.append((start, sample))
        return context
