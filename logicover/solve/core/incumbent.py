"""The one store of a search's best answer and best bound. It alone decides the status."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from logicover.outcome import Stop, status_of
from logicover.tolerance import meets

Answer = TypeVar("Answer")


class Incumbent(Generic[Answer]):
    """Costs are minimised. With no answer, a bound of ∞ proves that there is none.

    `proves(bound, cost)` says whether a bound shows a cost to be optimal, and `watcher` is told of each change.
    """

    def __init__(
        self,
        bound: float = -math.inf,
        proves: Callable[[float, float], bool] = meets,
        watcher: Callable[[Any], None] | None = None,
    ) -> None:
        self.answer: Answer | None = None
        self.cost, self.bound = math.inf, bound
        self.stop = Stop.FINISHED
        self.notes: list[str] = []
        self._proves, self._watcher = proves, watcher

    @property
    def closed(self) -> bool:
        """Whether the answer is proved optimal, or there is proved to be none."""
        return self.bound == math.inf or (self.answer is not None and self._proves(self.bound, self.cost))

    @property
    def status(self) -> str:
        return status_of(self.answer is not None, self.closed)

    def offer(self, answer: Answer, cost: float, slack: float | None = None) -> bool:
        """Keep an answer that is the first or is cheaper; or, with a `slack`, one that is at most that much dearer."""
        taken = self.answer is None or (cost < self.cost if slack is None else cost <= self.cost + slack)
        if taken:
            self.answer, self.cost = answer, cost
            self._changed()
        return taken

    def prove(self, bound: float) -> None:
        if bound > self.bound:
            self.bound = bound
            self._changed()

    def note(self, *notes: str) -> None:
        """For the user. Each is kept once."""
        self.notes += [note for note in dict.fromkeys(notes) if note and note not in self.notes]

    def _changed(self) -> None:
        if self._watcher:
            self._watcher(self)
