"""University of Wyoming soundings as comma-separated values."""

import re
from collections.abc import Iterator

import numpy as np

from aerostrata.arrays import Floats
from aerostrata.observations.weather import WeatherProfile
from aerostrata.physics.humidity import ZERO_CELSIUS
from aerostrata.readers.format import Format, Reading
from aerostrata.readers.source import Source
from aerostrata.readers.table import Table, has_headings, read_table
from aerostrata.readers.weather.sounding import launch_site, sounding
from aerostrata.times import HOUR

_TIME = re.compile(r"time(\(?(utc|gmt)[-+\d:]*\)?)?")
_HEADINGS = (_TIME, "pressure_hPa", "geopotential height_m", "temperature_C")


def _read(source: Source, reading: Reading) -> Iterator[WeatherProfile]:
    table, time = read_table(source, reading, *_HEADINGS).timed(_TIME, zone="UTC")
    columns = {
        "pressure": 100 * _column(table, "pressure_hPa"),
        "height": _column(table, "geopotential height_m"),
        "temperature": _column(table, "temperature_C") + ZERO_CELSIUS,
        "dew_point": _column(table, "dew point temperature_C") + ZERO_CELSIUS,
        "relative_humidity": _column(table, "relative humidity_%"),
        "direction": _column(table, "wind direction_degree"),
        "speed": _column(table, "wind speed_m/s"),
    }
    latitude, longitude = _column(table, "latitude"), _column(table, "longitude")
    # Rows bear the launch time, or in fine soundings their own. Several ascents may be joined.
    order = np.argsort(time, kind="stable")
    for ascent in np.split(order, np.flatnonzero(np.diff(time[order]) > HOUR / 2) + 1):
        if len(ascent):
            launch = ascent[np.argmax(np.nan_to_num(columns["pressure"][ascent]))]
            placed = next(
                (row for row in (launch, *ascent) if np.isfinite(latitude[row] + longitude[row])),
                launch,
            )
            site = launch_site("", float(latitude[placed]), float(longitude[placed]))
            rows = {name: values[ascent] for name, values in columns.items()}
            yield from sounding(float(time[launch]), site, rows, reading)


def _column(table: Table, heading: str) -> Floats:
    return table.numbers(heading, [-9999]) if heading in table else np.full(len(table), np.nan)


FORMATS = (
    Format(
        name="wyoming_csv",
        title="University of Wyoming sounding, CSV",
        content="temperature, humidity and wind profiles",
        tested_on_real_files=True,
        recognises=lambda source: has_headings(source, *_HEADINGS),
        read=_read,
    ),
)
