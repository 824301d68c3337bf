"""Covers guided by the multipliers: take the columns that the relaxation wants most, solve it again, and repeat."""

from __future__ import annotations

from collections.abc import Generator

import numpy as np

from logicover.runtime.arrays import Bools, Float64s, Int32s, Int64s
from logicover.runtime.jit import lean
from logicover.solve.cover.search.cover import Cover
from logicover.solve.cover.search.lagrangian import Lagrangian

_SURE = 0.9
_STEPS_A_STAGE = 100


def dive(
    relaxation: Lagrangian, known: np.ndarray, fixed: np.ndarray, pace: float, random: np.random.Generator
) -> Generator[int, None, np.ndarray]:
    """Yields its work, and returns a feasible choice that holds `fixed`, perhaps with members to spare.

    A stage takes `pace` of what is left. `known` is any feasible choice.
    """
    chosen, columns = fixed.copy(), np.arange(len(known))
    while True:
        left = relaxation.cover.rest(chosen[columns], np.ones(len(columns), bool))
        columns = columns[left.columns]
        if not left.cover.height:
            return chosen
        relaxation = relaxation.on(left)
        while relaxation.steps < _STEPS_A_STAGE:
            yield relaxation.advance(known[columns])
        weights = relaxation.weights
        wanted = np.flatnonzero((weights > 0) | known[columns])
        order = wanted[np.argsort(-weights[wanted] - 0.1 * random.random(len(wanted)))]
        count = max(int((weights > _SURE).sum()), 1 + int(pace * weights.sum()))
        picked = np.zeros(len(columns), bool)
        _pick_apart.compiled(left.cover, order[:count], left.cover.need.copy(), relaxation.duals, picked)
        chosen[columns[picked]] = True


@lean
def _pick_apart(cover: Cover, order: Int64s, need: Int32s, duals: Float64s, picked: Bools) -> None:
    """Pick columns in order, but none that an earlier pick has robbed of much of its worth."""
    for column in order:
        wasted = 0.0
        for entry in range(cover.column_start[column], cover.column_start[column + 1]):
            wasted += duals[cover.rows[entry]] if need[cover.rows[entry]] <= 0 else 0.0
        if wasted <= 0.05 * cover.price[column]:
            picked[column] = True
            for entry in range(cover.column_start[column], cover.column_start[column + 1]):
                need[cover.rows[entry]] -= 1
