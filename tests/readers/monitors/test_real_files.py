"""Expected values were read off the files' text; times were converted by hand."""

import numpy as np
import pytest

from aerostrata.config import Config
from aerostrata.errors import NeedsSettingError, NoDataError, UnknownFormatError
from aerostrata.readers.files import read_file
from tests.readers.table.tables import at

NO_TABLE_OF_RECORDS = (
    "README.md",
    "SOURCES.tsv",
    "site_list_from_20220213.csv",
    "improve_site_frh_2015.xlsx",
    "fRH.csv",
)


@pytest.fixture
def read(data):
    def read(pattern, *, lenient=False, **monitor):
        (path,) = (data / "ground").rglob(pattern)
        return read_file(path, Config.model_validate({"monitor": monitor}), lenient=lenient)

    return read


def record(contents, start, stream="monitor"):
    (series,) = (found for found in contents.observations if found.stream == stream)
    (row,) = np.flatnonzero(series.start == at(start))
    values = {name: values[row] for name, values in series.values.items()}
    return values | {"seconds": series.end[row] - series.start[row], "records": len(series)}


TAIPEI = {"timezone": "Asia/Taipei", "size_cut_um": 2.5}
UTC = {"timezone": "UTC", "size_cut_um": 2.5}
WANLIU = {"station": ["1007A", "万柳"]}
AEROSOL = [
    ("china_sites_20250128*", WANLIU, "2025-01-27T15Z", {"pm25": 3, "pm10": 13, "records": 24}),
    ("china_sites_20250129*", WANLIU, "2025-01-28T15Z", {"pm25": 45, "pm10": 67}),
    ("*all_20161220*", WANLIU, "2016-12-19T15Z", {"pm25": 221, "seconds": 3600}),
    ("*all_20210211*", WANLIU, "2021-02-10T15Z", {"pm25": 114, "pm10": 117}),
    ("*all_20210314*", WANLIU, "2021-03-13T16Z", {"pm25": 181}),
    ("*all_20210315*", WANLIU, "2021-03-14T15Z", {"pm25": 107}),
    ("*all_20240415*", WANLIU, "2024-04-14T15Z", {"pm25": 36, "pm10": 64}),
    ("PRSA*", {}, "2013-02-28T16Z", {"pm25": 9, "records": 35064}),
    ("*legacy*", {}, "2017-12-31T23Z", {"pm25": 6, "pm10": 17}),
    ("*4322233*", {}, "2025-05-08T12Z", {"pm1": 9.221883, "records": 1000}),
    ("*8876*", {}, "2025-09-07T04Z", {"pm25": 29, "seconds": 3600}),
    ("DE_6001*", {}, "2021-04-15T23Z", {"pm25": 5.93, "records": 2184}),
    ("*Hourly_2020*", {}, "2020-01-01T00Z", {"pm25": 16.156, "pm10": 19.575}),
    ("BAM2*", UTC, "2018-08-21T09Z", {"pm25": 51, "records": 4369}),
    ("TEOM_normal*", TAIPEI, "2025-06-07T11:00:02Z", {"pm25": 3.64931, "seconds": 3600}),
    ("TEOM_usb*", TAIPEI, "2024-12-31T16:00:45Z", {"pm25": 30.613}),
    ("AE33*04.dat", TAIPEI, "2025-03-04T06:26Z", {"black_carbon": 0.308, "seconds": 60}),
    ("AE33*05.dat", TAIPEI, "2025-03-04T16:00Z", {"black_carbon": -0.155, "records": 1440}),
    ("SLI*", TAIPEI, "2023-12-10T15:00:01Z", {"organic_carbon": 2.413736, "seconds": 2400}),
    ("Melpitz*", UTC, "2021-04-30T23:51:20Z", {"organic_matter": 3.6401, "nitrate": 2.06724}),
    ("SIRTA*", UTC, "2021-09-02T10:20:02Z", {"sulfate": 1.39757, "ammonium": 1.35536}),
    ("sgpaos*", {}, "2023-04-20T00:01:44Z", {"sulfate": 0.891165, "seconds": 1680}),
    ("CH0001G*", {}, "2024-02-01T01Z", {"organic_matter": 0.055, "records": 33}),
    ("US1200R*", {}, "2020-01-01T01Z", {"scattering_dry": 0.51e-6, "records": 8784}),
    ("EPB.csv", {}, "2020-08-31T16Z", {"pm25": 11, "ammonium": 5.0759, "sulfate": 4.7731}),
    ("IMPACT.csv", {}, "2020-08-31T16Z", {"extinction_dry": 49.492e-6, "black_carbon": 0.387091}),
    ("SGP_acsm_2017*", {}, "2017-01-01T00Z", {"organic_matter": 0.9792, "nitrate": 0.0812}),
    (
        "2002_2023*",
        UTC | {"station": "ACAD1"},
        "2002-06-04T00Z",
        {"pm25": 1.8829, "seconds": 86400},
    ),
]
WEATHER = [
    # A dew point of -18.8 C at -0.7 C is 23.9 % by Magnus' formula.
    (
        "PRSA*",
        {},
        "2013-02-28T15Z",
        {"pressure": 102300, "wind_u": 1.684, "relative_humidity": 23.9},
    ),
    ("*Hourly_2020*", {}, "2020-01-01T00Z", {"temperature": 276.25, "wind_v": 1.364}),
    ("BAM2*", UTC, "2019-02-19T09Z", {"temperature": 261.85}),
    ("TEOM_usb*", UTC, "2024-12-31T23:00:46Z", {"relative_humidity": 69.982}),
    ("EPB.csv", {}, "2020-08-31T16Z", {"temperature": 299.55, "relative_humidity": 94.8}),
]


