"""What one call may spend: time, memory, threads and a cluster. Made once by the API and passed down."""

from __future__ import annotations

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial
from types import ModuleType
from typing import Any, Protocol, TypeVar

from logicover.errors import UsageError

Task = TypeVar("Task")
Answer = TypeVar("Answer")

WORTH_SHIPPING = 1.0
"""The seconds of work on one thread from which a cluster may repay sending the data."""

Checkpoint = Callable[[], Any]
"""Verifies an answer that is not the last word. It returns the result that this would be, or None if it fails."""


class OutOfTime(Exception):
    """Raised by a stage that has nothing to return when the run stops. Solvers return their best instead."""


class ClusterLost(UsageError):
    """The cluster can take no more work."""


class WorkerLost(Exception):
    """The worker that calls were pinned to has gone, and with it whatever earlier calls left there."""


@dataclass(frozen=True, eq=False)
class Shared:
    """Objects that go to each worker once, and stay there as long as this lives. Calls and answers only name them."""

    objects: tuple[Any, ...]
    modules: Sequence[ModuleType] = ()  # that workers cannot import, so their code is sent too


@dataclass
class Affinity:
    """Calls with the same affinity go to the same worker."""

    worker: str | None = None


class Cluster(Protocol):
    closed: bool

    @property
    def slots(self) -> int:
        """How many calls it works on at once."""

    def call(
        self,
        work: Callable[[], Answer],
        shared: Shared,
        run: Run,
        affinity: Affinity | None = None,
        overdue: Callable[[], bool] | None = None,
    ) -> Answer:
        """Call a copy of `work` on a worker, and again if that is lost. Any `Run` in it becomes `run`, less its hooks.

        Raises `OutOfTime` once `overdue` says so, or by default once the run stops.
        """


@dataclass(frozen=True)
class Progress:
    """The stage that a run has reached, with its best cost and bound so far."""

    stage: str
    objective: float | None = None
    bound: float | None = None
    aside: str | None = None  # what the figures are of, if not of the main answer's first objective

    def scaled(self, factor: float, offset: float) -> Progress:
        objective, bound = (None if v is None else factor * v + offset for v in (self.objective, self.bound))
        return replace(self, objective=objective, bound=bound)


class Condition(threading.Event):
    """An event that also counts as set whenever a condition holds. It stops a part of a run, and not the rest."""

    def __init__(self, holds: Callable[[], bool]) -> None:
        super().__init__()
        self._holds = holds

    def is_set(self) -> bool:
        return super().is_set() or self._holds()


def gigabytes(size: float) -> str:
    return f"{size / 1e9:,.0f} GB" if size >= 1e11 else f"{size / 1e9:.3g} GB"


def available_threads() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_background(function: Callable[..., Answer], *arguments: Any) -> Future[Answer]:
    """Call a function on a thread that can be abandoned: the process does not wait for it to exit."""
    future: Future[Answer] = Future()

    def call() -> None:
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future


@dataclass(frozen=True)
class Run:
    deadline: float = math.inf  # on the clock of time.monotonic
    memory: float = math.inf  # bytes
    threads: int = field(default_factory=available_threads)
    seed: int = 0
    cancel: threading.Event = field(default_factory=threading.Event)
    listener: Callable[[Progress], None] | None = None
    keeper: Callable[[Checkpoint | None], None] | None = None  # holds the latest checkpoint, for a run that overruns
    watcher: Callable[[Any, Any, float], None] | None = None  # told of a program, a choice for it, and a bound
    failures: list[str] = field(default_factory=list)  # of solvers, in any part of the run, even one that went on
    extern_lock: threading.Lock = field(default_factory=threading.Lock)  # so a checkpoint calls none during another
    cluster: Cluster | None = None

    @property
    def timed(self) -> bool:
        return self.deadline < math.inf

    @property
    def remaining(self) -> float:
        return max(0.0, self.deadline - time.monotonic())

    @property
    def stopped(self) -> bool:
        return self.cancel.is_set() or time.monotonic() >= self.deadline

    def check(self) -> None:
        if self.stopped:
            raise OutOfTime

    def within(self, seconds: float) -> Run:
        """The same run, ending after `seconds` at the latest."""
        return replace(self, deadline=min(self.deadline, time.monotonic() + seconds))

    def share(self, fraction: float) -> Run:
        """The same run, with this fraction of the time that is left."""
        return self.within(fraction * self.remaining)

    def unstoppable(self) -> Run:
        """The same run for work that is never skipped, such as verification."""
        return replace(self, deadline=math.inf, cancel=threading.Event())

    def report(self, stage: str, objective: float | None = None, bound: float | None = None) -> None:
        if self.listener:
            self.listener(Progress(stage, objective, bound))

    def translating(self, translate: Callable[[Progress], Progress]) -> Run:
        """The same run, for a part whose reports are in terms of its own."""
        listener = self.listener
        return self if listener is None else replace(self, listener=lambda progress: listener(translate(progress)))

    def keep(self, checkpoint: Checkpoint | None) -> None:
        """None withdraws the last one, when the caller is about to verify that answer itself."""
        if self.keeper:
            self.keeper(checkpoint)

    def keeping(self, finish: Callable[[Any], Any] | None) -> Run:
        """The same run, for a part whose checkpoints `finish` turns into those of the whole; or that has none."""
        keeper = self.keeper
        if keeper is None or finish is None:
            return replace(self, keeper=None)

        def keep(part: Checkpoint | None) -> None:
            keeper(None if part is None else lambda: None if (found := part()) is None else finish(found))

        return replace(self, keeper=keep)

    def found(self, program: Any, chosen: Any, bound: float) -> None:
        """A solver's best so far. The program tells it from the answers to the parts that are solved on the way."""
        if self.watcher:
            self.watcher(program, chosen, bound)

    def slots_for(self, seconds: float) -> int:
        """The cluster's slots, if there is one and this much work is worth sending to it; else 0."""
        return self.cluster.slots if self.cluster and not self.cluster.closed and seconds >= WORTH_SHIPPING else 0

    def map(
        self, function: Callable[[Task], Answer], tasks: Iterable[Task], shared: Shared | None = None
    ) -> list[Answer]:
        """Apply a function to each task in parallel. Answers come in the tasks' order, so that results repeat.

        With `shared` the tasks go to the cluster, if any. The function must then write to nothing but its answer.
        """
        tasks = list(tasks)
        if shared and (cluster := self.cluster):
            lanes = replace(self, threads=2 * cluster.slots)  # so that a task is on its way while another is worked on
            return lanes.map(lambda task: cluster.call(partial(function, task), shared, self), tasks)
        if self.threads == 1 or len(tasks) < 2:
            return [function(task) for task in tasks]
        # Not a ThreadPoolExecutor, whose threads the interpreter waits for even if the caller has been abandoned.
        waiting = deque(enumerate(tasks))
        answers: dict[int, Answer] = {}
        errors: dict[int, BaseException] = {}

        def work() -> None:
            while not errors:
                try:
                    number, task = waiting.popleft()
                except IndexError:
                    return
                try:
                    answers[number] = function(task)
                except BaseException as error:
                    errors[number] = error

        try:
            for lane in [in_background(work) for _ in range(min(self.threads, len(tasks)))]:
                lane.result()
        finally:
            waiting.clear()
        if errors:
            raise errors[min(errors)]
        return [answers[number] for number in range(len(tasks))]
