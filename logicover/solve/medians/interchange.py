"""The interchange search, for a model that pays for nearest members and has only rows on its decisions."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Generator
from dataclasses import replace

import numpy as np

from logicover.model.model import Model
from logicover.model.nearest import Nearest
from logicover.solve.core.scheduler import Work
from logicover.solve.core.worker import Context, Post, Worker
from logicover.solve.exact.mip import is_small
from logicover.solve.medians import swaps
from logicover.solve.medians.stars import Stars

_WORK_A_STEP = 2_000_000
_MOST_DESCENTS = 40  # sweeps
_FIRST_SWEEPS, _GROWTH, _UNTIMED_CYCLES = 25, 5, 2
_MOVES = 1.5, 0.05  # for each member in a sweep, at the start and at the end of a cycle


def is_median(model: Model) -> bool:
    count = model.decisions
    return (
        bool(model.definitions)
        and not model.connectivity.size
        and all(isinstance(each, Nearest) and each.picks.max() < count for each in model.definitions)
        and all(block.rows.matrix.indices.max(initial=0) < count for block in model.blocks)
        and bool((model.cost[count:] >= 0).all())
    )


class Interchange:
    def __init__(self, context: Context, members: np.ndarray, random: np.random.Generator) -> None:
        model, stars, count = context.model, context.derived(Stars.of), context.model.decisions
        assert stars
        rows, cap = model.rows(), stars.cap.astype(np.float32)
        entries = rows.over(count).tocsc()
        lists = entries.indptr.astype(np.int64), entries.indices.astype(np.int32), entries.data
        weights = 1 / rows.reduce(np.maximum, np.abs(rows.matrix.data), 1.0)
        fixed = np.append(model.cost[:count] / stars.unit, 0.0)
        customers, tally = np.zeros(len(cap), swaps.CUSTOMER), np.zeros(1, swaps.TALLY)
        customers["best"] = customers["next"] = cap
        customers["nearest"] = customers["second"] = count
        tally["cost"], tally["lack"] = cap.sum(dtype=np.float64), -weights @ np.minimum(rows.constant, 0)
        self._problem = swaps.Problem(stars.by_customer, stars.by_site, cap, fixed, *lists, weights)
        self._state = swaps.State(
            customers,
            np.zeros(count + 1, bool),
            np.zeros(count + 1),
            np.zeros(count + 1),
            np.zeros(count + 2, np.uint32),
            np.zeros(count + 2, np.uint32),
            rows.constant.copy(),
            np.full(rows.size, count, np.uint32),
            np.zeros(count, np.uint8),
            tally,
            random.integers(2**63, size=1, dtype=np.uint64),
        )
        self.tally, self.sites = tally[0], random.permutation(count).astype(np.uint32)
        swaps.admit.compiled(self._problem, self._state, members.astype(np.uint32))

    @property
    def chosen(self) -> np.ndarray:
        return self._state.chosen[:-1].copy()

    def drop_spare(self) -> None:
        swaps.drop_spare.compiled(self._problem, self._state, 0.0)

    def sweep(self, sites: np.ndarray, heat: float) -> Work:
        self.tally["moves"] = 0
        while len(sites):
            before = int(self.tally["work"])
            sites = sites[swaps.sweep.compiled(self._problem, self._state, sites, heat, _WORK_A_STEP) :]
            yield int(self.tally["work"]) - before + 2000
        self.drop_spare()

    def descend(self, sites: np.ndarray, enough: float = 0.0) -> Work:
        """Until a sweep gains no more than this share of the cost."""
        for _ in range(_MOST_DESCENTS):
            cost, lack = float(self.tally["cost"]), float(self.tally["lack"])
            yield from self.sweep(sites, 0.0)
            if self.tally["lack"] >= lack and cost - self.tally["cost"] <= enough * abs(cost):
                return

    def anneal(self, sites: np.ndarray, most: float, end: float) -> Generator[int, None, int]:
        """For so many sweeps, or until that time. The heat follows the number of moves. Returns the sweeps done."""
        started, sweeps = time.monotonic(), 0
        members = self._state.members[: self.tally["members"]]
        heat = 0.003 * float(np.abs(self._state.loss[members]).sum()) / max(len(members), 1)
        while heat > 0 and (now := max(sweeps / most, (time.monotonic() - started) / max(end - started, 1e-3))) < 1:
            sweeps += 1
            yield from self.sweep(sites, heat)
            wanted = _MOVES[0] * (_MOVES[1] / _MOVES[0]) ** now * self.tally["members"]
            heat *= min(max(((wanted + 1) / (self.tally["moves"] + 1)) ** 0.3, 0.7), 1.4)
        return sweeps


def _start_of(context: Context) -> np.ndarray:
    known = context.incumbent.answer if context.incumbent.answer is not None else context.start
    return np.flatnonzero([] if known is None else known)


def _posting(work: Work, search: Interchange, context: Context, post: Post) -> Work:
    """A descent shows its progress, as the time may end before it does."""
    spent, posted = 0, math.inf
    for more in itertools.chain(work, [0]):
        spent += more
        if (not more or spent > 10 * context.model.nonzeros) and search.tally["cost"] < posted:
            post(context.priced(search.chosen))
            spent, posted = 0, float(search.tally["cost"])
        yield more


def _descend(context: Context, post: Post, random: np.random.Generator) -> Work:
    search = Interchange(context, _start_of(context), random)
    yield from _posting(search.descend(search.sites, 3e-4), search, context, post)


def _cycles(context: Context, post: Post, begin: Callable[[], tuple[Interchange, np.ndarray]], first: int) -> Work:
    """Of growing length, each from a search and on some sites. Against the clock, the last takes all that is left."""
    seconds_a_sweep = 0.0
    for cycle in itertools.count() if context.run.timed else range(_UNTIMED_CYCLES):
        (search, sites), sweeps = begin(), float(first * _GROWTH**cycle)
        started, left = time.monotonic(), context.run.remaining
        yield from search.descend(sites, enough=1e-3)
        seconds = max(0.97 * left - 12 * seconds_a_sweep, left / 2) if cycle else left / 2
        if (1 + _GROWTH / 2) * sweeps * seconds_a_sweep > left:
            sweeps = math.inf
        done = yield from search.anneal(sites, sweeps, started + seconds)
        seconds_a_sweep = (time.monotonic() - started) / max(done, 1)
        yield from _posting(search.descend(search.sites), search, context, post)


def _anneal(context: Context, post: Post, random: np.random.Generator) -> Work:
    def from_the_best() -> tuple[Interchange, np.ndarray]:
        search = Interchange(context, _start_of(context), random)
        return search, search.sites

    return _cycles(context, post, from_the_best, _FIRST_SWEEPS)


def _round(context: Context, post: Post, random: np.random.Generator) -> Work:
    """Annealing moves no member far, so the relaxation is asked how many each region should have."""

    def from_the_relaxation() -> tuple[Interchange, np.ndarray]:
        weights = context.relaxation.weights[: context.model.decisions]
        search = Interchange(context, np.flatnonzero(weights > 0.6), random)
        core = np.flatnonzero(context.relaxation.promising(1, random))
        return search, core[np.argsort(-weights[core] * random.uniform(0.5, 1.5, len(core)))].astype(np.uint32)

    return _cycles(context, post, from_the_relaxation, 2 * _FIRST_SWEEPS)


def _accepts(context: Context) -> bool:
    return not is_small(context) and context.derived(is_median)


DESCENT = Worker("descent", _descend, 1.0, _accepts, urgent=lambda _: True)
INTERCHANGE = Worker(
    "interchange",
    _anneal,
    2.0,
    _accepts,
    ready=lambda context: "descent" in context.finished,
    urgent=lambda context: context.spent > 0.85,
    copies=lambda threads: max(1, threads // 2),
)
ROUNDING = replace(INTERCHANGE, name="rounding", work=_round, ready=lambda context: context.relaxation is not None)
