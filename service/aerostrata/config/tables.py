"""Keys shared by every section whose instrument writes tables."""

from typing import Literal, TypeAlias

from aerostrata.config.section import Section, TimeZone

DateOrder: TypeAlias = Literal["day-first", "month-first", "year-first"]


class TableSettings(Section):
    """What a table may leave unsaid. Each is asked for only when a file needs it."""

    timezone: TimeZone | None = None
    """The clock of time stamps that carry no zone, in formats that do not fix one. A logger that
    ignores daylight saving needs a fixed offset, such as `UTC+1`."""
    date_order: DateOrder | None = None
    """How to read a date such as 01/02/2024."""
    decimal_mark: Literal[".", ","] | None = None
    """How to read a number such as 1.234 or 1,234, where no other number in the file tells."""
