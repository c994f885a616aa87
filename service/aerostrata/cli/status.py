"""`aerostrata status`."""

import time

from aerostrata.cli.console import ConfigArgument, describe_trouble, say
from aerostrata.times import ago, iso


def status(config: ConfigArgument) -> None:
    """Show how fresh the inputs and products are, the backlog, and what was rejected."""
    from aerostrata.config import load_config
    from aerostrata.station.ledger.database import has_run
    from aerostrata.station.lock import is_running
    from aerostrata.station.overview import take_overview

    station, now = load_config(config), time.time()
    say(f"{station.station.id}: {'running' if is_running(station.paths.state) else 'not running'}")
    for folder in station.paths.inbox:
        if not folder.exists():
            say(f"The inbox {folder} does not exist.")
    if not has_run(station.paths.state):
        say("It has not run yet.")
        return
    overview = take_overview(station, now)
    say("Newest inputs:" if overview.inputs else "No input has been read yet.")
    for name, newest in overview.inputs.items():
        say(f"  {name}: {iso(newest)} ({ago(now - newest)})")
    say("Newest products:" if overview.latest else "Nothing has been published yet.")
    for product in overview.latest.values():
        say(f"  {product.path} ({product.status}, revision {product.revision})")
    say(f"Backlog: {overview.queued_files} files, {overview.queued_periods} periods")
    for trouble in overview.troubles[:20]:
        say(describe_trouble(trouble))
    for file in overview.waiting:
        say(f"waiting: {file.path}: {file.message}")
    rejected = sum(overview.rejections.values())
    more = f" (the newest {len(overview.rejected)})" if rejected > len(overview.rejected) else ""
    say(f"Rejected files: {rejected}{more}")
    for file in overview.rejected:
        say(f"  {file.path}: {file.message}")
