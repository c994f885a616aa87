"""Time is POSIX seconds, UTC, everywhere inside the program. Periods are half-open."""

from datetime import UTC, datetime

MINUTE = 60
HOUR = 3600
DAY = 86400


def utc(seconds: float) -> datetime:
    """Return the aware datetime of a POSIX time."""
    return datetime.fromtimestamp(seconds, UTC)


def iso(seconds: float) -> str:
    """Return a POSIX time as ISO 8601, to the second: `2011-08-30T04:00:00Z`."""
    return utc(round(seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")


def ago(seconds: float) -> str:
    """Return an age in the unit that suits it: `12 min ago`."""
    for unit, length in {"days": DAY, "h": HOUR}.items():
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit} ago"
    return f"{max(seconds, 0) / MINUTE:.0f} min ago"
