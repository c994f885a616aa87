"""Reading files into chunks for the ledger."""

import hashlib
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from aerostrata.config import Config
from aerostrata.errors import IncompleteError
from aerostrata.observations.base import Observation
from aerostrata.observations.column import Photometry
from aerostrata.observations.lidar import LidarObservation, OpticalProfile
from aerostrata.observations.sighting import Sighting
from aerostrata.readers.files import Contents, read_file
from aerostrata.records import encode
from aerostrata.station.ledger.files import Verdict
from aerostrata.station.ledger.records import Chunk


def read_files(
    files: list[tuple[Path, bool]], config: Config
) -> list[tuple[Verdict, list[Chunk], float]]:
    """Return for each (path, still growing) what came of it, its chunks, and the seconds taken."""
    readings = []
    for path, growing in files:
        began = time.perf_counter()
        contents = read_file(path, config, growing=growing)
        chunks = _chunks(contents.observations)
        readings.append((_verdict(contents), chunks, time.perf_counter() - began))
    return readings


def _verdict(contents: Contents) -> Verdict:
    if error := contents.error:
        return Verdict(
            incomplete=isinstance(error, IncompleteError),
            format=contents.format,
            reason=error.reason,
            message=str(error),
        )
    held_back = ["an unfinished last record was left out"] if contents.incomplete else []
    return Verdict(
        incomplete=contents.incomplete,
        format=contents.format,
        message="; ".join([*contents.notes, *held_back]),
        sha256=contents.sha256,
        sections=tuple(sorted({observation.section for observation in contents.observations})),
    )


def _chunks(observations: Iterable[Observation]) -> list[Chunk]:
    groups: dict[tuple[str, int, bool], list[Observation]] = defaultdict(list)
    for observation in observations:
        traces = observation.stream == "lidar" and not isinstance(observation, OpticalProfile)
        for hour, part in observation.by_hour():
            groups[observation.stream, hour, traces].append(part)
    chunks: dict[bytes, Chunk] = {}
    for (stream, hour, traces), parts in groups.items():
        span = (min(part.start.min() for part in parts), max(part.end.max() for part in parts))
        made = [_chunk(stream, hour, parts, span, traces=traces, records=_keys(parts))]
        if isinstance(parts[0], LidarObservation | Photometry):
            sightings = {(part.instrument, encode(part.site)): part for part in parts}.values()
            made += [_chunk("site", hour, [_sighting(p, hour)], span) for p in sightings]
        chunks |= {chunk.digest: chunk for chunk in made}
    return list(chunks.values())


def _keys(parts: list[Observation]) -> bytes:
    keys = {
        (round(start * 10) + zlib.crc32(part.instrument.encode(errors="replace"))) % 2**32
        for part in parts
        for start in part.start.tolist()
    }
    return np.array(sorted(keys), np.uint32).tobytes()


def _sighting(observation: Observation, hour: int) -> Sighting:
    time = np.array([hour], np.float64)
    return Sighting(
        instrument=observation.instrument,
        site=observation.site,
        start=time,
        end=time,
        is_lidar=observation.section == "lidar",
    )


def _chunk(
    stream: str,
    hour: int,
    parts: list[Observation],
    span: tuple[float, float],
    *,
    traces: bool = False,
    records: bytes = b"",
) -> Chunk:
    data = encode(parts)
    digest = hashlib.sha256(hour.to_bytes(8) + data).digest()[:16]
    return Chunk(stream, hour, digest, traces, records, float(span[0]), float(span[1]), data)
