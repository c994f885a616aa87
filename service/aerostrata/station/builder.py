"""The build loop: read what is new, run what is out of date, publish what has changed."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import structlog

from aerostrata.config import Config
from aerostrata.errors import UsageError
from aerostrata.pipeline.plan import PICTURES, POSITION, PUBLICATIONS, STAGES, Publication
from aerostrata.products.naming import picture_path
from aerostrata.station import publisher
from aerostrata.station.atomic import write_atomically
from aerostrata.station.inputs import gather
from aerostrata.station.intake import refill_cache, take_in
from aerostrata.station.ledger import Ledger
from aerostrata.station.ledger.queue import Task
from aerostrata.station.ledger.results import Outcome, stamp_of
from aerostrata.station.workers import Call, Executor, Reply
from aerostrata.times import DAY, HOUR, iso

_RUN_STAGE = "aerostrata.station.jobs.compute:run_stage"
_MAKE_PRODUCT = "aerostrata.station.jobs.publish:make_product"
_DRAW_DAY = "aerostrata.products.quicklooks.album:draw_day"
_ATTEMPTS = 3

#: Told how much is done, and of how much.
Progress = Callable[[int, int], None]

log = structlog.get_logger()


@dataclass(frozen=True)
class _Job:
    """A task that needs a worker, and what to do with the value that comes back."""

    task: Task
    call: Call
    accept: Callable[[Any], None]


@dataclass
class Builder:
    """Does a station's work one step at a time. The caller holds the station's lock."""

    config: Config
    ledger: Ledger
    executor: Executor
    #: A live station puts its newest hour first, and waits between attempts and redrawings.
    live: bool = False
    #: Told each stage's name and seconds.
    timed: Callable[[str, float], None] = lambda _stage, _seconds: None
    clock: Callable[[], float] = time.time
    #: Why the last file could not be written, until one can.
    write_error: str | None = None
    _last_run: dict[str, tuple[int, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._stamp = stamp_of(self.config)

    def resume(self) -> None:
        """Take up where the last writer left off, and give what was refused a new chance."""
        with self.ledger.db:
            self.ledger.files.restart(self.config.reading_digest)
            self.ledger.queue.restart()
            for name, start in self.ledger.results.troubled():
                if name in STAGES:
                    self.ledger.queue.add(STAGES[name], [start])

    def close_periods(self) -> None:
        """Queue provisional products whose grace has passed."""
        with self.ledger.db:
            for product in self.ledger.products.provisional():
                stage = STAGES[product.kind]
                if publisher.is_closed(self.config, product.start + stage.period, self.clock()):
                    self.ledger.queue.add(stage, [product.start])

    def read_files(self) -> int:
        """Read one batch of files, and return how many."""
        return take_in(self.ledger, self.config, self.executor, self._now())

    def run_tasks(self) -> int:
        """Run one batch of tasks, and return how many."""
        newest = self.ledger.records.newest("lidar", self.clock()) if self.live else None
        span = HOUR if self.executor.size == 1 else DAY
        tasks = self.ledger.queue.next_batch(self._now(), newest and newest[0], span)
        jobs = []
        for task in tasks:
            job = self._guarded(task, partial(self._prepare, task))
            jobs += [job] if job else []
        for job, reply in zip(jobs, self.executor.map([job.call for job in jobs]), strict=True):
            self._guarded(job.task, partial(self._conclude, job, reply))
        return len(tasks)

    def read_all(self, progress: Progress) -> None:
        """Read files until none is queued."""
        done, total = 0, self.ledger.files.count("queued")
        while count := self.read_files():
            done += count
            progress(done, total)

    def drain(self, progress: Progress) -> None:
        """Run tasks until none is left, telling `progress` the periods done and their total."""
        total = self.ledger.queue.periods()
        shown = 0.0
        while self.run_tasks():
            if time.monotonic() > shown + 0.5:
                shown, left = time.monotonic(), self.ledger.queue.periods()
                total = max(total, left)
                progress(total - left, total)

    def _now(self) -> float:
        return time.monotonic() if self.live else math.inf

    def _guarded(self, task: Task, action: Callable[[], _Job | None]) -> _Job | None:
        """Do one transaction. A live station outlasts a full or read-only products folder."""
        try:
            with self.ledger.db:
                return action()
        except OSError as error:
            self.write_error = f"cannot write {error.filename or 'a product'}: {error.strerror}"
            if not self.live:
                raise UsageError(self.write_error) from None
            log.error("cannot publish", why=self.write_error)  # noqa: TRY400
            with self.ledger.db:
                self.ledger.queue.postpone(
                    task, time.monotonic() + self.config.service.scan_seconds
                )
            return None

    def _prepare(self, task: Task) -> _Job | None:
        """Return the task's job, or settle the task if it needs no worker."""
        queue, stage = self.ledger.queue, task.stage
        if (until := self._held_until(task)) > self._now():
            queue.postpone(task, until)
            return None
        if self._bring_to_same_settings(task):
            return None
        job = None
        if stage is PICTURES:
            job = self._pictures_job(task)
        elif not self._is_frozen(task):
            job = (
                self._product_job(task) if isinstance(stage, Publication) else self._stage_job(task)
            )
        if job is None:
            queue.finish(task)
        return job

    def _held_until(self, task: Task) -> float:
        """Pictures cost more than all else, so a day that keeps changing is drawn now and then."""
        start, when = self._last_run.get(task.stage.name, (None, 0.0))
        return when + self.config.service.redraw_seconds if start == task.start else 0.0

    def _bring_to_same_settings(self, task: Task) -> bool:
        """Queue the period's stages made under other settings; return whether any must go first."""
        stale = self.ledger.results.made_otherwise(task.start, self._stamp)
        queued = False
        for stage in (STAGES[name] for name in stale if name in STAGES):
            if stage.period == task.stage.period and stage is not task.stage:
                self.ledger.results.restamp(stage.name, task.start, self._stamp.settings)
                self.ledger.queue.add(stage, [task.start], direct=task.direct)
                queued = True
        return queued

    def _is_frozen(self, task: Task) -> bool:
        """Whether the task would remake part of a product from less than it was made from."""
        stage = task.stage
        publication = next((p for p in PUBLICATIONS if p.anchors[0] in stage.anchors), None)
        if publication is None or stage.period > publication.period or stage.name == "place":
            return False
        start = task.start - task.start % publication.period
        product = self.ledger.products.get(publication.name, start)
        if product and publisher.is_made_from_more(self.ledger, product):
            return True
        # Signals on a former grid are those whose files were gone when the grid was changed.
        core = self.ledger.results.get(publication.core, start)
        follows = POSITION[stage.name] > POSITION.get(publication.core, len(POSITION))
        return bool(follows and core and core[1].grid != self._stamp.grid)

    def _stage_job(self, task: Task) -> _Job | None:
        ledger, stage, grid = self.ledger, task.stage, self._stamp.grid
        if not ledger.records.exists(stage.anchors, task.start, task.end):
            if ledger.results.delete(stage.name, task.start):
                ledger.queue.result_changed(task)
            return None
        inputs = gather(ledger, self.config, task, grid)
        if inputs.uncached:
            refill_cache(ledger, self.config, self.executor, inputs.uncached)
            inputs = gather(ledger, self.config, task, grid)
            ledger.records.trim_cache(self.config.service.lidar_cache_mb * 1e6)
        stored = ledger.results.get(stage.name, task.start)
        if inputs.uncached and stored and stored[0].state == "done":
            log.warning("files are gone: the stored result stands", period=iso(task.start))
            return None
        return _Job(task, Call(_RUN_STAGE, (stage.function, inputs)), partial(self._store, task))

    def _product_job(self, task: Task) -> _Job | None:
        order = publisher.order_for(self.ledger, self.config, task, self._stamp.grid, self.clock())
        if order is None:
            return None

        def accept(draft: publisher.Draft) -> None:
            publisher.publish(self.ledger, self.config, task, order, draft)
            self.ledger.results.delete(task.stage.name, task.start)
            self.write_error = None

        inputs = gather(self.ledger, self.config, task, self._stamp.grid)
        return _Job(task, Call(_MAKE_PRODUCT, (order, inputs)), accept)

    def _pictures_job(self, task: Task) -> _Job | None:
        if not self.config.products.quicklooks:
            return None
        folder, station = self.config.paths.products, self.config.station.id

        def accept(pictures: dict[str, bytes | str | None]) -> None:
            for name, picture in pictures.items():
                path = folder / picture_path(station, name, task.start)
                if isinstance(picture, bytes):
                    write_atomically(path, picture)
                else:
                    path.unlink(missing_ok=True)
                if isinstance(picture, str):
                    log.warning("picture failed", picture=name, day=iso(task.start), why=picture)
            self._last_run[task.stage.name] = (task.start, time.monotonic())

        return _Job(task, Call(_DRAW_DAY, (folder, station, task.start)), accept)

    def _conclude(self, job: _Job, reply: Reply) -> None:
        task = job.task
        if reply.fatal:
            raise UsageError(reply.error)
        if reply.error is None:
            job.accept(reply.value)
            self.timed(task.stage.name, reply.seconds)
        else:
            where = {"stage": task.stage.name, "period": iso(task.start)}
            log.error("stage failed", **where, why=reply.error, traceback=reply.traceback)
            if task.attempts + 1 < _ATTEMPTS:
                self.ledger.queue.postpone(task, 0, attempted=True)
                return
            if task.stage is not PICTURES:
                self._store(task, Outcome("failed", reply.error))
        self.ledger.queue.finish(task)

    def _store(self, task: Task, outcome: Outcome) -> None:
        if self.ledger.results.put(task.stage.name, task.start, outcome, self._stamp):
            self.ledger.queue.result_changed(task)
            if outcome.state == "refused":
                where = {"stage": task.stage.name, "period": iso(task.start)}
                log.warning("refused", **where, why=outcome.message)
