"""Any other table of monitors or surface weather: by plain headings, or by `monitor.columns`."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from aerostrata.config.monitor import MonitorRule, Quantity, Role
from aerostrata.errors import InputError, NeedsSettingError, UnknownFormatError
from aerostrata.observations.base import Observation
from aerostrata.readers.format import Format, Reading
from aerostrata.readers.monitors.layout import Layout
from aerostrata.readers.monitors.measurements import Measurements
from aerostrata.readers.monitors.quantities import QUANTITIES, plain_heading
from aerostrata.readers.source import Source
from aerostrata.readers.table import Heading, Table, find_header, key
from aerostrata.readers.table.header import positions

_Choices = tuple[str | re.Pattern[str], ...]

_ZONE = r"(?:[(\[].*[)\]]|utc|gmt|local)?"
_START = re.compile(f"(?:start|begin|from)(?:date)?(?:time)?{_ZONE}|(?:date)?(?:time)?start{_ZONE}")
_ROLES: dict[Role, _Choices] = {
    "time": (
        _START,
        re.compile(r"(?:date.?time|timestamp|time|date)[(\[]?(?:utc|gmt)[)\]]?|utc(?:time)?"),
        re.compile(f"(?:date.?time|timestamp|time|(?:监测|日期)?时间|時間){_ZONE}"),
    ),
    "date": (re.compile(f"(?:date|日期){_ZONE}"),),
    "end": (re.compile(f"(?:end|stop|to)(?:date)?(?:time)?{_ZONE}|(?:date)?(?:time)?end{_ZONE}"),),
    "station": (re.compile("(?:station|site|location)(?:id|code|name)?|站点(?:名称)?"),),
    "status": (re.compile(r"(?:pm2\.?5)?(?:status|flag|qc|qcflag|quality|valid|validity)"),),
}
_HOUR = re.compile(f"(?:hour|小时){_ZONE}")
_CALENDAR = ("year", "month", "day", "hour", "minute")
_ANY_TIME = (*_ROLES["time"], *_ROLES["date"], "year")
_DATE = re.compile(
    r"\b\d{1,4}\W{0,3}[-/.年]\W{0,3}\w{1,3}\W{0,3}[-/.月]\W{0,3}\d\d?|\b(?:20\d{6}|1\d{9})"
)
_NUMBER_CELL = re.compile(r'[,;\t| ]"?[-+]?\d[\d.,]*"?\s*(?:[,;\t|]|$)')
_GOOD = ("", "0", "0.0", "ok", "valid", "good", "v", "normal", "正常", "有效")
_GOOD_IF_ASKED_VALID = ("1", "1.0", "true", "yes", "y", "valid")


def _recognises(source: Source) -> bool:
    """Whether numbers follow plain headings, or most lines have a date and a number."""
    header = find_header(source, _ANY_TIME, tuple(map(plain_heading, QUANTITIES)))
    if header is not None:
        below = source.sheets[header.sheet][: 2**17].split("\n")[len(header.preamble) + 1 :]
        start = "".join("".join(below).split())[:2000]
        is_prose = header.delimiter == " " and not re.search(r"\d", "".join(below[:1])[:3])
        if not is_prose and 8 * sum(map(str.isdigit, start)) >= sum(map(str.isalpha, start)):
            return True
    for sheet in source.sheets:
        lines = [line[:500] for line in sheet[:20_000].split("\n") if re.search(r"\d", line)]
        dated = sum(bool(_DATE.search(line) and _NUMBER_CELL.search(line)) for line in lines)
        if dated and 2 * dated >= len(lines):
            return True
    return False


def _read(source: Source, reading: Reading) -> Iterator[Observation]:
    settings = _PLAIN.settings(source, reading)
    roles = {role: _choices(role, usual, settings) for role, usual in _ROLES.items()}
    columns = {q: _choices(q, (re.compile(key(q)), plain_heading(q)), settings) for q in QUANTITIES}
    timed = (*roles["time"], *roles["date"], *roles["end"], "year")
    signature = (timed, tuple(choice for choices in columns.values() for choice in choices))
    header = find_header(source, *signature)
    if header is None:
        raise _not_understood(source, timed)
    names = {key(name) for name in header.headings}
    if names & {"height", "range"}:
        raise UnknownFormatError("a table of profiles, in no format that is read")
    _check_headings(header.headings, settings, reading)
    date, time = roles["date"], roles["time"]
    ways = ((date, time), (time,), (date, _HOUR), _CALENDAR, _CALENDAR[:4], (date,))
    layout = replace(
        _PLAIN,
        signature=signature,
        time=(*ways, (roles["end"],), _CALENDAR[:3]),
        end=roles["end"],
        columns=columns,
        station=(roles["station"],),
        refine=lambda found, table: _checked(_valid_only(found, table, roles["status"]), table),
    )
    yield from layout.read(source, reading)


def _choices(name: Quantity | Role, usual: _Choices, settings: MonitorRule) -> _Choices:
    """Return the heading that the station file gives, or the usual ones that it has not taken."""
    taken = "|".join(re.escape(key(h)) for other, h in settings.columns.items() if other != name)
    if taken:
        patterns = (c if isinstance(c, str) else c.pattern for c in usual)
        usual = tuple(re.compile(f"(?!(?:{taken})$)(?:{pattern})") for pattern in patterns)
    return (settings.columns[name], *usual) if name in settings.columns else usual


def _check_headings(headings: tuple[str, ...], settings: MonitorRule, reading: Reading) -> None:
    """Ask where several columns fit a quantity, and remark on PM2.5 that is passed over."""
    keys = [key(name) for name in headings]
    mapped = {name for name, heading in settings.columns.items() if key(heading) in keys}
    if mapped and (absent := [h for name, h in settings.columns.items() if name not in mapped]):
        reading.note(f"the table lacks the columns {', '.join(absent)} of monitor.columns")
    for quantity in [q for q in QUANTITIES if q not in mapped and keys.count(key(q)) != 1]:
        fitting = [headings[i] for i in positions(keys, plain_heading(quantity))]
        if len(fitting) > 1:
            cause = f"both {fitting[0]!r} and {fitting[1]!r} may be {quantity}"
            reading.need(cause, f"monitor.columns.{quantity}")
        if quantity == "pm25" and not fitting:
            for name in [name for name in headings if re.search(r"pm\W?2\W?5", key(name))][:1]:
                reading.note(f"{name!r} is not read; if it is PM2.5, set monitor.columns.pm25")


def _not_understood(source: Source, timed: Heading) -> InputError:
    header = find_header(source, timed) or find_header(
        source, tuple(map(plain_heading, QUANTITIES))
    )
    if header is None or len(header.headings) < 2:
        return UnknownFormatError(
            "a file in no format that is read; if it is a monitor's table, "
            "name its headings in monitor.columns"
        )
    shown = ", ".join(repr(name[:30]) for name in header.headings[:8])
    cause = f"the headings {shown} do not show both a time and a quantity such as pm25"
    return NeedsSettingError(cause, "monitor.columns")


def _valid_only(found: Measurements, table: Table, status: Heading) -> Measurements:
    if status not in table:
        return found
    column, stated = table.position(status), found.settings.valid_status
    usual = _GOOD_IF_ASKED_VALID if "valid" in table.keys[column] else _GOOD
    good = {key(code) for code in (usual if stated is None else stated)}
    codes = table.text(column)
    faulty = np.array([key(code) not in good for code in codes])
    if faulty.any():
        first = table.quote(int(np.argmax(faulty)), codes[faulty][0])
        if stated is None and 2 * faulty.sum() > len(table):
            cause = f"most rows have a status of unknown meaning, such as {first}"
            table.reading.need(cause, "monitor.valid_status")
        table.reading.note(f"dropped {faulty.sum()} rows for their status, first {first}")
    return found.without(faulty, *found.values)


def _checked(found: Measurements, table: Table) -> Measurements:
    """Refuse a table that interleaves stations, heights or sensors under one time."""
    times = len(np.unique(found.start))
    rows = np.nan_to_num([found.start, *found.values.values()], nan=-np.inf)
    if (distinct := np.unique(rows, axis=1).shape[1]) > 1.5 * times + 1:
        cause = f"{distinct} different rows share {times} times, as those of several monitors would"
        table.reading.need(cause, "monitor.columns.station")
    return found


_PLAIN = Layout(
    name="table",
    title="Any CSV or xlsx table, by plain headings or by a mapping of its columns",
    content="Mass, composition, optics, weather",
    tested_on_real_files=False,
    signature=(),
    time=(),
    columns={},
    usual=None,
)

FORMATS: tuple[Format, ...] = (replace(_PLAIN.format, recognises=_recognises, read=_read),)
