import netCDF4
import numpy as np
import pytest

from aerostrata.config import load_config
from aerostrata.station.oneshot import process
from aerostrata.times import HOUR, iso
from tests.cli.surface_tables import command

START = 1_735_689_600
STATION = """
[station]
id = "test"
latitude = 40.0
longitude = 116.0
[products]
height_step_m = 150
top_m = 3000
quicklooks = false
[pm25]
use_monitor = false
"""


def write_hours(folder, hours, extinction):
    """Write a kilometre of haze (Mm-1), and a monitor that reads half of it plus 8."""
    folder.mkdir(exist_ok=True)
    lidar = ["start,end,height,extinction_532 [Mm-1],particle_depolarization_532"]
    monitor = ["time,pm25"]
    for start, value in zip(hours, extinction, strict=True):
        period = f"{iso(start)},{iso(start + HOUR)}"
        lidar += [f"{period},{z},{value * (z < 1000)},0.04" for z in range(75, 3000, 150)]
        monitor.append(f"{iso(start)},{0.5 * value + 8:.2f}")
    (folder / "lidar.csv").write_text("\n".join(lidar) + "\n")
    (folder / "monitor.csv").write_text("\n".join(monitor) + "\n")


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    path = tmp_path_factory.mktemp("station") / "station.toml"
    path.write_text(STATION + "[monitor]\ninterval_minutes = 60\n")
    hours = START + 3 * HOUR * np.arange(72)
    write_hours(path.parent / "inbox", hours, np.random.default_rng(0).uniform(40, 300, 72))
    config = load_config(path)
    process(config.paths.inbox, config, ledger_folder=config.paths.state)
    return path


def test_the_fitted_model_is_reported_and_can_be_chosen(station, monkeypatch, capsys, tmp_path):
    assert command(monkeypatch, "calibrate", "pm25", station, "--out", tmp_path / "report") == 0
    printed = capsys.readouterr().out
    assert "Model B is not scored: 24 hours on 4 dates are needed" in printed
    assert "| C, Dec-Feb |" in printed
    written = {path.name for path in (tmp_path / "report").iterdir()}
    assert written == {"report.md", "fits.png", "validation.png", "models.json"}

    write_hours(tmp_path / "later", [START + 300 * HOUR], [200.0])
    for name in ("A", "C", "local"):
        chosen = station.with_name("chosen.toml")
        chosen.write_text(f'{STATION}model = "{name}"\n')
        config = load_config(chosen)
        paths = config.paths.model_copy(update={"products": tmp_path / name})
        (path,) = process([tmp_path / "later"], config.model_copy(update={"paths": paths})).products
        with netCDF4.Dataset(path) as product:
            assert product.pm25_model.startswith(f"{name}, calibration")
            assert product["pm25"][0, 0] == pytest.approx(108, rel=0.03)
            assert product["pm25"][0, -1] == 0


def test_too_few_hours_are_refused_with_the_number_needed(station, monkeypatch, capsys):
    assert command(monkeypatch, "calibrate", "pm25", station, "--to", "2025-01-03") == 1
    assert "72 hours on 9 dates are needed, and there are 16 on 2" in capsys.readouterr().err


def test_a_station_that_never_ran_is_refused(tmp_path, monkeypatch, capsys):
    (tmp_path / "station.toml").write_text(STATION)
    assert command(monkeypatch, "calibrate", "pm25", tmp_path / "station.toml") in {1, 2}
    assert capsys.readouterr().err.startswith("error: ")
