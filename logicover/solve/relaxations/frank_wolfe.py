"""A bound for concave gains on sums of decisions, by Frank and Wolfe's method. It never builds a row of tangents.

The tangents at a fractional choice give each decision a gain, and so does any average of them. The best choice for
those gains under the longest rows is a bound, and the fractional choice takes a step towards it.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from logicover.model.affine import Affine
from logicover.model.concave import Concave
from logicover.model.domain import Domain
from logicover.model.model import Model
from logicover.runtime.arrays import Float64Matrix, Float64s, Int32s, Int64s
from logicover.runtime.jit import lean
from logicover.solve.core.scheduler import Work
from logicover.solve.core.worker import Context, Offer, Post, Worker
from logicover.solve.cover.search.lagrangian import lowest
from logicover.solve.exact.mip import is_small
from logicover.solve.relaxations.lagrangian import best_dual

_MOST_ROWS = 64
_FIRST_GUIDE, _MOST_STEPS, _UNTIMED_STEPS = 8, 600, 60
_SETTLED = 0.002  # of the gap, gained over the last third of the steps
_ROUNDING = 1e-11


class Fractions(NamedTuple):
    """A fractional choice, for other workers to follow."""

    weights: np.ndarray
    reduced: np.ndarray

    def promising(self, share: float, random: np.random.Generator) -> np.ndarray:
        noise = np.abs(self.reduced) * random.uniform(-0.3, 0.3, len(self.weights))
        return lowest(self.reduced + noise, int(share * self.weights.sum()) + 20) | (self.weights > 0.3)


def is_concave_gain(model: Model) -> bool:
    """Whether the only defined values are smooth curves of decisions, and only the cost holds them."""
    if not model.definitions or not all(isinstance(each, Concave) for each in model.definitions):
        return False
    return not model.inputs()[model.decisions :].any() and not model.connectivity.size


@lean
def _add_gains(
    starts: Int32s | Int64s,
    columns: Int32s | Int64s,
    data: Float64s,
    alone: Float64s,
    tangents: Float64Matrix,
    gains: Float64s,
) -> float:
    """As `Concave.tangents`, times each curve's worth and summed. Returns the constant that negative entries add."""
    constant = 0.0
    for row in range(len(tangents)):
        reach, slope, start, worth = tangents[row, 0], tangents[row, 1], tangents[row, 2], tangents[row, 3]
        for entry in range(starts[row], starts[row + 1]):
            size = abs(data[entry])
            gain = worth * (max(alone[entry] - start, 0.0) if size > reach else slope * size)
            gains[columns[entry]] += gain if data[entry] > 0 else -gain
            constant += 0.0 if data[entry] > 0 else gain
    return constant


class _Gains:
    """Of one run of curves."""

    def __init__(self, model: Model, curves: Concave, worth: np.ndarray) -> None:
        self._curves, self._worth, sums = curves, worth, curves.sums
        self._low, self._by_column = model.domain.range_of(sums)[0], sums.over(model.decisions).tocsc()
        self._alone = curves.of(self._low[sums.rows] + np.abs(sums.matrix.data), sums.rows)
        self._negated = np.bincount(sums.matrix.indices[sums.matrix.data < 0], minlength=model.decisions) > 0

    def add(self, weights: np.ndarray, gains: np.ndarray) -> float:
        """Adds what each decision gains on the tangents at these weights, and returns their constant."""
        curves, matrix, used = self._curves, self._curves.sums.matrix, np.flatnonzero((weights > 0) | self._negated)
        few = replace(curves, sums=Affine.of_matrix(self._by_column[:, used].tocsr(), curves.sums.constant))
        knots = few.knots_at(Domain.of(len(used)), weights[used])
        slopes = curves.slope(knots)
        starts = curves.of(knots) - slopes * (knots - self._low)
        tangents = np.column_stack([knots - self._low, slopes, starts, self._worth])
        arguments = matrix.indptr, matrix.indices, matrix.data, self._alone, tangents, gains
        return float(self._worth @ starts + _add_gains.sized(50 * matrix.nnz)(*arguments))


class _LongRows:
    """The other rows are left out, which keeps the bound true."""

    def __init__(self, model: Model) -> None:
        rows = model.rows()
        self._rows = rows.where(lowest(-rows.lengths, _MOST_ROWS))
        self._matrix, self._duals = self._rows.over(model.decisions), np.zeros(self._rows.size)

    def least(self, cost: np.ndarray) -> tuple[float, np.ndarray]:
        """A bound on the least cost of a choice, and the reduced costs behind it."""
        matrix, duals, reduced = self._matrix, self._duals, cost - self._matrix.T @ self._duals
        for row in [*range(len(duals))] * min(len(duals), 2):
            columns, entries = (
                part[matrix.indptr[row] : matrix.indptr[row + 1]] for part in (matrix.indices, matrix.data)
            )
            without = reduced[columns] + duals[row] * entries
            duals[row] = best_dual(without, entries, np.ones(len(columns)), -self._rows.constant[row], duals[row])
            reduced[columns] = without - duals[row] * entries
        reduced, paid = cost - matrix.T @ duals, duals * self._rows.constant
        error = _ROUNDING * (np.abs(cost).sum() + np.abs(paid).sum())
        return float(np.minimum(reduced, 0).sum() - paid.sum() - error), reduced


def _steps(context: Context, post: Post, random: np.random.Generator) -> Work:
    model, count, known = context.model, context.model.decisions, context.incumbent.answer
    parts = [_Gains(model, c, -model.cost[span]) for c, span in model.spans() if isinstance(c, Concave)]
    weights, rows, averaged_rows = np.zeros(count) if known is None else known * 1.0, _LongRows(model), _LongRows(model)
    mean_cost, mean_constant, bounds = np.zeros(count), 0.0, [-np.inf]
    for step in range(_MOST_STEPS if context.run.timed else _UNTIMED_STEPS):
        gains = np.zeros(count)
        constant, cost = model.offset - sum(part.add(weights, gains) for part in parts), model.cost[:count] - gains
        # The first tangents may be far too steep, so the average soon forgets them.
        share = 4 / (step + 4)
        mean_cost, mean_constant = (
            mean_cost + share * (cost - mean_cost),
            mean_constant + share * (constant - mean_constant),
        )
        (least, reduced), (mean_least, mean_reduced) = rows.least(cost), averaged_rows.least(mean_cost)
        bound = max(
            constant + least - _ROUNDING * abs(constant), mean_constant + mean_least - _ROUNDING * abs(mean_constant)
        )
        weights = weights + 2 / (step + 4) * ((reduced < 0) - weights)
        weights[weights < 1e-3] = 0
        bounds.append(max(bounds[-1], bound if np.isfinite(bound) else -np.inf))
        post(Offer(bound=bounds[-1], relaxation=Fractions(weights, mean_reduced) if step >= _FIRST_GUIDE else None))
        yield 3 * model.nonzeros + 50_000
        gap = min(context.incumbent.cost - bounds[-1], abs(bounds[-1]))
        if step > 3 * _FIRST_GUIDE and bounds[-1] - bounds[2 * step // 3] <= _SETTLED * gap:
            return


FRANK_WOLFE = Worker(
    "frank-wolfe", _steps, 1.0, accepts=lambda context: not is_small(context) and context.derived(is_concave_gain)
)
