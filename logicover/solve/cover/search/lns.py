"""Workers that free the members in a ball of rows, and solve what is left exactly, on its promising columns."""

from __future__ import annotations

from collections.abc import Generator

import numpy as np

from logicover.backends.backend import Backend
from logicover.backends.linear import Request, Status
from logicover.runtime.budget import MIP_WORK_A_NONZERO
from logicover.runtime.run import Run
from logicover.solve.core.scheduler import Work
from logicover.solve.cover.search.branching import Branching
from logicover.solve.cover.search.cover import Cover, Part
from logicover.solve.cover.search.lagrangian import lowest
from logicover.solve.cover.search.locality import breadth_first
from logicover.solve.cover.search.mips import solve_mip
from logicover.solve.cover.search.stage import Offer, Post, Stage

_DISTRICT_ROWS = 2500  # cutting a ball out of the whole takes a pass over it, so many are cut out of one district
_BALLS_A_DISTRICT = 40
_WORK_A_BALL = 1_000_000
_OVERHEAD_A_BALL = 150_000
_SOLVER_NONZEROS = 8000
_SHORT = Request(mip=True, nodes=10, steps=40)


def _around(cover: Cover, best: np.ndarray, usable: np.ndarray, rows: float, random: np.random.Generator) -> Part:
    """What is left to decide once the members that lie in about this many neighbouring rows are freed."""
    first = int(random.integers(cover.height))
    ball = breadth_first(cover, np.ones(cover.height, bool), usable | best, first, int(rows)).rows[: int(rows)]
    return cover.rest(best & (cover.reach(ball) == 0), usable | best)


def branch_on_neighbourhoods(stage: Stage, post: Post, random: np.random.Generator) -> Work:
    cover, rows = stage.cover, 60.0
    while True:
        relaxation, best = stage.relaxation, stage.best
        assert relaxation
        usable = relaxation.reduced < random.uniform(0.15, 0.5) * cover.price
        district = _around(cover, best, usable, _DISTRICT_ROWS, random)
        yield cover.size // 2
        if district.cover.height:
            chosen, duals = best[district.columns], relaxation.duals[district.rows]
            rows = yield from _improve_district(district.cover, chosen, duals, stage.whole, rows, random)
            post(Offer(district.lifted(chosen, best)))


def _improve_district(
    cover: Cover, chosen: np.ndarray, duals: np.ndarray, whole: bool, rows: float, random: np.random.Generator
) -> Generator[int, None, float]:
    """Improves `chosen` in place. Returns the size of ball of which branching closes about three in four."""
    every_column = np.ones(cover.width, bool)
    for _ in range(_BALLS_A_DISTRICT):
        ball = _around(cover, chosen, every_column, rows, random)
        price, work = ball.cover.price_of(chosen[ball.columns]), 0
        if ball.cover.height:
            tree = Branching(ball.cover, chosen[ball.columns], duals[ball.rows], 1.0 if whole else 1e-7 * price)
            work = tree.advance(_WORK_A_BALL, price)
            chosen[ball.columns] = tree.best
            rows = min(max(rows * (1.03 if tree.closed else 0.9), 1), cover.height)
        yield work + _OVERHEAD_A_BALL + cover.size // 2
    return rows


def solve_neighbourhoods(stage: Stage, post: Post, random: np.random.Generator, backend: Backend, run: Run) -> Work:
    """With the solver, whose cuts close larger balls on sparse covers. A ball of all the rows is a core."""
    cover, rows = stage.cover, 150.0
    while True:
        assert stage.relaxation
        left = _around(cover, stage.best, np.ones(cover.width, bool), rows, random)
        members, size = stage.best[left.columns], left.cover.nonzeros / max(1, left.cover.width)
        promising = lowest(stage.relaxation.promise(random)[left.columns], int(_SOLVER_NONZEROS / max(size, 1)))
        core = left.cover.part(np.arange(left.cover.height), np.flatnonzero(members | promising)).inside(left)
        solved = False
        if core.cover.nonzeros <= 1.2 * _SOLVER_NONZEROS:
            limited = run.within(0.3) if run.timed else run
            solution, best = solve_mip(core.cover, stage.best[core.columns], backend, limited, _SHORT)
            post(Offer(core.lifted(best, stage.best)))
            solved = solution.status is Status.OPTIMAL
        rows = min(max(rows * (1.2 if solved else 0.7), 10), cover.height)
        yield MIP_WORK_A_NONZERO * core.cover.nonzeros + 3 * cover.size
