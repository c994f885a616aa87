"""The `--from` and `--to` options."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from aerostrata.errors import UsageError

FromOption = Annotated[
    str, typer.Option("--from", metavar="T", help="First instant, such as 2026-03-01T06:00; UTC.")
]
ToOption = Annotated[
    str, typer.Option("--to", metavar="T", help="End, not included: a date means its 00:00.")
]


def parse_span(start: str, end: str) -> tuple[int, int]:
    """Return the options as POSIX seconds."""
    span = _instant("--from", start), _instant("--to", end)
    if span[1] <= span[0]:
        raise UsageError("--to must be later than --from; for one whole day, give the next date")
    return span


def _instant(option: str, text: str) -> int:
    try:
        value = datetime.fromisoformat(text.strip())
    except ValueError:
        raise UsageError(f"{option}: write {text!r} like 2026-03-01 or 2026-03-01T06:00") from None
    return int((value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp())
