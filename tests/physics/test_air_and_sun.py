from datetime import UTC, datetime

import pytest

from aerostrata.physics.atmosphere import air_density, standard_atmosphere
from aerostrata.physics.geodesy import distance_km
from aerostrata.physics.molecules import molecular_lidar_ratio, rayleigh_cross_section
from aerostrata.physics.sun import solar_distance, solar_elevation


@pytest.mark.parametrize(
    ("altitude", "pressure", "temperature"),
    [(0, 101325, 288.15), (5000, 54048, 255.68), (10000, 26500, 223.25), (30000, 1197.0, 226.51)],
)
def test_standard_atmosphere_matches_the_1976_tables(altitude, pressure, temperature):
    assert standard_atmosphere(altitude) == pytest.approx((pressure, temperature), rel=1e-4)


def test_sea_level_density():
    assert air_density(101325, 288.15) == pytest.approx(1.225, rel=1e-4)


@pytest.mark.parametrize(("wavelength", "cm2"), [(400, 1.673e-26), (550, 4.509e-27)])
def test_rayleigh_cross_section_matches_bucholtz(wavelength, cm2):
    assert rayleigh_cross_section(wavelength) * 1e4 / cm2 == pytest.approx(1, abs=0.003)


def test_molecular_lidar_ratio_matches_freudenthaler():
    assert molecular_lidar_ratio([355, 532]) == pytest.approx([8.506, 8.497], abs=0.002)


def test_the_sun_is_where_the_nrel_example_puts_it():
    # Reda and Andreas 2004: zenith 50.112 degrees, of which refraction takes away 0.016.
    time = datetime(2003, 10, 17, 19, 30, 30, tzinfo=UTC).timestamp()
    assert solar_elevation(time, 39.742476, -105.1786) == pytest.approx(39.872, abs=0.02)
    assert solar_distance(time) == pytest.approx(0.99654, abs=1e-4)


def test_distance_across_the_date_line():
    assert distance_km(0, 179.5, 0, -179.5) == pytest.approx(111.19, abs=0.01)
