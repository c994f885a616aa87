"""Frozen dataclasses of arrays, and the bytes in which the store keeps them.

The encoding is a JSON header followed by raw array data. It is deterministic, so equal values have
equal digests, and decoding it runs no stored code.
"""

import json
import math
import pkgutil
import struct
from dataclasses import dataclass, fields
from importlib import import_module
from typing import Any

import numpy as np

_HEADER_LENGTH = struct.Struct("<I")
_ALIGNMENT = 8
# Where stored classes are defined.
_PACKAGES = ("aerostrata.observations", "aerostrata.pipeline.results")
_CLASSES: dict[str, type["Record"]] = {}


@dataclass(frozen=True, kw_only=True, eq=False)
class Record:
    """A value that can be stored. The class name is its tag, so it must be unique.

    Fields may hold None, bool, int, float, str, numeric arrays, other records, and tuples or
    str-keyed dicts of these. A field added later needs a default, so that stored values still open.
    """

    def __init_subclass__(cls) -> None:
        known = _CLASSES.setdefault(cls.__name__, cls)
        if known.__module__ != cls.__module__:
            raise TypeError(f"{known.__module__} already has a record named {cls.__name__}")


def members_of(record: Record) -> dict[str, Any]:
    """Return a record's fields by name."""
    return {field.name: getattr(record, field.name) for field in fields(record)}


def encode(value: object) -> bytes:
    """Return the stored form of a record, or of any value that a record's field may hold."""
    buffers: list[bytes] = []

    def describe(item: object) -> object:
        if isinstance(item, np.ndarray):
            buffers.append(_padded(item.tobytes()))
            return {"array": item.dtype.str, "shape": item.shape}
        if isinstance(item, Record):
            return {"record": type(item).__name__, "members": describe_all(members_of(item))}
        if isinstance(item, dict):
            return {"members": describe_all(item)}
        if isinstance(item, tuple | list):
            return [describe(member) for member in item]
        return item.item() if isinstance(item, np.generic) else item

    def describe_all(members: dict[str, Any]) -> dict[str, object]:
        return {name: describe(member) for name, member in members.items()}

    header = json.dumps(describe(value), separators=(",", ":")).encode()
    return b"".join([_padded(_HEADER_LENGTH.pack(len(header)) + header), *buffers])


def decode(blob: bytes) -> Any:  # noqa: ANN401
    """Return what `encode` was given. Its arrays are read-only views of `blob`."""
    (length,) = _HEADER_LENGTH.unpack_from(blob)
    header_end = _HEADER_LENGTH.size + length
    offset = header_end + -header_end % _ALIGNMENT

    def build(item: Any) -> Any:  # noqa: ANN401
        nonlocal offset
        if isinstance(item, list):
            return tuple(build(member) for member in item)
        if not isinstance(item, dict):
            return item
        if "array" in item:
            array = np.frombuffer(blob, item["array"], math.prod(item["shape"]), offset)
            offset += array.nbytes + -array.nbytes % _ALIGNMENT
            return array.reshape(item["shape"])
        members = {name: build(member) for name, member in item["members"].items()}
        return _class_named(item["record"])(**members) if "record" in item else members

    return build(json.loads(blob[_HEADER_LENGTH.size : header_end]))


def _class_named(name: str) -> type[Record]:
    if name not in _CLASSES:
        for package in map(import_module, _PACKAGES):
            for module in pkgutil.iter_modules(package.__path__):
                import_module(f"{package.__name__}.{module.name}")
    return _CLASSES[name]


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % _ALIGNMENT)
