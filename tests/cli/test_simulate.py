import csv

from typer.testing import CliRunner

from aerostrata.cli import build_app
from aerostrata.errors import UsageError


def invoke(*arguments):
    return CliRunner().invoke(build_app(), [str(word) for word in arguments])


def test_a_simulated_night_is_processed_and_drawn(tmp_path):
    assert invoke("simulate", tmp_path, "--from", "2025-04-01T12:00", "--hours", 1).exit_code == 0
    with (tmp_path / "truth.csv").open() as table:
        assert {row["time"] for row in csv.DictReader(table)} == {"2025-04-01T12:30:00Z"}
    out, config = tmp_path / "out", tmp_path / "station.toml"
    assert invoke("process", tmp_path / "inbox", "--config", config, "--out", out).exit_code == 0
    pictures = {path.stem.split("_")[1] for path in out.rglob("*.png")}
    assert pictures >= {"depolarization", "fluorescence", "humidity"}


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "station.toml").write_text("# mine")
    assert isinstance(invoke("simulate", tmp_path).exception, UsageError)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["# mine"]


def test_a_date_that_readers_would_refuse(tmp_path):
    assert isinstance(invoke("simulate", tmp_path, "--from", "1950-01-01").exception, UsageError)
