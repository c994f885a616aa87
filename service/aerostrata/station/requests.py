"""Requests to reprocess a span, passed to the station's writer as empty files."""

from pathlib import Path
from typing import NamedTuple


class Request(NamedTuple):
    """A span of POSIX seconds, and the digest of the settings to remake it under.

    Its file ends in `.new` until the writer has queued the work, then in `.taken` until the work is
    done, or in `.refused` if the writer has other settings. A `.taken` file resumes a cut run.
    """

    start: int
    end: int
    settings: str

    def path(self, state: Path, stage: str) -> Path:
        """Return the request's file at one of its stages."""
        return state / "requests" / f"{self.start}_{self.end}_{self.settings}.{stage}"

    def advance(self, state: Path, stage: str) -> None:
        """Move a new request on to `taken` or `refused`."""
        self.path(state, "new").replace(self.path(state, stage))


def new_requests(state: Path) -> list[Request]:
    """Return the requests that the writer has yet to look at."""
    names = (path.stem.split("_") for path in sorted((state / "requests").glob("*_*_*.new")))
    return [Request(int(start), int(end), settings) for start, end, settings in names]
