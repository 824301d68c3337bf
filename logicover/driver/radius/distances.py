"""The level at which a column first reaches a row, through the evaluator. It need not be a metric."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from logicover.query.cheapest import least_of_each
from logicover.query.evaluator import Evaluator
from logicover.query.joins.pairs import NO_LIMIT
from logicover.query.joins.planner import plan
from logicover.query.joins.sides import Sides
from logicover.query.prepare import prepare, prepare_search
from logicover.query.values import Frame, number
from logicover.syntax import nodes as n

_LIMIT = "the limit"  # no spec can use this as a name


class NearestColumns(NamedTuple):
    levels: np.ndarray  # ∞ for a row that no column reaches
    columns: np.ndarray  # −1 there


class Distances:
    """Rows are those of a frame, and columns the candidates of the one chosen set."""

    def __init__(
        self, ev: Evaluator, rows: Frame, member: n.Binder, term: n.Node, conditions: Sequence[n.Node], sign: int
    ) -> None:
        self._ev, self._rows, self._name, self._sign = ev, rows, member.name, sign
        self._domain, self._term = ev.domain(member.range), prepare(term)
        _, self._conditions = prepare_search([member], conditions)
        self._in_reach = n.Compare("≤" if sign > 0 else "≥", self._term, n.Var(_LIMIT), span=term.span)
        self.height, self.width = rows.size, self._domain.size
        self.between(np.zeros(0, np.intp), np.zeros(0, np.intp))  # checks the types, which a join takes for granted

    def between(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Pair by pair, and ∞ where no finite level will do."""
        passed, undefined = self._ev.not_false(self._conditions, self._paired(rows, columns))
        self._ev.store.require_defined(undefined)
        if len(passed) == len(rows):
            return np.fmin(self._levels(rows, columns), np.inf)
        levels = np.full(len(rows), np.inf)
        levels[passed] = np.fmin(self._levels(rows[passed], columns[passed]), np.inf)
        return levels

    def within(
        self, rows: np.ndarray, limits: np.ndarray | float, columns: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Blocks of positions in `rows` and in the sorted `columns`, of the pairs at or below each row's limit."""
        limit = self._sign * np.minimum(np.broadcast_to(limits, len(rows)), np.finfo(float).max)
        frame = self._rows.take(rows).bind(_LIMIT, number(limit))
        sides = Sides.of(self._ev, frame, self._name, self._domain.take(columns))
        for pairs in plan(sides, [*self._conditions, self._in_reach]).pairs(np.arange(len(rows)), NO_LIMIT):
            self._ev.store.require_defined(pairs.undefined)
            yield pairs.rows, pairs.columns

    def levels_within(self, rows: np.ndarray, limit: float, columns: np.ndarray) -> Iterator[np.ndarray]:
        return (self._levels(rows[i], columns[j]) for i, j in self.within(rows, limit, columns))

    def nearest(self, rows: np.ndarray, limits: np.ndarray | float, columns: np.ndarray) -> NearestColumns:
        """Among the columns within each row's limit."""
        found = NearestColumns(np.full(len(rows), np.inf), np.full(len(rows), -1))
        for i, j in self.within(rows, limits, columns):
            levels = self._levels(rows[i], columns[j])
            best = least_of_each(i, levels)
            found.levels[i[best]], found.columns[i[best]] = levels[best], columns[j[best]]
        return found

    def _paired(self, rows: np.ndarray, columns: np.ndarray) -> Frame:
        return self._rows.take(rows).bind(self._name, self._domain.at(columns))

    def _levels(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        self._ev.run.check()
        value = self._ev.number(self._term, self._paired(rows, columns)).full(len(rows))
        self._ev.store.require_defined(value.undefined)
        return self._sign * value.data
