"""The daemon: one thread that owns the ledger, prompted by file events, timers and signals."""

import signal
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import structlog

from aerostrata import __version__
from aerostrata.config import Config, load_config
from aerostrata.errors import UsageError
from aerostrata.station import recovery
from aerostrata.station.builder import Builder
from aerostrata.station.health import Health
from aerostrata.station.inbox import Inbox
from aerostrata.station.ledger import Ledger
from aerostrata.station.lock import station_lock
from aerostrata.station.requests import new_requests, terms
from aerostrata.station.retention import prune_pictures
from aerostrata.station.schedule import start_hourly
from aerostrata.station.systemd import notify
from aerostrata.station.watcher import Watcher
from aerostrata.station.web.server import serving
from aerostrata.station.workers import Call, Reply, StoppedError, Workers
from aerostrata.times import DAY, HOUR, MINUTE

_BEAT_S = 1.0

log = structlog.get_logger()


class Daemon:
    """A running station."""

    def __init__(self, config_path: Path, clock: Callable[[], float] = time.time) -> None:
        self._path = config_path.absolute()
        self._stop, self._wake = threading.Event(), threading.Event()
        self._reload = self._hour_closed = self._reviewed = False
        config = load_config(config_path)
        self._main, self._side = (
            Workers(1, config.service.task_timeout_seconds, self._stop) for _ in range(2)
        )
        self.health = Health(config, (self._main, self._side), clock)
        #: The address of the status page, once it is served.
        self.url = ""

    def stop(self) -> None:
        """Make `run` return soon. Unfinished work stays queued."""
        self._stop.set()

    def handle_signals(self) -> None:
        """Stop on SIGTERM and SIGINT, and reload on SIGHUP. For the main thread only."""
        signal.signal(signal.SIGTERM, lambda *_: self.stop())
        signal.signal(signal.SIGINT, lambda *_: self.stop())
        signal.signal(signal.SIGHUP, lambda *_: setattr(self, "_reload", True))

    def run(self, when_idle: Callable[[], None] = lambda: None) -> None:
        """Serve until stopped, calling `when_idle` whenever nothing is queued."""
        config = self.health.config
        with (
            station_lock(config.paths.state),
            closing(self._main),
            closing(self._side),
            serving(self.health) as self.url,
            suppress(StoppedError),
        ):
            log.info("started", station=config.station.id, url=self.url, version=__version__)
            while not self._stop.is_set():
                try:
                    self._serve(self.health.config, when_idle)
                except sqlite3.OperationalError as error:
                    self.health.write_error = f"cannot write the ledger: {error}"
                    log.error("cannot write the ledger", why=str(error))  # noqa: TRY400
                    self._rest(min(config.service.scan_seconds, 30))
                except sqlite3.DatabaseError as error:
                    recovery.set_aside(config.paths.state, error)
        notify("STOPPING=1")
        log.info("stopped")

    def _serve(self, config: Config, when_idle: Callable[[], None]) -> None:
        """Work under one station file, until it is replaced or the daemon stops."""
        with ExitStack() as stack:
            ledger = stack.enter_context(closing(recovery.open_for_writing(config.paths.state)))
            watcher = stack.enter_context(closing(Watcher(config.paths.inbox, self._wake)))
            stack.callback(start_hourly(config.service.grace_minutes, self._ring).shutdown)
            health, side_thread = self.health, stack.enter_context(ThreadPoolExecutor(1))

            def start_aside(calls: Sequence[Call]) -> Future[list[Reply]]:
                future = side_thread.submit(self._side.map, calls)
                future.add_done_callback(lambda _: self._wake.set())
                return future

            builder = Builder(
                config,
                ledger,
                self._main,
                live=True,
                start_aside=start_aside,
                timed=health.timed,
                clock=health.clock,
            )
            inbox = Inbox(config, ledger)
            watcher.renew()
            recovery.resume(builder)
            # Only new names before readiness; the loop's first turn looks at every file.
            inbox.scan(everything=False)
            health.ready = True
            notify("READY=1", f"STATUS=serving {self.url}")

            next_scan = next_full_scan = time.monotonic()
            while not self._stop.is_set() and health.config is config:
                self._beat()
                if time.monotonic() >= next_scan or self._hour_closed:
                    everything = self._hour_closed or time.monotonic() >= next_full_scan
                    self._hour_closed = False
                    watcher.renew()
                    self._look_around(builder, inbox, everything=everything)
                    next_scan = time.monotonic() + config.service.scan_seconds
                    if everything:
                        next_full_scan = time.monotonic() + HOUR + 5 * MINUTE
                self._wake.clear()
                inbox.offer(watcher.take())
                busy = builder.read_files() or builder.run_tasks()
                health.write_error = builder.write_error
                if not busy:
                    self._idle(builder, next_scan, when_idle)

    def _look_around(self, builder: Builder, inbox: Inbox, *, everything: bool) -> None:
        inbox.scan(everything=everything)
        builder.close_periods()
        if everything:
            builder.retry("failed", since=self.health.clock() - 7 * DAY)
            prune_pictures(builder.config, builder.ledger, self.health.clock())

    def _idle(self, builder: Builder, next_scan: float, when_idle: Callable[[], None]) -> None:
        ledger = builder.ledger
        self._reviewed = not self._reviewed
        if self._reviewed:
            # Products that waited for their history may now be complete.
            builder.close_periods()
            self._take_requests(ledger)
            return
        next_file = ledger.files.next_ready()
        if next_file is None and not ledger.queue.periods():
            when_idle()
        self._wake.wait(min(min(next_scan, next_file or next_scan) - time.monotonic(), _BEAT_S))

    def _take_requests(self, ledger: Ledger) -> None:
        config = self.health.config
        for request in new_requests(config.paths.state):
            # The operator has probably just edited the station file.
            if request.terms != terms(config):
                self._reload_config()
                if self.health.config != config:
                    return
                request.refuse(config.paths.state)
            else:
                request.take(config.paths.state, ledger)

    def _beat(self) -> None:
        """Show that the loop turns. If it hangs, systemd's watchdog hears nothing."""
        if self._reload:
            self._reload = False
            self._reload_config()
        if time.monotonic() - self.health.last_beat >= _BEAT_S / 2:
            self.health.last_beat = time.monotonic()
            notify("WATCHDOG=1")

    def _rest(self, seconds: float) -> None:
        """Wait for an operator: a restart would not free a disk."""
        until = time.monotonic() + seconds
        while time.monotonic() < until and not self._stop.is_set():
            self._beat()
            time.sleep(min(seconds, _BEAT_S))

    def _reload_config(self) -> None:
        old = self.health.config
        try:
            new = load_config(self._path)
            _check_reloadable(old, new)
        except UsageError as error:
            self.health.config_error = str(error)
            log.error("station file refused; keeping the old one", why=str(error))  # noqa: TRY400
            return
        self._main.timeout_s = self._side.timeout_s = new.service.task_timeout_seconds
        self.health.config, self.health.config_error = new, None
        log.info("station file reloaded")

    def _ring(self) -> None:
        self._hour_closed = True
        self._wake.set()


def _check_reloadable(old: Config, new: Config) -> None:
    for key, changed in {
        "paths.state": old.paths.state != new.paths.state,
        "http.listen": old.http != new.http,
    }.items():
        if changed:
            raise UsageError(f"{key}: a change takes a restart")
