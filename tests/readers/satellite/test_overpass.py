import netCDF4
import numpy as np
import pytest

from aerostrata.config import Config
from aerostrata.errors import InputError, TooLargeError
from aerostrata.readers.files import read_file
from tests.simulate.species.made import START, pixel, write

PIXEL = pixel("urban")


def read(folder, edit=lambda _: None, count=2, start=START):
    path = write(folder, [PIXEL] * count, start)
    with netCDF4.Dataset(path, "a") as dataset:
        edit(dataset)
    return read_file(path, Config())


def scaled(name, factor):
    def edit(dataset):
        dataset[name][:] = dataset[name][:] * factor

    return edit


def test_a_file_that_spans_two_hours_stays_whole(tmp_path):
    (overpass,) = read(tmp_path, start=3600 * 441_000 - 3.0).observations
    assert [(hour, len(part)) for hour, part in overpass.by_hour()] == [(3600 * 441_000, 2)]


def test_heights_may_run_downward(tmp_path):
    def flip(dataset):
        for variable in dataset.variables.values():
            if "height" in variable.dimensions:
                variable[:] = variable[:][..., ::-1]

    (overpass,) = read(tmp_path, flip).observations
    assert overpass.coordinates["height"][0] == 100
    found = overpass.fields["attenuated_backscatter"][0]
    assert found == pytest.approx(PIXEL["attenuated_backscatter"], rel=1e-6)


def test_undeclared_fill_values_are_left_out(tmp_path):
    def fill(dataset):
        dataset["reflectance"][0, 0, 0] = -9999

    (overpass,) = read(tmp_path, fill).observations
    assert np.isnan(overpass.fields["reflectance"]).sum() == 1


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d["attenuated_backscatter"].setncattr("units", "km-1 sr-1"), "m-1 sr-1"),
        (lambda d: d.renameVariable("volume_depolarization", "d"), "volume_depolarization"),
        (lambda d: d.renameVariable("solar_zenith_angle", "sun"), "no solar_zenith_angle"),
        (lambda d: d.renameDimension("view", "angle"), r"view_zenith_angle(pixel, view)"),
        (lambda d: d.setncattr("aerostrata_overpass", 2), "reads version 1"),
        (lambda d: d.setncattr("reflectance_uncertainty", "3 %"), "number from 0 to 0.5"),
        (scaled("time", [1, 0]), "within two hours"),
        (scaled("height", 1e-3), "distinct values"),
        (scaled("lidar_wavelength", [1, 1, 2]), "from 335 to 1650"),
        (scaled("relative_humidity", 0.01), "a fraction"),
        (scaled("pressure", 0.01), "in hPa"),
        (scaled("attenuated_backscatter", 1e3), "per km"),
    ],
)
def test_mistakes_are_named(tmp_path, edit, message):
    error = read(tmp_path, edit).error
    assert isinstance(error, InputError)
    assert message in str(error)


def test_too_many_pixels_are_refused(tmp_path):
    assert isinstance(read(tmp_path, count=201).error, TooLargeError)
