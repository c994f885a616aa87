"""One writer per station."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aerostrata.errors import UsageError


class BusyError(UsageError):
    """Another process is the station's writer."""


@contextmanager
def station_lock(state: Path) -> Iterator[None]:
    """Hold the station's lock. The kernel frees it however the process ends."""
    try:
        state.mkdir(parents=True, exist_ok=True)
        file = (state / "lock").open("a")
    except OSError as error:
        raise UsageError(f"paths.state: cannot write to {state}: {error.strerror}") from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BusyError(f"another aerostrata is already running on {state}") from None
        with (state / "running").open("a") as beacon:
            fcntl.flock(beacon, fcntl.LOCK_EX)
            yield


def is_running(state: Path) -> bool:
    """Whether a writer is at work. Asks a second file, so that asking never keeps one out."""
    try:
        with (state / "running").open() as beacon:
            fcntl.flock(beacon, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
