"""`aerostrata simulate`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from aerostrata.cli.console import progress_bar
from aerostrata.errors import UsageError
from aerostrata.times import DAY, HOUR, iso

_FORMATS = ["%Y-%m-%d", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%SZ"]


def simulate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    start: Annotated[
        datetime, typer.Option("--from", formats=_FORMATS, help="The first hour, in UTC.")
    ] = datetime(2025, 4, 1, tzinfo=UTC),
    hours: Annotated[int, typer.Option(min=1, max=366 * 24, help="Each takes 1.2 MB.")] = 24,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the weather and the noise.")] = 0,
    showcase: Annotated[
        bool, typer.Option("--showcase/--season", help="The demo's day, or spells at random.")
    ] = True,
    pollution: Annotated[float, typer.Option(min=0, max=10, help="Times the usual amount.")] = 1,
    dust: Annotated[float, typer.Option(min=0, max=10, help="Likewise.")] = 1,
    marine: Annotated[float, typer.Option(min=0, max=10, help="Likewise.")] = 0,
    smoke: Annotated[float, typer.Option(min=0, max=10, help="Likewise.")] = 0,
    clouds: Annotated[bool, typer.Option(help="Cloud, rain and fog.")] = True,
    calibration_hour: Annotated[
        int | None, typer.Option(min=0, max=23, help="UTC hour of a daily +-45 degree run.")
    ] = None,
) -> None:
    """Write a simulated station: instrument files, their station file, and the truth."""
    from aerostrata.simulate.inbox import inbox_files, station_toml, write_files
    from aerostrata.simulate.lidar import Instrument
    from aerostrata.simulate.scene import Scene
    from aerostrata.simulate.truth_table import truth_lines

    first = int(start.replace(tzinfo=UTC).timestamp()) // HOUR * HOUR
    last = first + hours * HOUR
    if start.year < 1990 or last > datetime.now(UTC).timestamp() + DAY:
        raise UsageError("choose a period from 1990 up to today: readers refuse other dates")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is in use; simulated files go in a new or empty folder")
    scene = Scene(
        seed=seed,
        showcase=showcase,
        pollution=pollution,
        desert_dust=dust,
        mineral_dust=dust,
        marine=marine,
        smoke=smoke,
        clouds=clouds,
        fog=clouds,
    )
    instrument = Instrument(calibration_hour=calibration_hour)
    with progress_bar("Simulating") as advance:
        for done, hour in enumerate(range(first, last, HOUR)):
            write_files(inbox_files(scene, instrument, hour, hour + HOUR), folder / "inbox")
            advance(done + 1, hours)
    with (folder / "truth.csv").open("w") as table:
        table.writelines(truth_lines(scene, first, last))
    station = folder / "station.toml"
    station.write_text(station_toml(scene, instrument))
    typer.echo(f"Simulated {iso(first)} to {iso(last)} in {folder}, with the truth in truth.csv.")
    typer.echo(f"Next: aerostrata run {station}")
