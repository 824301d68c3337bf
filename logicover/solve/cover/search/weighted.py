"""Local search for any prices and demands. It stays cheaper than its best, and weights the rows that it leaves unmet.

A step adds the column of an unmet row with the best gain per price, then drops the members of least loss per price
until the total is below the best again (after Gao, Yao, Weise and Li 2015).
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from logicover.runtime.arrays import Float64s, Int64s, UInt32s
from logicover.runtime.jit import inline, lean, subroutine
from logicover.solve.cover.search.cover import INDEX, Cover
from logicover.solve.cover.search.state import (
    MEMBERS,
    STEP,
    UNMET,
    State,
    first_to_drop,
    flip,
    now_met,
    now_unmet,
    random_below,
    rekey,
    save_best,
)

TOTAL, BEST = range(2)


class Scores(NamedTuple):
    gain: Int64s  # the weight of each column's unmet rows
    loss: Int64s  # the weight of a member's rows that have none to spare
    moved_at: Int64s
    value: Float64s  # the reciprocal of the price, scaled to at most 1
    prices: Float64s  # of the choice, and of the best


class WeightedSearch:
    def __init__(self, cover: Cover, start: np.ndarray, seed: int, weight: np.ndarray) -> None:
        self.cover = cover
        self.state = State.empty(cover, weight.astype(np.int64), seed)
        gain, loss, moved_at = (np.zeros(cover.width, np.int64) for _ in range(3))
        self.scores = Scores(gain, loss, moved_at, cover.price.min() / cover.price, np.zeros(2))
        _start.compiled(cover, self.state, self.scores, np.flatnonzero(start).astype(INDEX))

    @property
    def weight(self) -> np.ndarray:
        return self.state.weight

    def advance(self, work: int, floor: float) -> None:
        # Sums of prices that are not whole drift, so they are taken afresh.
        self.scores.prices[:] = self.cover.price[self.state.chosen].sum(), self.cover.price[self.state.best].sum()
        _search.compiled(self.cover, self.state, self.scores, int(work), float(floor))


@lean
def _start(cover: Cover, state: State, scores: Scores, members: UInt32s) -> None:
    for row in range(len(cover.need)):
        _shift_gains(cover, scores, np.uint32(row), state.weight[row])
    for column in members:
        _move(cover, state, scores, column)
    save_best(state)


@inline
def _key(scores: Scores, member: Any) -> int:
    """Loss per price, then age. The bits of a float that is not negative sort as it does."""
    ratio = np.float32(scores.loss[member] * scores.value[member])
    return (np.int64(ratio.view(np.int32)) << 32) | (scores.moved_at[member] & 0xFFFFFFFF)


@inline
def _shift_gains(cover: Cover, scores: Scores, row: Any, change: int) -> int:
    for entry in range(cover.row_start[row], cover.row_start[row + 1]):
        scores.gain[cover.columns[entry]] += change
    return np.int64(cover.row_start[row + 1]) - cover.row_start[row]


@inline
def _shift_losses(cover: Cover, state: State, scores: Scores, row: Any, change: int) -> int:
    if state.held[row] <= 1:
        if state.held[row]:
            scores.loss[state.coverers[row]] += change
            rekey(state, state.coverers[row], _key(scores, state.coverers[row]))
        return 10
    for entry in range(cover.row_start[row], cover.row_start[row + 1]):
        member = cover.columns[entry]
        if state.chosen[member]:
            scores.loss[member] += change
            rekey(state, member, _key(scores, member))
    return np.int64(cover.row_start[row + 1]) - cover.row_start[row] + 10 * state.held[row]


@subroutine
def _move(cover: Cover, state: State, scores: Scores, column: Any) -> int:
    """Add or drop a column, and return the work that it took. Its rows are judged by their counts without it."""
    adding = not state.chosen[column]
    sign, work = 1 if adding else -1, 40
    scores.moved_at[column], scores.loss[column] = state.tally[STEP], scores.gain[column]
    scores.prices[TOTAL] += sign * cover.price[column]
    if not adding:
        flip(state, column, scores.loss[column])
    for entry in range(cover.column_start[column], cover.column_start[column + 1]):
        row = cover.rows[entry]
        if not adding:
            state.held[row] -= 1
            state.coverers[row] ^= column
        if state.held[row] == cover.need[row]:
            work += _shift_losses(cover, state, scores, row, -sign * state.weight[row])
        elif state.held[row] == cover.need[row] - 1:
            work += 10 + _shift_gains(cover, scores, row, -sign * state.weight[row]) // 2
            if adding:
                now_met(state, row)
            else:
                now_unmet(state, row)
        if adding:
            state.held[row] += 1
            state.coverers[row] ^= column
        work += 2
    if adding:
        flip(state, column, _key(scores, column))
    return work


@inline
def _best_to_add(cover: Cover, state: State, scores: Scores, row: Any, barred_since: int) -> Any:
    """The best gain per price, then the oldest. A column that was just dropped is taken only for want of another."""
    best, found, age = -2.0, cover.columns[cover.row_start[row]], 0
    for entry in range(cover.row_start[row], cover.row_start[row + 1]):
        column = cover.columns[entry]
        ratio = scores.gain[column] * scores.value[column]
        if ratio >= best and not state.chosen[column]:
            ratio = -1.0 if scores.moved_at[column] > barred_since else ratio
            if ratio > best or (ratio == best and scores.moved_at[column] < age):
                best, found, age = ratio, column, scores.moved_at[column]
    return found


@lean
def _search(cover: Cover, state: State, scores: Scores, budget: int, floor: float) -> None:
    """Search for `budget` units of work, or until the best costs `floor`."""
    tally, prices, work = state.tally, scores.prices, 0
    peak = prices[TOTAL]
    while work < budget:
        if prices[TOTAL] < peak / 64:  # the rounding error of a dear member stays in the total after it has gone
            prices[TOTAL] = 0.0
            for place in range(tally[MEMBERS]):
                prices[TOTAL] += cover.price[state.heap[place]]
            peak = prices[TOTAL]
        if tally[UNMET] == 0:
            if prices[TOTAL] < prices[BEST] * (1 - 1e-12):
                save_best(state)
                prices[BEST] = prices[TOTAL]
            if prices[BEST] <= floor:
                return
            work += _move(cover, state, scores, state.heap[0])
            continue
        tally[STEP] += 1
        row = state.unmet[random_below(state.random, tally[UNMET])]
        tenure = 2 + np.int64(random_below(state.random, 2))
        added = _best_to_add(cover, state, scores, row, max(0, tally[STEP] - tenure))
        work += _move(cover, state, scores, added) + cover.row_start[row + 1] - cover.row_start[row]
        peak = max(peak, prices[TOTAL])
        while tally[MEMBERS] and prices[TOTAL] >= prices[BEST] * (1 - 1e-12):
            work += _move(cover, state, scores, first_to_drop(state, np.int64(added)))
        if tally[UNMET]:
            row = state.unmet[random_below(state.random, tally[UNMET])]
            rise = np.int64(1)
            state.weight[row] += rise
            work += _shift_gains(cover, scores, row, rise) // 2 + _shift_losses(cover, state, scores, row, rise)
