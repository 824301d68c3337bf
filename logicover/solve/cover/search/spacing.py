"""The swap search for a cover in which some pairs of columns conflict. A column that comes in ejects its rivals."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from logicover.runtime.arrays import Int64s, UInt32s
from logicover.runtime.jit import inline, lean
from logicover.solve.cover.search.cover import Cover
from logicover.solve.cover.search.rivals import Rivals, tell
from logicover.solve.cover.search.state import (
    LAST_ADDED,
    LAST_DROPPED,
    MEMBERS,
    STEP,
    UNMET,
    State,
    first_to_drop,
    random_below,
    save_best,
)
from logicover.solve.cover.search.swaps import NEVER, SHIFT, SwapSearch, add, drop, relieve, restore, score_of

_MOST_EJECTED = 2  # by a column that is scored
_ODDS_OF_CHANCE = 200  # against a step that takes any column of its row


class SpacedSearch(SwapSearch):
    """It begins with no members, and has a `state.best` once it `has_answer`."""

    def __init__(self, cover: Cover, conflicts: csr_array, seed: int, weight: np.ndarray) -> None:
        super().__init__(cover, np.zeros(cover.width, bool), seed, weight)
        self._rivals = Rivals.of(conflicts)
        self._most = np.array([cover.width], np.int64)  # how many members the search may hold

    @property
    def has_answer(self) -> bool:
        return self._most[0] < self.cover.width

    def advance(self, work: int, floor: float) -> None:
        _swap.compiled(
            self.cover, self.state, self.sole, self.key, self._rivals, self._most, int(work), self.heaviest << SHIFT
        )


@inline
def _ejecting(state: State, key: Any, rivals: Rivals, column: Any, spare: int) -> int:
    """The keys of a column's rivals. Each but the first leaves room for a member that is worth about `spare`."""
    if rivals.members[column] == 1:
        return key[rivals.which[column]]
    loss = (1 - rivals.members[column]) * spare
    for entry in range(rivals.start[column], rivals.start[column + 1]):
        loss += key[rivals.columns[entry]] * state.chosen[rivals.columns[entry]]
    return loss


@lean
def _swap(
    cover: Cover, state: State, sole: UInt32s, key: Int64s, rivals: Rivals, most: Int64s, budget: int, heaviest: int
) -> None:
    tally, work = state.tally, 0
    while work < budget:
        tally[STEP] += 1
        before, spared = tally[UNMET], tally[LAST_ADDED]
        dropped = cheapest = first_to_drop(state, spared)
        if before == 0:
            save_best(state)
            most[0] = tally[MEMBERS] - 1
            if tally[MEMBERS] == 1:
                return
        else:
            row = state.unmet[random_below(state.random, before)]
            first, last = np.int64(cover.row_start[row]), np.int64(cover.row_start[row + 1])
            best, added = NEVER, cover.columns[first + np.int64(random_below(state.random, last - first))]
            tabu = NEVER >> 2 if spared < len(cover.price) and state.chosen[spared] else 0
            spare = key[cheapest] >> SHIFT << SHIFT
            key[spared] += tabu
            for entry in range(first, last if random_below(state.random, _ODDS_OF_CHANCE) else first):
                column = cover.columns[entry]
                if column != tally[LAST_DROPPED] and rivals.members[column] <= _MOST_EJECTED:
                    gain, loss, partner = relieve(cover, state.weight, sole, key, column, cheapest)
                    if rivals.members[column]:
                        loss = _ejecting(state, key, rivals, column, spare)
                    elif tally[MEMBERS] < most[0]:
                        loss = 0
                    restore(cover, state.weight, sole, key, column)
                    work += cover.column_start[column + 1] - cover.column_start[column] + 4
                    score = score_of(gain, loss, key[column])
                    if score < best:
                        best, added, dropped = score, column, partner
            key[spared] -= tabu
            add(cover, state, sole, key, added)
            tell(rivals, added, 1)
            tally[LAST_ADDED] = added
            for entry in range(rivals.start[added], rivals.start[added + 1] if rivals.members[added] else 0):
                rival = rivals.columns[entry]
                if state.chosen[rival]:
                    drop(cover, state, sole, key, rival)
                    tell(rivals, rival, -1)
                    tally[LAST_DROPPED] = rival
            work += 100 + 4 * (cover.column_start[added + 1] - cover.column_start[added])
            work += 2 * (rivals.start[added + 1] - rivals.start[added])
        if tally[MEMBERS] > most[0]:
            drop(cover, state, sole, key, dropped)
            tell(rivals, dropped, -1)
            tally[LAST_DROPPED] = dropped
        if tally[UNMET] >= before > 0:
            row = state.unmet[random_below(state.random, tally[UNMET])]
            state.weight[row] = min(state.weight[row] + (1 << SHIFT), heaviest)
