import numpy as np
import pytest

from aerostrata.physics.absorption import vapour_transmission

# Saturated air at 20 C holds 17.3 g m-3, so 578 m of it hold 1 g cm-2.
AIR = np.full(3, 100.0), np.zeros(3), np.full(3, 293.15), 2 * 578.0


def test_one_centimetre_of_water_takes_17_percent_at_910_nm():
    transmission, uncertainty = vapour_transmission(910.0, *AIR)
    assert transmission[0] == pytest.approx(0.83, abs=0.002)
    assert (np.diff(transmission) < 0).all()
    assert (uncertainty > 0).all()


def test_1064_nm_is_not_absorbed():
    transmission, uncertainty = vapour_transmission(1064.0, *AIR)
    assert (transmission == 1).all()
    assert not uncertainty.any()
