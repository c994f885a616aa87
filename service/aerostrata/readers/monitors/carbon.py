"""Carbon analysers: the Magee AE33 aethalometer and the Sunset OC/EC field instrument."""

import re
from dataclasses import replace

import numpy as np

from aerostrata.config.monitor import MonitorFiles
from aerostrata.physics.humidity import ZERO_CELSIUS
from aerostrata.readers.monitors.layout import Layout
from aerostrata.readers.monitors.measurements import Measurements
from aerostrata.readers.table import Table
from aerostrata.times import MINUTE

# Warnings that leave the data good: 8 of an earlier flow fault, 128 and 256 that tape runs low.
_AE33_MEASURING = (0, 8, 128, 136, 256, 264)
_AE33_DATE, _AE33_TIME = re.compile(r"date(?:\(.*\))?"), re.compile(r"time(?:\(.*\))?")
_AE33_REFERENCE = (re.compile(r"temperature(?:\(.*\))?"), re.compile(r"pressure(?:\(pa\))?"))

_SUNSET_OC = re.compile(r"ocugc/m\^?3\(thermal/optical\)|thermal/opticaloc\(ugc/.*\)")
_SUNSET_EC = re.compile(r"ecugc/m\^?3\(thermal/optical\)|thermal/opticalec\(ugc/.*\)")
_SUNSET_MINUTES = re.compile(r"sampletime\(?min.*")
_SUNSET_VOLUME = re.compile(r"samplevolume.*")


def _refine_ae33(found: Measurements, table: Table) -> Measurements:
    found = found.without(~np.isin(table.numbers("Status"), _AE33_MEASURING))
    serial = re.search(r"AE33-S\d+-\d+", "\n".join(table.header.preamble))
    found = replace(
        found, end=found.start + table.numbers("Timebase"), label=serial[0] if serial else ""
    )
    # These columns are not weather: they are the conditions at which the flow is reported.
    celsius, pascal = (table.numbers(heading) for heading in _AE33_REFERENCE)
    standard = (np.abs(pascal - 101325) < 30) & np.isin(celsius, (0, 20, 21.11, 25))
    if not standard.any():
        return found
    usual = np.sort(celsius[standard])[standard.sum() // 2]
    found = found.without(~standard | (celsius != usual))
    return replace(found, standard_conditions=(float(usual) + ZERO_CELSIUS, 101325.0))


def _refine_sunset(found: Measurements, table: Table) -> Measurements:
    if _SUNSET_MINUTES in table:
        found = replace(found, end=found.start + MINUTE * table.numbers(_SUNSET_MINUTES))
    if _SUNSET_VOLUME in table:
        # Blanks and calibrations draw no air.
        found = found.without(~(table.numbers(_SUNSET_VOLUME) > 0.01))
    local = any(re.search("localcondition|lcm", name) for name in table.keys)
    if not local and "standard_conditions" not in found.settings.model_fields_set:
        cause = "the results are not marked as being per volume at local conditions"
        table.reading.need(cause, "standard_conditions under [[monitor.files]]")
    return found


AE33 = Layout(
    name="ae33",
    title="Magee AE33 aethalometer, data files",
    content="Black carbon at 880 nm",
    signature=(_AE33_DATE, "Timebase", "Status", "BC6"),
    time=((_AE33_DATE, _AE33_TIME),),
    columns={"black_carbon": "BC6"},
    usual=MonitorFiles(units={"black_carbon": "ng/m3"}),
    refine=_refine_ae33,
    extra_cells=True,
)
SUNSET = Layout(
    name="sunset-ocec",
    title="Sunset OC/EC field analyser, result files",
    content="Organic and elemental carbon",
    signature=("Start Date/Time", _SUNSET_OC),
    time=(("Start Date/Time",),),
    columns={"organic_carbon": _SUNSET_OC, "black_carbon": _SUNSET_EC},
    usual=MonitorFiles(
        date_order="month-first", units={"organic_carbon": "ug/m3", "black_carbon": "ug/m3"}
    ),
    refine=_refine_sunset,
)

FORMATS = (AE33.format, SUNSET.format)
