"""What real files of each format have, beyond the samples."""

import numpy as np
import pytest

from aerostrata.errors import ForeignSiteError, NeedsSettingError
from tests.readers.monitors.samples import SETTINGS, read, sample


def first_values(content, quantity="pm25", count=2, **settings):
    return read(content, **SETTINGS, **settings).observations[0].values[quantity][:count]


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("bam1020", "0.834,0,0", "0.834,1,0"),
        ("bam1020", "0.834", "0.120"),
        ("bam1020", "20.5", "995"),
        ("eea", ",1\n", ",-1\n"),
        ("uk-air", ",R,", ",S,"),
        ("teom", ",0,20.5", ",64,20.5"),
        ("teom", "20.5", "0.0"),
        ("ebas", "20.5 0.000", "20.5 0.189456"),
        ("ebas", "20.5", "999.9"),
    ],
)
def test_a_fault_takes_out_its_own_record(name, good, bad):
    np.testing.assert_array_equal(first_values(sample(name).replace(good, bad, 1)), [np.nan, 21.5])


def test_a_bam_in_milligrams():
    content = sample("bam1020", 2).replace("ug/", "mg/").replace("20.5", "0.985")
    np.testing.assert_array_equal(first_values(content.replace("21.5", "0.021")), [np.nan, 21])


def test_a_bam_must_be_told_its_inlet():
    assert "monitor.size_cut_um" in str(read(sample("bam1020"), timezone="UTC").error)


def test_a_low_tape_warning_leaves_black_carbon_valid():
    content = sample("ae33").replace(" 0 20500", " 128 20500").replace(" 0 21500", " 1 21500")
    np.testing.assert_array_equal(first_values(content, "black_carbon"), [20.5, np.nan])


def test_ebas_counts_sulfate_as_sulfur_and_flag_100_overrides():
    content = sample("ebas").replace("pm25_mass, ug/m3", "sulphate_total, ug S/m3")
    content = content.replace("20.5 0.000", "20.5 0.456100")
    assert first_values(content, "sulfate", 1) == pytest.approx(61.4, abs=0.05)


TWO_SITES = """All Data GMT hour ending
Site Name,,North,,South,
Latitude,,56.5,,51.5,
Longitude,,-3.0,,-3.2,
Date,Time,PM2.5 particulate matter (Hourly measured),Status,PM2.5 particulate matter (Hourly measured),Status
2024-03-15,01:00:00,4,V ugm-3,9,V ugm-3
"""  # noqa: E501


def test_of_sites_side_by_side_the_named_or_the_nearest_is_taken():
    assert isinstance(read(TWO_SITES).error, NeedsSettingError)
    south = read(TWO_SITES, station={"latitude": 51.48, "longitude": -3.18})
    north = read(TWO_SITES, files=[{"format": "uk-air", "station": "north"}])
    assert [found.observations[0].values["pm25"][0] for found in (south, north)] == [9, 4]


def test_a_file_from_another_place_is_refused():
    contents = read(sample("openaq"), station={"latitude": 40, "longitude": 116})
    assert isinstance(contents.error, ForeignSiteError)
