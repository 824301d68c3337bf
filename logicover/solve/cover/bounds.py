"""Lower bounds that rest on no solver's word: any non-negative duals give one."""

from __future__ import annotations

import math

import numpy as np

from logicover.model.program import Source
from logicover.runtime.arrays import Float64s, Int32s, Int64s
from logicover.runtime.jit import kernel
from logicover.solve.cover.covering import Covering
from logicover.solve.cover.source import StoredSource


def dual_bound(covering: Covering, source: Source, duals: np.ndarray) -> tuple[float, np.ndarray]:
    """`nu @ y + Σ min(lower r, upper r)` less its rounding error, and the reduced prices `r = price − Aᵀy`."""
    duals = on_grid(duals)
    reduced = covering.price - source.price(duals)
    gained = math.fsum((source.nu * duals)[duals > 0])
    lost = -math.fsum(reduced[covering.allowed & (reduced < 0)])  # a taken column has no price, so its r ≤ 0
    return gained - lost - 2.0**-51 * (gained + lost), reduced


def on_grid(duals: np.ndarray) -> np.ndarray:
    """Non-negative multiples of a power of two so coarse that every signed sum of them is exact."""
    duals = np.where(np.isfinite(duals) & (duals > 0), duals, 0.0)
    exponent = math.frexp(duals.sum())[1] - 52
    return np.ldexp(np.floor(np.ldexp(duals, -exponent)), exponent)


def ascent_bound(covering: Covering) -> float:
    """A bound in a few passes: columns share their prices among their rows, then each row takes what is left."""
    pattern = covering.pattern
    slack = np.where(covering.allowed & ~covering.taken, covering.price, np.inf)
    share = slack / np.maximum(pattern.count_rows(covering.need > 0), 1)
    duals = np.zeros(len(covering.need))
    rows = np.flatnonzero(covering.need)
    ascend = _raise_duals.sized(4 * pattern.size)
    ascend(pattern.row_start, pattern.columns, rows, share, slack, duals)
    ascend(pattern.row_start, pattern.columns, rows, slack, slack, duals)
    return dual_bound(covering, StoredSource(covering.program), duals)[0]


@kernel
def _raise_duals(
    row_start: Int64s,
    columns: Int32s,
    rows: Int64s,
    offer: Float64s,
    slack: Float64s,
    duals: Float64s,
) -> None:
    """Raise each row's dual by the least offer of its columns, and charge that to their slack."""
    for row in rows:
        rise = math.inf
        for entry in range(row_start[row], row_start[row + 1]):
            rise = min(rise, offer[columns[entry]])
        if rise > 0:
            duals[row] += rise
            for entry in range(row_start[row], row_start[row + 1]):
                slack[columns[entry]] -= rise
