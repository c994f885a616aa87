"""Finding input files. Scans are the truth; file events only make the station quicker."""

import os
import re
import stat
import time
from collections.abc import Iterable
from fnmatch import translate
from pathlib import Path

from aerostrata.config import Config
from aerostrata.pipeline.plan import PUBLICATIONS
from aerostrata.station.ledger import Ledger
from aerostrata.times import DAY

_TEMPORARY = (".*", "~$*", "*~", "*.tmp", "*.part", "*.partial", "*.filepart", "*.crdownload")
_CLUTTER = ("thumbs.db", "desktop.ini", "lost+found", "__macosx")
# Files this recent are checked in every scan, since growth does not change their folder.
_GROWING_FOR = DAY + 7200
_MOST_GROWING = 3000


class Inbox:
    """Walks the inbox folders and tells the ledger what it sees."""

    def __init__(self, config: Config, ledger: Ledger) -> None:
        self._config = config
        self._ledger = ledger
        day, station = "[0-9]" * 8, config.station.id
        ours = [
            f"{station}_{kind}_{day}{hour}.nc" for kind in PUBLICATIONS for hour in ("", "T??Z")
        ]
        patterns = (*_TEMPORARY, *_CLUTTER, *ours, f"{station}_*_{day}.png", *config.paths.ignore)
        self._is_ignored = re.compile("|".join(map(translate, patterns)), re.IGNORECASE).match
        self._ours = {config.paths.products, config.paths.state} - set(config.paths.inbox)
        #: For each folder, its change time when last listed, and its subfolders.
        self._folders: dict[Path, tuple[int, list[Path]]] = {}

    def scan(self, *, everything: bool) -> None:
        """Look at all files, or only at new names and recently changed files."""
        if everything:
            self._folders.clear()
        seen: set[tuple[int, int]] = set()
        pending = list(self._config.paths.inbox)
        with self._ledger.db:
            while pending:
                pending += self._visit(pending.pop(), seen, everything=everything)
            files = self._ledger.files
            for path in files.recently_changed(time.time() - _GROWING_FOR, _MOST_GROWING):
                self._offer(path)
            for file in (
                files.in_state("rejected") if everything else files.in_state("rejected", 200)
            ):
                if file.is_gone:
                    files.vanish(file.id)

    def offer(self, paths: Iterable[Path]) -> None:
        """Look at files that an event has named."""
        with self._ledger.db:
            for path in paths:
                roots = [root for root in self._config.paths.inbox if path.is_relative_to(root)]
                names = path.relative_to(roots[0]).parts if roots else (".",)
                if not any(map(self._is_ignored, names)) and self._ours.isdisjoint(path.parents):
                    self._offer(path)

    def _visit(self, folder: Path, seen: set[tuple[int, int]], *, everything: bool) -> list[Path]:
        """Offer a folder's files, and return its subfolders."""
        try:
            status = folder.stat()
            if not stat.S_ISDIR(status.st_mode):
                self._offer(folder)
                return []
            # Links can lead in a circle.
            if folder in self._ours or (status.st_dev, status.st_ino) in seen:
                return []
            seen.add((status.st_dev, status.st_ino))
            listed, subfolders = self._folders.get(folder, (None, []))
            if listed == status.st_ctime_ns:
                return subfolders
            known = set() if everything else self._ledger.files.names_in(folder)
            subfolders = []
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.name in known or self._is_ignored(entry.name):
                        continue
                    if entry.is_dir():
                        subfolders.append(folder / entry.name)
                    else:
                        self._offer(folder / entry.name)
        except OSError:
            # An unmounted share: its files are not lost, and a later scan finds it again.
            return []
        # Time stamps are coarse, so a folder that has just changed may change again unnoticed.
        settled = time.time() - status.st_ctime > 5
        self._folders[folder] = (status.st_ctime_ns if settled else -1, subfolders)
        return subfolders

    def _offer(self, path: Path) -> None:
        try:
            status = path.stat()
        except OSError:
            return
        if stat.S_ISREG(status.st_mode):
            self._ledger.files.notice(path, status, self._config.service.settle_seconds)
