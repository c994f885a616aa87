"""Finding the format of a file. Reader modules are imported only when their turn comes."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module

from aerostrata.errors import UnknownFormatError
from aerostrata.readers.format import Format
from aerostrata.readers.source import Source

# Monitors come last: their column mapping accepts any table.
_FAMILIES = ("lidar", "satellite", "weather", "priors", "photometer", "monitors")


def formats() -> Iterator[Format]:
    """Yield every known format, those of outside packages first."""
    yield from _outside_formats()
    for family in _FAMILIES:
        for module in import_module(f"aerostrata.readers.{family}").MODULES:
            yield from import_module(f"aerostrata.readers.{family}.{module}").FORMATS


def recognise(source: Source) -> Format | None:
    """Return the first format that claims the content."""
    for candidate in formats():
        try:
            if candidate.recognises(source):
                return candidate
        except UnknownFormatError:
            continue
    return None


@cache
def _outside_formats() -> tuple[Format, ...]:
    from importlib.metadata import entry_points

    return tuple(point.load() for point in entry_points(group="aerostrata.readers"))
