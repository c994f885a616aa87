"""`aerostrata reprocess`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from aerostrata.cli.span import FromOption, ToOption, parse_span


def reprocess(
    configs: Annotated[list[Path], typer.Argument(metavar="CONFIG...", help="Station files.")],
    start: FromOption,
    end: ToOption,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Compute on this dask scheduler.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=256, help="Local processes; default one per core.")
    ] = None,
) -> None:
    """Remake a period under the present settings. Run it again to resume."""
    import logging

    from aerostrata.cli.console import describe_trouble, progress_bar, say
    from aerostrata.config import load_config
    from aerostrata.station.logs import configure_logging
    from aerostrata.station.network import reprocess_stations

    configure_logging(logging.ERROR)
    span = parse_span(start, end)
    stations = [load_config(path) for path in configs]
    with progress_bar("Reprocessing") as progress:
        troubles = reprocess_stations(
            stations, *span, progress, workers=workers or os.cpu_count() or 1, scheduler=scheduler
        )
    for station, found in zip(stations, troubles, strict=True):
        say(f"{station.station.id}: reprocessed into {station.paths.products}")
        for trouble in found:
            say(f"{station.station.id}: {describe_trouble(trouble)}", err=True)
    if any(troubles):
        raise typer.Exit(1)
