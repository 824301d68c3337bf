"""Simulated annealing in which the heat, the penalties and the multipliers follow the search."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from logicover.solve.core.scheduler import Work
from logicover.solve.core.worker import Context, Post, Worker
from logicover.solve.heuristics.network import EXACTLY_ONE, HARD, LOCAL, Layout
from logicover.solve.heuristics.search import LocalSearch

_FIRST_PASSES = 300  # over the model, in the first cycle
_FIRST_SHARE = 0.15  # of the time, at most
_UNTIMED_CYCLES = 3
_UNTIMED_WORK = 6e8  # in one cycle
_WARMING = 0.15  # of a cycle, after which the heat does not rise
_MOST_QUENCHING_SWEEPS = 200


class Ramp(NamedTuple):
    """A figure that moves geometrically over a cycle."""

    first: float
    last: float

    def at(self, progress: float) -> float:
        return self.first * (self.last / self.first) ** progress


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

    def cycle(self, progress: Callable[[int], float], hardening: float) -> Work:
        """`progress` is told the work so far, and ends the cycle by reaching 1. It then seeks a valid choice."""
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


class Cycles:
    """Numbers cycles of growing length. Against the clock, the last takes all the time that is left."""

    def __init__(self, context: Context, growth: float) -> None:
        self._context, self._growth, self._number = context, growth, 0
        self._passes, self._seconds_a_unit, self._seconds_a_sweep = float(_FIRST_PASSES), 0.0, 0.0

    def __iter__(self) -> Iterator[int]:
        return itertools.count() if self._context.run.timed else iter(range(_UNTIMED_CYCLES))

    def play(self, annealing: Annealing, post: Post, undo: Callable[[np.ndarray], np.ndarray] = np.asarray) -> Work:
        """One cycle. Now and then it posts the search's best choice, undone, if that beats the incumbent."""
        context, tally, size = self._context, annealing.search.tally, annealing.search.layout.model.nonzeros + 50_000
        started, left, work = time.monotonic(), context.run.remaining, self._passes * size
        # The end of a cycle takes some sweeps, which are the slower the larger the model is.
        ending, sweeps = max(60 * size * self._seconds_a_unit, 9 * self._seconds_a_sweep), annealing.search.sweeps
        seconds = max(left / 2, 0.97 * left - ending) if self._number else _FIRST_SHARE * left
        if (1 + self._growth / 1.5) * max(work * self._seconds_a_unit, 2 * ending) > left:
            work = math.inf
        work = work if context.run.timed else min(work, _UNTIMED_WORK)
        hardening = 0.6 if self._number % 2 and work < math.inf else 0.95
        cycle = annealing.cycle(
            lambda spent: max(spent / work, (time.monotonic() - started) / max(seconds, 1e-3)), hardening
        )
        spent, due, posted = 0, 0, math.inf
        for more in itertools.chain(cycle, [0]):
            spent += more
            if (spent >= due or not more) and tally["best"] < min(posted, context.incumbent.cost):
                post(context.priced(undo(annealing.search.best)))
                due, posted = spent + 100 * context.model.nonzeros, tally["best"]
            yield more
        self._number, self._passes = self._number + 1, self._passes * self._growth
        self._seconds_a_unit = (time.monotonic() - started) / max(spent, 1)
        self._seconds_a_sweep = (time.monotonic() - started) / max(annealing.search.sweeps - sweeps, 1)


def _anneal(context: Context, post: Post, random: np.random.Generator) -> Work:
    known, cycles = context.incumbent.answer, Cycles(context, growth=6)
    search = LocalSearch(context.derived(Layout.of), np.flatnonzero([] if known is None else known), random)
    yield from search.construct() if known is None else ()
    annealing = Annealing(search)
    for _ in cycles:
        yield from cycles.play(annealing, post)


def is_nearly_over(context: Context) -> bool:
    """A cycle shows nothing until its end, which must then not wait for a turn."""
    return context.spent > 0.85


ANNEALING = Worker(
    "annealing",
    _anneal,
    1.2,
    ready=lambda context: "greedy" in context.finished,
    urgent=is_nearly_over,
    copies=lambda threads: max(1, threads - 1 - threads // 3),
)
