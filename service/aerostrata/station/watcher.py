"""File events from the inbox, as hints of where to look."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path

import structlog
from watchdog import events
from watchdog.observers import Observer

# Opening a file is left out: our own reading would raise it.
_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileClosedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
]

log = structlog.get_logger()


class Watcher(events.FileSystemEventHandler):
    """Collects the paths that events name, and wakes the daemon."""

    def __init__(self, folders: Sequence[Path], wake: threading.Event) -> None:
        self._folders = folders
        self._wake = wake
        self._lock = threading.Lock()
        self._paths: set[Path] = set()
        self._watched: dict[Path, tuple[int, int] | None] = {}
        self._observer = Observer()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        """Note the path. A renamed file's final name appears only as the target of a move."""
        with self._lock:
            self._paths.add(Path(os.fsdecode(event.dest_path or event.src_path)))
        self._wake.set()

    def take(self) -> set[Path]:
        """Return the paths named since the last call."""
        with self._lock:
            paths, self._paths = self._paths, set()
        return paths

    def renew(self) -> None:
        """Watch the folders afresh if one was replaced or remounted, which ends its events."""
        identities = {folder: _identity(folder) for folder in self._folders}
        emitters = self._observer.emitters
        if identities == self._watched and all(emitter.is_alive() for emitter in emitters):
            return
        self.close()
        self._observer, self._watched = Observer(), identities
        self._observer.start()
        for folder in self._folders:
            try:
                self._observer.schedule(self, str(folder), recursive=True, event_filter=_EVENTS)
            except OSError as error:
                log.warning("no file events; relying on scans", folder=str(folder), why=str(error))

    def close(self) -> None:
        """Stop watching."""
        if self._observer.is_alive():
            self._observer.stop()
            self._observer.join(timeout=5)


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
