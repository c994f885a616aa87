"""The tables are synthetic: no FTIR writes them itself."""

import numpy as np
import pytest

from aerostrata.errors import ForeignSiteError, NeedsSettingError
from tests.readers import column_files as files
from tests.readers.column_files import T0, at, only, read


def test_optical_depths_with_an_uncertainty():
    found = only(files.ftir_aod())
    assert (found.technique, found.start[1]) == ("ftir", T0 + 120)
    assert found.wavelength_nm.tolist() == [1020.9, 2192]
    assert found.aod[0].tolist() == [0.0456, 0.0123]
    np.testing.assert_array_equal(found.uncertainty[0], [np.nan, 0.004])


def test_intensities_with_pressure():
    found = only(files.ftir_intensity().replace("987.6", "-999", 1))
    np.testing.assert_array_equal(found.intensity[:2], [[1234.5, np.nan], [1234.5, 987.6]])
    assert found.pressure_pa[0] == pytest.approx(77020)


def test_local_times_need_their_zone():
    text = "Date;Time;AOD_1558,25nm\n2015-03-01;08:00;0,031\n"
    assert isinstance(read(text).error, NeedsSettingError)
    assert "photometer.timezone" in str(read(text).error)
    found = only(text, photometer={"timezone": "UTC+8"})
    assert (found.start[0], found.wavelength_nm[0], found.aod[0, 0]) == (T0, 1558.25, 0.031)


def test_a_table_from_elsewhere_is_refused():
    text = "time,latitude,longitude,aod_1020\n2015-03-01T00:00Z,28.3,-16.5,0.02\n"
    assert isinstance(read(text, at(50, -10)).error, ForeignSiteError)


@pytest.mark.parametrize(
    ("headings", "reason"),
    [("aod_1.02,aod_1.56", "wavelength in nm"), ("aod_1020,aod_1020nm", "same wavelength")],
)
def test_bad_wavelengths_are_named(headings, reason):
    assert reason in str(read(f"time,{headings}\n2015-03-01T00:00Z,0.1,0.2\n").error)
