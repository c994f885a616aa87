"""Taking queued files into the ledger."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import structlog

from aerostrata.config import Config
from aerostrata.station.ledger import Ledger
from aerostrata.station.ledger.files import FileRow, Verdict
from aerostrata.station.ledger.records import Changes, Chunk
from aerostrata.station.workers import Call, Executor

_READ = "aerostrata.station.jobs.read:read_files"
_BATCH_FILES = 100
_BATCH_BYTES = 8 << 20
# A file that never stops growing may keep the worker busy for one part in this many.
_REST_FACTOR = 20
_LONGEST_REST_S = 60.0
_COPYING_S = 3.0

log = structlog.get_logger()


def take_in(ledger: Ledger, config: Config, executor: Executor, now: float) -> int:
    """Read one batch of the files that are ready at a monotonic time, and return how many."""
    with ledger.db:
        files = ledger.files.ready(now, _BATCH_FILES * executor.size, _BATCH_BYTES * executor.size)
    if not files:
        return 0
    present = [file for file in files if not file.is_gone]
    waits = {file.id: _waits(file, config) for file in present}
    readings = _read([(f.path, waits[f.id][0] > 0) for f in present], config, executor)
    changes = Changes()
    replace = partial(ledger.records.replace, is_gone=lambda file: ledger.files.get(file).is_gone)
    with ledger.db:
        for file in files:
            if file.id not in waits:
                ledger.files.vanish(file.id)
        for file, (verdict, chunks, seconds) in zip(present, readings, strict=True):
            settings = None
            if verdict.sha256:
                settings = config.reading_digest(list(verdict.sections))
                same_settings = config.reading_digest(file.sections) == file.settings
                replace(file.id, chunks, changes, same_settings=same_settings)
                _forget_former_names(ledger, file, verdict.sha256, changes)
            elif verdict.reason == "other_place":
                replace(file.id, [], changes, same_settings=False)
            rest = min(_REST_FACTOR * seconds, _LONGEST_REST_S)
            wait = next((wait for wait in waits[file.id] if wait > 0), 0)
            if ledger.files.settle(file.id, verdict, settings, wait, rest) == "rejected":
                log.warning("file rejected", path=str(file.path), why=verdict.message)
        ledger.queue.records_changed(changes)
        ledger.records.trim_cache(config.service.lidar_cache_mb * 1e6)
    return len(files)


def refill_cache(ledger: Ledger, config: Config, executor: Executor, files: set[int]) -> None:
    """Read files again for traces that have left the cache. Those that are gone stay missing."""
    rows = map(ledger.files.get, sorted(files))
    paths = [(row.path, _waits(row, config)[0] > 0) for row in rows]
    for first in range(0, len(paths), _BATCH_FILES):
        readings = _read(paths[first : first + _BATCH_FILES], config, executor)
        with ledger.db:
            ledger.records.keep(c for _, chunks, _ in readings for c in chunks if c.traces)


def _waits(file: FileRow, config: Config) -> tuple[float, float]:
    """Return the seconds for which a file's last line may yet go on, and those for the file.

    A logger's buffer can leave half a line for minutes. A copy is done in seconds.
    """
    patience, age = config.service.patience_minutes * 60, max(time.time() - file.changed, 0)
    return (patience if file.has_grown else min(_COPYING_S, patience)) - age, patience - age


def _read(
    paths: Sequence[tuple[Path, bool]], config: Config, executor: Executor
) -> list[tuple[Verdict, list[Chunk], float]]:
    share = -(-len(paths) // executor.size) or 1
    groups = [paths[first : first + share] for first in range(0, len(paths), share)]
    replies = executor.map([Call(_READ, (group, config)) for group in groups])
    readings = []
    for group, reply in zip(groups, replies, strict=True):
        if reply.error is None:
            readings += reply.value
            continue
        # Alone, the file that brings the worker down takes no other with it.
        for single in executor.map([Call(_READ, ([path], config)) for path in group]):
            message = f"could not be read: {single.error}"
            failure = Verdict(reason="corrupt", message=message)
            readings += single.value or [(failure, [], 0.0)]
    return readings


def _forget_former_names(ledger: Ledger, file: FileRow, sha256: str, changes: Changes) -> None:
    """Let a moved file's records follow it, so that they change when it or its settings do."""
    for other in ledger.files.with_content(sha256):
        if other.id != file.id and other.is_gone:
            ledger.records.release(other.id, changes)
            ledger.files.vanish(other.id)
