"""A monitor's table as a declaration, and the one function that reads all such tables."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.config.monitor import MonitorFiles, MonitorRule, Quantity
from aerostrata.errors import InputError
from aerostrata.observations.base import Observation
from aerostrata.readers.format import Format, Reading
from aerostrata.readers.monitors.columns import measured, measured_in_stated_units
from aerostrata.readers.monitors.intervals import intervals
from aerostrata.readers.monitors.measurements import Measurements
from aerostrata.readers.monitors.quantities import QUANTITIES
from aerostrata.readers.monitors.stations import Station, by_column
from aerostrata.readers.source import Source
from aerostrata.readers.table import Heading, Table, find_header, key, read_table
from aerostrata.readers.table.header import describe, positions
from aerostrata.times import DAY, HOUR

_HOUR_24 = re.compile(r"^24(?:00)?$|(?:^|[ T])24:00")
_HAS_CLOCK = re.compile(r"[:hT时時]|\d{10}|^\d{5}[.,]|\s\d\d?\.\d\d$|\d{8}\D\d")


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How a format lays out its table."""

    name: str
    title: str
    content: str
    tested_on_real_files: bool = True
    #: Headings that tell the format from all others.
    signature: tuple[Heading, ...]
    #: Text near the top that must be there too.
    marker: re.Pattern[str] | None = None
    #: The ways in which the time may be written, each as the columns that make it up.
    time: tuple[tuple[Heading, ...], ...]
    #: The column that closes each record, if the table may have one.
    end: Heading = ()
    #: Each quantity's heading; in a table with one value to a row, its name under `parameter`.
    columns: Mapping[Quantity, Heading]
    #: For a table with one value to a row: the columns of the parameter's name, value and unit.
    long: tuple[Heading, Heading, Heading] | None = None
    #: What the format fixes. None for a plain table, which `[monitor]` describes.
    usual: MonitorFiles | None = field(default_factory=MonitorFiles)
    usual_interval_s: float = HOUR
    #: The columns that name the station, or a function that finds the station's part.
    station: tuple[Heading, ...] | Callable[[Table, MonitorRule], Station] = ()
    #: Applies status codes and whatever else is particular. Records are the table's rows.
    refine: Callable[[Measurements, Table], Measurements] | None = None
    extra_cells: bool = False

    @property
    def format(self) -> Format:
        """The format, as the registry lists it."""
        return Format(
            self.name, self.title, self.content, self.tested_on_real_files, self.fits, self.read
        )

    def fits(self, source: Source) -> bool:
        """Whether the file has this layout."""
        header = find_header(source, *self.signature)
        if header is None or self.marker is None:
            return header is not None
        return bool(self.marker.search(source.sheets[header.sheet][:20_000]))

    def settings(self, source: Source, reading: Reading) -> MonitorRule:
        """Return the settings under which the file is read."""
        return reading.config.monitor.for_file(source.path, self.name, self.usual)

    def read(self, source: Source, reading: Reading) -> Iterator[Observation]:
        """Yield the observations of a file with this layout."""
        settings = self.settings(source, reading)
        whole = read_table(
            source,
            reading,
            *self.signature,
            settings=settings,
            section="monitor",
            extra_cells=self.extra_cells,
        )
        if not len(whole):
            # A logger opens the day's file with its header, and the first row comes later.
            reading.incomplete |= not reading.notes
            return
        clock = next((way for way in self.time if all(h in whole for h in way)), None)
        if clock is None:
            raise InputError(f"the table has no column {describe(self.time[0][0])}")
        station = (
            self.station(whole, settings)
            if callable(self.station)
            else by_column(whole, settings, clock[0], *self.station)
        )
        table, start, end = self._timed(station.table, clock, settings)
        if not len(table):
            return
        above = station.table.select(station.table.lines < table.lines[0])
        found = Measurements(
            settings=settings,
            start=start,
            end=end,
            values=self._values(table, settings, above),
            label=station.name,
            site=station.site,
        )
        if not found.values:
            reading.note("the file has none of the quantities that are used, such as PM2.5")
        if self.refine:
            found = self.refine(found, table)
        yield from (_one_record_per_time(found, reading) if self.long else found).observations()

    def _timed(
        self, table: Table, columns: tuple[Heading, ...], settings: MonitorRule
    ) -> tuple[Table, Floats, Floats]:
        table, stamps = table.timed(*columns)
        if self.end in table and table.position(self.end) != table.position(columns[0]):
            end = table.times(*columns[:-1], self.end)
            # A record that shares its date with its start may end at midnight.
            return table, stamps, end + DAY * ((end < stamps) & (len(columns) == 2))
        if self.end in table:
            settings = settings.model_copy(update={"stamp": "end"})
        elif self.usual is None and "stamp" not in settings.model_fields_set:
            _check_hour_24(table, columns)
        dates_only = len(columns) in {1, 3} and not any(
            map(_HAS_CLOCK.search, table.text(columns[0]))
        )
        if dates_only and settings.interval_minutes is None:
            return table, stamps, stamps + DAY
        return table, *intervals(stamps, settings, self.usual_interval_s)

    def _values(self, table: Table, settings: MonitorRule, above: Table) -> dict[Quantity, Floats]:
        headings = dict(self.columns)
        if self.usual:
            headings |= {q: settings.columns[q] for q in QUANTITIES if q in settings.columns}
        if self.long is None:
            return {
                quantity: measured(table, quantity, heading, settings, above)
                for quantity, heading in headings.items()
                if heading in table
            }
        parameter, value, unit = self.long
        names, index = np.unique(table.text(parameter).astype("U80"), return_inverse=True)
        values = {}
        for quantity, heading in headings.items():
            rows = np.isin(index, positions([key(name) for name in names], heading))
            if rows.any():
                part = table.select(rows)
                values[quantity] = np.full(len(table), np.nan)
                values[quantity][rows] = (
                    measured_in_stated_units(part, quantity, value, unit, settings)
                    if unit in table
                    else measured(part, quantity, value, settings)
                )
        return values


def _check_hour_24(table: Table, columns: tuple[Heading, ...]) -> None:
    """Those who count hours up to 24 mean the end of each, which is not the default."""
    if len(columns) != 3:
        cells = table.text(columns[min(len(columns), 4) - 1])
        for row in [row for row, cell in enumerate(cells) if _HOUR_24.search(cell)][:1]:
            cause = (
                f"{cells[row]!r} on line {table.lines[row]} suggests that stamps close their hour"
            )
            table.reading.need(cause, 'monitor.stamp to "end" or "start"')


def _one_record_per_time(found: Measurements, reading: Reading) -> Measurements:
    """Join the rows of a table that has one value to a row. Of repeated values the higher stays."""
    spans, index = np.unique([found.start, found.end], axis=1, return_inverse=True)
    values = {quantity: np.full(spans.shape[1], np.nan) for quantity in found.values}
    for quantity, joined in values.items():
        np.fmax.at(joined, index.ravel(), found.values[quantity])
    before, after = (np.isfinite(list(v.values())).sum() for v in (found.values, values))
    if before > after:
        reading.note(f"dropped {before - after} repeated records")
    return replace(found, start=spans[0], end=spans[1], values=values)
