"""Making product files, and reading back those that are already there."""

import hashlib
import json
from pathlib import Path

import numpy as np

from aerostrata.pipeline.assemble import assemble
from aerostrata.products.netcdf import read_header, to_bytes
from aerostrata.products.summary import summarise
from aerostrata.records import decode, encode
from aerostrata.station.inputs import Inputs
from aerostrata.station.jobs.compute import context_of
from aerostrata.station.orders import Draft, Inheritance, Order


def make_product(order: Order, inputs: Inputs) -> Draft:
    """Return the file's next revision, or no bytes if the one at `order.path` says the same."""
    context = context_of(inputs)
    product = assemble(order.kind, context, order.missing)
    summary = json.dumps(summarise(product), separators=(",", ":"))
    results = [(*key, np.frombuffer(data, np.uint8)) for *key, data in order.memory]
    memory = encode((summary, results))
    digest = hashlib.sha256(product.digest().encode() + memory).hexdigest()[:32]
    former = (read_header(order.path) or ({}, b""))[0]
    revision = max(int(former.get("revision", 0)), order.revision)
    if (former.get("values_digest"), former.get("status")) == (digest, order.status):
        return Draft(int(former["revision"]), summary, None)
    provenance: dict[str, str | float] = {
        "status": order.status,
        "revision": revision + 1,
        "values_digest": digest,
        **order.provenance,
        "settings": context.config.science_json(),
    }
    if institution := context.config.station.institution:
        provenance["institution"] = institution
    return Draft(revision + 1, summary, to_bytes(product, provenance, memory))


def inherit(paths: list[Path]) -> list[Inheritance | None]:
    """Return what each product file knows of its making; None for a damaged one."""

    def read(path: Path) -> Inheritance | None:
        if (header := read_header(path)) is None:
            return None
        attributes, memory = header
        summary, results = decode(memory)
        return Inheritance(
            revision=int(attributes["revision"]),
            status=attributes["status"],
            summary=summary,
            input_records=attributes["input_records"],
            settings=attributes["settings_digest"],
            memory=[(*key, data.tobytes()) for *key, data in results],
        )

    return [read(path) for path in paths]
