"""The store of stage results."""

import hashlib
import sqlite3
from typing import Literal, NamedTuple

from aerostrata import __version__
from aerostrata.config import Config
from aerostrata.pipeline.stage import Stage


class Outcome(NamedTuple):
    """What a stage gave for a period."""

    #: `unavailable`: the station cannot give it. `refused`: the operator must act. `failed`: the
    #: stage crashed or ran out of time.
    state: Literal["done", "unavailable", "refused", "failed"]
    message: str = ""
    data: bytes | None = None


class Stamp(NamedTuple):
    """Digests of what a result was made under: the release and settings, and the grid alone."""

    settings: str
    grid: str


def stamp_of(config: Config) -> Stamp:
    """Return the stamp of results made now."""
    grid = config.products.model_dump_json(exclude={"quicklooks"})
    texts = (__version__ + config.science_json(), grid)
    return Stamp(*(hashlib.sha256(text.encode()).hexdigest()[:16] for text in texts))


class Trouble(NamedTuple):
    """One message with which a stage was refused or failed, and the periods concerned."""

    stage: str
    state: str
    message: str
    periods: int
    first: int
    last: int


class Results:
    """Queries on the `results` table."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, stage: str, start: int) -> tuple[Outcome, Stamp] | None:
        """Return what is stored for one period."""
        row = self._db.execute(
            """SELECT state, message, data, settings, grid FROM results
            WHERE (stage, start) = (?, ?)""",
            (stage, start),
        ).fetchone()
        return row and (Outcome(*row[:3]), Stamp(*row[3:]))

    def grid_of(self, stage: str, start: int) -> str | None:
        """Return the grid of what is stored for one period."""
        query = "SELECT grid FROM results WHERE (stage, start) = (?, ?)"
        return next((grid for (grid,) in self._db.execute(query, (stage, start))), None)

    def put(self, stage: str, start: int, outcome: Outcome, stamp: Stamp) -> bool:
        """Store an outcome, and return whether it differs from the one before."""
        before = self.get(stage, start)
        if before != (outcome, stamp):
            self._db.execute(
                "REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?)",
                (stage, start, outcome.state, outcome.message, *stamp, outcome.data),
            )
        if before is None or before[1].grid != stamp.grid:
            return True
        return before[0].data != outcome.data if outcome.data else before[0] != outcome

    def delete(self, stage: str, start: int) -> bool:
        """Forget a period's outcome, and return whether there was one."""
        query = "DELETE FROM results WHERE (stage, start) = (?, ?)"
        return self._db.execute(query, (stage, start)).rowcount > 0

    def between(self, stage: Stage, start: float, end: float, grid: str) -> list[tuple[int, bytes]]:
        """Return the results that overlap a span, oldest first; a lidar's only if on this grid."""
        rows = self._db.execute(
            """SELECT start, data FROM results WHERE stage = ? AND start > ? AND start < ?
            AND (grid = ? OR ?) AND data NOT NULL ORDER BY start""",
            (stage.name, start - stage.period, end, grid, "lidar" not in stage.anchors),
        )
        return [(start, data) for start, data in rows]

    def made_otherwise(self, start: int, stamp: Stamp) -> list[str]:
        """Return the stages whose result for a period was made under other settings."""
        query = "SELECT stage FROM results WHERE start = ? AND settings != ?"
        return [stage for (stage,) in self._db.execute(query, (start, stamp.settings))]

    def restamp(self, stage: str, start: int, settings: str) -> None:
        """Note that a result is queued to be made again under these settings."""
        query = "UPDATE results SET settings = ? WHERE (stage, start) = (?, ?)"
        self._db.execute(query, (settings, stage, start))

    def keep(self, stage: str, start: int, why: str) -> None:
        """Note why a result stands although it is out of date."""
        query = "UPDATE results SET message = ? WHERE (stage, start) = (?, ?)"
        self._db.execute(query, (why, stage, start))

    def kept(self, start: float, end: float) -> list[Trouble]:
        """Return the out-of-date results that stand in a span, by stage."""
        query = """SELECT stage, 'kept', message, count(*), min(start), max(start) FROM results
            WHERE start >= ? AND start < ? AND state = 'done' AND message != '' GROUP BY stage"""
        return [Trouble(*row) for row in self._db.execute(query, (start, end))]

    def troubled(self) -> list[tuple[str, int, str]]:
        """Return the stage, period and state of each refusal and failure."""
        query = "SELECT stage, start, state FROM results WHERE state IN ('refused', 'failed')"
        return [(stage, start, state) for stage, start, state in self._db.execute(query)]

    def troubles(self) -> list[Trouble]:
        """Return refusals and failures by message, the most recent first."""
        rows = self._db.execute(
            """SELECT stage, state, message, count(*), min(start), max(start) FROM results
            WHERE state IN ('refused', 'failed')
            GROUP BY stage, state, message ORDER BY max(start) DESC""",
        )
        return [Trouble(*row) for row in rows]
