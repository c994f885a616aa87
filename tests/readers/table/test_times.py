import numpy as np
import pytest

from aerostrata.errors import InputError, NeedsSettingError
from tests.readers.table.tables import at, table_of


def times(*stamps, **settings):
    return table_of("time\tx\n" + "".join(f"{s}\t1\n" for s in stamps), **settings).times("time")


@pytest.mark.parametrize(
    "stamp",
    [
        "2024-03-15 13:30",
        "2024-03-15T13:30:00.000",
        "2024/3/15 13:30",
        "15.03.2024 13:30",
        "15.03.2024 13.30",
        "15/03/2024, 13h30",
        "3/15/2024 1:30:00 PM",
        "03/15/24 1:30 p.m.",
        "15-Mar-24 13:30",
        "Friday, March 15th, 2024 13:30",
        "15 März 2024 13:30",
        "15 - 三月 - 2024 13:30:00",
        "2024年3月15日 13时30分",
        "2024/3/15 下午 01:30:00",
        "202403151330",
        "45366.5625",
        "20240315T053000Z",
        "2024-03-15T05:30Z",
        "2024-03-15 11:00:00 +05:30",
        "2024-03-15 01:30-0400",
        "2024-03-15 05:30 UTC",
        "1710480600",
    ],
)
def test_spellings_of_one_instant(stamp):
    assert times(stamp, timezone="UTC+8")[0] == at("2024-03-15T05:30Z")


def test_midnight_at_either_end_of_the_day():
    stamps = ("2024-03-15 24:00:00", "2024-03-16 12:00 AM", "2024-03-16")
    assert set(times(*stamps, timezone="UTC")) == {at("2024-03-16T00:00Z")}


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("date,time", "15:03:2024,05:00:00"),
        ("date,hour", "20240315,5"),
        ("date,time", "2024-03-15 00:00:00,0500"),
        ("date,hour", "2024-03-15 05:00:00,5"),
        ("date,time", "2024-03-15,2024-03-15 05:00"),
        ("year,month,day,hour", "2024,3,15,5.0"),
    ],
)
def test_a_time_in_several_columns(headings, cells):
    names = headings.split(",")
    table = table_of(f"{headings}\n{cells}\n", *names)
    assert table.times(*names, zone="UTC")[0] == at("2024-03-15T05:00Z")


def test_day_or_month_first_is_asked_and_never_guessed():
    with pytest.raises(NeedsSettingError, match=r"'01/02/2024' on line 2.*monitor\.date_order"):
        times("01/02/2024", "02/02/2024", timezone="UTC")
    assert times("01/02/2024", timezone="UTC", date_order="month-first")[0] == at("2024-01-02T00Z")
    assert times("01/02/2024", "13/02/2024", timezone="UTC")[0] == at("2024-02-01T00Z")


def test_a_file_that_mixes_both_orders_is_refused():
    with pytest.raises(InputError, match="another order"):
        times("13/02/2024", "14/02/2024", "15/02/2024", "02/16/2024", "02/17/2024", timezone="UTC")


def test_a_zone_is_asked_for_unless_the_heading_has_one():
    with pytest.raises(NeedsSettingError, match=r"line 2 has no time zone; set monitor\.timezone"):
        times("2024-03-15 13:30 CST")
    table = table_of("Time (UTC+8),x\n2024-03-15 13:30,1\n", "x", timezone="UTC")
    assert table.times(0)[0] == at("2024-03-15T05:30Z")


AUTUMN = [f"2024-10-27 {clock}" for clock in ("01:30", "02:00", "02:30", "02:00", "02:30", "03:00")]


def test_the_repeated_hour_of_autumn_is_placed_by_the_order_of_rows():
    expected = at("2024-10-26T23:30Z") + 1800 * np.arange(6)
    np.testing.assert_array_equal(times(*AUTUMN, timezone="Europe/Berlin"), expected)
    np.testing.assert_array_equal(times(*AUTUMN[::-1], timezone="Europe/Berlin"), expected[::-1])


@pytest.mark.parametrize("stamps", [sorted(AUTUMN), AUTUMN[:3]])
def test_the_repeated_hour_is_dropped_where_the_order_does_not_tell(stamps):
    unplaced = np.isnan(times(*stamps, timezone="Europe/Berlin"))
    assert unplaced.tolist() == [" 02:" in stamp for stamp in stamps]


@pytest.mark.parametrize("change", ["02:00", "03:00"])
def test_the_change_in_spring_may_be_stamped_by_either_clock(change):
    found = times(
        *(f"2024-03-31 {t}" for t in ("01:00", change, "04:00")), timezone="Europe/Berlin"
    )
    np.testing.assert_array_equal(found, at("2024-03-31T00:00Z") + 3600 * np.arange(3))


def test_a_clock_that_ignores_daylight_saving_is_found_out():
    with pytest.raises(NeedsSettingError, match=r"line 3 never came in Europe/Berlin"):
        times(*(f"2024-03-31 0{hour}:00" for hour in (1, 2, 3)), timezone="Europe/Berlin")
