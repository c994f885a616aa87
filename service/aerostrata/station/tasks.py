"""What a queued task comes to: a call for a worker and a way to keep its answer, or nothing."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import structlog

from aerostrata.config import Config
from aerostrata.pipeline.plan import (
    PICTURES,
    POSITION,
    PUBLICATIONS,
    STAGES,
    Publication,
    publication_of,
)
from aerostrata.products.naming import picture_path
from aerostrata.station import publisher
from aerostrata.station.atomic import write_atomically
from aerostrata.station.inputs import gather
from aerostrata.station.intake import refill_cache
from aerostrata.station.ledger import Ledger
from aerostrata.station.ledger.queue import Task
from aerostrata.station.ledger.results import Outcome, stamp_of
from aerostrata.station.workers import Call, Executor
from aerostrata.times import iso

_RUN_STAGE = "aerostrata.station.jobs.compute:run_stage"
_MAKE_PRODUCT = "aerostrata.station.jobs.publish:make_product"
_DRAW_DAY = "aerostrata.products.quicklooks.album:draw_day"

log = structlog.get_logger()


class Job(NamedTuple):
    """A task that needs a worker, and what to do with the value that comes back."""

    task: Task
    call: Call
    accept: Callable[[Any], None]


class Tasks:
    """Turns one station's tasks into jobs. The caller makes the transactions."""

    def __init__(self, config: Config, ledger: Ledger, executor: Executor) -> None:
        self._config = config
        self._ledger = ledger
        self._executor = executor
        self._stamp = stamp_of(config)

    def queue_stale_siblings(self, task: Task) -> bool:
        """Queue the period's stages made under other settings, and return whether there are any.

        So a product never mixes two sets of settings.
        """
        names = self._ledger.results.made_otherwise(task.start, self._stamp)
        stages = (STAGES[name] for name in names if name in STAGES)
        stale = [s for s in stages if s.period == task.stage.period and s is not task.stage]
        for stage in stale:
            self._ledger.results.restamp(stage.name, task.start, self._stamp.settings)
            self._ledger.queue.add(stage, [task.start], direct=task.direct)
        return bool(stale) or self._thaws(task)

    def _thaws(self, task: Task) -> bool:
        """Queue all stages of an inherited product that was passed over, and now may be remade."""
        stage, ledger = task.stage, self._ledger
        thaws = (
            isinstance(stage, Publication)
            and ledger.results.get(stage.core, task.start) is None
            and ledger.records.exists(stage.anchors, task.start, task.end)
            and not self._is_frozen(task)
        )
        if thaws:
            ledger.queue.add_span(task.start, task.end)
        return thaws

    def job_for(self, task: Task, now: float) -> Job | None:
        """Return the task's job at a POSIX time; None if the task is done without one."""
        if task.stage is PICTURES:
            return self._pictures_job(task)
        if self._is_frozen(task):
            return None
        if isinstance(task.stage, Publication):
            return self._product_job(task, now)
        return self._stage_job(task)

    def store(self, task: Task, outcome: Outcome) -> None:
        """Keep a stage's outcome. Only one that has changed makes more work."""
        if self._ledger.results.put(task.stage.name, task.start, outcome, self._stamp):
            self._ledger.queue.result_changed(task)
            if outcome.state == "refused":
                where = {"stage": task.stage.name, "period": iso(task.start)}
                log.warning("refused", **where, why=outcome.message)

    def _is_frozen(self, task: Task) -> bool:
        """Whether the task would remake part of a product from less than it was made from."""
        own = publication_of(task.stage)
        if own is None or task.stage.period > own.period:
            return False
        # Species are made from the profiles' stages, and so stand still when those do.
        related = (p for p in PUBLICATIONS.values() if p.anchors == own.anchors)
        return any(self._stands(p, task) for p in related if POSITION[p.core] <= POSITION[own.core])

    def _stands(self, publication: Publication, task: Task) -> bool:
        start = task.start - task.start % publication.period
        product = self._ledger.products.get(publication.kind, start)
        if product and publisher.must_stay(self._ledger, product, self._stamp.settings):
            return True
        # Signals on a former grid are those whose files were gone when the grid was changed.
        follows = publication.core == "signals" and POSITION[task.stage.name] > POSITION["signals"]
        core = follows and self._ledger.results.grid_of(publication.core, start)
        return bool(core and core != self._stamp.grid)

    def _stage_job(self, task: Task) -> Job | None:
        ledger, config, stage = self._ledger, self._config, task.stage
        if not ledger.records.exists(stage.anchors, task.start, task.end):
            if ledger.results.delete(stage.name, task.start):
                ledger.queue.result_changed(task)
            return None
        inputs = gather(ledger, config, task, self._stamp.grid)
        if inputs.uncached:
            refill_cache(ledger, config, self._executor, inputs.uncached)
            inputs = gather(ledger, config, task, self._stamp.grid)
            ledger.records.trim_cache(config.service.lidar_cache_mb * 1e6)
        stored = ledger.results.get(stage.name, task.start)
        if inputs.uncached and stored and stored[0].data and not self._is_excluded(task):
            log.warning("files are gone", stage=stage.name, period=iso(task.start))
            ledger.results.keep(stage.name, task.start, "not made again: its raw files are gone")
            return None
        return Job(task, Call(_RUN_STAGE, (stage.function, inputs)), partial(self.store, task))

    def _is_excluded(self, task: Task) -> bool:
        return any(
            period.instrument.casefold() == "lidar"
            and period.start.timestamp() <= task.start
            and task.end <= period.end.timestamp()
            for period in self._config.exclude
        )

    def _product_job(self, task: Task, now: float) -> Job | None:
        ledger, config = self._ledger, self._config
        # Only a failure to make the file is ever stored under a publication's name.
        ledger.results.delete(task.stage.name, task.start)
        order = publisher.order_for(ledger, config, task, self._stamp, now)
        if order is None:
            return None
        call = Call(_MAKE_PRODUCT, (order, gather(ledger, config, task, self._stamp.grid)))
        return Job(task, call, partial(publisher.publish, ledger, config, task, order))

    def _pictures_job(self, task: Task) -> Job | None:
        if not self._config.products.quicklooks:
            return None
        folder, station = self._config.paths.products, self._config.station.id

        def accept(pictures: dict[str, bytes | str | None]) -> None:
            for name, picture in pictures.items():
                path = folder / picture_path(station, name, task.start)
                if isinstance(picture, bytes):
                    write_atomically(path, picture)
                else:
                    path.unlink(missing_ok=True)
                if isinstance(picture, str):
                    log.warning("picture failed", picture=name, day=iso(task.start), why=picture)

        return Job(task, Call(_DRAW_DAY, (folder, station, task.start)), accept)
