"""How long each cycle of an annealing lasts, and when its best choice is posted."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from logicover.solve.core.scheduler import Work
from logicover.solve.core.worker import Context, Post

ANNEALERS = frozenset({"annealing", "guided", "coverage", "guided coverage"})
"""The workers that an untimed search finishes before it calls the solver."""

_FIRST_PASSES = 300  # over the model, in the first cycle
_FIRST_SHARE = 0.15  # of the time, at most
_UNTIMED_CYCLES = 3
_UNTIMED_WORK = 6e8  # in one cycle


class Ramp(NamedTuple):
    """A figure that moves geometrically over a cycle."""

    first: float
    last: float

    def at(self, progress: float) -> float:
        return self.first * (self.last / self.first) ** progress


class Annealer(Protocol):
    @property
    def size(self) -> int:
        """The nonzeros that it searches."""

    @property
    def sweeps(self) -> int: ...

    @property
    def cost(self) -> float:
        """Of `best`, or ∞ while it has been at no valid choice."""

    @property
    def best(self) -> np.ndarray: ...

    def cycle(self, progress: Callable[[int], float], hardening: float) -> Work:
        """`progress` is told the work so far, and ends the cycle by reaching 1. It then seeks a valid choice.

        Multipliers may turn into penalties once the progress reaches `hardening`.
        """


class Cycles:
    """Numbers cycles of growing length. Against the clock, the last takes all the time that is left."""

    def __init__(self, context: Context, growth: float) -> None:
        self._context, self._growth, self._number = context, growth, 0
        self._passes, self._seconds_a_unit, self._seconds_a_sweep = float(_FIRST_PASSES), 0.0, 0.0

    def __iter__(self) -> Iterator[int]:
        return itertools.count() if self._context.run.timed else iter(range(_UNTIMED_CYCLES))

    def play(self, annealing: Annealer, post: Post, undo: Callable[[np.ndarray], np.ndarray] = np.asarray) -> Work:
        """One cycle. Now and then it posts the search's best choice, undone, if that beats the incumbent."""
        context, size = self._context, annealing.size + 50_000
        started, left, work = time.monotonic(), context.run.remaining, self._passes * size
        # The end of a cycle takes some sweeps, which are the slower the larger the model is.
        ending, sweeps = max(60 * size * self._seconds_a_unit, 9 * self._seconds_a_sweep), annealing.sweeps
        seconds = max(left / 2, 0.97 * left - ending) if self._number else _FIRST_SHARE * left
        if (1 + self._growth / 1.5) * max(work * self._seconds_a_unit, 2 * ending) > left:
            work = math.inf
        work = work if context.run.timed else min(work, _UNTIMED_WORK)
        hardening = 0.6 if self._number % 2 and work < math.inf else 0.95
        cycle = annealing.cycle(
            lambda spent: max(spent / work, (time.monotonic() - started) / max(seconds, 1e-3)), hardening
        )
        spent, due, posted = 0, 0, math.inf
        for more in itertools.chain(cycle, [0]):
            spent += more
            if (spent >= due or not more) and annealing.cost < min(posted, context.incumbent.cost):
                post(context.priced(undo(annealing.best)))
                due, posted = spent + 100 * context.model.nonzeros, annealing.cost
            yield more
        self._number, self._passes = self._number + 1, self._passes * self._growth
        self._seconds_a_unit = (time.monotonic() - started) / max(spent, 1)
        self._seconds_a_sweep = (time.monotonic() - started) / max(annealing.sweeps - sweeps, 1)


def is_nearly_over(context: Context) -> bool:
    """A cycle shows nothing until its end, which must then not wait for a turn."""
    return context.spent > 0.85
