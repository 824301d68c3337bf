"""Who hears of a run's progress: the caller, if they ask, the logger, and the result's history."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from logicover.driver.record import Record
from logicover.errors import UsageError
from logicover.outcome import Stop
from logicover.results.progress import progress_line
from logicover.runtime.compiler import seconds_compiling
from logicover.runtime.log import FOREWARNINGS, LOGGER
from logicover.runtime.run import Progress, Run

Watcher = bool | Callable[[Progress], object]


class Watch:
    def __init__(self, run: Run, watcher: Callable[[Progress], object] | None) -> None:
        self.run, self._watcher, self._started = replace(run, listener=self._hear), watcher, time.monotonic()
        self._history: list[tuple[float, float | None, float | None]] = []
        self._stage: str | None = None
        self._has_noted = False
        self._compiled_before = seconds_compiling()
        self.is_open = True  # an abandoned search may go on reporting

    def _hear(self, news: Progress) -> None:
        if not self.is_open:
            return
        objective, bound = (v if v is not None and math.isfinite(v) else None for v in (news.objective, news.bound))
        if news.stage != self._stage:
            LOGGER.info("stage: %s", news.stage)
            self._stage = news.stage
        if news.aside is None:
            self._note(objective, bound)
        if self._watcher:
            self._watcher(replace(news, objective=objective, bound=bound))

    def _note(self, objective: float | None, bound: float | None) -> None:
        if (objective, bound) not in ((None, None), *(entry[1:] for entry in self._history[-1:])):
            self._history.append((time.monotonic() - self._started, objective, bound))
            LOGGER.info("%.2f s: objective %s, bound %s", *self._history[-1])

    def with_lost_time(self, record: Record) -> Record:
        """Compiling gets a warning where it may have made the answer worse, and otherwise a note."""
        lost = seconds_compiling() - self._compiled_before
        message = f"{lost:.1f} s went to compiling kernels, which is needed only once: `lcc warm` does it ahead of time"
        if lost > 0 and record.stopped == Stop.TIME_LIMIT.value:
            return replace(record, warnings=[*record.warnings, message])
        if lost > 0 and not self._has_noted:
            FOREWARNINGS.warning("%s", message)
            self._has_noted = True
        return record

    def with_history(self, record: Record) -> Record:
        record = self.with_lost_time(record)
        last = (time.monotonic() - self._started, record.objective, record.bound)
        for warning in record.warnings:
            LOGGER.warning("%s", warning)
        LOGGER.info("%.2f s: objective %s, bound %s, %s", *last, record.status)
        return replace(record, history=(*self._history, last))


@contextmanager
def watching(run: Run, progress: Watcher) -> Iterator[Watch]:
    if not isinstance(progress, bool) and not callable(progress):
        raise UsageError(f"`progress` must be True, False or a function, not {progress!r:.60}")
    with ExitStack() as stack:
        line = stack.enter_context(progress_line(sys.stderr, run.remaining)) if progress is True else None
        watch = Watch(run, progress if callable(progress) else line)
        try:
            yield watch
        finally:
            watch.is_open = False
