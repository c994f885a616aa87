"""An archive for commands that calibrate a station, whether or not it has ever run."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aerostrata.config import Config
from aerostrata.station import oneshot
from aerostrata.station.builder import Progress
from aerostrata.station.ledger.database import has_run


@contextmanager
def with_results(config: Config, progress: Progress) -> Iterator[Config]:
    """Yield the station if it has a ledger, or else a passing copy that has processed its inbox."""
    if has_run(config.paths.state):
        yield config
        return
    with tempfile.TemporaryDirectory(prefix="aerostrata-") as folder:
        state = Path(folder, "state")
        folders = {"state": state, "products": Path(folder, "out")}
        scratch = config.having(paths=folders, products={"quicklooks": False})
        yield oneshot.process(config.paths.inbox, scratch, progress, ledger_folder=state).config
