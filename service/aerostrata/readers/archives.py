"""Unpacking zip, gzip, bzip2 and xz files in memory, within a limit."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from io import BytesIO

from aerostrata.errors import IncompleteError, InputError, TooLargeError
from aerostrata.readers.source import Source

MAX_UNPACKED_BYTES = 2**30
MAX_MEMBERS = 20_000

_STREAMS = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ\x00": lzma.open}
_TOO_LARGE = f"unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB"


def members(source: Source) -> Iterator[Source]:
    """Yield the files inside an archive; any other file, a workbook too, is its own one member."""
    try:
        if source.data.startswith(b"PK\x03\x04"):
            yield from _zip_members(source)
        elif magic := next(filter(source.data.startswith, _STREAMS), None):
            with _STREAMS[magic](BytesIO(source.data)) as stream:  # type: ignore[operator]
                data = stream.read(MAX_UNPACKED_BYTES + 1)
            if len(data) > MAX_UNPACKED_BYTES:
                raise TooLargeError(_TOO_LARGE)
            yield Source(source.path.with_suffix(""), data)
        else:
            yield source
    except (EOFError, zipfile.BadZipFile):
        raise IncompleteError("the archive is cut short or damaged") from None
    except (OSError, RuntimeError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"the archive cannot be unpacked: {error}") from None


def _zip_members(source: Source) -> Iterator[Source]:
    with zipfile.ZipFile(BytesIO(source.data)) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
            raise TooLargeError(_TOO_LARGE)
        if len(entries) > MAX_MEMBERS:
            raise TooLargeError(f"holds more than the limit of {MAX_MEMBERS} files")
        if "[Content_Types].xml" in archive.namelist():
            yield source
            return
        for entry in entries:
            if not entry.filename.startswith("__MACOSX/"):
                yield Source(source.path / entry.filename, archive.read(entry))
