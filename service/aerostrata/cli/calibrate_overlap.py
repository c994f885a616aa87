"""`aerostrata calibrate overlap`."""

import math
from typing import Annotated

import typer

from aerostrata.cli.console import ConfigArgument, progress_bar, say
from aerostrata.cli.span import parse_span
from aerostrata.errors import UsageError
from aerostrata.times import DAY, HOUR, iso

_DEFAULT_SPAN = 30 * DAY


def overlap(
    config: ConfigArgument,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="T", help="By default, the last 30 days of data."),
    ] = None,
    end: Annotated[str | None, typer.Option("--to", metavar="T", help="Not included.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show, but store nothing.")] = False,
) -> None:
    """Measure and store the overlap function, from clear nights with a Raman channel."""
    import logging

    from aerostrata.config import load_config
    from aerostrata.pipeline.lidar.overlap import ASSET_KIND, calibrate
    from aerostrata.pipeline.results.lidar import Calibration
    from aerostrata.station.archive import Archive
    from aerostrata.station.assets import new_asset
    from aerostrata.station.logs import configure_logging
    from aerostrata.station.scratch import with_results

    if (start is None) != (end is None):
        raise UsageError("--from goes with --to")
    span = (0, math.inf) if start is None or end is None else parse_span(start, end)
    station = load_config(config)
    configure_logging(logging.CRITICAL)
    with progress_bar("Searching") as progress, with_results(station, progress) as processed:
        hours = Archive(processed).results(Calibration, "calibration", *span)
    if start is None:
        hours = [(time, hour) for time, hour in hours if time > hours[-1][0] - _DEFAULT_SPAN]
    found = calibrate([hour for _, hour in hours])
    for line in found:
        ranges = (f"{share:.0%} from {line.range_of(share):.0f} m" for share in (0.6, 0.9, 0.98))
        say(f"{line.wavelength_nm:.0f} nm, {line.hours} hours: overlap {', '.join(ranges)}")
    if dry_run:
        return
    valid_from = hours[-1][0] + HOUR
    with new_asset(station.paths.state, ASSET_KIND, valid_from) as folder:
        for line in found:
            line.save(folder)
    say(f"Stored, valid from {iso(valid_from)}. Calibrate again after each alignment.")
