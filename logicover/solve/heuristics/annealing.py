"""Simulated annealing in which the heat, the penalties and the multipliers follow the search."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable

import numpy as np

from logicover.solve.core.scheduler import Work
from logicover.solve.core.worker import Context, Post, Worker
from logicover.solve.heuristics.cycles import Cycles, Ramp, is_nearly_over
from logicover.solve.heuristics.network import EXACTLY_ONE, HARD, LOCAL, Layout
from logicover.solve.heuristics.search import LocalSearch

_WARMING = 0.15  # of a cycle, after which the heat does not rise
_MOST_QUENCHING_SWEEPS = 200
_UPHILL = Ramp(0.15, 0.006)  # the share of tries to move a member that should raise the energy
_BROKEN = Ramp(0.7, 0.02)  # the local rows that should be broken, for each member
_BROKEN_GLOBAL = Ramp(0.4, 0.05)  # the share of the binding global rows, once their multipliers have become penalties
_STRAYING = Ramp(1.5, 0.3)  # how far a global row may stray from its limit, in moves
_EASE = Ramp(1.0, 0.3)  # how fast a multiplier falls, against how fast it rises
_RISE = 0.06  # of a broken row's weight, in a sweep
_CREDIT = 0.8  # towards a threshold, at first


class Annealing:
    """Multipliers and heat carry over from one cycle to the next."""

    def __init__(self, search: LocalSearch) -> None:
        self.search, state, layout = search, search.state, search.layout
        rows, count = search.rows, layout.model.decisions
        rows["weight"][search.hard], rows["weight"][search.priced] = 0, 0
        rows["kind"], rows["stiffness"][search.priced] = layout.rows["kind"], 1e-300
        largest, members = search.scale(), state.value[:count] > 0
        paid = np.abs(state.field[:count][members]).mean() if members.any() else 0.0
        # What a member is worth: what it costs, or what one more would gain.
        worth = max(paid, np.quantile(-state.slope[:count], 0.99)) or np.abs(state.slope[:count]).mean() or largest
        degree = np.maximum(np.diff(layout.network.lists[:count, LOCAL]), 1).mean()
        groups = rows["kind"][search.hard] == EXACTLY_ONE
        rows["weight"][search.hard] = np.where(groups, 5, degree**-0.5) * worth / search.reach[search.hard]
        self._local = search.hard[rows["kind"][search.hard] == HARD]
        self._weights = rows["weight"][self._local]
        self._multipliers, self._heat = 0.3 * worth / search.reach[search.priced], 0.05 * worth
        self._stride = search.reach[search.priced] + 0.005 * np.abs(layout.sums.constant[search.priced])

    @property
    def size(self) -> int:
        return self.search.layout.model.nonzeros

    @property
    def sweeps(self) -> int:
        return self.search.sweeps

    @property
    def cost(self) -> float:
        return float(self.search.tally["best"])

    @property
    def best(self) -> np.ndarray:
        return self.search.best

    def cycle(self, progress: Callable[[int], float], hardening: float) -> Work:
        search, rows, tally, priced = self.search, self.search.rows, self.search.tally, self.search.priced
        rows["kind"] = search.layout.rows["kind"]
        rows["weight"][priced] = self._multipliers
        rows["stiffness"][priced] = 0
        rows["weight"][self._local] = self._weights
        heat = hottest = self._heat
        spent, taken, tries = 0, 0.0, 0.0
        for epoch in itertools.count():
            if (now := progress(spent)) >= 1:
                break
            if now < hardening:
                self._stiffen(heat, _STRAYING.at(now / hardening))
                self._multipliers = rows["weight"][priced]
            else:
                search.harden(heat)
            search.balance(heat, 10 * _STRAYING.at(now), 0.2)
            work, sweeps = search.sweep(heat, _RISE, _EASE.at(now), _CREDIT * max(0, 1 - now / 0.9))
            taken, tries, spent = taken / 2 + tally["uphill"], tries / 2 + tally["tries"], spent + work
            heat *= min(max(((_UPHILL.at(now) * tries + 1) / (taken + 1)) ** (0.1 if epoch > 30 else 0.4), 0.7), 1.4)
            if now < _WARMING:
                self._heat, self._weights, hottest = heat, rows["weight"][self._local], heat
            heat = min(max(heat, 1e-6 * hottest), hottest)
            members = int(np.count_nonzero(search.state.value[: search.layout.model.decisions])) + 1
            self._press(self._local, _BROKEN.at(now) * min(members, len(self._local)), sweeps)
            if now >= hardening:
                binding = priced[self._multipliers > 0]
                self._press(binding, _BROKEN_GLOBAL.at((now - hardening) / (1 - hardening)) * len(binding), sweeps)
            yield work
        yield from search.quench(heat, _MOST_QUENCHING_SWEEPS, spent)

    def repair(self, most: int, polish: bool) -> Work:
        """With no cycle: only until no row is broken, or for so many sweeps."""
        self.search.rows["weight"][self.search.priced] = self._multipliers
        yield from self.search.quench(self._heat, most, math.inf if polish else 0)

    def _stiffen(self, heat: float, straying: float) -> None:
        """A global row that strays too far from its limit gets a steeper penalty, and any other a gentler one."""
        rows, priced = self.search.rows, self.search.priced
        leeway = straying * self._stride
        (activity, weight, stiffness) = (rows[name][priced] for name in ("activity", "weight", "stiffness"))
        astray = (activity < -leeway) | ((activity > leeway) & (weight > stiffness * activity))
        least = np.maximum(heat / leeway, 0.002 * weight) / leeway
        steeper = np.where(activity < -4 * leeway, 1.6, 1.15)
        rows["stiffness"][priced] = np.clip(stiffness * np.where(astray, steeper, 0.95), least, 1e9 * least)

    def _press(self, local: np.ndarray, wanted: float, sweeps: int) -> None:
        """Scale the weights of all local rows, so that about so many for each member are broken."""
        if len(local):
            search = self.search
            excess = (np.count_nonzero(search.rows["activity"][local] < 0) + 0.5) / (wanted + 0.5)
            weights = search.rows["weight"][local] * excess**0.02 * (1 + _RISE) ** (-sweeps * wanted / len(local))
            search.rows["weight"][local] = np.clip(
                weights, 0.01 * self._heat / search.reach[local], 1e9 * self._heat / search.reach[local]
            )


def _anneal(context: Context, post: Post, random: np.random.Generator) -> Work:
    known, cycles = context.incumbent.answer, Cycles(context, growth=6)
    search = LocalSearch(context.derived(Layout.of), np.flatnonzero([] if known is None else known), random)
    yield from search.construct() if known is None else ()
    annealing = Annealing(search)
    for _ in cycles:
        yield from cycles.play(annealing, post)


ANNEALING = Worker(
    "annealing",
    _anneal,
    1.2,
    ready=lambda context: "greedy" in context.finished,
    urgent=is_nearly_over,
    copies=lambda threads: max(1, threads - 1 - threads // 3),
)
