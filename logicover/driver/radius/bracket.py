"""What is known of the least level, and the loop that narrows it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np

from logicover.driver.radius.values import above
from logicover.runtime.run import Run
from logicover.solve.core.incumbent import Incumbent

_UNTIMED_MISSES = 8
_TIMED_MISSES = 5
_FIRST_SHARE = 1 / 10  # of the time, for one step
_LEAST_SECONDS = 1.0


class Bracket(Incumbent[np.ndarray]):
    """The incumbent of a radius search. No answer holds below `bound`, and `answer` holds at `cost` and no lower."""

    def __init__(self, sign: int, watcher: Callable[[Bracket], None] | None = None) -> None:
        super().__init__(watcher=watcher)
        self.sign = sign  # turns a level into a value of the param
        self.infeasible = False  # ∞ is a level too, so a bound of ∞ does not prove this

    @property
    def closed(self) -> bool:
        return self.infeasible or (self.answer is not None and self.bound >= self.cost)

    def report(self, run: Run) -> None:
        best, bound = (self.sign * level if math.isfinite(level) else None for level in (self.cost, self.bound))
        run.report("search", best, bound)

    def settles(self, level: float) -> bool:
        return self.infeasible or level < self.bound or (self.answer is not None and level >= self.cost)


class Steps(Protocol):
    def probe(self, start: float, stop: float) -> float | None:
        """A level worth deciding, from `start` up to but without `stop`."""

    def decide(self, level: float, seconds: float) -> None:
        """Try to settle a level, searching for about so long, and tell the bracket what is found."""


def narrow(bracket: Bracket, steps: Steps, run: Run) -> bool:
    """Bisect until the bracket closes or no step is left. Returns whether every step was decided.

    Levels near the least are the hard ones. So once some stay undecided, the steps take turns above and below them.
    With a time limit the search then starts over with longer steps, for as long as time is what cuts them short.
    """
    seconds = max(_FIRST_SHARE * run.remaining, _LEAST_SECONDS)
    missed: list[float] = []
    turn, any_cut, all_decided = 0, False, True
    while not bracket.closed:
        run.check()
        bracket.report(run)
        turn += 1
        patient = len(missed) < (_TIMED_MISSES if run.timed else _UNTIMED_MISSES)
        probes = (steps.probe(*window) for window in _windows(bracket, missed, turn) if patient)
        level = next((probe for probe in probes if probe is not None), None)
        if level is None:
            if not any_cut:
                break
            missed, any_cut, seconds = [], False, 3 * seconds
            continue
        allowance = run.within(seconds)
        steps.decide(level, seconds)
        if not bracket.settles(level):
            missed.append(level)
            any_cut, all_decided = any_cut or allowance.stopped, False
    return all_decided


def _windows(bracket: Bracket, missed: list[float], turn: int) -> list[tuple[float, float]]:
    still_open = [level for level in missed if not bracket.settles(level)]
    if not still_open:
        return [(bracket.bound, bracket.cost)]
    below = [(bracket.bound, min(still_open))] if bracket.bound < min(still_open) else []
    beyond = [(above(max(still_open)), bracket.cost)] if max(still_open) < math.inf else []
    return beyond + below if turn % 2 or bracket.answer is None else below + beyond
