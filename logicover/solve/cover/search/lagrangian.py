"""The Lagrangian relaxation of a cover: its bound, its reduced prices, and its core of promising columns."""

from __future__ import annotations

import copy
import math

import numpy as np

from logicover.runtime.arrays import Bools, Float64s
from logicover.runtime.jit import lean
from logicover.solve.cover.search.cover import Cover, Part
from logicover.solve.relaxations.multipliers import STEPS_A_ROUND, Multipliers, column_sums

_WIDE = 12  # columns a row, past which the steps are taken on a core, and the other columns are only priced
_JOINING = 2  # columns a row
_MOST_KEPT = 8
_ROUNDS_A_PRICING = 3


class Lagrangian:
    """`value` is the best bound seen, without allowance for rounding; `duals` and `reduced` go with it."""

    def __init__(self, cover: Cover, weights: np.ndarray, duals: np.ndarray, balance: float | None = None) -> None:
        self.cover, self.weights = cover, weights
        self.value, self.steps = -math.inf, 0
        self._core: Part | None = None
        self._warm = balance is not None
        self._multipliers = Multipliers(cover, weights, duals, balance)
        self._price()

    @classmethod
    def fresh(cls, cover: Cover) -> Lagrangian:
        """Each row starts at the least price per row of its columns, and each column at its rows' mean share."""
        sizes = np.maximum(cover.column_sizes, 1)
        duals = np.minimum.reduceat((cover.price / sizes)[cover.columns], cover.row_start[:-1].astype(np.intp))
        return cls(cover, _mean_shares(cover), duals)

    def frozen(self) -> Lagrangian:
        """A copy that other threads may read while this one goes on."""
        return copy.copy(self)

    def to_follow(self) -> Lagrangian:
        """A copy to send to another machine. It cannot `advance`, and so needs no core."""
        followed = copy.copy(self)
        del followed._core, followed._multipliers, followed._latest
        return followed

    def on(self, part: Part) -> Lagrangian:
        """The relaxation of a part, started from this one."""
        return Lagrangian(part.cover, self.weights[part.columns], self.duals[part.rows], self._balance)

    @property
    def estimate(self) -> float:
        """The price of the fractional choice, which tends to the best bound that there is."""
        return float((self.cover.price * self.weights).sum())

    @property
    def gap(self) -> float:
        """How far the bound may be from the best. In the first steps the estimate can meet it by chance."""
        return abs(self.estimate - self.value) / self.value if self.value > 0 and self._seasoned else math.inf

    @property
    def _seasoned(self) -> bool:
        return self._warm or self.steps >= 4 * STEPS_A_ROUND

    def advance(self, feasible: np.ndarray) -> int:
        """Take some steps, and return their work. Any `feasible` choice will do: it keeps a core from losing a row."""
        wide = self.cover.width > _WIDE * self.cover.height
        if wide:
            self._renew_core(feasible)
        rounds, multipliers = _ROUNDS_A_PRICING if wide else 1, self._multipliers
        for _ in range(rounds):
            multipliers.advance()
        self.steps += rounds * STEPS_A_ROUND
        weights = multipliers.weights
        self.weights = self._core.lifted(weights, np.zeros(self.cover.width)) if self._core else weights.copy()
        self._price()
        return rounds * STEPS_A_ROUND * (multipliers.cover.size // 2 + 2000) + self.cover.size

    def _price(self) -> None:
        duals, self._balance = self._multipliers.duals, self._multipliers.balance
        price, worth, gained = self.cover.price, column_sums(self.cover, duals), float((self.cover.need * duals).sum())
        self._latest = price - worth
        scale = _best_scale(price, worth, gained)
        reduced = price - scale * worth
        value = scale * gained + float(np.minimum(reduced, 0).sum())
        if value > self.value or not self.steps:
            self.value, self.duals, self.reduced = value, scale * duals, reduced

    def _renew_core(self, feasible: np.ndarray) -> None:
        """The most underpriced columns join. Idle ones stay while there is room, since they hold the duals in check."""
        kept = feasible.copy()
        if self._core:
            columns = self._core.columns
            idleness = np.where(self.weights[columns] > 0, -np.inf, self._latest[columns] / self.cover.price[columns])
            kept[columns[lowest(idleness, _MOST_KEPT * self.cover.height)]] = True
        _admit_best_of_each_row.compiled(self.cover, self._latest, kept)
        first = self._core is None and not self._warm
        self._core = self.cover.part(np.arange(self.cover.height), np.flatnonzero(kept))
        core, steps = self._core.cover, self._multipliers
        weights = _mean_shares(core) if first else self.weights[self._core.columns]
        self._multipliers = Multipliers(core, weights, steps.duals, None if first else steps.balance)

    def promise(self, random: np.random.Generator) -> np.ndarray:
        """A rank for each column, lowest first: by its weight, then by its reduced price, with a little chance."""
        relative = np.maximum(self.reduced, 0) / self.cover.price
        return (relative + 0.01 - self.weights) * random.uniform(0.5, 1.5, self.cover.width)


def lowest(scores: np.ndarray, count: int) -> np.ndarray:
    """A mask of the `count` lowest."""
    mask = np.full(len(scores), count >= len(scores))
    if count < len(scores):
        mask[np.argpartition(scores, count)[:count]] = True
    return mask


def _best_scale(price: np.ndarray, worth: np.ndarray, gained: float) -> float:
    """Where many columns are a little overrated, shrinking all the duals gives back more than it costs.

    As the scale grows, the bound rises by `gained`, less the worth of the columns that it has made overrated.
    """
    over = np.flatnonzero(worth > price)
    if worth[over].sum() <= gained:
        return 1.0
    turns = price[over] / worth[over]
    order = np.argsort(turns)
    return float(turns[order[min(int(np.searchsorted(np.cumsum(worth[over][order]), gained)), len(order) - 1)]])


def _mean_shares(cover: Cover) -> np.ndarray:
    return column_sums(cover, cover.need / cover.row_sizes) / np.maximum(cover.column_sizes, 1)


@lean
def _admit_best_of_each_row(cover: Cover, reduced: Float64s, admitted: Bools) -> None:
    """The best columns of the whole would all crowd around the few most overrated rows."""
    for row in range(len(cover.need)):
        for _ in range(_JOINING):
            best, least = cover.columns[cover.row_start[row]], np.inf
            for entry in range(cover.row_start[row], cover.row_start[row + 1]):
                column = cover.columns[entry]
                if reduced[column] < least and not admitted[column]:
                    best, least = column, reduced[column]
            admitted[best] = True
