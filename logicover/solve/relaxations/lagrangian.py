"""A Lagrangian bound for any rows. Steps are taken on a core of columns, and the bound is computed over all of them."""

from __future__ import annotations

import copy
import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from logicover.model.affine import Affine
from logicover.model.blocks import Conflicts
from logicover.model.concave import has_tangents, tangent_cuts
from logicover.model.model import Model
from logicover.model.view import View
from logicover.solve.core.scheduler import Work
from logicover.solve.core.worker import Context, Offer, Post, Worker
from logicover.solve.cover.search.cover import INDEX, Cover
from logicover.solve.cover.search.lagrangian import lowest
from logicover.solve.relaxations.cliques import Cliques
from logicover.solve.relaxations.multipliers import STEPS_A_ROUND, Multipliers
from logicover.solve.relaxations.separators import Separators

_WIDE = 8  # columns for each that an answer uses, past which a core pays
_LONGEST_ROWS, _STEEPEST_ROWS = 3, 24
_TIMED_ROUNDS, _UNTIMED_ROUNDS = 2000, 100
_LATE = 0.65  # the share of the time after which a rough relaxation is better than none
_LEAST_VIOLATION = 0.002  # of a tangent, as a share of the curve's value
_EPSILON = 2.0**-52


class Relaxation:
    """`weights` are the columns' fractional values, as shares of their ranges. The bound holds for any `duals` ≥ 0.

    Once they are set, arrays are replaced and never written to, so another thread may read a shallow copy.
    """

    def __init__(self, model: Model, known: np.ndarray) -> None:
        """`known` is any choice, and best a good one."""
        self.view = view = View.of(model, Conflicts).requiring(tangent_cuts(model, model.values(known)))
        self.decisions, pairs = model.decisions, model.block(Conflicts).pairs
        self._cliques = Cliques(pairs, model.decisions) if len(pairs) else None
        self._separators = Separators(model) if model.connectivity.size else None
        self._lower, self._width = view.columns.lower, view.columns.upper - view.columns.lower
        self._set_rows(view.A, view.nu)
        self.weights = (view.columns_at(known) - self._lower) / np.maximum(self._width, 1e-300)
        self.duals, self.reduced, self.bound = np.zeros(len(view.nu)), view.cost, -math.inf
        self._scale, self._balance = np.zeros(0), 1.0
        self._steps: tuple[Multipliers, np.ndarray, np.ndarray] | None = None
        number = np.arange(len(view.cost))
        defined = (number >= model.decisions) & (number < model.domain.size)
        wide = np.count_nonzero(~defined) > _WIDE * np.count_nonzero(self.weights[~defined]) + 2000
        self._always = defined | (self.weights > 0) | (not wide)
        self._always[self._links.parents] = True
        self._core = self._first_core() if wide else self._always

    def _first_core(self) -> np.ndarray:
        """Each row that asks for columns gets its linked ones that beat what it pays now, and the next two cheapest."""
        core, cost, asking = self._always.copy(), self.view.cost, np.flatnonzero((self._nu >= 0) & (self._lengths > 2))
        rows = Affine.of_matrix(self._A[asking], np.zeros(len(asking)))
        columns, linked = rows.matrix.indices, np.zeros(len(core), bool)
        linked[self._links.children] = True
        paid = rows.reduce(
            np.maximum, np.where((rows.matrix.data > 0) & (self.weights > 0)[columns], cost[columns], -np.inf), -np.inf
        )
        core[columns[(cost[columns] < paid[rows.rows]) & (rows.matrix.data > 0) & linked[columns]]] = True
        for _ in range(2):
            core |= self._best_of_each_row(
                np.where(core, np.inf, cost - 1e-9 * np.diff(self._by_column.indptr)), asking
            )
        return core

    def _set_rows(self, A: csr_array, nu: np.ndarray) -> None:
        self._A, self._nu, self._by_column, rows = A, nu, A.T.tocsr(), Affine.of_matrix(A, -nu)
        self._sizes = np.abs(nu) + abs(A) @ (np.abs(self._lower) + self._width)
        self._links, self._lengths = _Links.of(rows, self._width), rows.lengths

    @property
    def estimate(self) -> float:
        """The cost of the fractional choice."""
        return self.view.offset + float(self.view.cost @ (self._lower + self._width * self.weights))

    def promising(self, share: float, random: np.random.Generator) -> np.ndarray:
        """The decisions that it uses, and by their reduced costs `share` more for each that an answer would have."""
        count, links = self.decisions, self._links
        weights, reduced = self.weights[:count], self.reduced.copy()
        reduced[links.children] -= self.duals[links.rows]
        rank = np.where(weights > 1e-3, -np.inf, reduced[:count] * random.uniform(0.7, 1.4, count))
        linked = (links.children < count) & (links.parents < count)
        sites = np.flatnonzero(np.bincount(links.parents[linked]))
        # Sites are ranked among themselves, and a decision is of no use without its site.
        best = lowest(rank[sites], int(np.count_nonzero(rank[sites] == -np.inf) + weights[sites].sum()))
        rank[sites] = np.where(best, -np.inf, np.inf)
        rank[links.children[linked][rank[links.parents[linked]] == np.inf]] = np.inf
        return lowest(rank, int(np.count_nonzero(rank == -np.inf) + share * weights.sum()) + 20) & (rank < np.inf)

    def advance(self, steps: int) -> Work:
        """Take so many steps, price all the columns, and renew the core."""
        if self._steps is None:
            self._steps = self._restricted()
        multipliers, rows, columns = self._steps
        steps = max(
            steps, min(40 * self._A.nnz // max(multipliers.cover.size, 1), 2 * steps)
        )  # so that pricing is cheap beside them
        for _ in range(math.ceil(steps / STEPS_A_ROUND)):
            multipliers.advance()
            yield STEPS_A_ROUND * multipliers.cover.size // 2
        self.weights = np.zeros(len(self._core))
        self.duals = np.zeros(len(self._nu))
        self._balance = multipliers.balance
        self.weights[columns], self.duals[rows] = multipliers.weights, multipliers.duals * self._scale[rows]
        self.reduced = self.view.cost - self._by_column @ self.duals
        self.bound = max(self.bound, self._polished_bound())
        self._renew()
        yield 3 * self._A.nnz + 20 * len(self.weights)

    def _restricted(self) -> tuple[Multipliers, np.ndarray, np.ndarray]:
        """Steps on the core, and on the rows that it could break."""
        columns = np.flatnonzero(self._core)
        width, need = self._width[columns], self._nu - self._A @ self._lower
        part = self._by_column[columns]
        part.data *= np.repeat(width, np.diff(part.indptr))
        least, used = (np.bincount(part.indices, side, len(need)) for side in (np.minimum(part.data, 0), None))
        rows = np.flatnonzero((least < need) & (used > 0))
        by_row, cost = part.T.tocsr()[rows], self.view.cost[columns] * width
        self._scale = np.zeros(len(need))
        self._scale[rows] = _dual_sizes(by_row, cost)
        by_row.data *= np.repeat(self._scale[rows], np.diff(by_row.indptr))
        by_column = by_row.T.tocsr()
        lists = [array.astype(INDEX) for matrix in (by_row, by_column) for array in (matrix.indptr, matrix.indices)]
        pattern = Cover._make([*lists, need[rows] * self._scale[rows], cost])
        start = self.weights[columns], self.duals[rows] / self._scale[rows]
        return Multipliers(pattern, *start, self._balance, (by_row.data, by_column.data)), rows, columns

    def _polished_bound(self) -> float:
        """The duals of the links, and then of the longest rows and those furthest off, are first set to their best."""
        duals, reduced, links, A = self.duals.copy(), self.reduced.copy(), self._links, self._A
        change = np.maximum(-reduced[links.children], -duals[links.rows])
        duals[links.rows] += change
        reduced[links.children] += change
        reduced -= np.bincount(links.parents, change, len(reduced))
        lack = self._nu - A @ (self._lower + self._width * (reduced < 0))
        steepness = np.where(
            (lack > 0) | (duals > 0), np.abs(lack) * self._lengths / np.maximum(self._sizes, 1e-300), 0
        )
        for row in np.flatnonzero(lowest(-self._lengths, _LONGEST_ROWS) | lowest(-steepness, _STEEPEST_ROWS)):
            columns, entries = (array[A.indptr[row] : A.indptr[row + 1]] for array in (A.indices, A.data))
            without = reduced[columns] + duals[row] * entries
            need = self._nu[row] - entries @ self._lower[columns]
            duals[row] = best_dual(without, entries, self._width[columns], need, duals[row])
            reduced[columns] = without - duals[row] * entries
        return self.bound_from(np.maximum(duals, 0))

    def bound_from(self, duals: np.ndarray) -> float:
        """`nu @ y + Σ min(lower r, upper r)` with `r = cost − Aᵀy`, less its rounding error."""
        reduced = self.view.cost - self._by_column @ duals
        at = self._lower + self._width * (reduced < 0)
        size = duals @ self._sizes + np.abs(self.view.cost) @ np.abs(at) + abs(self.view.offset)
        error = _EPSILON * (np.diff(self._by_column.indptr).max(initial=0) + 64) * size
        bound = self.view.offset + (self._nu * duals).sum() + (reduced * at).sum() - error
        return float(bound) if math.isfinite(bound) else -math.inf

    def _best_of_each_row(self, scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Marks the column of least score among the positive entries of each of some rows."""
        some = Affine.of_matrix(self._A[rows], np.zeros(len(rows)))
        own = np.where(some.matrix.data > 0, scores[some.matrix.indices], np.inf)
        best = np.flatnonzero((own == np.repeat(some.reduce(np.minimum, own, np.inf), some.lengths)) & (own < np.inf))
        marked = np.zeros(len(scores), bool)
        marked[
            some.matrix.indices[best[np.diff(np.searchsorted(some.matrix.indptr, best, "right"), prepend=-1) > 0]]
        ] = True
        return marked

    def _renew(self) -> None:
        """Underpriced columns join the core and the dearest idle ones leave. Violated cuts join the rows."""
        if not self._always.all():
            reduced, core = self.reduced.copy(), self._core.copy()
            reduced[self._links.children] -= self.duals[self._links.rows]
            wanted = np.flatnonzero((reduced < 0) & ~core)
            if len(wanted):
                joining = self._best_of_each_row(reduced, np.flatnonzero((self.duals > 0) & (self._lengths > 2)))
                joining[wanted[lowest(reduced[wanted], int(core.sum()) // 2)]] = True
                idle = np.flatnonzero(core & (self.weights == 0) & (reduced > 0))
                core[idle[lowest(-reduced[idle], len(idle) // 5)]] = False
                self._core, self._steps = core | joining | self._always, None
                if self._core.mean() > 0.8:
                    self._core = self._always = np.ones(len(core), bool)
        if (cuts := self._violated_cuts()).size:
            kept = np.flatnonzero((np.arange(len(self._nu)) < len(self.view.nu)) | (self.duals > 0))
            A = vstack([self._A[kept], cuts.over(len(self.weights))], format="csr")
            self._set_rows(A, np.append(self._nu[kept], -cuts.constant))
            self.duals, self._steps = np.append(self.duals[kept], np.zeros(cuts.size)), None

    def _violated_cuts(self) -> Affine:
        cuts, expressions = [], self.view.expressions
        if self._cliques:
            cliques = self._cliques.violated(self.weights[: self.decisions], 20 * self._A.nnz + 10**7)
            cuts.append(Affine.of_matrix(-cliques, np.ones(cliques.shape[0])))
        if self._separators:
            values = expressions.at(self._lower + self._width * self.weights)
            cuts.append(self._separators.violated(values).substituted(expressions))
        if has_tangents(self.view.model):
            values = expressions.at(self._lower + self._width * self.weights)
            cuts.append(tangent_cuts(self.view.model, values, _LEAST_VIOLATION).substituted(expressions))
        return Affine.stacked(cuts)


class _Links(NamedTuple):
    """Rows `child ≤ parent`, one for each child."""

    rows: np.ndarray
    children: np.ndarray
    parents: np.ndarray

    @classmethod
    def of(cls, rows: Affine, width: np.ndarray) -> _Links:
        found = np.flatnonzero((rows.lengths == 2) & (rows.constant == 0))
        first, data, columns = rows.matrix.indptr[found], rows.matrix.data, rows.matrix.indices
        child, parent = first + (data[first] > 0), first + (data[first] < 0)
        is_link = (data[child] == -1) & (data[parent] == 1) & (width[columns[child]] == 1)
        last = np.full(len(width), -1)
        last[columns[child[is_link]]] = np.flatnonzero(is_link)
        last = last[last >= 0]
        return cls(found[last], columns[child[last]], columns[parent[last]])


def _dual_sizes(matrix: csr_array, cost: np.ndarray) -> np.ndarray:
    """A guess at each row's dual, to scale it by: from the costs of its columns, or else from their other rows."""
    sizes, worth, found = abs(matrix), np.abs(cost), np.zeros(matrix.shape[0])
    for _ in range(3):
        amounts = sizes @ (worth > 0)
        pattern = csr_array((np.ones(sizes.nnz), sizes.indices, sizes.indptr), sizes.shape)
        found = np.where((found == 0) & (amounts > 0), pattern @ worth / np.maximum(amounts, 1e-300), found)
        if found.all():
            break
        worth = found @ sizes
    return found if found.all() else np.where(found > 0, found, 1 / sizes.max(axis=1).toarray())


def best_dual(reduced: np.ndarray, entries: np.ndarray, width: np.ndarray, need: float, otherwise: float) -> float:
    """The y ≥ 0 with the greatest `need y + Σ width min(0, reduced − y entries)`, if there is one."""
    slope = need - (entries * width)[(reduced < 0) | ((reduced == 0) & (entries > 0))].sum()
    if slope <= 0:
        return 0.0
    turns = reduced / entries
    order = np.flatnonzero(turns > 0)
    sizes = np.abs(entries * width)
    if len(order) and not np.ptp(sizes[order]) and 0 < slope <= sizes[order[0]] * len(order):  # as in a count
        rank = min(math.ceil(slope / sizes[order[0]]), len(order)) - 1
        return float(np.partition(turns[order], rank)[rank])
    order = order[np.argsort(turns[order])]
    place = np.searchsorted(np.cumsum(sizes[order]), slope)
    return float(turns[order[place]]) if place < len(order) else otherwise


def _relax(context: Context, post: Post, random: np.random.Generator) -> Work:
    """Until the bound has all but stopped closing the gap. Others get the relaxation once it is a fair guide."""
    incumbent, model = context.incumbent, context.model
    relaxation = Relaxation(model, np.zeros(model.decisions, bool) if incumbent.answer is None else incumbent.answer)
    bounds: list[float] = []
    while len(bounds) < (_TIMED_ROUNDS if context.run.timed else _UNTIMED_ROUNDS):
        yield from relaxation.advance(80)
        bounds.append(bound := relaxation.bound)
        height = bound - model.objective.floor
        gap = abs(height) if incumbent.cost == math.inf else incumbent.cost - bound
        gained, error = bound - bounds[2 * len(bounds) // 3 - 1], abs(relaxation.estimate - bound)
        settled = len(bounds) > 5 and gained <= 0.003 * gap and error <= 0.05 * gap
        close = len(bounds) > 3 and max(gained, error) <= 0.02 * height
        late = context.spent > _LATE or len(bounds) >= _UNTIMED_ROUNDS
        post(Offer(bound=bound, relaxation=copy.copy(relaxation) if settled or close or late else None))
        if settled:
            return


RELAXATION = Worker("relaxation", _relax, 1.5, ready=lambda context: "greedy" in context.finished)
