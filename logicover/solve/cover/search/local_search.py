"""Workers that improve the best choice by local search: on the whole, or on a core after a dive."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from logicover.solve.core.scheduler import Work
from logicover.solve.cover.search.cover import Cover, Part
from logicover.solve.cover.search.dive import dive
from logicover.solve.cover.search.lagrangian import Lagrangian, lowest
from logicover.solve.cover.search.stage import Offer, Post, Stage
from logicover.solve.cover.search.swaps import SwapSearch
from logicover.solve.cover.search.weighted import WeightedSearch

Search = SwapSearch | WeightedSearch

FIRST_WEIGHT = 16
WORK_A_CALL = 2_000_000
_DIVING_COLUMNS_A_ROW = 25


def local_search(
    stage: Stage, cover: Cover, start: np.ndarray, random: np.random.Generator, weight: np.ndarray | None = None
) -> Search:
    return local_search_on(cover, stage.swaps_apply, start, random, weight)


def local_search_on(
    cover: Cover, swaps_apply: bool, start: np.ndarray, random: np.random.Generator, weight: np.ndarray | None
) -> Search:
    """Scoring every swap pays while the lists are short. On a dense cover, keeping all the gains is cheaper."""
    sparse = cover.nonzeros**2 <= 20_000 * cover.height * cover.width
    kind = SwapSearch if swaps_apply and sparse else WeightedSearch
    weight = np.full(cover.height, FIRST_WEIGHT) if weight is None else weight
    return kind(cover, start, int(random.integers(2**63)), weight)


def _until_stalled(search: Search, patience: float, floor: float, found: Callable[[np.ndarray], None]) -> Work:
    """Search on while the best has improved within the last `patience` units of work."""
    price, idle, work = np.inf, 0, max(WORK_A_CALL, 3 * search.cover.size)
    while idle < patience and price > floor:
        search.advance(work, floor)
        idle += work
        if (latest := float((search.cover.price * search.state.best).sum())) < price:
            price, idle = latest, 0
            found(search.state.best.copy())
        yield work


def walk(stage: Stage, post: Post, random: np.random.Generator) -> Work:
    """One long search on the whole. When it stalls it starts again: from the best, or at times from far away."""
    cover, patience = stage.cover, max(5e7, 200.0 * stage.cover.size)
    start = stage.best
    while True:
        search = local_search(stage, cover, start, random)
        yield from _until_stalled(search, patience, stage.bounds.sum(), lambda chosen: post(Offer(chosen)))
        start = cover.completed(stage.best & (random.random(cover.width) < random.choice([0.1, 0.9, 1])))
        patience *= 1.3


def follow_multipliers(stage: Stage, post: Post, random: np.random.Generator) -> Work:
    """Dive from nothing, or from a part of the best; then search a core of promising columns from the dive's end."""
    cover, every_row = stage.cover, np.arange(stage.cover.height)
    turn = 0
    while True:
        relaxation, best = stage.relaxation, stage.best
        assert relaxation
        promise = relaxation.promise(random)
        wide = cover.part(every_row, np.flatnonzero(best | lowest(promise, _DIVING_COLUMNS_A_ROW * cover.height)))
        fixed = _most_trusted(relaxation, best, random.uniform(0.2, 0.8) * (turn % 2), random)
        pace = max(random.choice([0.03, 0.1]) if turn else 0.3, min(0.3, cover.height / 50_000))
        found = yield from dive(relaxation.on(wide), best[wide.columns], fixed[wide.columns], pace, random)
        found = wide.lifted(found, np.zeros(cover.width, bool))
        size = int(random.uniform(1.5, 4) * max(best.sum() * 3, min(cover.height, cover.width / 6)))
        core = cover.part(every_row, np.flatnonzero(found | best | lowest(promise, size)))
        search = local_search(stage, core.cover, found[core.columns], random)
        yield from _until_stalled(
            search, max(2e7, 100.0 * core.cover.size), stage.bounds.sum(), _lifting(core, cover, post)
        )
        turn += 1


def _lifting(core: Part, cover: Cover, post: Post) -> Callable[[np.ndarray], None]:
    return lambda chosen: post(Offer(core.lifted(chosen, np.zeros(cover.width, bool))))


def _most_trusted(relaxation: Lagrangian, best: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    """A share of the best's members, leaning to those that the relaxation wants too."""
    doubt = np.where(best, random.random(len(best)) - 0.5 * relaxation.weights, np.inf)
    return lowest(doubt, int(share * best.sum()))
