"""The ledger's SQLite file and its versioned schema."""

import sqlite3
from pathlib import Path

from aerostrata.errors import UsageError

FILE_NAME = "ledger.sqlite"
SCHEMA_VERSION = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    folder BLOB NOT NULL,
    name BLOB NOT NULL,
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    changed_ns INTEGER NOT NULL,
    state TEXT NOT NULL,
    not_before REAL NOT NULL DEFAULT 0,
    rest_until REAL NOT NULL DEFAULT 0,
    has_grown INTEGER NOT NULL DEFAULT 0,
    format TEXT,
    reason TEXT,
    message TEXT,
    sha256 TEXT,
    sections TEXT,
    settings TEXT,
    UNIQUE (folder, name)
);
CREATE INDEX files_by_state ON files (state, modified_ns);
CREATE INDEX files_by_change ON files (changed_ns);
CREATE INDEX files_by_content ON files (sha256);

CREATE TABLE chunks (
    file INTEGER NOT NULL,
    stream TEXT NOT NULL,
    hour INTEGER NOT NULL,
    digest BLOB NOT NULL,
    traces INTEGER NOT NULL,
    records BLOB NOT NULL,
    first REAL NOT NULL,
    last REAL NOT NULL,
    orphan INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (stream, hour, digest, file)
) WITHOUT ROWID;
CREATE INDEX chunks_by_file ON chunks (file);
CREATE TABLE hours (stream TEXT, hour INTEGER, PRIMARY KEY (stream, hour)) WITHOUT ROWID;
CREATE TABLE blobs (digest BLOB NOT NULL UNIQUE, cached_bytes INTEGER, data BLOB NOT NULL);
CREATE INDEX blobs_in_cache ON blobs (cached_bytes) WHERE cached_bytes IS NOT NULL;

CREATE TABLE results (
    stage TEXT NOT NULL,
    start INTEGER NOT NULL,
    state TEXT NOT NULL,
    message TEXT NOT NULL,
    settings TEXT NOT NULL,
    grid TEXT NOT NULL,
    data BLOB,
    UNIQUE (stage, start)
);
CREATE INDEX results_by_start ON results (start, settings, stage);
CREATE INDEX results_in_trouble ON results (start) WHERE state IN ('refused', 'failed');

CREATE TABLE queue (
    stage TEXT NOT NULL,
    start INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    due INTEGER NOT NULL,
    position INTEGER NOT NULL,
    direct INTEGER NOT NULL,
    begun INTEGER NOT NULL DEFAULT 0,
    attempts INTEGER NOT NULL DEFAULT 0,
    not_before REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (start, stage)
) WITHOUT ROWID;
CREATE INDEX queue_in_order ON queue (priority, due, position);

CREATE TABLE products (
    kind TEXT NOT NULL,
    start INTEGER NOT NULL,
    path TEXT NOT NULL,
    revision INTEGER NOT NULL,
    status TEXT NOT NULL,
    summary TEXT NOT NULL,
    inherited TEXT,
    inherited_settings TEXT,
    PRIMARY KEY (kind, start)
);
CREATE INDEX products_open ON products (start) WHERE status = 'provisional';
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


def has_run(state: Path) -> bool:
    """Whether a state folder holds a ledger."""
    return (state / FILE_NAME).exists()


def connect(state: Path, *, write: bool) -> sqlite3.Connection:
    """Open the ledger, creating it if `write` is set. Rows can be indexed by column name."""
    path = state / FILE_NAME
    if not write and not has_run(state):
        raise UsageError(f"there is no ledger in {state}: the station has not run yet")
    db = sqlite3.connect(f"{path.absolute().as_uri()}?mode={'rwc' if write else 'ro'}", uri=True)
    db.row_factory = sqlite3.Row
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > SCHEMA_VERSION:
        db.close()
        raise UsageError(
            f"{path} has format {version}, and this release knows formats up to {SCHEMA_VERSION}; "
            "upgrade aerostrata"
        )
    if write:
        if version == 0:
            db.execute("PRAGMA page_size = 16384")
            db.execute("PRAGMA journal_mode = WAL")
            db.executescript(_SCHEMA)
        # A power cut may lose the last transactions, whole. Their work is then done again.
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA journal_size_limit = 67108864")
    return db
