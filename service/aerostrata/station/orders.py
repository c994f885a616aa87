"""What passes between the publisher and the worker that makes a product file."""

from pathlib import Path
from typing import NamedTuple

#: A stage's name, period, grid and encoded result.
Memory = list[tuple[str, int, str, bytes]]


class Order(NamedTuple):
    """What a product needs besides its stages' results."""

    kind: str
    path: Path
    status: str
    #: The last revision that the ledger knows of.
    revision: int
    #: Why each absent stage is absent.
    missing: dict[str, str]
    #: Global attributes on how it was made, a change in which is no reason for a new revision.
    provenance: dict[str, str]
    memory: Memory


class Draft(NamedTuple):
    """A product's revision, and its bytes unless the published file is already right."""

    revision: int
    summary: str
    data: bytes | None


class Inheritance(NamedTuple):
    """What a product file knows of its own making."""

    revision: int
    status: str
    summary: str
    input_records: str
    settings: str
    memory: Memory
