import itertools

import numpy as np

from aerostrata.observations.base import merge
from aerostrata.observations.lidar import OpticalProfile
from aerostrata.observations.surface import MonitorSeries


def series(start, pm25, length=3600, instrument="a"):
    start = np.array(start, float)
    values = {"pm25": np.array(pm25, float)}
    return MonitorSeries(instrument=instrument, start=start, end=start + length, values=values)


def hours_of(start, end):
    profiles = OpticalProfile(
        instrument="a",
        start=np.array(start, float),
        end=np.array(end, float),
        quantity="extinction",
        wavelength_nm=532,
        height_m=np.zeros(1),
        value=np.zeros((len(start), 1)),
    )
    return {hour // 3600: len(part) for hour, part in profiles.by_hour()}


def test_duplicates_are_settled_by_content_and_never_by_order():
    parts = [series([0, 7200], [1, np.nan]), series([7200, 3600], [3, 2]), series([3600], [9])]
    outcomes = {tuple(merge(order)[0].values["pm25"]) for order in itertools.permutations(parts)}
    assert outcomes in ({(1, 2, 3)}, {(1, 9, 3)})


def test_instruments_stay_apart():
    assert len(merge([series([0], [1]), series([0], [2], instrument="b")])) == 2


def test_samples_around_midnight_are_each_used_once():
    time = [86370, 86400, 86430]
    assert hours_of(time, time) == {23: 1, 24: 2}


def test_profiles_are_binned_by_their_real_times():
    start = np.arange(120) * 30.5
    assert hours_of(start, start + 30.5) == {0: 118, 1: 2}


def test_a_long_profile_is_in_each_hour_that_it_half_fills():
    assert hours_of([22 * 3600], [24 * 3600 - 60]) == {22: 1, 23: 1}
    assert hours_of([22.9 * 3600], [24.2 * 3600]) == {23: 1}


def test_a_monitor_mean_belongs_to_the_hour_in_which_it_closes():
    assert [hour for hour, _ in series([0], [1], length=4 * 3600).by_hour()] == [3 * 3600]
