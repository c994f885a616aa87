"""What the `train` commands share: where a model goes, and how a station is given it."""

import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aerostrata.errors import InputError, UsageError

if TYPE_CHECKING:
    from aerostrata.config import Config

OutOption = Annotated[Path | None, typer.Option(metavar="DIR", help="Write the model here.")]
StationOption = Annotated[
    Path | None, typer.Option(help="Give the model to this station, if it is exact enough.")
]


def receiving_station(config: Path | None, out: Path | None) -> "Config | None":
    """Return the station that is to get the model, having checked that it goes somewhere."""
    from aerostrata.config import load_config

    if config is None and out is None:
        raise UsageError("say where the model goes: give --out DIR, or --config for a station")
    return load_config(config) if config else None


def deliver(
    kind: str, train: Callable[[Path], str | None], out: Path | None, station: "Config | None"
) -> None:
    """Train into `out`, and give the model to the station.

    `train` fills a folder, and returns why the model is not exact enough for a station, if so.
    """
    from aerostrata.station.assets import new_asset

    if out:
        out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="aerostrata-") as scratch:
        folder = out or Path(scratch)
        shortfall = train(folder)
        if out:
            typer.echo(f"Model: {out}")
        if station is None:
            return
        if shortfall:
            raise InputError(f"the station keeps its model: {shortfall}; raise --steps or --cases")
        with new_asset(station.paths.state, kind, time.time()) as asset:
            shutil.copytree(folder, asset, dirs_exist_ok=True)
    typer.echo("The station uses the new model from the next hour on.")
