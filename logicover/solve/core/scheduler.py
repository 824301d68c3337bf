"""Shares the threads among tasks in turns. Those that lately narrowed the gap most get the most.

Without a time limit a turn is an amount of work, so a search repeats for a seed. With one it is a span of time.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from logicover.runtime.run import Run

Work = Iterator[int]
"""It yields the work that it has just done, and may be paused there for any number of turns."""

END_OF_TURN = 2**50
"""Yielded by work that must see its offers accepted before it goes on."""

SECONDS_A_UNIT = 3.5e-9
"""Of work, roughly."""


@dataclass(eq=False)
class Task:
    work: Any  # a `Work`, or whatever its search knows how to play
    share: float
    ready: Callable[[], bool] = lambda: True
    urgent: Callable[[], bool] = lambda: False  # plays whoever's turn it is
    offers: deque[Any] = field(default_factory=deque)
    turns: float = 0.0  # each counted as the inverse of its share at the time
    gain: float = 0.0  # a fading sum of what its turns took off the gap
    done: bool = False


class Scheduler:
    def __init__(self) -> None:
        self.tasks: list[Task] = []

    def charge(self, played: list[Task], gain: float, least: float, turns: float = 1.0) -> None:
        """Count a turn. A gain is measured against the best of late, or against `least` if that is more."""
        for task in played:
            task.gain = 0.6 * task.gain + gain / len(played)
        most = max(task.gain for task in self.tasks if not task.done or task in played)
        for task in played:
            task.turns += turns / (task.share + 1.5 * task.gain / max(most, least, 1e-300))

    def line_up(self) -> list[Task]:
        """The tasks that are ready, by who has had the fewest turns for its share. The others accrue no credit."""
        ready = [task for task in self.tasks if not task.done and task.ready()]
        now = min((task.turns for task in ready), default=0.0)
        for task in self.tasks:
            task.turns = max(task.turns, now)
        return sorted(ready, key=lambda task: (not task.urgent(), task.turns))


def play(work: Work, budget: float, ends: float, run: Run) -> bool:
    """One turn. Returns whether the work is at its end."""
    spent = 0
    with np.errstate(all="ignore"):
        for more in work:
            spent += more
            if run.stopped or more >= END_OF_TURN or (time.monotonic() >= ends if run.timed else spent >= budget):
                return False
    return True
