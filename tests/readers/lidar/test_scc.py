import numpy as np
import pytest

from aerostrata.errors import NeedsSettingError, NoDataError
from aerostrata.observations.lidar import DarkCurrent
from tests.readers.lidar import made
from tests.readers.lidar.made import NOON, at, observations, read


def only(data, pattern):
    (path,) = (data / "lidar/earlinet").glob(pattern)
    return path


def test_raw_file_equals_the_licel_files_it_was_made_from(data):
    lines = {"555": 355, "556": 532, "557": 532.1, "558": 1064}
    channels = {name: {"wavelength_nm": line, "bin_width_m": 7.5} for name, line in lines.items()}
    (raw,) = observations(only(data, "scc_raw/*"), scc_channels=channels)
    licel = observations(data / "lidar/licel/buenosaires_20200805/a2080500.004015")[0]
    assert (len(raw), raw.start[0], raw.end[0]) == (19, licel.start[0], licel.end[0])
    assert np.allclose(raw.signal[0], licel.signal[0] * 4096 / 4095, rtol=1e-5)
    assert raw.channels[0].full_scale_v == 0.5


def test_raw_file_without_wavelengths_can_still_be_inspected(data):
    assert len(read(only(data, "scc_raw/*"), lenient=True).observations[0]) == 19


def test_self_described_raw_file_with_dark_profiles():
    content = made.scc_raw(
        2,
        Trigger_Delay=("channels", [-475.33, 25.02]),
        Dead_Time=("channels", [0.0, 3.7]),
        Background_Profile=("time_bck channels points", np.full((1, 2, 40), 3.0)),
        Raw_Bck_Start_Time=("time_bck scales", [[0]]),
        Raw_Bck_Stop_Time=("time_bck scales", [[30]]),
    )
    raw, dark = observations(content)
    assert raw.signal[1, :, 0] == pytest.approx([2e-3, 2])
    assert [item.zero_bin for item in raw.channels] == pytest.approx([10, 0], abs=0.01)
    assert [item.dead_time_ns for item in raw.channels] == [None, 3.7]
    assert (type(dark), dark.start[0], raw.zenith_deg[0]) == (DarkCurrent, NOON - 600, 5)


def test_twin_raw_channels_need_their_polarization():
    content = made.scc_raw(2, Acquisition_Mode=("channels", [1, 1]))
    error = read(content).error
    assert isinstance(error, NeedsSettingError)
    assert "polarization under [lidar.scc_channels.7]" in str(error)
    given = {"7": {"polarization": "parallel"}, "8": {"polarization": "cross"}}
    assert observations(content, scc_channels=given)[0].channels[1].polarization == "cross"


def test_elpp_calibration_gives_clean_air_its_low_depolarization(data):
    total, cross, raman, _ = observations(only(data, "elpp*/hpb_007*"))
    assert (raman.scattering, raman.wavelength_nm, raman.emission_nm) == ("raman", 607, 532)
    assert list(total.end) == [at("2018-10-17 22:00"), at("2018-10-17 23:00")]
    assert (total.crosstalk.h, cross.crosstalk.h, cross.polarization) == (0, -1, "cross")
    # The cross channel is the transmitted one here, so the stated factor applies inversely.
    assert cross.crosstalk.gain == pytest.approx(1.04519 / 0.141707, rel=1e-4)
    ratio = cross.signal[0, 400:600].mean() / total.signal[0, 400:600].mean()
    assert 0.004 < ratio / cross.crosstalk.gain / 2 < 0.012


def test_elpp_reflected_cross_channel():
    content = made.elpp(
        1,
        range_corrected_signal_detection_wavelength=("channel", [355.0, 355.0]),
        polarization_crosstalk_parameter_g=("channel", [1.0, 1.0]),
        polarization_crosstalk_parameter_h=("channel", [0.98, -0.96]),
        polarization_channel_geometry=("channel", [1, 2]),
        depolarization_calibration_index=("channel", [0, 0]),
        polarization_gain_factor=("pair", [0.6]),
        polarization_gain_factor_statistical_error=("pair", [0.03]),
        polarization_gain_factor_correction=("pair", [1.2]),
    )
    parallel, cross = observations(content)
    assert (parallel.polarization, parallel.crosstalk.gain) == ("parallel", 1)
    assert (cross.crosstalk.gain, cross.crosstalk.gain_uncertainty) == pytest.approx((0.5, 0.025))


def test_elpp_calibration_run_is_no_measurement():
    assert isinstance(read(made.elpp(1, product_type_id=("", 6))).error, NoDataError)


def test_potenza_files_are_one_instrument_above_ground(data):
    paths = sorted((data / "lidar/earlinet/potenza_20120709").iterdir())
    found = [item for path in paths for item in observations(path)]
    assert {(item.instrument, item.height_m[0], item.start[0]) for item in found} == {
        ("pot MUSA", 270, at("2012-07-09 22:59:39"))
    }
    (green,) = [i for i in found if (i.quantity, i.wavelength_nm) == ("extinction", 532)]
    assert (green.value[0, 6], green.uncertainty[0, 6]) == pytest.approx(
        (68.36e-6, 6.41e-6), rel=1e-3
    )
    assert [item.method for item in found if item.wavelength_nm == 1064] == ["elastic"]


def test_eldamwl_shares_its_instrument_with_elpp(data):
    found = observations(only(data, "elpp*/*ELDAmwl*"))
    assert [(item.quantity[0], item.wavelength_nm) for item in found] == [
        ("e", 355),
        ("b", 355),
        ("b", 532),
        ("b", 1064),
    ]
    assert found[0].instrument == observations(only(data, "elpp*/hpb_003*"))[0].instrument
    assert list(found[0].end) == [at("2018-10-17 22:00"), at("2018-10-17 23:00")]
    assert found[1].value[0, 60] == pytest.approx(3.86e-6, rel=2e-3)
    assert found[3].lidar_ratio_sr[0] == 40


def test_unset_time_bounds_give_way_to_the_stated_period(data):
    (profile,) = observations(only(data, "database/*_the_*"))
    assert (profile.start[0], profile.end[0]) == (
        at("2019-07-24 04:10:08"),
        at("2019-07-24 05:47:25"),
    )


def test_undeclared_fill_and_a_placeholder_cloud_mask(data):
    backscatter = observations(only(data, "database/*brc*b0355*"))[0]
    assert np.nanmax(backscatter.value) < 1e-4
    assert not backscatter.cloud.any()


def test_altitudes_without_the_stations_own_ask_for_it():
    content = made.earlinet(1, station_altitude=("", np.nan, "m"))
    assert "station.altitude_m" in str(read(content).error)


def test_particles_assumed_in_the_reference_range_count_as_uncertainty():
    (profile,) = observations(made.earlinet(1, backscatter_calibration_value=("wavelength", [1.2])))
    # Air at 400 m scatters back 1.5e-6 m-1 sr-1 at 532 nm.
    assert profile.uncertainty[0, 0] == pytest.approx(0.2 * 1.5e-6, rel=0.03)
