"""The search on a median problem: subgradient steps on the terms' multipliers, and swaps from the choices they make."""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np

from logicover.runtime.jit import lean
from logicover.solve.general.board import Board
from logicover.solve.general.median_swaps import Options, Swaps
from logicover.solve.general.medians import Medians
from logicover.solve.general.rows import EPSILON

_BOUNDED_ROUNDS = 60
_STEPS = 60  # on the multipliers, in a round
_KICKS = 4  # in a round
_PATIENCE = 40  # steps without a better bound, after which they shorten
_SHORTEST_STEP = 1e-5


class MedianSearch:
    def __init__(self, medians: Medians) -> None:
        self._medians = medians
        self._best = medians.kept
        self._cost = math.inf

    def greedy(self, board: Board) -> None:
        medians = self._medians
        self._best = medians.greedy()
        self._propose(board, self._best)
        board.prove(relaxed(medians, np.zeros(medians.terms), medians.opening)[0])

    def search(self, board: Board) -> None:
        medians, random = self._medians, np.random.default_rng(board.run.seed)
        options = Options.of(medians)
        swaps = Swaps(medians, options)
        self._propose(board, swaps.descended(self._best, board.run, random))
        if board.chosen is not None and np.count_nonzero(board.chosen) <= medians.most:
            self._propose(board, swaps.descended(board.chosen, board.run, random))
        ascent = _Ascent(medians, options, self._best)
        for _ in itertools.count() if board.patient else range(_BOUNDED_ROUNDS):
            if ascent.length > _SHORTEST_STEP and self._cost < math.inf:
                for _ in range(_STEPS):
                    if not board.done:
                        board.prove(ascent.step(self._cost))
                self._propose(board, swaps.descended(ascent.chosen, board.run, random))
            for _ in range(_KICKS):
                if board.done:
                    return
                self._propose(board, swaps.descended(self._kicked(random), board.run, random))

    def _propose(self, board: Board, chosen: np.ndarray) -> None:
        cost = self._medians.cost_of(chosen)
        if cost <= self._cost:
            self._best, self._cost = chosen, cost
            board.propose(chosen, cost)

    def _kicked(self, random: np.random.Generator) -> np.ndarray:
        """The best choice, with a few members swapped at random."""
        chosen, free = self._best.copy(), self._medians.free
        members, others = np.flatnonzero(free & chosen), np.flatnonzero(free & ~chosen)
        count = min(int(random.integers(2, 9)), len(members), len(others))
        chosen[random.choice(members, count, replace=False)] = False
        chosen[random.choice(others, count, replace=False)] = True
        return chosen


def relaxed(medians: Medians, duals: np.ndarray, reduced: np.ndarray) -> tuple[float, np.ndarray]:
    """The bound when terms are paid their duals and need no option, and the choice that attains it.

    A pick's reduced cost is its opening cost, less what its options cost below their terms' duals.
    """
    chosen = medians.kept.copy()
    room, gaining = medians.most - np.count_nonzero(chosen), np.flatnonzero(medians.free & (reduced < 0))
    chosen[gaining if len(gaining) <= room else gaining[np.argpartition(reduced[gaining], room)[:room]]] = True
    size = np.abs(duals).sum() + np.abs(reduced[chosen]).sum() + medians.most * np.abs(medians.opening).max()
    error = EPSILON * (2 * (medians.terms + medians.most + 16) * size + 4 * medians.fixed_size)
    return medians.fixed_cost + float(duals.sum() + reduced[chosen].sum() - error), chosen


class _Ascent:
    """Polyak's steps, along a running average of subgradients."""

    def __init__(self, medians: Medians, options: Options, chosen: np.ndarray) -> None:
        self._medians = medians
        self._options = options
        self._duals = np.nan_to_num(medians.paid(chosen), posinf=0.0)
        self._direction = np.zeros(medians.terms)
        self._highest = -math.inf
        self._stalled = 0
        self.length = 1.0
        self.chosen = chosen

    def step(self, target: float) -> float:
        """Returns the bound before the step."""
        medians, duals = self._medians, self._duals
        reduced = medians.opening.copy()
        _reduce.compiled(self._options, duals, reduced)
        bound, self.chosen = relaxed(medians, duals, reduced)
        self._stalled = 0 if bound > self._highest else self._stalled + 1
        self._highest = max(self._highest, bound)
        if self._stalled >= _PATIENCE:
            self.length, self._stalled = self.length / 2, 0
        missing = np.ones(medians.terms)
        _count_served.compiled(self._options, duals, self.chosen, missing)
        self._direction = 0.7 * self._direction + 0.3 * missing
        norm = max(float(np.square(self._direction).sum()), 0.3 * float(np.square(missing).sum()), 1.0)
        duals += self.length * (target - bound) / norm * self._direction
        return bound


@lean
def _reduce(options: Options, duals: Any, reduced: Any) -> None:
    for term in range(len(duals)):
        for entry in range(options.start[term], options.start[term + 1]):
            if options.costs[entry] >= duals[term]:
                break
            reduced[options.picks[entry]] += options.costs[entry] - duals[term]


@lean
def _count_served(options: Options, duals: Any, chosen: Any, missing: Any) -> None:
    for term in range(len(duals)):
        for entry in range(options.start[term], options.start[term + 1]):
            if options.costs[entry] >= duals[term]:
                break
            missing[term] -= chosen[options.picks[entry]]
