"""What a worker is, what it may read, and what it offers."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from logicover.model.model import Model
from logicover.outcome import Stop
from logicover.runtime.run import Run
from logicover.solve.core.judged import JudgedIncumbent
from logicover.solve.core.scheduler import Work
from logicover.solve.settings import Settings

Derived = TypeVar("Derived")


class Proof(NamedTuple):
    """A bound. It rises by `|reduced|` for a decision that is 1 where that is positive, or 0 where negative."""

    bound: float
    reduced: np.ndarray
    prices: tuple[np.ndarray, np.ndarray] | None = None  # behind it: the names of nearest members, and what each pays


class Offer(NamedTuple):
    """Any of: a choice with its cost in the model, a proved bound, a relaxation to follow, and word of a failure."""

    chosen: np.ndarray | None = None
    cost: float = math.inf
    bound: float = -math.inf
    relaxation: Any = None
    note: str = ""
    stop: Stop = Stop.FINISHED
    proof: Proof | None = None
    share: float | None = None  # the worker's claim on the threads from now on


@dataclass(eq=False)
class Context:
    """Workers only read it. Without a time limit it changes only between rounds."""

    model: Model
    incumbent: JudgedIncumbent
    settings: Settings
    run: Run
    start: np.ndarray | None = None  # the user's, which may be invalid
    relaxation: Any = None  # the latest that was offered
    proof: Proof | None = None  # likewise
    finished: set[str] = field(default_factory=set)  # the names of the workers that have come to their end
    started: float = field(default_factory=time.monotonic)
    _derived: dict[Any, Any] = field(default_factory=dict)
    _locks: dict[Any, threading.Lock] = field(default_factory=dict)

    def derived(self, make: Callable[[Model], Derived]) -> Derived:
        """Something that several workers need, made from the model once."""
        with self._locks.setdefault(make, threading.Lock()):
            if make not in self._derived:
                self._derived[make] = make(self.model)
        return self._derived[make]

    def priced(self, chosen: np.ndarray) -> Offer:
        return Offer(chosen, self.model.cost_of(chosen))

    @property
    def gap(self) -> float:
        """Relative, and 1 with no answer."""
        cost, bound = self.incumbent.cost, self.incumbent.bound
        return 1.0 if cost == math.inf else (cost - bound) / max(abs(cost), abs(bound), 1e-300)

    @property
    def spent(self) -> float:
        """The share of a time limit that has gone."""
        return 1 - self.run.remaining / max(self.run.deadline - self.started, 1e-9) if self.run.timed else 0.0


Post = Callable[[Offer], None]


@dataclass(frozen=True)
class Worker:
    """`work` posts its offers, and without a time limit it comes to an end. `share` is its claim on the threads."""

    name: str
    work: Callable[[Context, Post, np.random.Generator], Work]
    share: float
    accepts: Callable[[Context], bool] = lambda _: True
    ready: Callable[[Context], bool] = lambda _: True
    urgent: Callable[[Context], bool] = lambda _: False
    copies: Callable[[int], int] = lambda threads: 1
