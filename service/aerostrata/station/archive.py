"""Reading a station's stored results and records, safely beside a running daemon."""

import math
from contextlib import closing

from aerostrata.config import Config
from aerostrata.observations.base import AnyObservation
from aerostrata.pipeline.context import AnyResult, Context
from aerostrata.pipeline.plan import STAGES
from aerostrata.records import decode
from aerostrata.station.ledger import Ledger
from aerostrata.station.ledger.results import stamp_of


class Archive:
    """What calibration and training commands work on. Times are POSIX seconds."""

    def __init__(self, config: Config) -> None:
        self._config = config

    def results(
        self, kind: type[AnyResult], stage: str, start: float = 0, end: float = math.inf
    ) -> list[tuple[int, AnyResult]]:
        """Return a stage's results on the present grid, with the start of each, oldest first."""
        with closing(Ledger.open(self._config.paths.state)) as ledger:
            stored = ledger.results.between(STAGES[stage], start, end, stamp_of(self._config).grid)
        decoded = ((period, decode(data)) for period, data in stored)
        return [(period, result) for period, result in decoded if isinstance(result, kind)]

    def observations(
        self, kind: type[AnyObservation], start: float = 0, end: float = math.inf
    ) -> list[AnyObservation]:
        """Return the records of the hours in a span. Of lidar traces, only those still cached."""
        with closing(Ledger.open(self._config.paths.state)) as ledger:
            chunks = ledger.records.between(kind.stream, start, end, traces=True)
        records = [record for _, data in chunks if data for record in decode(data)]
        return Context(config=self._config, start=0, records=records).observations(kind)
