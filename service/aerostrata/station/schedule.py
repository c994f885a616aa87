"""The hourly alarm."""

from collections.abc import Callable
from datetime import UTC
from typing import Any

from apscheduler.schedulers.background import BackgroundScheduler


def start_hourly(grace_minutes: float, ring: Callable[[], None]) -> Any:  # noqa: ANN401
    """Call `ring` each time an hour's grace ends, and return the running scheduler.

    The alarm only prompts: which hours are due is read from the ledger, so that a late, repeated
    or missed ring changes nothing.
    """
    minute, second = divmod(round(grace_minutes * 60 + 1) % 3600, 60)
    scheduler = BackgroundScheduler(timezone=UTC)
    # By default a job that is a second late would be skipped.
    scheduler.add_job(
        ring, "cron", minute=minute, second=second, misfire_grace_time=None, coalesce=True
    )
    scheduler.start()
    return scheduler
