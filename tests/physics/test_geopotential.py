import numpy as np
import pytest

from aerostrata.physics import geopotential

# The U.S. Standard Atmosphere's tables at 1, 3, 5 and 10 km.
PRESSURE = np.array([89876.0, 70121.0, 54048.0, 26500.0])
TEMPERATURE = np.array([281.651, 268.659, 255.676, 223.252])


def test_ten_kilometres_are_9984_geopotential_metres():
    assert geopotential.geopotential_height(10000) == pytest.approx(9984, abs=0.5)
    assert geopotential.geometric_altitude(9984.3) == pytest.approx(10000, abs=0.5)


@pytest.mark.parametrize("known", [(101325.0, 0.0), (79501.0, 2000.0)])
def test_the_hypsometric_law_recovers_the_tables_altitudes(known):
    found = geopotential.hypsometric_altitude(PRESSURE, TEMPERATURE, *known)
    assert found == pytest.approx([1000, 3000, 5000, 10000], abs=15)


def test_standard_temperature_at_a_pressure():
    assert geopotential.standard_temperature(PRESSURE) == pytest.approx(TEMPERATURE, abs=0.05)
