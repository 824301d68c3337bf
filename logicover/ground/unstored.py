"""The grounder as a `Source`: it keeps each clause's rows, and runs their joins again for every question."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from logicover.ground import queries
from logicover.ground.columns import Layout
from logicover.ground.pattern import pattern_of, stacked, united
from logicover.logic.classify import NormalForm
from logicover.logic.clauses import Clause, Pick
from logicover.query import bindings
from logicover.query.evaluator import Evaluator
from logicover.query.values import Frame
from logicover.runtime.run import Run

_ENTRIES_AT_ONCE = 8_000_000


class GroundingSource:
    """For a cover. Its rows are numbered as those of the stored matrix would be."""

    def __init__(self, form: NormalForm, layout: Layout, nonzeros: float, run: Run) -> None:
        self._layout, self._run = layout, run.unstoppable()
        self.nonzeros = int(nonzeros)
        self._clauses: list[tuple[Clause, Frame]] = []
        ev, demands = Evaluator(layout.store, layout.candidates, run), []
        for rule, clause in form.clauses:
            if not clause.ban:
                names = [binder.name for binder in clause.binders]
                found = bindings.gathered(ev, queries.open_bindings(ev, clause, Frame(1)), names, rule.formula)
                rows = queries.rows_of(ev, clause, found, layout.size)
                self._clauses.append((clause, rows.frame))
                demands.append(rows.nu)
        self.nu = np.concatenate(demands)
        # A gap in the data usually spoils a whole row or column, and is an error whichever pieces are asked for.
        for rows_asked, columns_asked in (len(self.nu), 1), (1, layout.size):
            self.restrict(np.arange(rows_asked), np.arange(columns_asked))

    def restrict(self, rows: np.ndarray, columns: np.ndarray) -> csr_array:
        row_order, column_order = np.argsort(rows), np.argsort(columns)
        matrix = self._sorted_piece(rows[row_order], columns[column_order])
        if (np.diff(rows) < 0).any():
            matrix = matrix[np.argsort(row_order)]
        return matrix[:, np.argsort(column_order)].sorted_indices() if (np.diff(columns) < 0).any() else matrix

    def violated(self, weights: np.ndarray, tolerance: float) -> np.ndarray:
        support = np.flatnonzero(weights)
        pieces = self._pieces(np.arange(len(self.nu)), support)
        return np.concatenate([rows[piece @ weights[support] < self.nu[rows] - tolerance] for rows, piece in pieces])

    def price(self, duals: np.ndarray) -> np.ndarray:
        pieces = self._pieces(np.flatnonzero(duals), np.arange(self._layout.size))
        return sum((duals[rows] @ piece for rows, piece in pieces), np.zeros(self._layout.size))

    def _pieces(self, rows: np.ndarray, columns: np.ndarray) -> Iterator[tuple[np.ndarray, csr_array]]:
        entries = self.nonzeros * len(rows) / len(self.nu) * len(columns) / self._layout.size
        for some in np.array_split(rows, 1 + int(entries / min(_ENTRIES_AT_ONCE, self._run.memory / 100))):
            yield some, self._sorted_piece(some, columns)

    def _sorted_piece(self, rows: np.ndarray, columns: np.ndarray) -> csr_array:
        """Grounds the rows as if these columns were the only candidates."""
        mask = np.zeros(self._layout.size, bool)
        mask[columns] = True
        layout = Layout(self._layout.store, self._layout.selection(mask))
        ev = Evaluator(layout.store, layout.candidates, self._run)
        patterns, start = [], 0
        for clause, frame in self._clauses:
            first, last = np.searchsorted(rows, [start, start + frame.size])
            patterns.append(_pattern(ev, layout, clause, frame.subset(rows[first:last] - start)))
            start += frame.size
        return stacked(patterns, len(columns))


def _pattern(ev: Evaluator, layout: Layout, clause: Clause, frame: Frame) -> csr_array:
    patterns = []
    for hit in clause.hits:
        assert isinstance(hit.target, Pick)
        found = queries.picked(ev, layout, hit.target, queries.search(ev, frame, hit.binders, hit.conditions))
        patterns.append(pattern_of(frame.size, ((block.owners, columns) for block, columns in found)))
    return united(frame.size, patterns)
