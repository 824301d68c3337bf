"""Workers that raise the bound: by multipliers on the whole, and by branching or cores on components."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from logicover.runtime.run import Run
from logicover.solve.core.scheduler import Work
from logicover.solve.cover.search.branching import Branching
from logicover.solve.cover.search.lagrangian import Lagrangian
from logicover.solve.cover.search.stage import CLOSE_ENOUGH, Offer, Post, Stage
from logicover.solve.exact.components import MOST_NONZEROS, Components, raise_bounds
from logicover.solve.exact.oll import CoreSearch, Formula
from logicover.tolerance import LARGEST_EXACT

_MOST_STEPS = 20_000
_PRECISION = 3e-5
_BRANCHING_NONZEROS = 100_000
_BRANCHING_ROWS = 3000
_FIRST_QUOTA = 2_000_000


def relax(stage: Stage, post: Post) -> Work:
    """Until the bound is as near the relaxation's value as makes any difference."""
    relaxation = stage.relaxation.on(stage.cover.whole()) if stage.relaxation else Lagrangian.fresh(stage.cover)
    calm = 0
    while relaxation.steps < _MOST_STEPS and calm < 8:
        work = relaxation.advance(stage.best)
        post(Offer(relaxation=relaxation.frozen()))
        yield work
        calm = calm + 1 if relaxation.gap <= _PRECISION else 0


def open_components(stage: Stage) -> list[tuple[int, int]]:
    """The number and the nonzeros of each unsolved component, smallest first."""
    sizes = np.diff(stage.cover.row_start[stage.order.row_ends].astype(np.int64))
    numbers = np.flatnonzero(~stage.solved)
    return [(int(number), int(sizes[number])) for number in numbers[np.argsort(sizes[numbers], kind="stable")]]


def extract_cores(stage: Stage, post: Post, claim: Callable[[float], None], run: Run) -> Work:
    def formula(number: int) -> Formula:
        cover = stage.order.component(stage.cover, number).cover
        return Formula(cover.matrix(), cover.need, cover.price)

    def answer(number: int) -> np.ndarray:
        return stage.best[stage.order.columns_of(number)]

    def rival(number: int) -> float | None:
        return None if stage.has_solved(number) else float(stage.bounds[number])

    def report(number: int, search: CoreSearch, has_ended: bool) -> None:
        if has_ended or search.bound > stage.bounds[number]:
            post(Offer(component=number, bound=search.bound, members=search.best if has_ended else None))

    if stage.whole and stage.cover.price.sum() < LARGEST_EXACT:
        numbers = [number for number, size in open_components(stage) if size <= MOST_NONZEROS]
        yield from raise_bounds(Components(numbers, formula, answer, rival, report, claim), run)


def branch(stage: Stage, post: Post, most_work: float) -> Work:
    """Give each small component a quota of work, and four times as much in each further pass."""
    trees: dict[int, Branching | None] = {}  # None once closed
    heights, quota, total = np.diff(stage.order.row_ends), _FIRST_QUOTA, 0
    while True:
        small = [
            k for k, size in open_components(stage) if size <= _BRANCHING_NONZEROS and heights[k] <= _BRANCHING_ROWS
        ]
        waiting = [number for number in small if number not in trees or trees[number]]
        if not waiting:
            return
        for number in waiting:
            for work in _branch_on(stage, post, trees, number, quota):
                total += work
                yield work
                if total >= most_work:
                    return
        quota *= 4


def _branch_on(stage: Stage, post: Post, trees: dict[int, Branching | None], number: int, quota: int) -> Work:
    part = stage.order.component(stage.cover, number)
    cover, known = part.cover, stage.best[part.columns]
    if (tree := trees.get(number)) is None:
        assert stage.relaxation
        step = 1.0 if stage.whole else CLOSE_ENOUGH * stage.bounds[number]
        tree = trees[number] = Branching(cover, known, stage.relaxation.duals[part.rows], step)
    for _ in range(math.ceil(quota / _FIRST_QUOTA)):
        before = cover.price_of(tree.best)
        to_beat = min(before, cover.price_of(stage.best[part.columns]))
        work = tree.advance(_FIRST_QUOTA, to_beat)
        if (price := cover.price_of(tree.best)) < before:
            post(Offer(component=number, members=tree.best.copy()))
        if tree.closed:
            trees[number] = None
            post(Offer(component=number, bound=min(price, to_beat) - (0 if stage.whole else tree.step)))
        yield work + 50_000
        if tree.closed:
            return
