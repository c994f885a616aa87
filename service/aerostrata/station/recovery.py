"""Opening a station's ledger for writing, and rebuilding one that is lost or corrupt."""

import sqlite3
import time
from pathlib import Path

import structlog

from aerostrata.products.naming import find_products
from aerostrata.station import publisher
from aerostrata.station.builder import Builder
from aerostrata.station.ledger import Ledger
from aerostrata.station.ledger.database import FILE_NAME

log = structlog.get_logger()


def open_for_writing(state: Path) -> Ledger:
    """Return the station's ledger, or a new one if it cannot be read."""
    try:
        return Ledger.open(state, write=True)
    except sqlite3.DatabaseError as error:
        set_aside(state, error)
        return Ledger.open(state, write=True)


def set_aside(state: Path, error: sqlite3.DatabaseError) -> None:
    """Rename a closed ledger that `error` shows to be corrupt. Any other error is raised again."""
    if error.sqlite_errorcode & 0xFF not in {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}:
        raise error
    kept = state / f"corrupt-{time.time():.0f}"
    kept.mkdir(exist_ok=True)
    for path in state.glob(f"{FILE_NAME}*"):
        path.rename(kept / path.name)
    log.error("the ledger is corrupt; rebuilding it", why=str(error), moved_to=str(kept))


def resume(builder: Builder) -> None:
    """Take up the last writer's work, with any product that the ledger does not know."""
    config = builder.config
    builder.resume()
    found = list(find_products(config.paths.products, config.station.id))
    publisher.inherit(builder.ledger, config, builder.executor, found)
    with builder.ledger.db:
        publisher.queue_lost(builder.ledger, set(found))
