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
_BOUND_SHARE = 0.25  # of the time that is left
_WINDOW, _STALLED = 5, 0.01  # these many pricings must close this share of the gap
_FIRST_SLICES = 24
_SLICE_WORK = 4  # times the nonzeros that the search has
_LEAST_WORK, _MOST_WORK = 20_000, 20_000_000  # in a slice
_CORE_RATIO = 0.9
_AMBITION = 0.995  # of the best weight
_FIRST_GUESS = 0.25  # of the way from the relaxation's weight to greedy's


class CoverageSearch:
    def __init__(self, coverage: Coverage) -> None:
        self._coverage = coverage
        self._best = np.zeros(len(coverage.weight), bool)
        self._cost = math.inf

    def greedy(self, board: Board) -> None:
        coverage = self._coverage
        self._propose(board, fitted(coverage, self._best))
        for duals in (coverage.profit, np.zeros(len(coverage.profit))):
            board.prove(bound_from(coverage, duals, coverage.amounts @ (duals / coverage.need)))

    def search(self, board: Board) -> None:
        if not self._best.any():
            return
        best, run = self._coverage.candidates_of(self._best), board.run
        coverage = self._coverage = self._coverage.localised()
        self._best = best[coverage.columns]
        if board.chosen is not None and board.cost < self._cost:
            self._propose(board, fitted(coverage, board.chosen[coverage.columns]))
        if board.done or not self._best.any():
            return
        multipliers, random = Multipliers(coverage, self._best), np.random.default_rng(run.seed)
        seconds = 0.0
        for turn in itertools.count() if board.patient else range(_BOUNDED_ROUNDS):
            self._raise_bound(board, multipliers, _FIRST_PRICINGS << turn)
            if board.done:
                return
            self._propose(board, fitted(coverage, multipliers.shares > 0.5))
            core = self._core(multipliers)
            slices, started = min(_FIRST_SLICES, len(core)) * _GROWTH**turn, time.monotonic()
            if coverage.meets_all:
                weighting = Weighting(coverage.only(core), self._best[core], multipliers.duals, random)
                self._weigh(board, weighting, core, slices)
            else:
                last = board.patient and 3 * _GROWTH * seconds > run.remaining and turn > 0
                part = replace(coverage.only(core), budget=self._budget(multipliers, turn), goal=math.inf)
                annealing = Annealing(part, self._best[core], multipliers.rate, random)
                _cool(annealing, board, _slice_work(part), math.inf if last else slices)
                self._propose(board, fitted(coverage, self._widened(core, annealing.chosen)))
            seconds = time.monotonic() - started

    def _propose(self, board: Board, chosen: np.ndarray) -> None:
        cost = self._coverage.cost_of(chosen)
        if cost < self._cost:
            self._best, self._cost = chosen, cost
            board.propose(self._coverage.candidates_of(chosen), cost)

    def _core(self, multipliers: Multipliers) -> np.ndarray:
        """The columns that local search may use."""
        core = multipliers.promising(_CORE_RATIO) | self._best
        if self._coverage.meets_all:  # the relaxation may be far from any answer, and is then a poor guide
            gap = (self._cost - multipliers.bound) / (self._cost - self._coverage.fixed_cost)
            core |= multipliers.ratio >= 1 - 2 * gap
        return np.flatnonzero(core)

    def _widened(self, core: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        wide = np.zeros(len(self._best), bool)
        wide[core[chosen]] = True
        return wide

    def _raise_bound(self, board: Board, multipliers: Multipliers, pricings: int) -> None:
        run = board.run.within(_BOUND_SHARE * board.run.remaining)
        bounds = [multipliers.bound]
        while len(bounds) <= pricings and not (run.stopped or board.done):
            multipliers.advance(run)
            board.prove(multipliers.bound)
            bounds.append(multipliers.bound)
            if len(bounds) > _WINDOW and bounds[-1] - bounds[-1 - _WINDOW] < _STALLED * (self._cost - bounds[-1]):
                return

    def _weigh(self, board: Board, weighting: Weighting, core: np.ndarray, slices: int) -> None:
        part = weighting.coverage
        for _ in range(slices):
            if board.done:
                return
            weighting.advance(_slice_work(part))
            if part.fixed_cost + part.weight[weighting.best].sum() < self._cost:
                self._propose(board, fitted(self._coverage, self._widened(core, weighting.best)))

    def _budget(self, multipliers: Multipliers, turn: int) -> float:
        """A goal is annealed as a budget: a guess at the weight that can reach it."""
        coverage = self._coverage
        if coverage.has_budget:
            return coverage.budget
        best, relaxed = float(coverage.weight[self._best].sum()), float((coverage.weight * multipliers.shares).sum())
        return min(_AMBITION * best, relaxed + _FIRST_GUESS * (best - relaxed) if turn == 0 else math.inf)


def _cool(annealing: Annealing, board: Board, work: int, slices: float) -> None:
    """Over this many slices, or over the time that is left if that is shorter."""
    annealing.advance(0, 0.0)  # the kernel loads before the clock starts
    started, seconds = time.monotonic(), max(0.92 * board.run.remaining - 0.05, 1e-3)
    done, progress = 0, 0.0
    while progress < 1 and not board.done:
        done += 1
        progress = max(done / slices, (time.monotonic() - started) / seconds)
        annealing.advance(work, progress)


def _slice_work(part: Coverage) -> int:
    return min(max(_SLICE_WORK * part.amounts.nnz, _LEAST_WORK), _MOST_WORK)
