"""Columns of a table that differ only in the wavelength, or the radius, in their headings."""

import re

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.readers.table import Table

#: Optical depths that a direct-sun instrument can report. Calibration errors make some negative.
AOD_RANGE = (-0.2, 12.0)


def numbered(table: Table, pattern: re.Pattern[str]) -> dict[float, int]:
    """Return the position of each matching column by the number in its heading, ascending."""
    found = {
        float(next(filter(None, match.groups()))): position
        for position, key in reversed(list(enumerate(table.keys)))
        if (match := pattern.fullmatch(key))
    }
    return dict(sorted(found.items()))


def within(table: Table, positions: list[int | None], bounds: tuple[float, float]) -> Floats:
    """Return (row, column) numbers. Fill values (out of bounds) and absent columns are NaN."""
    values = np.full((len(table), len(positions)), np.nan)
    for column, position in enumerate(positions):
        if position is not None:
            values[:, column] = table.numbers(position)
    return np.where((values >= bounds[0]) & (values <= bounds[1]), values, np.nan)


def series(table: Table, pattern: str, bounds: tuple[float, float]) -> Floats:
    """Return the first column whose key matches, as `within` does."""
    return within(table, [next(iter(table.find(re.compile(pattern))), None)], bounds)[:, 0]
