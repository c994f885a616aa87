"""Numbers with a decimal point or comma, and with or without grouped thousands."""

import re
from collections.abc import Iterable

import numpy as np

from aerostrata.arrays import Floats

#: 1.234 or 1,234: a little over one, or over a thousand.
EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")

_TYPESET = {0x2212: "-", 0x2013: "-", 0x2014: "-"} | {
    0xFEE0 + code: chr(code) for code in range(0x21, 0x7F)
}
_SPACING = "' \u00a0\u202f\u2019"
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{group}{_SPACING}]\d{{3}})+)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def as_ascii(cell: str) -> str:
    """Return a stripped cell with plain digits and signs for full-width and typeset ones."""
    return cell.strip() if cell.isascii() else cell.strip().translate(_TYPESET)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the mark of most of the numbers that can be read in one way only."""
    point = comma = 0
    for cell in cells:
        if "." in cell or "," in cell:
            point += bool(_WRITTEN_WITH["."].fullmatch(cell))
            comma += bool(_WRITTEN_WITH[","].fullmatch(cell))
    return None if point == comma else "." if point > comma else ","


def to_numbers(cells: Iterable[str], mark: str) -> Floats:
    """Return stripped cells as numbers, with NaN for all that is not a finite number."""
    import pandas as pd

    written = _WRITTEN_WITH[mark].fullmatch
    plain = str.maketrans({**dict.fromkeys(f".,{_SPACING}"), mark: "."})
    text = np.array([cell.translate(plain) if written(cell) else "" for cell in cells], object)
    numbers = np.asarray(pd.to_numeric(text, errors="coerce"), np.float64)
    return np.where(np.isfinite(numbers), numbers, np.nan)
