"""Reprocessing many stations on one pool of workers."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from aerostrata.config import Config
from aerostrata.errors import UsageError
from aerostrata.station.builder import Progress
from aerostrata.station.cluster import Cluster
from aerostrata.station.ledger.results import Trouble
from aerostrata.station.reprocess import reprocess
from aerostrata.station.workers import Workers


def reprocess_stations(
    stations: Sequence[Config],
    start: int,
    end: int,
    progress: Progress,
    *,
    workers: int = 1,
    scheduler: str | None = None,
) -> list[list[Trouble]]:
    """Remake a span at each station, and return each one's refusals and failures."""
    states = [station.paths.state for station in stations]
    if shared := [state for state in states if states.count(state) > 1]:
        raise UsageError(f"paths.state: two of these stations share {shared[0]}")
    timeout = max(station.service.task_timeout_seconds for station in stations)
    shares = [0.0] * len(stations)

    with closing(Cluster(scheduler, timeout) if scheduler else Workers(workers, timeout)) as pool:

        def remake(number: int) -> list[Trouble]:
            def advance(done: int, total: int) -> None:
                shares[number] = done / max(total, 1)
                progress(round(1000 * sum(shares)), 1000 * len(shares))

            troubles = reprocess(stations[number], start, end, pool, advance)
            advance(1, 1)
            return troubles

        if not scheduler:
            return [remake(number) for number in range(len(stations))]
        # While one station's thread writes its ledger, the others keep the cluster busy.
        threads = ThreadPoolExecutor(len(stations))
        try:
            return list(threads.map(remake, range(len(stations))))
        finally:
            threads.shutdown(wait=False)
