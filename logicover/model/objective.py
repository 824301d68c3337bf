"""What the costs alone say: their common unit, the least total, and how close a bound must come to be a proof."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from logicover.errors import LimitError
from logicover.model.units import common_unit
from logicover.tolerance import LARGEST_EXACT, TOLERANCE, allowance

_ROUNDING = 2.0**-50
_GRAINS = 100  # times the least cost, so that a large one which is not paid blurs nothing
_HEAVY = 2.0**16  # times the least cost


def total(costs: np.ndarray) -> float:
    """Their sum, rounded once."""
    try:
        return math.fsum(costs.tolist())
    except OverflowError:
        raise LimitError("the costs add up to more than a float can hold", help="scale them down") from None


def heavy_above(lightest: float, total: float, whole: bool) -> float:
    """The weight beyond which `weight × (1 − x)`, once multiplied out, would round away digits of the lightest."""
    if whole and lightest < LARGEST_EXACT:  # then no digit may be lost
        return math.inf if total < LARGEST_EXACT / 8 else 0.0
    return _HEAVY * lightest


class Precision(NamedTuple):
    """What the spec's objective knows and its costs do not."""

    constant: float = 0.0  # that the costs leave out
    lightest: float = 1.0  # of its terms, if under 1


@dataclass(frozen=True, eq=False)
class Objective:
    """Every answer costs `floor`, plus `|cost|` for each step that a value takes from its cheaper bound."""

    floor: float
    ceiling: float  # no answer costs more
    unit: float | None  # of which every answer's excess over the floor is a multiple
    grain: float  # stands in for the size of a cost that is near 0

    @classmethod
    def of(cls, cost: np.ndarray, lower: np.ndarray, upper: np.ndarray, whole: np.ndarray, offset: float) -> Objective:
        paid = np.flatnonzero(cost)
        cost, varying = cost[paid], (lower < upper)[paid]
        unit = common_unit(np.abs(cost[varying])) if whole[paid][varying].all() else None
        ends = cost * lower[paid], cost * upper[paid]
        floor, dearest = total(np.append(np.minimum(*ends), offset)), np.maximum(*ends)
        with np.errstate(over="ignore"):
            ceiling = offset + float(dearest.sum()) + TOLERANCE * (abs(offset) + float(np.abs(dearest).sum()))
        sizes = np.abs(cost)
        grain = min(1.0, float(sizes.max(initial=0.0)), _GRAINS * float(sizes.min(initial=1.0)))
        return cls(floor, ceiling, unit, grain)

    def tolerance(self, cost: float, precision: Precision) -> float:
        """Costs this close count as equal. Whole ones that differ never do."""
        constant, grain = precision.constant, min(self.grain, _GRAINS * precision.lightest)
        close = float(allowance(min(abs(cost), abs(cost + constant)), grain)) + _ROUNDING * abs(constant)
        if abs(cost) >= LARGEST_EXACT:
            return close
        if self.unit is not None and self.unit >= 1:
            return min(close, self.unit / 2)
        return min(close, 0.5) if abs(cost) + abs(constant) < LARGEST_EXACT and (cost + constant) % 1 == 0 else close

    def rounded_up(self, bound: float) -> float:
        """The least cost that an answer could have, given a bound."""
        if bound > self.ceiling:
            return math.inf
        if self.unit is None or not self.floor < bound < math.inf:
            return max(bound, self.floor)
        error = _ROUNDING * (abs(bound) + abs(self.floor))
        rounded = self.floor + self.unit * math.ceil((bound - self.floor - 4 * error) / self.unit)
        exact = self.unit.is_integer() and self.floor.is_integer() and error < 1
        return max(bound, rounded if exact else rounded - error)
