"""`aerostrata train column`."""

import shutil
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer

from aerostrata.cli.console import progress_bar
from aerostrata.errors import InputError, MissingExtraError, UsageError

# In optical depth over that at 440 nm: a fifth of a photometer's error at an optical depth of 1.
_MOST_ERROR = 0.002


def column(
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the model here.")] = None,
    config: Annotated[
        Path | None, typer.Option(help="Give the model to this station, if it is exact enough.")
    ] = None,
    cases: Annotated[int, typer.Option(min=200, max=100_000, help="In each database.")] = 10_000,
    steps: Annotated[int, typer.Option(min=250, max=10**6, help="For each network.")] = 40_000,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="Of databases and training.")] = 0,
) -> None:
    """Build the optical databases and train the column retrieval's emulators.

    A model comes with the package. This makes it again, as is needed after a change to the
    components' sizes or refractive indices.
    """
    from aerostrata.config import load_config
    from aerostrata.pipeline.column.model import KIND
    from aerostrata.station.assets import new_asset

    if out is None and config is None:
        raise UsageError("say where the model goes: give --out DIR, or --config for a station")
    station = load_config(config) if config else None
    try:
        from aerostrata_training.column.train import Recipe, train
    except ModuleNotFoundError:
        raise MissingExtraError("train column", "train") from None
    if out:
        out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="aerostrata-") as scratch:
        folder = out or Path(scratch)
        with progress_bar("Training") as progress:
            scores = train(folder, Recipe(cases=cases, steps=steps, seed=seed), progress)
        for name, title in (("particles", "Default emulator"), ("paper", "The paper's network")):
            typer.echo(f"{title}: R2 {scores[name]['r2']:.4f}, RMSE {scores[name]['rmse']:.4f}")
        if out:
            typer.echo(f"Model: {out}")
        if station is None:
            return
        if not scores["particles"]["rmse"] <= _MOST_ERROR:
            raise InputError(
                f"the station keeps its model: this one's RMSE is above {_MOST_ERROR}; "
                "raise --steps or --cases"
            )
        with new_asset(station.paths.state, KIND, time.time()) as asset:
            shutil.copytree(folder, asset, dirs_exist_ok=True)
    typer.echo("The station uses the new model from the next hour on.")
