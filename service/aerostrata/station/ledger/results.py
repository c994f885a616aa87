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

    def put(self, stage: str, start: int, outcome: Outcome, stamp: Stamp) -> bool:
        """Store an outcome, and return whether it differs from the one before."""
        before = self.get(stage, start)
        if before != (outcome, stamp):
            self._db.execute(
                "REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?)",
                (stage, start, outcome.state, outcome.message, *stamp, outcome.data),
            )
        return before is None or before[0] != outcome or before[1].grid != stamp.grid

    def delete(self, stage: str, start: int) -> bool:
        """Forget a period's outcome, and return whether there was one."""
        query = "DELETE FROM results WHERE (stage, start) = (?, ?)"
        return self._db.execute(query, (stage, start)).rowcount > 0

    def between(self, stage: Stage, start: float, end: float, grid: str) -> list[tuple[int, bytes]]:
        """Return the results on a grid whose periods overlap a span, oldest first."""
        rows = self._db.execute(
            """SELECT start, data FROM results WHERE stage = ? AND start > ? AND start < ?
            AND grid = ? AND data NOT NULL ORDER BY start""",
            (stage.name, start - stage.period, end, grid),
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

    def troubled(self) -> list[tuple[str, int]]:
        """Return each stage and period that was refused or has failed."""
        query = "SELECT stage, start FROM results WHERE state IN ('refused', 'failed')"
        return [(stage, start) for stage, start in self._db.execute(query)]

    def troubles(self, since: float = 0) -> list[Trouble]:
        """Return refusals and failures by message, the most recent first."""
        rows = self._db.execute(
            """SELECT stage, state, message, count(*), min(start), max(start) FROM results
            WHERE state IN ('refused', 'failed') AND start >= ?
            GROUP BY stage, state, message ORDER BY max(start) DESC""",
            (since,),
        )
        return [Trouble(*row) for row in rows]
