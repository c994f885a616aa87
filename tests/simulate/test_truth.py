import numpy as np
import pytest

from aerostrata.physics.atmosphere import hydrostatic_pressure
from aerostrata.physics.sun import solar_elevation
from aerostrata.simulate.demo import SCENE
from aerostrata.simulate.scene import Scene
from aerostrata.simulate.truth import atmosphere
from aerostrata.times import DAY, HOUR

START = 1_743_465_600
HEIGHT = np.arange(15.0, 8000, 60)


@pytest.fixture(scope="module")
def season():
    return atmosphere(Scene(marine=1, smoke=1), START + np.arange(0, 90 * DAY, HOUR), HEIGHT)


def test_a_value_does_not_depend_on_the_grid(season):
    point = atmosphere(Scene(marine=1, smoke=1), season.time[1234], HEIGHT[9])
    assert point.pm25[0, 0] == pytest.approx(season.pm25[1234, 9])
    assert point.pressure_pa[0, 0] == pytest.approx(season.pressure_pa[1234, 9])


def test_seeds_give_different_weather():
    one, other = (atmosphere(Scene(seed=seed), START, 100).pm25 for seed in (1, 2))
    assert one != pytest.approx(other)


def test_a_season_has_every_aerosol_and_every_kind_of_sky(season):
    for particles in season.particles.values():
        assert particles.pm25.min() >= 0
        assert particles.pm25.max() > 10
    rain = (season.droplet_extinction[:, 0] > 0) & (season.cloud_base_m > 0)
    assert 0.6 < np.isnan(season.cloud_base_m).mean() < 0.95
    assert (season.cloud_base_m == 0).any()
    assert rain.any()
    assert 0 < season.relative_humidity.min() < season.relative_humidity.max() <= 100


def test_optics_are_within_the_published_ranges(season):
    laden = season.pm25 > 5
    lidar_ratio = season.extinction(532)[laden] / season.backscatter(532)[laden]
    assert 15 < lidar_ratio.min() < lidar_ratio.max() < 130
    assert season.particle_depolarization(532)[laden].max() < 0.42
    assert np.all(season.extinction(532) >= season.extinction_dry)
    assert np.all(season.pm10 >= season.pm25)


def test_the_mixing_layer_follows_the_sun(season):
    elevation = solar_elevation(season.time, 39.96, 116.31)
    assert season.mixing_height_m[elevation < -20].max() < 700
    assert season.mixing_height_m[elevation > 55].mean() > 1000
    inversion = season.temperature_k[:, 3] > season.temperature_k[:, 0]
    assert inversion[elevation < -20].all()


def test_pressure_is_hydrostatic(season):
    pressure = season.pressure_pa[0]
    expected = hydrostatic_pressure(HEIGHT, season.temperature_k[0], HEIGHT[0], pressure[0])
    assert pressure == pytest.approx(expected, rel=3e-3)


@pytest.mark.parametrize("start", START + np.arange(0, 2000, 173) * (DAY + 7 * HOUR))
def test_any_two_days_of_the_demo_tell_its_story(start):
    truth = atmosphere(SCENE, start + np.arange(0, 2 * DAY, HOUR / 2), HEIGHT)
    dust = truth.particles["desert_dust"].pm25
    assert dust[:, HEIGHT > 2500].max() > 10
    assert np.isfinite(truth.cloud_base_m).any()
    night = solar_elevation(truth.time, SCENE.latitude, SCENE.longitude) < -6
    share = dust[:, 5] / truth.pm25[:, 5]
    assert ((night & (share > 0.8))[:-9] & (night & (share < 0.1))[9:]).any()
