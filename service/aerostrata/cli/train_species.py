"""`aerostrata train species`."""

import shutil
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer

from aerostrata.cli.console import progress_bar
from aerostrata.errors import InputError, MissingExtraError, UsageError

# Half of a polarimeter's noise.
_MOST_ERROR = {"intensity": 0.015, "polarization": 0.0025}


def species(
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the model here.")] = None,
    config: Annotated[
        Path | None, typer.Option(help="Give the model to this station, if it is exact enough.")
    ] = None,
    tables: Annotated[
        bool, typer.Option("--tables", help="Build the optical tables too; needs boreal-loa.")
    ] = False,
    cases: Annotated[int, typer.Option(min=48, max=10**6, help="Atmospheres to solve.")] = 48_000,
    steps: Annotated[int, typer.Option(min=10, max=10**6, help="Of training.")] = 6_000,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="Of atmospheres and training.")] = 0,
) -> None:
    """Build the species retrieval's optical tables and train its radiative-transfer emulator.

    A model comes with the package. This makes it again, in about ten minutes.
    """
    from aerostrata.config import load_config
    from aerostrata.model_store import open_model, shipped_folder
    from aerostrata.pipeline.species.model import KIND, TABLES
    from aerostrata.station.assets import new_asset

    if out is None and config is None:
        raise UsageError("say where the model goes: give --out DIR, or --config for a station")
    station = load_config(config) if config else None
    try:
        from aerostrata_training.species.train import Recipe, train
    except ModuleNotFoundError:
        raise MissingExtraError("train species", "train") from None
    if out:
        out.mkdir(parents=True, exist_ok=True)
    shipped = None if tables else open_model(shipped_folder(KIND)).files[TABLES]
    with tempfile.TemporaryDirectory(prefix="aerostrata-") as scratch:
        folder = out or Path(scratch)
        with progress_bar("Training") as progress:
            scores = train(folder, Recipe(cases, steps, seed), shipped, progress)
        typer.echo("RMS error: {intensity:.2%} in I, {polarization:.4f} in Q / I".format(**scores))
        if out:
            typer.echo(f"Model: {out}")
        if station is None:
            return
        if not all(scores[name] <= limit for name, limit in _MOST_ERROR.items()):
            raise InputError(
                "the station keeps its model: this one errs by more than half of a polarimeter's "
                "noise; raise --steps or --cases"
            )
        with new_asset(station.paths.state, KIND, time.time()) as asset:
            shutil.copytree(folder, asset, dirs_exist_ok=True)
    typer.echo("The station uses the new model from the next hour on.")
