import tomllib
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from aerostrata.config import Config
from aerostrata.readers.files import read_file
from aerostrata.simulate.demo import INSTRUMENT, SCENE, STATION_TOML, demo_files
from aerostrata.simulate.lidar import count_rates
from aerostrata.simulate.monitor import monitor_pm25
from aerostrata.simulate.truth import atmosphere
from aerostrata.times import HOUR

NIGHT = 1_743_465_600 + 18 * HOUR


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inbox")
    config = Config.model_validate(tomllib.loads(STATION_TOML))
    found = {}
    for name, content in demo_files(NIGHT, NIGHT + HOUR):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        contents = read_file(path, config)
        assert contents.error is None
        for observation in contents.observations:
            found.setdefault(type(observation).__name__, []).append(observation)
    return found


def trace(raw, wavelength_nm, detection):
    names = [(round(channel.wavelength_nm), channel.detection) for channel in raw.channels]
    return raw.signal[0, names.index((wavelength_nm, detection))].astype(float)


def test_files_are_the_same_however_the_span_is_cut():
    cuts = [NIGHT, NIGHT + 1000, NIGHT + HOUR, NIGHT + HOUR + 1, NIGHT + 2 * HOUR]
    pieces = [file for span in pairwise(cuts) for file in demo_files(*span)]
    assert pieces == list(demo_files(cuts[0], cuts[-1]))
    assert len(dict(pieces)) == len(pieces)


def test_lidar_files_fill_the_hour_and_say_that_they_are_simulated(observed):
    (dark,), profiles = observed["DarkCurrent"], observed["RawLidar"]
    assert [raw.start[0] for raw in (dark, *profiles)] == list(range(NIGHT, NIGHT + HOUR, 300))
    assert profiles[0].site.name == "Aerostrata simulator"


def test_counters_lose_to_dead_time_and_scatter_like_photons(observed):
    raw = observed["RawLidar"][0]
    rate = count_rates(SCENE, INSTRUMENT, raw.time)[0, 4] + 300
    expected = rate / (1 + rate * 4e-9) * 6000 * 1e-7
    counts = trace(raw, 387, "photon")
    assert np.all((np.abs(counts - expected) < 5 * np.sqrt(expected))[:400])
    assert rate.max() > 5 * counts.max() / 6e-4
    assert np.std(((counts - expected) / np.sqrt(expected))[400:]) == pytest.approx(1, abs=0.07)


def test_analog_traces_lag(observed):
    raw = observed["RawLidar"][0]
    rate = count_rates(SCENE, INSTRUMENT, raw.time)[0, 4]
    assert trace(raw, 387, "analog").argmax() - rate.argmax() == 4


def test_a_45_degree_run_gives_the_gain_ratio():
    instrument = replace(INSTRUMENT, calibration_hour=18)
    rates = count_rates(SCENE, instrument, NIGHT + np.array([150.0, 750.0]))
    plus, minus = rates[:, 1, 100] / rates[:, 0, 100]
    assert plus > 1.05 * minus
    assert np.sqrt(plus * minus) == pytest.approx(1.6, rel=1e-3)


def test_the_monitor_and_the_sounding_are_read_back(observed):
    (monitor,), (sounding,) = observed["MonitorSeries"], observed["WeatherProfile"]
    assert (monitor.start[0], monitor.end[0]) == (NIGHT, NIGHT + HOUR)
    reported = monitor_pm25(SCENE, np.array([NIGHT]))
    assert monitor.values["pm25"] == pytest.approx(reported, abs=0.06)
    truth = atmosphere(SCENE, NIGHT, sounding.values["altitude"][0, :60] - SCENE.altitude_m)
    assert sounding.values["temperature"][0, :60] == pytest.approx(truth.temperature_k[0], abs=0.15)
