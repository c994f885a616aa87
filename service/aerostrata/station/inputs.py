"""Collecting a task's declared inputs from the ledger, still encoded."""

from pathlib import Path
from typing import NamedTuple

from aerostrata.config import Config
from aerostrata.pipeline.plan import POSITION, STAGES
from aerostrata.station.assets import valid_assets
from aerostrata.station.ledger import Ledger
from aerostrata.station.ledger.queue import Task


class Inputs(NamedTuple):
    """What a worker needs to build a stage's context."""

    config: Config
    start: int
    length: int
    chunks: list[bytes]
    results: list[tuple[int, bytes]]
    assets: dict[str, list[Path]]
    #: Files whose traces have left the cache, and are missing from `chunks`.
    uncached: set[int]


def gather(ledger: Ledger, config: Config, task: Task, grid: str) -> Inputs:
    """Return all that the task's stage declares, and nothing else."""
    stage = task.stage
    chunks = [
        found
        for stream, window in stage.observations.items()
        for found in ledger.records.between(
            stream, *stage.view(task.start, window), traces=stage.reads_traces
        )
    ]
    results = [
        found
        for name in sorted(stage.results, key=POSITION.__getitem__)
        for found in ledger.results.between(
            STAGES[name], *stage.view(task.start, stage.results[name]), grid
        )
    ]
    return Inputs(
        config=config,
        start=task.start,
        length=stage.period,
        chunks=[data for _, data in chunks if data is not None],
        results=results,
        assets={kind: valid_assets(config.paths.state, kind, task.start) for kind in stage.assets},
        uncached={file for files, data in chunks if data is None for file in files},
    )
