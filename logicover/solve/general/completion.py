"""Values for the helpers that go with a choice of candidates, so that a solver can start from it."""

from __future__ import annotations

import numpy as np

from logicover.model.program import Nearest, Program

_DEEPEST_NESTING = 8
_TOLERANCE = 1e-9


def completed(program: Program, chosen: np.ndarray) -> np.ndarray | None:
    """Each `min` takes its cheapest option, and each other helper is on if its rows allow. None if a row then fails."""
    values = program.upper.astype(np.float64)
    values[: program.candidates] = chosen
    adjustable = np.arange(len(values)) >= program.candidates
    for nearest in program.nearest:
        _assign(nearest, program.cost[nearest.helpers], values)
        adjustable[nearest.helpers] = adjustable[nearest.fallbacks] = False
    for _ in range(_DEEPEST_NESTING):
        broken = program.A[np.flatnonzero(program.A @ values < program.nu - _TOLERANCE)]
        if not broken.shape[0]:
            return values
        culprits = broken.indices[(broken.data < 0) & (adjustable & (values > program.lower))[broken.indices]]
        if not len(culprits):
            break
        values[culprits] = program.lower[culprits]
    return None


def _assign(nearest: Nearest, cost: np.ndarray, values: np.ndarray) -> None:
    options = np.flatnonzero((values[nearest.picks] > 0) & (values[nearest.helpers] > 0))
    options = options[np.lexsort((cost[options], nearest.terms[options]))]
    served, first = np.unique(nearest.terms[options], return_index=True)
    values[nearest.helpers] = 0.0
    values[nearest.helpers][options[first]] = 1.0
    values[nearest.fallbacks][served] = 0.0
