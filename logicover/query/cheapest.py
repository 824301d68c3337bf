"""The cheapest pairs of a row and a candidate, by a term of both, without a look at the others."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from logicover.query.domain import Domain
from logicover.query.joins.pairs import NO_LIMIT
from logicover.query.joins.planner import plan
from logicover.query.joins.sides import Sides
from logicover.query.values import Frame, number
from logicover.runtime.arrays import Float64Matrix, Float64s, Int32Matrix, Int64s
from logicover.runtime.jit import lean
from logicover.runtime.run import Run
from logicover.syntax import nodes as n

if TYPE_CHECKING:
    from logicover.query.evaluator import Evaluator

_LIMIT = "the limit"  # no spec can use this as a name
_FINER_BLOCKS = 4  # each pair gets a term too, and its temporaries should stay in the cache
_PAIRS_A_ROUND = 12  # for each row

Listing = Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]
"""Blocks of rows, columns and costs, sorted by row. All the pairs of a row come in one block."""


@dataclass(frozen=True, eq=False)
class PairCosts:
    """A pair costs `sign × term` if it passes the tests, which must be defined everywhere, as the term must."""

    ev: Evaluator
    frame: Frame
    variable: str
    domain: Domain
    tests: tuple[n.Node, ...]
    term: n.Node
    sign: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.frame.size, self.domain.size

    def part(self, rows: np.ndarray, columns: np.ndarray, run: Run) -> PairCosts:
        """Of these rows and columns, which are sorted, and numbered anew."""
        domain = self.domain if len(columns) == self.domain.size else self.domain.take(columns)
        ev = type(self.ev)(self.ev.store, self.ev.selection, run)
        return replace(self, ev=ev, frame=self.frame.subset(rows), domain=domain)

    def below(self, limits: np.ndarray | None, ordered: bool = False) -> Listing:
        """The pairs that cost less than their row's limit. Without limits, all of them. If `ordered`, by column."""
        frame, tests, ev = self.frame, list(self.tests), copy.copy(self.ev)
        ev.sorts_columns, ev.store = ordered, copy.copy(ev.store)  # which shares its caches
        ev.store.tuning = replace(ev.store.tuning, block=max(1, ev.store.tuning.block // _FINER_BLOCKS))
        if limits is not None:
            frame = frame.bind(_LIMIT, number(self.sign * limits))
            tests.append(n.Compare("<" if self.sign > 0 else ">", self.term, n.Var(_LIMIT), span=self.term.span))
        sides = Sides.of(ev, frame, self.variable, self.domain)
        for pairs in plan(sides, tests).pairs(np.arange(frame.size), NO_LIMIT):
            terms = self.ev.number(self.term, sides.paired(pairs.rows, pairs.columns)).full(len(pairs.rows)).data
            yield pairs.rows, pairs.columns, terms if self.sign > 0 else -terms

    def between(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The cost of each pair, or ∞ if it has none."""
        frame = Sides.of(self.ev, self.frame, self.variable, self.domain).paired(rows, columns)
        passed, costs = self.ev.not_false(self.tests, frame)[0], np.full(len(rows), np.inf)
        costs[passed] = self.sign * self.ev.number(self.term, frame.subset(passed)).full(len(passed)).data
        return np.fmin(costs, np.inf)

    def contenders(self, limits: Callable[[], np.ndarray], count: int = 1, ordered: bool = False) -> Listing:
        """Pairs that include each row's `count` cheapest, if `limits` gives the last of those so far.

        The best of a random sample is beaten by about g members of a sample g times larger. So each round asks the
        planner only for the pairs that beat the best so far, and the last round completes the columns.
        """
        height, width = self.shape
        shuffled, growth = np.random.default_rng(0).permutation(width), max(4, _PAIRS_A_ROUND // count)
        sizes = [width]
        while sizes[-1] > growth * count and sizes[-1] * height > self.ev.store.tuning.block // 32:
            sizes.append(sizes[-1] // growth)
        for start, stop in zip([0, *sizes[:0:-1]], sizes[::-1], strict=True):
            columns = np.sort(shuffled[start:stop])
            sample = replace(self, domain=self.domain.take(columns))
            for rows, found, costs in sample.below(limits() if start else None, ordered):
                yield rows, columns[found], costs

    def cheapest(self, count: int, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's `count` least costs in order, and their columns. The limit and −1 fill any places left."""
        best, at = np.repeat(limits[:, None], count, axis=1), np.full((len(limits), count), -1, np.int32)
        for rows, columns, costs in self.contenders(lambda: best[:, -1].copy(), count):
            _insert.compiled(best, at, rows, columns, np.ascontiguousarray(costs))
        return best, at


def least_of_each(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The position of the first least value in each group. Groups ascend from 0 or more, and no value is NaN."""
    if not len(groups):
        return np.zeros(0, np.intp)
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    least = np.repeat(np.minimum.reduceat(values, starts), np.diff(starts, append=len(groups)))
    ties = np.flatnonzero(values == least)
    return ties[np.diff(groups[ties], prepend=-1) != 0]


@lean
def _insert(best: Float64Matrix, at: Int32Matrix, rows: Int64s, columns: Int64s, costs: Float64s) -> None:
    for pair in range(len(rows)):
        row, cost, place = rows[pair], costs[pair], best.shape[1] - 1
        if cost < best[row, place]:
            while place > 0 and cost < best[row, place - 1]:
                best[row, place], at[row, place] = best[row, place - 1], at[row, place - 1]
                place -= 1
            best[row, place], at[row, place] = cost, columns[pair]
