"""Every file with aerosol species here is synthetic: the real samples show layouts only."""

import numpy as np
import pytest
import xarray as xr

from aerostrata.errors import NoDataError
from aerostrata.observations.column import ModelMixingRatio
from tests.readers import column_files as files
from tests.readers.column_files import HERE, T0, at, only, read, stamp

# The standard deviation of -6, -5, -4, -1, 0, 1, 4, 5 and 6.
RING = np.sqrt(156 / 9)


def mixing_ratio(content):
    (found,) = [o for o in read(content, HERE).observations if isinstance(o, ModelMixingRatio)]
    return found


def test_real_merra2_total(data):
    path = next((data / "column/priors/merra2").iterdir())
    prior = only(path, at(28.55, 77.19))
    field = xr.load_dataset(path).TOTEXTTAU
    assert (prior.start[0], prior.end[-1]) == (stamp("2023-01-01"), stamp("2023-01-02"))
    np.testing.assert_allclose(prior.aod["total"], field.sel(lat=28.5, lon=77.5))
    ring = field.sel(lat=slice(28, 29), lon=slice(76.8, 78.2))
    np.testing.assert_allclose(prior.spread["total"], ring.std(["lat", "lon"]), rtol=1e-4)


def test_merra2_species_with_their_spread():
    prior = only(files.merra2(), HERE)
    assert {name: aod[0] for name, aod in prior.aod.items()} == {
        "total": 0.5,
        "black_carbon": 0.02,
        "organic_matter": 0.08,
        "sulfate": 0.1,
        "dust": 0.25,
        "sea_salt": 0.05,
    }
    assert prior.spread["dust"][0] == pytest.approx(0.25 * RING / 100)
    assert (prior.start[0], prior.end[0]) == (T0, T0 + 3600)


def test_a_monthly_mean_is_not_taken_for_an_hour():
    error = read(files.merra2(1, Filename="MERRA2_400.tavgM_2d_aer_Nx.201503.nc4"), HERE).error
    assert "monthly mean" in str(error)


def test_cams_tracers_are_summed_and_sea_salt_is_dried():
    found = mixing_ratio(files.cams(numbers=[*range(1, 12), 16, 17, 18, 19, 20]))
    assert found.pressure_pa[0].tolist() == [100000, 85000, 50000]
    assert {name: 1e9 * ratio[0, 0] for name, ratio in found.mixing_ratio.items()} == pytest.approx(
        {
            "sea_salt_1": 1 / 4.3,
            "sea_salt_2": 2 / 4.3,
            "sea_salt_3": 3 / 4.3,
            "dust_1": 4,
            "dust_2": 5,
            "dust_3": 6,
            "organic_matter": 7 + 8 + 19 + 20,
            "black_carbon": 9 + 10,
            "sulfate": 11,
            "nitrate": 16 + 17,
            "ammonium": 18,
        }
    )


def test_half_a_species_is_not_published_as_the_whole():
    assert set(mixing_ratio(files.cams(numbers=[9, 11])).mixing_ratio) == {"sulfate"}
    assert "needs aermr10" in read(files.cams(numbers=[9, 11]), HERE).notes[0]


def test_eac4_model_levels_are_numbers_not_pressures():
    found = mixing_ratio(files.cams(levels=("level", [59, 60])))
    # ECMWF's table gives 1012.05 and 1009.06 hPa over 1013.25 hPa.
    assert found.pressure_pa[0] * 1.01325 == pytest.approx([101205, 100906], abs=2)
    assert "lowest model level is 40" in str(
        read(files.cams(levels=("level", [39, 40])), HERE).error
    )


def test_cams_optical_depths():
    shape = "valid_time latitude longitude"
    depths = {"duaod550": (shape, 0.2 + files.PATTERN / 100), "niaod550": (shape, -1e-7)}
    prior = only(files.netcdf(files.grid(2, "valid_time") | depths, "NETCDF4"), HERE)
    assert (prior.instrument, prior.aod["dust"][0], prior.aod["nitrate"][0]) == ("CAMS", 0.2, 0)
    assert prior.spread["dust"][0] == pytest.approx(RING / 100)


def test_real_grib_optical_depth_is_the_total_at_550_nm(data):
    pytest.importorskip("eccodes")
    prior = only(data / "column/priors/cams/optical-cams.grib", at(0, 120))
    assert prior.start[0] == stamp("2011-09-29")
    assert {name: aod[0] for name, aod in prior.aod.items()} == pytest.approx({"total": 0.54984111})


def test_grib_species():
    pytest.importorskip("eccodes")
    prior = only(files.grib_message(0.3, "regular_ll_sfc_grib1", paramId=210209), HERE)
    assert prior.aod["dust"][0] == pytest.approx(0.3, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("ecrad_meridian.nc", "not a CAMS download"),
        ("cams_3d_global_2024-08-18_2024-08-18.zip", "no weather, aerosol"),
    ],
)
def test_samples_without_usable_aerosol_are_refused(data, name, reason):
    error = read(data / "column/priors/cams" / name, lenient=True).error
    assert isinstance(error, NoDataError)
    assert reason in str(error)


def test_the_real_forecast_layout_with_its_ozone_renamed_as_sulfate(data, tmp_path):
    import zipfile

    with zipfile.ZipFile(next((data / "column/priors/cams").glob("cams_3d*"))) as archive:
        real = xr.load_dataset(archive.extract("data_plev.nc", tmp_path), decode_timedelta=False)
    real.rename(go3="aermr11").to_netcdf(tmp_path / "renamed.nc")
    found = only(tmp_path / "renamed.nc", at(48.85, 2.35))
    cell = real.go3.sel(latitude=48.85, longitude=2.35, method="nearest").squeeze()
    assert found.start.tolist() == [stamp("2024-08-18") + 10800 * n for n in range(9)]
    np.testing.assert_allclose(found.mixing_ratio["sulfate"], cell)
