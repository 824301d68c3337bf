"""A feasible program in the terms that every method works in, and the way back to an Outcome."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logicover.errors import InternalError, LimitError
from logicover.model.program import Program
from logicover.model.units import common_unit
from logicover.outcome import Outcome, Stop
from logicover.runtime.run import Run
from logicover.solve.cover.pattern import Pattern
from logicover.tolerance import meets

_ROUNDING = 2.0**-50


@dataclass(frozen=True, eq=False)
class Answer:
    """A feasible choice, helpers included. `bound` and `lp` are in prices, not costs."""

    chosen: np.ndarray
    bound: float = 0.0
    stop: Stop = Stop.FINISHED
    lp: float | None = None
    weights: np.ndarray | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Covering:
    """Some best answer, of the relaxation too, lies between `taken` and `allowed`, and costs a constant more than
    `unit * price @ w`. No price is negative, and only a column that is still open has one."""

    program: Program
    taken: np.ndarray  # kept, of negative cost, or in a row with no column to spare
    allowed: np.ndarray  # not banned, or a helper that can hold
    price: np.ndarray
    unit: float
    whole: bool  # whether every price is a whole number

    @classmethod
    def of(cls, program: Program) -> Covering | None:
        """None if the program is infeasible: rows are monotone, so taking everything is the best try."""
        allowed = program.complete(program.upper > 0)
        spare = program.A @ allowed.astype(np.float64) - program.nu
        if (spare < 0).any():
            return None
        taken = (program.lower > 0) | (program.cost < 0)
        taken[program.A[np.flatnonzero((spare == 0) & (program.nu > 0))].indices] = True
        taken &= allowed
        taken[program.candidates :] = False
        return cls.between(program, taken, allowed)

    @classmethod
    def between(cls, program: Program, taken: np.ndarray, allowed: np.ndarray) -> Covering:
        cost = np.where(allowed & ~taken, program.cost, 0).astype(np.float64)
        unit = common_unit(cost[cost > 0])
        if unit is None:
            return cls(program, taken, allowed, cost, 1.0, whole=False)
        return cls(program, taken, allowed, np.rint(cost / unit), unit, whole=True)

    @cached_property
    def pattern(self) -> Pattern:
        return Pattern.of(self.program)

    @cached_property
    def need(self) -> np.ndarray:
        """How many more columns each row needs than the taken ones. A gate row needs none."""
        met = self.program.A @ self.taken.astype(np.float64) if self.taken.any() else 0
        return np.maximum(self.program.nu - met, 0).astype(np.int32)

    @cached_property
    def open_rows(self) -> np.ndarray:
        """The rows that the taken columns do not settle."""
        return np.flatnonzero((self.need > 0) | (self.program.gate_of_row >= 0))

    @cached_property
    def _fixed_cost(self) -> float:
        return _total(self.program.cost[self.taken])

    def price_of(self, chosen: np.ndarray) -> float:
        return _total(self.price[chosen])

    def cost_at(self, price: float) -> float:
        return self._fixed_cost + self.unit * price

    def proves(self, answer: Answer) -> bool:
        """Whether an answer's bound shows it to be optimal."""
        cost, bound = self._cost_and_bound(answer)
        return meets(bound, cost)

    def decides(self, answer: Answer, target: float) -> bool:
        """Whether an answer costs the target or less, or its bound shows that none does."""
        cost, bound = self._cost_and_bound(answer)
        return cost <= target or bound > target

    def report(self, run: Run, stage: str, answer: Answer) -> None:
        if run.listener or run.watcher:
            cost, bound = self._cost_and_bound(answer)
            run.report(stage, cost, bound)
            run.found(self.program, answer.chosen, bound)

    def outcome(self, answer: Answer) -> Outcome:
        chosen = answer.chosen
        if len(self.program.unmet(chosen)) or (chosen & ~self.allowed).any() or (self.taken & ~chosen).any():
            raise InternalError("a method returned an answer that breaks the program")
        lp = None if answer.lp is None else self.cost_at(answer.lp)
        return Outcome(chosen, *self._cost_and_bound(answer), answer.stop, lp, answer.weights, answer.notes)

    def _cost_and_bound(self, answer: Answer) -> tuple[float, float]:
        cost = _total(self.program.cost[answer.chosen])
        least = max(answer.bound, 0.0)
        least = float(math.ceil(least)) if self.whole else least
        if least >= self.price_of(answer.chosen):
            return cost, cost
        bound = self.cost_at(least)
        if not (self.whole and self.unit.is_integer() and self._fixed_cost.is_integer() and self._is_exact(least)):
            bound -= _ROUNDING * (abs(self._fixed_cost) + self.unit * least)
        return cost, min(bound, cost)

    def _is_exact(self, price: float) -> bool:
        """Whether whole numbers of this size add without rounding."""
        return abs(self._fixed_cost) + self.unit * price < 2.0**53


def _total(costs: np.ndarray) -> float:
    try:
        return math.fsum(costs)
    except OverflowError:
        raise LimitError("the costs add up to more than a float can hold", help="scale them down") from None
