"""Descent by adding, dropping and swapping members. One pass over a candidate's options prices all of its swaps
(Whitaker 1983; Schubert and Rousseeuw 2021)."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from logicover.runtime.jit import lean, subroutine
from logicover.runtime.run import Run
from logicover.solve.general.medians import Medians

_SLICE_WORK = 10_000_000
_MOST_SLICES = 1000
_CURSOR, _QUIET, _SIZE = range(3)


class Options(NamedTuple):
    """Each term's options, the cheapest first."""

    start: np.ndarray
    picks: np.ndarray
    costs: np.ndarray

    @classmethod
    def of(cls, medians: Medians) -> Options:
        terms = np.repeat(np.arange(medians.terms), np.diff(medians.start))
        order = np.argsort(medians.costs)
        order = order[np.argsort(terms[order].astype(np.min_scalar_type(medians.terms)), kind="stable")]
        return cls(medians.start, medians.picks[order], medians.costs[order])


class _State(NamedTuple):
    chosen: np.ndarray
    nearest: np.ndarray  # each term's member; one past the last candidate if it has none
    first: np.ndarray  # what each term pays
    second: np.ndarray  # and what it would without that member
    loss: np.ndarray  # from dropping each member
    change: np.ndarray  # scratch: the same, once a candidate has come
    members: np.ndarray  # those that may go
    counters: np.ndarray


class Swaps:
    def __init__(self, medians: Medians, options: Options) -> None:
        self._medians = medians
        self._options = options

    def descended(self, chosen: np.ndarray, run: Run, random: np.random.Generator) -> np.ndarray:
        """A choice that no single move improves, unless the run stops first."""
        medians, own, width = self._medians, self._medians.by_pick, len(chosen)
        order = random.permutation(np.flatnonzero(medians.free))
        state = _State(
            chosen.copy(),
            np.zeros(medians.terms, np.int64),
            np.full(medians.terms, np.inf),
            np.full(medians.terms, np.inf),
            np.zeros(width + 1),
            np.zeros(width + 1),
            np.zeros(width, np.int64),
            np.zeros(3, np.int64),
        )
        by_pick = own.indptr, own.indices, own.data
        room = int(medians.most - np.count_nonzero(medians.kept))
        for _ in range(_MOST_SLICES):
            if run.stopped or state.counters[_QUIET] >= len(order):
                break
            _descend.compiled(self._options, by_pick, medians.opening, order, state, room, medians.unserved)
        return state.chosen


@subroutine
def _assign(options: Options, state: _State, term: Any, unserved: float) -> None:
    state.nearest[term], state.first[term], state.second[term] = len(state.chosen), unserved, unserved
    for entry in range(options.start[term], options.start[term + 1]):
        if state.chosen[options.picks[entry]]:
            if state.first[term] < unserved:
                state.second[term] = options.costs[entry]
                return
            state.nearest[term], state.first[term] = options.picks[entry], options.costs[entry]


@subroutine
def _flip(options: Options, by_pick: Any, state: _State, pick: int, unserved: float) -> None:
    start, terms, costs = by_pick
    state.chosen[pick] = not state.chosen[pick]
    for entry in range(start[pick], start[pick + 1]):
        if costs[entry] <= state.second[terms[entry]]:
            _assign(options, state, np.int64(terms[entry]), unserved)


@subroutine
def _price_drops(opening: Any, order: Any, state: _State) -> None:
    size = 0
    for pick in order:
        if state.chosen[pick]:
            state.members[size], state.loss[pick] = pick, -opening[pick]
            size += 1
    state.counters[_SIZE] = size
    for term in range(len(state.first)):
        state.loss[state.nearest[term]] += state.second[term] - state.first[term]


@lean
def _descend(
    options: Options, by_pick: Any, opening: Any, order: Any, state: _State, room: int, unserved: float
) -> None:
    start, terms, costs = by_pick
    counters, change, least = state.counters, state.change, -1e-13 * unserved
    for term in range(len(state.first)):
        if state.first[term] > unserved:
            _assign(options, state, term, unserved)
    _price_drops(opening, order, state)
    work = _SLICE_WORK
    while work > 0 and counters[_QUIET] < len(order):
        pick = order[counters[_CURSOR] % len(order)]
        counters[_CURSOR] += 1
        counters[_QUIET] += 1
        size, leaving, best = counters[_SIZE], -1, state.loss[pick]
        work -= 1 + size + start[pick + 1] - start[pick]
        if not state.chosen[pick]:
            for slot in range(size):
                change[state.members[slot]] = state.loss[state.members[slot]]
            adding = opening[pick]
            for entry in range(start[pick], start[pick + 1]):
                term, cost = terms[entry], costs[entry]
                if cost < state.second[term]:
                    adding += min(cost - state.first[term], 0.0)
                    change[state.nearest[term]] += max(cost, state.first[term]) - state.second[term]
            best = adding if size < room else 0.0
            for slot in range(size):
                if adding + change[state.members[slot]] < best:
                    leaving = state.members[slot]
                    best = adding + change[leaving]
        if best < least:
            _flip(options, by_pick, state, pick, unserved)
            if leaving >= 0:
                _flip(options, by_pick, state, leaving, unserved)
            _price_drops(opening, order, state)
            counters[_QUIET] = 0
            work -= len(order) + len(state.first)
