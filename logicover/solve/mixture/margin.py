"""`margin`: the covering LP `min Σ w` with `K w ≥ 1`, whose value is 1/ρ. Its rows join as they are violated."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csc_array, csr_array, issparse

from logicover.backends.backend import Backend
from logicover.backends.linear import LinearModel, Status
from logicover.runtime.run import Run
from logicover.solve.cover.restricted import Restricted, scatter, spread
from logicover.solve.mixture.algebra import MOST_DENSE_COLUMNS
from logicover.solve.mixture.master import Fit, Master, MasterFailed
from logicover.solve.mixture.quadratic import on_simplex
from logicover.solve.mixture.responses import Matrix, side_by_side, some_columns

_FEWEST_ROWS = {True: 2000, False: 200}  # that a round may add, to a sparse matrix and to a dense one
_MOST_PIVOTED_CENTRES, _MOST_PIVOTED_ENTRIES = 150, 40_000
_SMALLEST_ENTRY = 1e-9  # that a solver takes notice of
_TOLERANCE = 1e-9


class Margin(Master):
    """Every point is reached by some centre."""

    def __init__(self, log_scale: np.ndarray, backend: Backend) -> None:
        self._backend, self._unit = backend, float(np.exp(log_scale.min()))
        self._needs = np.exp(np.maximum(log_scale.min() - log_scale, -600))  # of each scaled row, for a ρ of one unit
        self._lp: Restricted | None = None
        self._tight, self._is_heavy = np.zeros(0, np.intp), False

    def value(self, sums: np.ndarray) -> float:
        return self._unit * float((sums / self._needs).min())

    def bound(self, duals: np.ndarray, top_score: float) -> float:
        """The duals are not negative, and `a·needs` is 1, so ρ is at most `a·γ`."""
        return self._unit * top_score

    def close(self) -> None:
        if self._lp:
            self._lp.session.close()
        self._lp = None

    def solve(self, matrix: Matrix, keys: np.ndarray, weights: np.ndarray, gap: float, run: Run) -> Fit:
        entries, size = matrix.nnz if issparse(matrix) else np.count_nonzero(matrix), len(keys)
        self._is_heavy |= bool(np.count_nonzero(weights) > _MOST_PIVOTED_CENTRES and entries > _MOST_PIVOTED_ENTRIES)
        if self._is_heavy and size <= MOST_DENSE_COLUMNS and self._backend == Backend():
            cover, duals = self._by_interior_points(matrix, gap, run)
        else:
            cover, duals = self._by_simplex(matrix, keys, run)
        cover = self._mended(matrix, cover)
        weights = cover / cover.sum()
        return Fit(weights, self.value(matrix @ weights), duals / (duals @ self._needs))

    def _by_interior_points(self, matrix: Matrix, gap: float, run: Run) -> tuple[np.ndarray, np.ndarray]:
        """Pivots are slow on a large basis that is far from sparse."""
        size = matrix.shape[1]
        start, rows = np.full(size, 1 / size), side_by_side(matrix, -self._needs[:, None], run)
        level = float((matrix @ start / self._needs).min())
        cost, flat = np.append(np.zeros(size), -1), csc_array((size + 1, size + 1))
        x, duals = on_simplex(flat, cost, np.append(start, -level), size, rows, 1e-3 * gap / self._unit, run)
        return x[:size] / max(x[size], level), duals

    def _by_simplex(self, matrix: Matrix, keys: np.ndarray, run: Run) -> tuple[np.ndarray, np.ndarray]:
        lp, fewest = self._following(matrix, keys, run), _FEWEST_ROWS[issparse(matrix)]
        order = np.argsort(keys)
        places = order[np.minimum(np.searchsorted(keys, lp.columns, sorter=order), len(keys) - 1)]
        live = keys[places] == lp.columns
        lp.columns = np.where(live, lp.columns, -1)  # it misses the rows to come, so it must return as a new one
        lp.session.set_bounds(np.zeros(len(live)), np.where(live, np.inf, 0))
        while True:
            solution = lp.session.solve_lp(run)
            if solution.status is not Status.OPTIMAL or solution.values is None or solution.duals is None:
                run.check()
                why = "it gives no duals" if solution.status is Status.OPTIMAL else solution.note
                raise MasterFailed(f"the solver failed on the margin's LP: {why or solution.status.value}")
            cover = scatter(np.where(solution.values > 1e-12, solution.values, 0)[live], places[live], len(keys))
            violated = np.flatnonzero(matrix @ cover < self._needs - _TOLERANCE)
            if not len(rows := lp.rows_to_add(violated, fewest)):
                break
            lp.add_rows(rows, _entries(matrix, rows)[:, places], self._needs[rows])
        duals = scatter(np.maximum(solution.duals, 0), lp.rows, len(self._needs))
        self._tight = np.flatnonzero(duals)
        return cover, duals

    def _following(self, matrix: Matrix, keys: np.ndarray, run: Run) -> Restricted:
        """The LP with these columns too. It starts afresh when most of its own have left the working set."""
        if self._lp and len(self._lp.columns) <= 3 * len(keys) + 200:
            if len(new := np.flatnonzero(~np.isin(keys, self._lp.columns))):
                entries = _entries(some_columns(matrix, new), self._lp.rows)
                self._lp.add_columns(keys[new], entries, *_terms(len(new)))
            return self._lp
        self.close()
        neediest = np.flatnonzero(self._needs >= 0.5)
        rows = np.union1d(self._tight, spread(neediest, _FEWEST_ROWS[issparse(matrix)]))
        model = LinearModel.at_least(_entries(matrix, rows), self._needs[rows], *_terms(len(keys)))
        self._lp = Restricted(self._backend.open(model, run, matrix.shape[0] * len(keys)), rows, keys)
        return self._lp

    def _mended(self, matrix: Matrix, cover: np.ndarray) -> np.ndarray:
        """A solver's tolerance is absolute, so a row that needs little may get nothing. Its best centre supplies it."""
        shortfall = self._needs - matrix @ cover
        if not len(short := np.flatnonzero(shortfall > 1e-8 * self._needs)):
            return cover
        rows = csr_array(matrix[short])
        best, extra = rows.argmax(axis=1), np.zeros(len(cover))
        np.maximum.at(extra, best, shortfall[short] / rows[np.arange(len(short)), best])
        return cover + extra


def _entries(matrix: Matrix, rows: np.ndarray) -> csr_array:
    entries = csr_array(matrix[rows])
    entries.data[entries.data <= _SMALLEST_ENTRY] = 0
    entries.eliminate_zeros()
    return entries


def _terms(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Costs, and lower and upper bounds."""
    return np.ones(count), np.zeros(count), np.full(count, np.inf)
