"""Lidar files that lack what a true profile needs. They are recognised in order to say so."""

import struct
from typing import NoReturn

from aerostrata.errors import NoDataError
from aerostrata.readers.format import Format, Reading
from aerostrata.readers.source import Source

# Unit, version, year to second, shots, pulse rate.
_MPL_OPENING = struct.Struct("<8HIi")


def _is_mpl_binary(source: Source) -> bool:
    if len(source.data) < _MPL_OPENING.size:
        return False
    _, _, year, month, day, hour, minute, second, _, rate = _MPL_OPENING.unpack_from(source.data)
    is_date = 1990 < year < 2100 and 1 <= month <= 12 and 1 <= day <= 31
    return bool(is_date and hour < 24 and minute < 60 and second < 61 and 0 < rate <= 20_000)


def _refuse_mpl_binary(_source: Source, _reading: Reading) -> NoReturn:
    raise NoDataError(
        "a micro-pulse lidar's binary file lacks the afterpulse, dead-time and overlap tables "
        "without which its lowest kilometres are wrong; export netCDF from the lidar's software"
    )


def _refuse_arm_raman(_source: Source, _reading: Reading) -> NoReturn:
    raise NoDataError(
        "ARM's raw Raman lidar file lacks each channel's zero bin, dead time, analog scale and "
        "overlap; write ARM's processed extinction in the plain profile format instead"
    )


FORMATS = (
    Format(
        name="mpl_binary",
        title="Micro-pulse lidar, vendor binary",
        content="Nothing: refused, as it lacks the lidar's correction tables",
        tested_on_real_files=True,
        recognises=_is_mpl_binary,
        read=_refuse_mpl_binary,
    ),
    Format(
        name="arm_raman",
        title="ARM Raman lidar, raw (`rl` a0) netCDF",
        content="Nothing: refused, as it lacks the lidar's corrections",
        tested_on_real_files=True,
        recognises=lambda source: source.has_variables("nitrogen_counts_high"),
        read=_refuse_arm_raman,
    ),
)
