"""The incumbent of a model. The model screens each answer at once, and the slower verifier has the last word."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from logicover.model.model import Model
from logicover.model.objective import Precision
from logicover.model.program import Judge
from logicover.solve.core.incumbent import Incumbent

_FALLBACKS = 16


class JudgedIncumbent(Incumbent[np.ndarray]):
    """Within rounding, a model admits a few answers that the spec does not, or prices them too low: the `misjudged`.

    With a `target`, it is enough to know if some answer costs no more.
    """

    def __init__(
        self,
        model: Model,
        judge: Judge,
        watcher: Callable[[Any], None] | None = None,
        precision: Precision | None = None,
        target: float | None = None,
    ) -> None:
        super().__init__(math.inf if model.is_contradictory else model.objective.floor, self._is_proof, watcher)
        self.misjudged: dict[bytes, tuple[np.ndarray, float]] = {}  # each with its true cost
        self.judgements, self.judging_seconds = 0, 0.0  # of the latest
        self._model, self._judge, self._precision, self.target = model, judge, precision or Precision(), target
        self._verified: Incumbent[np.ndarray] = Incumbent()
        self._unverified: deque[np.ndarray] = deque(maxlen=_FALLBACKS)

    def nested(self, model: Model, judge: Judge, watcher: Callable[[Any], None]) -> JudgedIncumbent:
        """For a search of another model with the same costs."""
        return JudgedIncumbent(model, judge, watcher, self._precision, self.target)

    def tolerance(self, cost: float) -> float:
        return self._model.objective.tolerance(cost, self._precision)

    def _is_proof(self, bound: float, cost: float) -> bool:
        return bound >= cost - self.tolerance(cost)

    @property
    def is_enough(self) -> bool:
        return self.closed or (self.target is not None and (self.cost <= self.target or self.bound > self.target))

    def offer(self, answer: np.ndarray, cost: float, slack: float | None = None) -> bool:
        """`cost` is the model's."""
        if cost >= self.cost or answer.tobytes() in self.misjudged:
            return False
        self._unverified.append(answer)
        return super().offer(answer, cost)

    def prove(self, bound: float) -> None:
        super().prove(self._model.objective.rounded_up(bound))

    def verify(self, pruned: Callable[[np.ndarray], np.ndarray]) -> None:
        """Afterwards the answer, if any, has passed the verifier, and has its true cost."""
        while self._unverified:
            offered = self._unverified.pop()
            if any(self._agrees(answer) for answer in {a.tobytes(): a for a in (pruned(offered), offered)}.values()):
                self._unverified.clear()
        if self.answer is not self._verified.answer or self.cost != self._verified.cost:
            self.answer, self.cost = self._verified.answer, self._verified.cost
            self._changed()

    def _agrees(self, answer: np.ndarray) -> bool:
        started = time.monotonic()
        cost = self._judge(answer)
        self.judgements, self.judging_seconds = self.judgements + 1, time.monotonic() - started
        if cost is not None:
            self._verified.offer(answer, cost)
        if cost is not None and cost <= self._model.cost_of(answer) + self.tolerance(cost) / 2:
            return True
        self.misjudged[answer.tobytes()] = answer, math.inf if cost is None else cost
        return False
