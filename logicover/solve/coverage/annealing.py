"""Annealing for coverage: a greedy start, the cooling, and fitting the choice to its limit."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from logicover.solve.core.scheduler import Work
from logicover.solve.cover.search.cover import INDEX, Cover
from logicover.solve.cover.search.rivals import Rivals
from logicover.solve.coverage import moves
from logicover.solve.coverage.coverage import GAIN, SIZE, Coverage
from logicover.solve.heuristics.cycles import Ramp

_WORK_A_CALL = 500_000
_FALL, _MOST_FALLS = 0.8, 120  # of the rate, from one greedy sweep to the next
_HOTTEST = 0.035  # of the root mean square of what the members gain
_COLDEST = 0.005  # of what a member must gain at the going rate
_UPHILL = Ramp(0.1, 0.004)  # the share of tries that should lose, below which cooling waits
_STRAYING = Ramp(1.5, 0.3)  # how many members the choice may be off its limit
_STIFFEST, _SOFTEST = 0.15, 0.002
_PACE = 0.1
_QUENCHES = 3


class CoverageAnnealing:
    def __init__(self, coverage: Coverage, conflicts: csr_array, random: np.random.Generator) -> None:
        self._coverage, self._bath = coverage, moves.Bath.empty(coverage, random)
        self._rivals, self._dials = Rivals.of(conflicts), self._bath.dials[0]
        cover = Cover.of_matrix(coverage.matrix, np.ones(len(coverage.worth)), coverage.size)
        self._arguments = cover, self._bath, self._rivals
        self._sizes = np.maximum(coverage.size, 1e-9 * coverage.size.mean() + 1e-300)  # to divide by
        self.size, self.cost, self.best = coverage.matrix.nnz, math.inf, self._bath.chosen.copy()

    @property
    def sweeps(self) -> int:
        return int(self._dials["sweeps"])

    @property
    def _excess(self) -> float:
        return float(self._bath.totals[self._coverage.limited]) - self._coverage.limit

    def _flip(self, columns: np.ndarray) -> None:
        moves.flip_all.compiled(*self._arguments, columns.astype(INDEX))

    def _cold_sweep(self, stiffness: float) -> Work:
        dials, last = self._dials, self.sweeps + 1
        dials["heat"], dials["stiffness"], dials["pace"], dials["cursor"] = 0.0, stiffness, 0.0, 0
        while self.sweeps < last:
            moves.sweep.compiled(*self._arguments, _WORK_A_CALL, last)
            yield min(_WORK_A_CALL, self.size)

    def construct(self, members: np.ndarray) -> Work:
        """Greedy, by sweeps at a falling rate, which swap as well as add. Members that are given are only fitted."""
        bath, dials, paid = self._bath, self._dials, self._coverage.size > 0
        self._flip(members)
        dials["rate"] = (bath.gain / self._sizes)[paid].max(initial=0)
        for _ in range(0 if len(members) else _MOST_FALLS):
            best_left = (bath.gain / self._sizes)[paid & ~bath.chosen].max(initial=0)
            if self._excess >= 0 or best_left <= 0:
                break
            dials["rate"] = _FALL * min(dials["rate"], best_left)
            yield from self._cold_sweep(0.0)
        yield from self._fit()

    def _fit(self) -> Work:
        """Drop the poorest members while over the limit, and add the best columns while under it. Keep what is best."""
        bath, coverage = self._bath, self._coverage
        steps = coverage.size if coverage.limited == SIZE else bath.gain
        while self._excess > 0 and bath.chosen.any():
            yield from self._flip_best(-bath.gain / self._sizes, bath.chosen, steps)
        while self._excess < 0:
            fits = coverage.size <= -self._excess if coverage.limited == SIZE else True
            free = ~bath.chosen & (self._rivals.members == 0) & fits & ((bath.gain > 0) | coverage.is_exact)
            if not free.any():
                break
            gain = np.minimum(bath.gain, -self._excess if coverage.limited == GAIN else np.inf)
            yield from self._flip_best(gain / self._sizes, free, steps)
        is_valid = self._excess >= 0 if coverage.limited == GAIN or coverage.is_exact else self._excess <= 0
        cost = coverage.offset + (bath.totals[SIZE] if coverage.limited == GAIN else -bath.totals[GAIN])
        if is_valid and cost < self.cost:
            self.cost, self.best = cost, bath.chosen.copy()

    def _flip_best(self, scores: np.ndarray, allowed: np.ndarray, steps: np.ndarray) -> Work:
        """The best column; or far from the limit, as many as go an eighth of the way to it."""
        columns = np.flatnonzero(allowed)
        best = columns[scores[columns].argmax(axis=0, keepdims=True)]
        if 16 * steps[best[0]] < abs(self._excess):
            columns = columns[np.argsort(-scores[columns], kind="stable")]
            taken = np.searchsorted(np.cumsum(np.abs(steps[columns])), abs(self._excess) / 8)
            best = columns[: max(min(taken, len(columns) // 8), 1)]
        self._flip(best)
        yield 3 * len(scores) + 10_000

    def cycle(self, progress: Callable[[int], float], hardening: float) -> Work:
        """The heat falls geometrically, but no further than keeps the members moving."""
        bath, dials, members = self._bath, self._dials, self._bath.chosen.copy()
        if not (members.any() and dials["rate"] > 0):
            return
        size = float(self._sizes[members].mean())
        heat = hottest = _HOTTEST * float(np.hypot.reduce(bath.gain[members])) / math.sqrt(members.sum()) + 1e-300
        spent, taken, tries, dials["pace"] = 0, 0.0, 0.0, _PACE
        while (now := progress(spent)) < 1:
            due = max(dials["rate"] * size, 1e-6 * hottest)
            heat = min(max(heat, Ramp(hottest, _COLDEST * due).at(now)), hottest)
            dials["heat"], dials["rate"], dials["tries"], dials["uphill"] = heat, due / size, 0, 0
            dials["unit"] = due if self._coverage.limited == GAIN else size
            dials["stiffness"] = min(max(heat / due / _STRAYING.at(now) ** 2, _SOFTEST), _STIFFEST)
            moves.sweep.compiled(*self._arguments, _WORK_A_CALL, 2**62)
            taken, tries, spent = taken / 2 + dials["uphill"], tries / 2 + dials["tries"], spent + _WORK_A_CALL
            heat *= min(max(((_UPHILL.at(now) * tries + 1) / (taken + 1)) ** 0.1, 0.7), 1.4)
            yield _WORK_A_CALL
        for _ in range(_QUENCHES):
            yield from self._fit()
            yield from self._cold_sweep(_STIFFEST)
        yield from self._fit()
