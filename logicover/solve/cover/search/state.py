"""What both local searches keep as they go: the choice, the unmet rows, a heap of the members, and the best so far."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from logicover.runtime.arrays import Bools, Int32s, Int64s, UInt32s, UInt64s
from logicover.runtime.jit import inline, subroutine
from logicover.solve.cover.search.cover import INDEX, Cover

UNMET, MEMBERS, CHANGED, STEP, LAST_ADDED, LAST_DROPPED = range(6)
"""The places in `State.tally`."""


class State(NamedTuple):
    chosen: Bools
    held: Int32s  # how many chosen columns each row holds
    coverers: UInt32s  # their exclusive or, which is the column itself when there is one
    weight: Int64s  # of each row; it grows while the row is unmet, which pushes the search out of a local optimum
    unmet: UInt32s
    unmet_place: UInt32s
    heap: UInt32s  # the members, with the one to drop first on top
    heap_key: Int64s
    heap_place: UInt32s
    best: Bools
    changed: UInt32s  # the columns flipped since `best` was saved, so that saving costs no more than the flips did
    has_changed: Bools
    tally: Int64s
    random: UInt64s

    @classmethod
    def empty(cls, cover: Cover, weight: np.ndarray, seed: int) -> State:
        height, width = cover.height, cover.width
        tally = np.zeros(6, np.int64)
        tally[UNMET], tally[LAST_ADDED], tally[LAST_DROPPED] = height, width, width
        return cls(
            np.zeros(width, bool),
            np.zeros(height, np.int32),
            np.zeros(height, INDEX),
            weight,
            np.arange(height, dtype=INDEX),
            np.arange(height, dtype=INDEX),
            np.zeros(width, INDEX),
            np.zeros(width, np.int64),
            np.zeros(width, INDEX),
            np.zeros(width, bool),
            np.zeros(width, INDEX),
            np.zeros(width, bool),
            tally,
            np.random.SeedSequence(seed).generate_state(1, np.uint64),
        )


@inline
def random_below(random: Any, limit: Any) -> Any:
    random[0] = random[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return ((random[0] >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32)


@inline
def now_met(state: State, row: Any) -> None:
    state.tally[UNMET] -= 1
    last, place = state.unmet[np.uint64(state.tally[UNMET])], state.unmet_place[row]
    state.unmet[place], state.unmet_place[last] = last, place


@inline
def now_unmet(state: State, row: Any) -> None:
    state.unmet[np.uint64(state.tally[UNMET])], state.unmet_place[row] = row, state.tally[UNMET]
    state.tally[UNMET] += 1


@subroutine
def _settle(heap: Any, keys: Any, places: Any, size: int, hole: int, column: Any, key: int) -> None:
    """Put a column in a hole of the heap, or as far above or below it as its key asks."""
    at, end, one = np.uint64(hole), np.uint64(size), np.uint64(1)
    while at and key < keys[(at - one) >> one]:
        parent = (at - one) >> one
        heap[at], keys[at], places[heap[parent]] = heap[parent], keys[parent], at
        at = parent
    while at + at + one < end:
        child = at + at + one
        child += np.uint64(child + one < end and keys[child + one] < keys[child])
        if key <= keys[child]:
            break
        heap[at], keys[at], places[heap[child]] = heap[child], keys[child], at
        at = child
    heap[at], keys[at], places[column] = column, key, at


@inline
def rekey(state: State, member: Any, key: int) -> None:
    place = np.int64(state.heap_place[member])
    if state.heap_key[place] != key:
        _settle(state.heap, state.heap_key, state.heap_place, state.tally[MEMBERS], place, member, key)


@inline
def flip(state: State, column: Any, key: int) -> None:
    """Take a column in with this key, or out."""
    tally = state.tally
    state.chosen[column] = not state.chosen[column]
    if not state.has_changed[column]:
        state.has_changed[column], state.changed[tally[CHANGED]] = True, column
        tally[CHANGED] += 1
    if state.chosen[column]:
        hole, moved = tally[MEMBERS], column
        tally[MEMBERS] += 1
    else:
        tally[MEMBERS] -= 1
        hole, moved, key = (
            np.int64(state.heap_place[column]),
            state.heap[tally[MEMBERS]],
            state.heap_key[tally[MEMBERS]],
        )
    if hole < tally[MEMBERS]:
        _settle(state.heap, state.heap_key, state.heap_place, tally[MEMBERS], hole, moved, key)


@inline
def first_to_drop(state: State, spared: int) -> Any:
    """The top of the heap, or the next if that is the one to spare and there is another."""
    size = state.tally[MEMBERS]
    if state.heap[0] != spared or size == 1:
        return state.heap[0]
    return state.heap[2 if size > 2 and state.heap_key[2] < state.heap_key[1] else 1]


@inline
def save_best(state: State) -> None:
    for position in range(state.tally[CHANGED]):
        column = state.changed[position]
        state.best[column], state.has_changed[column] = state.chosen[column], False
    state.tally[CHANGED] = 0
