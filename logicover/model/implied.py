"""Decisions that only record what others achieve, as the served T does in `∀ x ∈ T: ∃ c ∈ S: …`, made defined values.

Such a decision has a side that the cost and most rows prefer. Its other rows *guard* that side, and hold whenever
it is on the other. Taking that side wherever the guards allow spoils no answer, so both models have the same optimum.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from logicover.model.affine import Affine
from logicover.model.blocks import AtMostOne, Conflicts, ExactlyOne
from logicover.model.builder import Builder
from logicover.model.canonical import is_exact
from logicover.model.model import Model
from logicover.model.reductions import Reduction, presolved
from logicover.model.thresholds import conjunction, threshold

# By the side preferred. One that several rows can force in is a real choice, such as a site or a column of a cover.
_MOST_GUARDS = 1, 64
_APART = Conflicts, AtMostOne, ExactlyOne  # which the searches keep by their moves, and so are never guards
_LEAST_SHARE = 0.25  # of the rows but for conflicts, that must be guards for a second model to be worth building


class Implied(NamedTuple):
    model: Model
    decisions: np.ndarray  # marks them
    preferred: np.ndarray  # the side of each decision
    guards: np.ndarray  # marks them among `_rows`
    owners: np.ndarray  # of each guard

    @classmethod
    def of(cls, model: Model) -> Implied | None:
        rows, count = _rows(model), model.decisions
        if not rows.size:
            return None
        preferred, counts = _sides(model, rows)
        columns, data = rows.matrix.indices, rows.matrix.data
        claims = (counts[columns] < np.inf) & ((data < 0) == preferred[columns])
        # A row goes to the decision with the fewest guards; in a tie, to the one numbered nearest to the clear winners.
        clear = columns[_least_of_each_row(rows, counts, claims)]
        if len(clear) < _LEAST_SHARE * rows.size:
            return None
        distance = np.abs(np.arange(len(counts)) - np.median(clear) - 0.25) / (2 * len(counts))
        won = _least_of_each_row(rows, counts + distance, claims)
        marked = np.bincount(columns[won], minlength=len(counts)) == counts
        # None may occur in another's guard, or their definitions could be circular.
        is_guard = rows.count(won & marked[columns]) > 0
        marked[columns[is_guard[rows.rows] & ~won]] = False
        won &= marked[columns]
        if np.count_nonzero(won) < _LEAST_SHARE * rows.size or marked[:count].all():
            return None
        return cls(model, marked[:count], preferred[:count], rows.count(won) > 0, columns[won])

    @property
    def can_pad(self) -> bool:
        """Whether `completed` may give members that the cost does not ask for."""
        return bool((self.decisions & self.preferred & (self.model.cost[: len(self.decisions)] == 0)).any())

    def reduced(self) -> Reduction:
        """Presolved. What its `undo` gives has yet to be `completed`."""
        model, free, rows = self.model, ~self.decisions, _rows(self.model)
        builder = Builder(int(free.sum()))
        known = Affine.of_columns(np.where(free, np.cumsum(free) - 1, -1)).shifted(self.decisions & self.preferred)
        for definition, _ in model.spans():
            known = Affine.stacked([known, definition.rebuilt(builder, known, np.ones(definition.size, bool))])
        places, met = np.flatnonzero(self.decisions), threshold(builder, rows.where(self.guards).substituted(known))
        allowed = conjunction(builder, met, np.searchsorted(places, self.owners), len(places))
        known += allowed.complement().scaled(np.where(self.preferred[places], -1.0, 1.0)).summed(places, known.size)
        builder.require(rows.where(~self.guards).substituted(known))
        builder.require(Affine.stacked([model.block(kind).rows for kind in _APART]).substituted(known))
        builder.connect(model.connectivity.substituted(known))
        paid = np.flatnonzero(model.cost)
        smaller = builder.model(model.cost[paid], known.take(paid).shifted(-model.origin[paid]), model.offset)
        return presolved(Reduction(smaller, np.flatnonzero(free), np.zeros(len(free), bool)))

    def completed(self, chosen: np.ndarray) -> np.ndarray:
        """With each implied decision on its preferred side if its guards allow."""
        whole = np.where(self.decisions, self.preferred, chosen)
        barred = self.owners[_rows(self.model).at(self.model.values(whole))[self.guards] < 0]
        whole[barred] = ~self.preferred[barred]
        return whole


def _rows(model: Model) -> Affine:
    return model.rows(*_APART)


def _sides(model: Model, rows: Affine) -> tuple[np.ndarray, np.ndarray]:
    """For each value, whether it prefers 1, and the number of its guards. That is ∞ if it cannot be implied."""
    size, columns, data = model.domain.size, rows.matrix.indices, rows.matrix.data
    settles = (model.domain.range_of(rows)[0][rows.rows] + np.abs(data) >= 0) & is_exact(rows, model.domain)[rows.rows]
    counts = np.full((2, size), np.inf)
    for side, opposed, is_dearer in (0, data > 0, model.cost < 0), (1, data < 0, model.cost > 0):
        guards = np.bincount(columns[opposed], minlength=size)
        fit = (guards > 0) & (guards <= _MOST_GUARDS[side]) & ~is_dearer
        fit[columns[opposed & ~settles]] = False
        counts[side, fit] = guards[fit]
    counts[:, model.decisions :] = counts[:, model.connectivity.values] = np.inf
    for held in (
        *(each.inputs()[1] for each in model.definitions),
        *(model.block(k).rows.matrix.indices for k in _APART),
    ):
        counts[:, held] = np.inf
    return (preferred := counts[1] < np.inf), np.where(preferred, counts[1], counts[0])


def _least_of_each_row(rows: Affine, ranks: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Marks those of some entries whose column has a lower rank than any other in its row."""
    own = np.where(among, ranks[rows.matrix.indices], np.inf)
    least = among & (own == rows.reduce(np.minimum, own, np.inf)[rows.rows])
    return least & (rows.count(least) == 1)[rows.rows]
