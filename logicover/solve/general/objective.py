"""What the costs alone say: their common unit, the least total, and how close a bound must come to be a proof."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from logicover.errors import LimitError
from logicover.model.program import Program
from logicover.model.units import common_unit
from logicover.outcome import TOLERANCE

_ROUNDING = 2.0**-50


@dataclass(frozen=True, eq=False)
class Objective:
    """Every answer costs `floor`, plus `|cost|` for each step that a column takes from its cheaper bound."""

    cheapest: np.ndarray  # that bound
    whole: np.ndarray  # the columns that are whole in some best setting of the helpers
    floor: float
    unit: float | None  # of which every answer's excess over the floor is a multiple
    noise: float  # in a judged cost, from taking off the offset
    grain: float  # stands in for the size of a cost that is near 0

    @classmethod
    def of(cls, program: Program) -> Objective:
        cost, whole = program.cost, program.integer.copy()
        for nearest in program.nearest:
            whole[nearest.helpers] = True
        cheapest = np.where(cost < 0, program.upper, program.lower).astype(np.float64)
        costed = (cost != 0) & (program.lower < program.upper)
        unit = common_unit(np.abs(cost[costed]).astype(np.float64)) if whole[costed].all() else None
        try:
            floor = math.fsum((cost * cheapest)[cheapest != 0])
        except OverflowError:
            raise LimitError("the costs add up to more than a float can hold", help="scale them down") from None
        grain = min(1.0, float(np.abs(cost).max(initial=0.0)))
        return cls(cheapest, whole, floor, unit, _ROUNDING * abs(program.offset), grain)

    def tolerance(self, cost: float) -> float:
        """Costs this close count as equal. Whole costs that differ never do."""
        close = TOLERANCE * max(abs(cost), self.grain) + self.noise
        return min(close, self.unit / 2) if self.unit is not None and self.unit >= 1 else close

    def rounded_up(self, bound: float) -> float:
        """The least cost that an answer could have, given a bound."""
        if self.unit is None or not self.floor < bound < math.inf:
            return max(bound, self.floor)
        error = _ROUNDING * (abs(bound) + abs(self.floor))
        rounded = self.floor + self.unit * math.ceil((bound - self.floor - 4 * error) / self.unit)
        exact = self.unit.is_integer() and self.floor.is_integer() and error < 1
        return max(bound, rounded if exact else rounded - error)
