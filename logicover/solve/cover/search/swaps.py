"""Local search for equal prices and single demands. It holds one member fewer than its best, and swaps.

A step picks an unmet row, scores every pair of one of its columns to add and a member to drop, and makes the best swap.
The row weighting is that of Gao, Yao, Weise and Li (2015), and scoring pairs that of the PACE 2025 heuristic solvers.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from logicover.runtime.arrays import Int64s, UInt32s
from logicover.runtime.jit import inline, lean, subroutine
from logicover.solve.cover.search.cover import INDEX, Cover
from logicover.solve.cover.search.state import (
    LAST_ADDED,
    LAST_DROPPED,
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

# A member's key is the weight that it alone covers, above the step at which it last moved. The least key is then the
# least loss, and among equals the oldest. Weights are stored ready shifted.
SHIFT = 28
AGE = (1 << SHIFT) - 1
NEVER = 1 << 62
_HEAVIEST_COLUMN = 1 << 60  # so that a member's key, even with the tabu added, stays below those of no member


class SwapSearch:
    def __init__(self, cover: Cover, start: np.ndarray, seed: int, weight: np.ndarray) -> None:
        self.cover = cover
        self.heaviest = (_HEAVIEST_COLUMN >> SHIFT) // int(cover.column_sizes.max())
        self.state = State.empty(cover, np.minimum(weight.astype(np.int64), self.heaviest) << SHIFT, seed)
        # Each row names the member that alone covers it. Two more keys take the rows that have none, or several.
        self.sole = np.full(cover.height, cover.width, INDEX)
        self.key = np.append(np.zeros(cover.width, np.int64), [NEVER, NEVER])
        if start.any():
            _start.compiled(cover, self.state, self.sole, self.key, np.flatnonzero(start).astype(INDEX))

    @property
    def weight(self) -> np.ndarray:
        return self.state.weight >> SHIFT

    def advance(self, work: int, floor: float) -> None:
        fewest = math.ceil(floor / self.cover.price[0])
        _swap.compiled(self.cover, self.state, self.sole, self.key, int(work), fewest, self.heaviest << SHIFT)


@lean
def _start(cover: Cover, state: State, sole: UInt32s, key: Int64s, members: UInt32s) -> None:
    for column in members:
        add(cover, state, sole, key, column)
    save_best(state)


@subroutine
def add(cover: Cover, state: State, sole: Any, key: Any, column: Any) -> None:
    width, own = len(cover.price), state.tally[STEP] & AGE
    for entry in range(cover.column_start[column], cover.column_start[column + 1]):
        row = cover.rows[entry]
        if state.held[row] == 0:
            own += state.weight[row]
            sole[row] = column
            now_met(state, row)
        elif state.held[row] == 1:
            other = sole[row]
            key[other] -= state.weight[row]
            sole[row] = width + 1
            rekey(state, other, key[other])
        state.held[row] += 1
        state.coverers[row] ^= column
    key[column] = own
    flip(state, column, own)


@subroutine
def drop(cover: Cover, state: State, sole: Any, key: Any, column: Any) -> None:
    key[column] = state.tally[STEP] & AGE
    flip(state, column, key[column])
    for entry in range(cover.column_start[column], cover.column_start[column + 1]):
        row = cover.rows[entry]
        state.held[row] -= 1
        state.coverers[row] ^= column
        if state.held[row] == 0:
            sole[row] = len(cover.price)
            now_unmet(state, row)
        elif state.held[row] == 1:
            other = state.coverers[row]
            key[other] += state.weight[row]
            sole[row] = other
            rekey(state, other, key[other])


@inline
def relieve(cover: Cover, weight: Any, sole: Any, key: Any, column: Any, partner: Any) -> tuple[int, int, Any]:
    """Lower the members' keys as adding a column would, until `restore`.

    Returns the weight that it gains, and the least key and its member among `partner` and those that it relieves.
    """
    least = key[partner]
    for entry in range(cover.column_start[column], cover.column_start[column + 1]):
        row = cover.rows[entry]
        member = sole[row]
        relieved = key[member] - weight[row]
        key[member] = relieved
        partner = member if relieved < least else partner
        least = min(least, relieved)
    return NEVER - key[np.uint64(len(cover.price))], least, partner


@inline
def restore(cover: Cover, weight: Any, sole: Any, key: Any, column: Any) -> None:
    for entry in range(cover.column_start[column], cover.column_start[column + 1]):
        key[sole[cover.rows[entry]]] += weight[cover.rows[entry]]


@inline
def score_of(gain: int, loss: int, age: int) -> int:
    """A lower score leaves less weight unmet, or else moves older columns."""
    return loss - gain + (age - (loss & AGE)) // 2


@lean
def _swap(cover: Cover, state: State, sole: UInt32s, key: Int64s, budget: int, floor: int, heaviest: int) -> None:
    """Search for `budget` units of work, or until the best has `floor` members."""
    tally, work = state.tally, 0
    while work < budget:
        if tally[UNMET] == 0:
            save_best(state)
            if tally[MEMBERS] <= max(floor, 1):
                return
            drop(cover, state, sole, key, state.heap[0])
            work += 50
            continue
        tally[STEP] += 1
        before, spared = tally[UNMET], tally[LAST_ADDED]
        row = state.unmet[random_below(state.random, before)]
        first, last = np.int64(cover.row_start[row]), np.int64(cover.row_start[row + 1])
        if random_below(state.random, 20) == 0:  # now and then, just one column by chance
            first += np.int64(random_below(state.random, last - first))
            last = first + 1
        cheapest = first_to_drop(state, spared)
        tabu = NEVER >> 1 if spared < len(cover.price) and state.chosen[spared] else 0
        key[spared] += tabu
        best, added, dropped = NEVER, cover.columns[first], cheapest
        for entry in range(first, last):
            column = cover.columns[entry]
            if column != tally[LAST_DROPPED]:
                gain, loss, partner = relieve(cover, state.weight, sole, key, column, cheapest)
                restore(cover, state.weight, sole, key, column)
                score = score_of(gain, loss, key[column])
                work += cover.column_start[column + 1] - cover.column_start[column] + 4
                if score < best:
                    best, added, dropped = score, column, partner
        key[spared] -= tabu
        add(cover, state, sole, key, added)
        drop(cover, state, sole, key, dropped)
        tally[LAST_ADDED], tally[LAST_DROPPED] = added, dropped
        work += 100 + 4 * (cover.column_start[added + 1] - cover.column_start[added])
        if tally[UNMET] >= before:
            row = state.unmet[random_below(state.random, tally[UNMET])]
            state.weight[row] = min(state.weight[row] + (1 << SHIFT), heaviest)
