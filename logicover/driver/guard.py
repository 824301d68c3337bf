"""Ends a solve on time even if some stage cannot be stopped, with the latest answer that has been verified.

The solve runs on a thread that can be abandoned. Its driver offers a checkpoint for each better answer, and the
guard has some of them verified on the side, so that it has one to give when there is no time left to verify.
"""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from logicover.driver.analysis import evaluating
from logicover.driver.record import Record
from logicover.errors import DataError, LimitError
from logicover.outcome import Stop
from logicover.runtime.run import Checkpoint, OutOfTime, Run, in_background

Answer = TypeVar("Answer")

_POLL_SECONDS = 0.02
# These leave time to print, save and exit within 3 s of a signal, and within 2 s or 5% of a limit.
_AFTER_AN_INTERRUPT = 2.1
_AFTER_AN_INTERRUPT_WITH_NO_ANSWER = 1.5
_AFTER_THE_LIMIT = 1.45
_SHARE_AFTER_THE_LIMIT = 0.035
_LEAST_SECONDS = 1.0  # so that a small problem gets its answer under any limit
_WINDING_UP = 0.7  # seconds in which a solve that is not stuck notices the stop
_FIRST_CHECKPOINT = 1.0  # seconds after the first offer; most solves have ended by then
_LEAST_INTERVAL = 5.0
_INTERVAL_A_CHECK = 20  # times what the last one took

_NOT_THE_LAST = "the last stage did not end in time, so this is the latest answer that had been verified"
_NOT_VERIFIED = "an answer was found, but the time ran out before it was verified"


class Clock:
    """When to give up on work that goes on after its run has stopped."""

    def __init__(self, run: Run) -> None:
        """The deadline may have passed already, if the process was slow to start."""
        self._run, self._interrupted, self._made = run, math.inf, time.monotonic()
        overdue = run.deadline + max(_AFTER_THE_LIMIT, _SHARE_AFTER_THE_LIMIT * run.remaining)
        self._overdue = max(overdue, self._made + _LEAST_SECONDS)

    @classmethod
    def of(cls, run: Run, punctual: bool | Clock) -> Clock | None:
        """A command has its own, which the points of a sweep share."""
        return punctual if isinstance(punctual, Clock) else cls(run) if punctual else None

    def stopped_at(self) -> float:
        if self._run.cancel.is_set():
            self._interrupted = min(self._interrupted, time.monotonic())
        return max(self._made, min(self._interrupted, self._run.deadline))

    def left(self, hopeful: bool = False) -> float:
        self.stopped_at()
        patience = _AFTER_AN_INTERRUPT if hopeful else _AFTER_AN_INTERRUPT_WITH_NO_ANSWER
        return min(self._overdue, self._interrupted + patience) - time.monotonic()

    def call(self, work: Callable[[], Answer]) -> Answer:
        """For work with nothing to show until its end. Raises `OutOfTime` on giving up."""
        pending = in_background(evaluating()(work))
        while not wait([pending], _POLL_SECONDS).done:
            if self.left() <= 0:
                raise OutOfTime
        return pending.result()


def guarded(solve: Callable[[Run], Record], unknown: Callable[[], Record], run: Run, clock: Clock | None) -> Record:
    """`clock` is that of the whole command, of which the run may be a share. Without one, the solve is waited for."""
    if clock is None:
        try:
            return solve(run)
        except OutOfTime:
            return unknown()
    checkpoints, started = _Checkpoints(), time.monotonic()
    pending = in_background(evaluating()(solve), replace(run, keeper=checkpoints.offer))
    while not wait([pending], _POLL_SECONDS).done and (left := clock.left(checkpoints.any_offered)) > 0:
        checkpoints.tend(time.monotonic() > clock.stopped_at() + _WINDING_UP, left)
    stop, note = Stop.INTERRUPTED if run.cancel.is_set() else Stop.TIME_LIMIT, _NOT_THE_LAST
    if pending.done():
        error = pending.exception()
        if isinstance(error, MemoryError | LimitError) and checkpoints.any_offered:
            reason = error.message if isinstance(error, LimitError) else "the machine ran out of memory"
            stop, note = Stop.SOLVER_FAILED, f"the search ended early: {reason}"
        elif not isinstance(error, OutOfTime) and not _is_due_to_the_signal(error, run):
            return pending.result()
        while clock.left(hopeful=True) > 0 and checkpoints.tend(urgent=True, left=0):
            time.sleep(_POLL_SECONDS)
        if stop is Stop.SOLVER_FAILED and checkpoints.latest() is None:
            return pending.result()
    if (record := checkpoints.latest()) is None:
        return replace(unknown(), warnings=[_NOT_VERIFIED] * checkpoints.any_offered)
    seconds = {**record.seconds, "solve": time.monotonic() - started - sum(record.seconds.values())}
    if record.status == "infeasible":
        note = "there is proved to be no answer, but the search for the reason did not end"
    elif record.status == "optimal" and not record.alternatives:
        return replace(record, seconds=seconds)
    return replace(record, stopped=stop.value, warnings=[*record.warnings, note], seconds=seconds)


def _is_due_to_the_signal(error: BaseException | None, run: Run) -> bool:
    """Ctrl-C also reaches any program that an extern runs, which then makes the extern raise."""
    return run.cancel.is_set() and isinstance(error, KeyboardInterrupt | DataError)


class _Checkpoints:
    def __init__(self) -> None:
        self.any_offered = False
        self._lock = threading.Lock()
        self._offered: Checkpoint | None = None
        self._due, self._seconds = math.inf, 0.0  # when the next check may begin, and what the last one took
        self._checks: list[Future[Record | None]] = []

    def offer(self, checkpoint: Checkpoint | None) -> None:
        with self._lock:
            self._offered = checkpoint
            if not self.any_offered:
                self.any_offered, self._due = True, time.monotonic() + _FIRST_CHECKPOINT

    def tend(self, urgent: bool, left: float) -> bool:
        """Begin a check if one is due, or if there is only just time for it. Returns whether any is under way."""
        running = sum(not check.done() for check in self._checks)
        due = time.monotonic() >= self._due or _WINDING_UP < self._seconds < left < 2 * self._seconds
        with self._lock:
            if self._offered and (running < 2 if urgent else due and not running):
                self._checks = [check for check in self._checks if not check.done() or check is self._last_passed()]
                self._checks.append(in_background(self._check, self._offered))
                self._offered, running = None, running + 1
        return running > 0

    def latest(self) -> Record | None:
        check = self._last_passed()
        return check.result() if check else None

    def _last_passed(self) -> Future[Record | None] | None:
        return next((check for check in reversed(self._checks) if check.done() and check.result()), None)

    def _check(self, checkpoint: Checkpoint) -> Record | None:
        """A fault here is left for the solve itself to meet and report."""
        started, record = time.monotonic(), None
        with suppress(Exception, KeyboardInterrupt), evaluating():
            record = checkpoint()
        self._seconds = time.monotonic() - started
        self._due = time.monotonic() + max(_LEAST_INTERVAL, _INTERVAL_A_CHECK * self._seconds)
        return record