@pytest.mark.parametrize(("pattern", "settings", "start", "expected"), AEROSOL)
def test_aerosol(read, pattern, settings, start, expected):
    found = record(read(pattern, **settings), start)
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("pattern", "settings", "start", "expected"), WEATHER)
def test_weather(read, pattern, settings, start, expected):
    found = record(read(pattern, **settings), start, "weather")
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=3e-3)


@pytest.mark.parametrize("year", range(2017, 2022))
@pytest.mark.parametrize(
    ("stem", "quantity", "column", "scale"),
    [("acsm", "black_carbon", 8, 1), ("neph_hour", "scattering_dry", 2, 1e-6)],
)
def test_sgp_tables_agree_with_numpy(data, read, year, stem, quantity, column, scale):
    path = data / "ground/speciation/arm_sgp" / f"SGP_{stem}_{year}.csv"
    expected = scale * np.loadtxt(path, delimiter=",", skiprows=1, usecols=column)
    (series,) = read(path.name).observations
    np.testing.assert_allclose(series.values[quantity], expected)
    assert series.standard_conditions == (273.15, 101325)


def test_kosetice_takes_whole_organic_carbon_and_not_a_fraction(data, read):
    (path,) = (data / "ground").rglob("CZ0003R*")
    expected = np.loadtxt(path, skiprows=109, usecols=6)
    (series,) = read(path.name).observations
    np.testing.assert_allclose(
        series.values["organic_carbon"], np.where(expected > 99, np.nan, expected)
    )
    assert (series.size_cut_um, series.standard_conditions) == (2.5, None)


@pytest.mark.parametrize(
    ("pattern", "quantity", "faults"),
    [("BAM2*", "pm25", 340), ("DE_6001*", "pm25", 10), ("AE33*04.dat", "black_carbon", 20)],
)
def test_faulty_records_are_nan(read, pattern, quantity, faults):
    assert np.isnan(read(pattern, **UTC).observations[0].values[quantity]).sum() == faults


def test_a_teom_that_warms_up_under_a_clean_status_gives_no_value(read):
    series, weather = read("TEOM_normal*", **UTC).observations
    settled = np.isfinite(series.values["pm25"])
    assert series.end[settled].min() > at("2025-06-07T19:10Z")
    assert np.isnan(weather.values["relative_humidity"]).all()


@pytest.mark.parametrize(
    ("pattern", "conditions"),
    [
        ("*all_20161220*", (273.15, 101325)),
        ("*all_20210211*", None),
        ("AE33*05.dat", (294.26, 101325)),
    ],
)
def test_volumes(read, pattern, conditions):
    (series,) = read(pattern, **WANLIU, **UTC).observations
    assert series.standard_conditions == pytest.approx(conditions)


def test_a_low_cost_sensor_is_marked(read):
    assert [read(p).observations[0].indicative for p in ("*4322233*", "*8876*")] == [True, False]


def test_nitrogen_dioxide_is_not_taken_for_particles(read):
    contents = read("*dundee*")
    assert contents.observations[0].values == {}
    assert "none of the quantities" in contents.notes[0]


@pytest.mark.parametrize(
    ("pattern", "setting", "records"),
    [("china_sites_20250128*", "monitor.station", 24), ("BAM2*", "monitor.timezone", 4369)],
)
def test_without_a_setting_a_file_is_described_but_not_used(read, pattern, setting, records):
    error = read(pattern).error
    assert isinstance(error, NeedsSettingError)
    assert setting in str(error)
    described = read(pattern, lenient=True)
    assert len(described.observations[0]) == records
    assert str(error) in described.notes


def test_an_unknown_or_closed_station_is_named(read):
    assert "no station '9999Z'" in str(read("china_sites_20250128*", station="9999Z").error)
    assert isinstance(read("china_sites_20250128*", station="1002A").error, NoDataError)


@pytest.mark.parametrize("name", NO_TABLE_OF_RECORDS)
def test_lists_and_constants_are_refused(read, name):
    assert isinstance(read(name, lenient=True).error, UnknownFormatError)
