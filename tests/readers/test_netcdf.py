import gc

import netCDF4
import numpy as np
import pytest

from aerostrata.errors import IncompleteError, InputError, TooLargeError
from aerostrata.readers.netcdf import open_netcdf, posix_seconds, values
from tests.readers.lidar.made import at


@pytest.mark.parametrize(
    "form", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"]
)
@pytest.mark.parametrize("kinds", [["i2"], ["i2", "f8"]])
@pytest.mark.parametrize("length", [None, 5])
def test_a_whole_file_opens_and_a_cut_one_waits(tmp_path, form, kinds, length):
    with netCDF4.Dataset(tmp_path / "a.nc", "w", format=form) as dataset:
        dataset.title = "odd"
        dataset.createDimension("time", length)
        dataset.createDimension("gate", 3)
        for kind in kinds:
            dataset.createVariable(kind, kind, ("time", "gate"))[:] = np.full((5, 3), 7)
    content = (tmp_path / "a.nc").read_bytes()
    with open_netcdf(content) as dataset:
        assert values(dataset, kinds[-1]).sum() == 105
    for size in (6, 40, len(content) - 4):
        with pytest.raises(IncompleteError):
            open_netcdf(content[:size])


def test_a_damaged_text_attribute_does_not_crash_the_library(tmp_path):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as dataset:
        dataset.createVariable("x", "f8").setncattr_string("unit", "metres")
    # Text of variable length lives in HDF5's global heap.
    content = (tmp_path / "a.nc").read_bytes().replace(b"GCOL", b"XCOL")
    with pytest.raises(InputError, match="damaged"):
        open_netcdf(content)
    gc.collect()


def test_a_small_file_that_declares_gigabytes_is_refused(tmp_path):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as dataset:
        dataset.createDimension("side", 30_000)
        dataset.createGroup("inner").createVariable("x", "f8", ("side", "side"), zlib=True)
    with pytest.raises(TooLargeError, match="6866 MiB"):
        open_netcdf((tmp_path / "a.nc").read_bytes())


@pytest.mark.parametrize(
    ("offset", "unit", "expected"),
    [
        (3686169915, "seconds since 1904-01-01 00:00:00.000 00:00", "2020-10-22 00:05:15"),
        (18879.5, "days since 1970-01-01 00:00:00.000", "2021-09-09 12:00"),
        (1, "hours since 2016-05-14 00:00:00 -6:00", "2016-05-14 07:00"),
        (30, "minutes since 2016-05-14T00:00:00+05:30", "2016-05-13 19:00"),
    ],
)
def test_time_units(offset, unit, expected):
    assert posix_seconds(np.array([float(offset)]), unit, "julian")[0] == at(expected)


@pytest.mark.parametrize(("unit", "calendar"), [("s", ""), ("days since 2000-01-01", "360_day")])
def test_times_that_are_no_dates_are_refused(unit, calendar):
    with pytest.raises(InputError):
        posix_seconds(np.zeros(1), unit, calendar)
