"""The search on a coverage problem: rounds of growing length, each improving the bound and then the answer."""

from __future__ import annotations

import itertools
import math
import time
from dataclasses import replace

import numpy as np

from logicover.solve.general.annealing import Annealing
from logicover.solve.general.board import Board
from logicover.solve.general.coverage import Coverage
from logicover.solve.general.coverage_bound import Multipliers, bound_from
from logicover.solve.general.fitting import fitted
from logicover.solve.general.weighting import Weighting

_BOUNDED_ROUNDS = 3
_GROWTH = 4
_FIRST_PRICINGS = 12
_BOUND_SHARE = 0.3  # of the time that is left
_FIRST_SLICES = 20
_SLICE_WORK = 8  # times the nonzeros that the search has
_LEAST_WORK, _MOST_WORK = 100_000, 20_000_000  # in a slice
_CORE_RATIO = 0.9
_AMBITION = 0.995  # the share of the best weight with which annealing tries to reach a goal


class CoverageSearch:
    def __init__(self, coverage: Coverage) -> None:
        self._coverage = coverage
        self._best = np.zeros(len(coverage.weight), bool)
        self._cost = math.inf

    def greedy(self, board: Board) -> None:
        coverage = self._coverage
        self._propose(board, fitted(coverage, self._best))
        for duals in (coverage.profit, np.zeros(len(coverage.profit))):
            board.prove(bound_from(coverage, duals, coverage.amounts @ (duals / coverage.need))[0])

    def search(self, board: Board) -> None:
        coverage, run = self._coverage, board.run
        if board.chosen is not None:
            self._propose(board, fitted(coverage, board.chosen[coverage.columns]))
        if not self._best.any():
            return
        multipliers, random = Multipliers(coverage, self._best), np.random.default_rng(run.seed)
        seconds = 0.0
        for turn in itertools.count() if board.patient else range(_BOUNDED_ROUNDS):
            self._raise_bound(board, multipliers, _FIRST_PRICINGS << turn)
            if board.done:
                return
            self._propose(board, fitted(coverage, multipliers.shares > 0.5))
            core = np.flatnonzero(multipliers.promising(_CORE_RATIO) | self._best)
            slices, started = _FIRST_SLICES * _GROWTH**turn, time.monotonic()
            if coverage.meets_all:
                self._weigh(board, core, slices, random)
            else:
                last = board.patient and 3 * _GROWTH * seconds > run.remaining and turn > 0
                self._anneal(board, core, multipliers.rate, math.inf if last else slices, random)
            seconds = time.monotonic() - started

    def _propose(self, board: Board, chosen: np.ndarray) -> None:
        cost = self._coverage.cost_of(chosen)
        if cost < self._cost:
            self._best, self._cost = chosen, cost
            board.propose(self._coverage.candidates_of(chosen), cost)

    def _widened(self, core: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        wide = np.zeros(len(self._best), bool)
        wide[core[chosen]] = True
        return wide

    def _raise_bound(self, board: Board, multipliers: Multipliers, pricings: int) -> None:
        run = board.run.within(_BOUND_SHARE * board.run.remaining)
        for _ in range(pricings):
            if run.stopped or board.done:
                return
            multipliers.advance(run)
            board.prove(multipliers.bound)

    def _weigh(self, board: Board, core: np.ndarray, slices: int, random: np.random.Generator) -> None:
        part = self._coverage.only(core)
        weighting = Weighting(part, self._best[core], random)
        for _ in range(slices):
            if board.done:
                return
            weighting.advance(_slice_work(part))
            if part.fixed_cost + part.weight[weighting.best].sum() < self._cost:
                self._propose(board, fitted(self._coverage, self._widened(core, weighting.best)))

    def _anneal(self, board: Board, core: np.ndarray, rate: float, slices: float, random: np.random.Generator) -> None:
        """Cools over this many slices, or over the time that is left if that is shorter."""
        coverage, run = self._coverage, board.run
        budget = coverage.budget if coverage.has_budget else _AMBITION * float(coverage.weight[self._best].sum())
        part = replace(coverage.only(core), budget=budget, goal=math.inf)
        annealing = Annealing(part, self._best[core], rate, random)
        annealing.advance(0, 0.0)  # the kernel loads before the clock starts
        started, seconds, progress = time.monotonic(), max(0.9 * run.remaining - 0.05, 1e-3), 0.0
        for done in itertools.count(1):
            if board.done or progress >= 1:
                break
            progress = max(done / slices, (time.monotonic() - started) / seconds)
            annealing.advance(_slice_work(part), progress)
        self._propose(board, fitted(coverage, self._widened(core, annealing.chosen)))


def _slice_work(part: Coverage) -> int:
    return min(max(_SLICE_WORK * part.amounts.nnz, _LEAST_WORK), _MOST_WORK)
