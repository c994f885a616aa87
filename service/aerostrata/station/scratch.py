"""An archive for commands that calibrate a station, whether or not it has ever run."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aerostrata.config import Config
from aerostrata.station import oneshot
from aerostrata.station.builder import Progress
from aerostrata.station.ledger.database import FILE_NAME


@contextmanager
def with_results(config: Config, progress: Progress) -> Iterator[Config]:
    """Yield the station if it has a ledger, or else a passing copy that has processed its inbox."""
    if (config.paths.state / FILE_NAME).exists():
        yield config
        return
    with tempfile.TemporaryDirectory(prefix="aerostrata-") as folder:
        state = Path(folder, "state")
        paths = config.paths.model_copy(update={"state": state, "products": Path(folder, "out")})
        products = config.products.model_copy(update={"quicklooks": False})
        scratch = config.model_copy(update={"paths": paths, "products": products})
        yield oneshot.process(paths.inbox, scratch, progress, ledger_folder=state).config
