"""What the build loop tells the web server's threads about itself."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from aerostrata.config import Config
from aerostrata.station.workers import Workers


@dataclass
class Health:
    """Written by the daemon's main thread, and only read by others."""

    config: Config
    workers: tuple[Workers, ...]
    #: Gives the POSIX time.
    clock: Callable[[], float] = time.time
    #: The first scan is done.
    ready: bool = False
    #: Monotonic time at which the loop last came round.
    last_beat: float = field(default_factory=time.monotonic)
    #: Why the station cannot write, while it cannot.
    write_error: str | None = None
    #: Why the station file was refused at the last reload.
    config_error: str | None = None
    #: For each stage, how often it ran and the seconds in all.
    stage_times: dict[str, tuple[int, float]] = field(default_factory=dict)

    def timed(self, stage: str, seconds: float) -> None:
        """Count one run of a stage."""
        runs, total = self.stage_times.get(stage, (0, 0.0))
        self.stage_times = self.stage_times | {stage: (runs + 1, total + seconds)}

    def fault(self) -> str | None:
        """Return why the service is stuck, if it is. A silent instrument is no fault of ours."""
        silence = time.monotonic() - self.last_beat
        if silence > 2 * self.config.service.task_timeout_seconds + 30:
            return f"no progress for {silence:.0f} s"
        return self.write_error
