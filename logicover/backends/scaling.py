"""Solvers' tolerances are absolute, so costs are scaled on the way in and bounds are lowered on the way out."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from logicover.backends.linear import LinearModel, Solution

# The largest cost is brought between these powers of two: high enough that the tolerances are a negligible share of
# it, and low enough that its own rounding error stays under them.
_LOWEST_EXPONENT = 20
_HIGHEST_EXPONENT = 26

_PRUNING_TOLERANCE = 1e-6  # a node this close to the best answer is discarded
_DUAL_TOLERANCE = 1e-7  # each reduced cost may be wrong by this much
_ROUNDING = 2.0**-42  # relative: costs that agree in more digits than this have been taken for equal


class Scaling:
    """A power of two for a model's costs, which changes no digit of them."""

    def __init__(self, model: LinearModel) -> None:
        self._exponent = _exponent(model.cost)
        self.cost = np.ldexp(model.cost, self._exponent)
        widths = model.upper - model.lower
        self._slack = _PRUNING_TOLERANCE + _DUAL_TOLERANCE * float(np.where(np.isfinite(widths), widths, 1.0).sum())
        # A cost within the tolerances steers nothing, and HiGHS's presolve can lose the best answer over one.
        unseen = (np.abs(self.cost) < 2 * _PRUNING_TOLERANCE) & np.isfinite(widths)
        self._slack += float(np.abs(self.cost[unseen]) @ np.maximum(-model.lower, model.upper)[unseen])
        self.cost[unseen] = 0

    def restore(self, solution: Solution) -> Solution:
        """A solution of the scaled model as one of the original."""
        bound = solution.bound
        if math.isfinite(bound):
            bound = math.ldexp(bound - self._slack - _ROUNDING * abs(bound), -self._exponent)
        duals = None if solution.duals is None else np.ldexp(solution.duals, -self._exponent)
        return replace(solution, duals=duals, bound=bound)


def _exponent(cost: np.ndarray) -> int:
    largest = math.frexp(np.abs(cost).max(initial=0.0))[1]
    if largest > _HIGHEST_EXPONENT:
        return _HIGHEST_EXPONENT - largest
    if np.array_equal(cost, np.rint(cost)):  # whole numbers are already far apart
        return 0
    return max(0, _LOWEST_EXPONENT - largest)
