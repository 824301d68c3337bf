"""Workers that call the MIP solver: on components to prove them, and on cores and neighbourhoods to improve them."""

from __future__ import annotations

import threading
from concurrent.futures import Future, wait
from dataclasses import replace

import numpy as np

from logicover.backends.backend import Backend
from logicover.backends.linear import LinearModel, Request, Solution, Status
from logicover.run import Run, in_background
from logicover.solve.search.cover import Cover
from logicover.solve.search.lagrangian import lowest
from logicover.solve.search.locality import breadth_first
from logicover.solve.search.proving import open_components
from logicover.solve.search.stage import Offer, Post, Stage, Work

_WIDEST_GAP = 0.15  # beyond this the solver closes nothing but tiny covers, and seldom lifts the bound
_TINY_NONZEROS = 5000
_UNTIMED_NONZEROS = 40_000  # no limit on work reaches into the root of the search, so size must bound it
_UNTIMED_ROWS = 2500
_UNTIMED_WORK = 3_000_000  # the solver's steps times nonzeros
_NONZEROS_A_SECOND = 12_000
_BYTES_A_NONZERO = 1000
_WORK_A_NONZERO = 20_000  # roughly what a short solve costs
_NEIGHBOURHOOD_NONZEROS = 8000

_PROOF = Request(mip=True, heuristics=False)
_SHORT = Request(mip=True, nodes=10, steps=40)


def _solve(
    cover: Cover, start: np.ndarray, backend: Backend, run: Run, request: Request
) -> tuple[Solution, np.ndarray]:
    """The solution, and the better of its choice and the start. A bound that the start disproves is dropped."""
    model = LinearModel.at_least(cover.matrix(), cover.need, cover.price, np.zeros(cover.width), np.ones(cover.width))
    with backend.open(model, run) as session:
        solution = session.solve(replace(request, start=start.astype(np.float64)), run)
    found = start if solution.values is None else cover.completed(solution.values > 0.5)
    best = min(found, start, key=cover.price_of)
    return solution if solution.bound <= cover.price_of(best) else replace(solution, bound=-np.inf), best


class Prover:
    """Hands the open components to the solver, smallest first. A timed solve goes on in the background."""

    def __init__(self, stage: Stage, backend: Backend, run: Run) -> None:
        self._stage, self._backend = stage, backend
        self._run = replace(run, cancel=threading.Event()) if run.timed else run
        self._pending: Future[tuple[Solution, np.ndarray]] | None = None
        self.notes: list[str] = []

    @property
    def busy(self) -> bool:
        return self._pending is not None

    def _suitable(self) -> list[tuple[int, int]]:
        stage, run = self._stage, self._run
        most = min(
            max(_UNTIMED_NONZEROS, _NONZEROS_A_SECOND * run.remaining if run.timed else 0),
            run.memory / _BYTES_A_NONZERO,
        )
        near = stage.bounds >= (1 - _WIDEST_GAP) * stage.prices
        short = run.timed | (np.diff(stage.order.row_ends) <= _UNTIMED_ROWS)
        return [
            (k, size)
            for k, size in open_components(stage)
            if size <= _TINY_NONZEROS or (size <= most and near[k] and short[k])
        ]

    def work(self, post: Post) -> Work:
        stage, run, waiting = self._stage, self._run, self._suitable()
        while waiting:
            number, size = waiting.pop(0)
            part = stage.order.component(stage.cover, number)
            if stage.has_solved(number):
                continue
            start = stage.best[part.columns]
            if run.timed:
                share = max(size / (size + sum(later for _, later in waiting)), 0.1) * (
                    0.95 if run.threads > 1 else 0.5
                )
                self._pending = in_background(
                    _solve, part.cover, start, self._backend, run.within(share * run.remaining), _PROOF
                )
                while not wait([self._pending], 0.01).done:
                    yield 1
                (solution, best), self._pending = self._pending.result(), None
            else:
                limited = replace(_PROOF, nodes=10_000, steps=_UNTIMED_WORK // (size + 10 * part.cover.height + 2000))
                solution, best = _solve(part.cover, start, self._backend, run, limited)
            self.notes += [solution.note] if solution.note else []
            post(Offer(component=number, bound=solution.bound, members=best))
            yield _WORK_A_NONZERO * size
            if solution.status is not Status.OPTIMAL and not run.timed:
                return

    def close(self) -> None:
        if self._pending:
            self._run.cancel.set()
            wait([self._pending], 0.5)


def solve_neighbourhoods(stage: Stage, post: Post, random: np.random.Generator, backend: Backend, run: Run) -> Work:
    """Free the members in a ball of rows, which may be all of them, and solve what is left on its promising columns."""
    cover, rows = stage.cover, 150.0
    every_row, every_column = np.ones(cover.height, bool), np.ones(cover.width, bool)
    while True:
        assert stage.relaxation
        ball = breadth_first(cover, every_row, every_column, int(random.integers(cover.height)), int(rows))
        left = cover.rest(stage.best & (cover.reach(ball.rows[: int(rows)]) == 0), every_column)
        members, size = stage.best[left.columns], left.cover.nonzeros / max(1, left.cover.width)
        promising = lowest(stage.relaxation.promise(random)[left.columns], int(_NEIGHBOURHOOD_NONZEROS / max(size, 1)))
        core = left.cover.part(np.arange(left.cover.height), np.flatnonzero(members | promising)).inside(left)
        solved = False
        if core.cover.nonzeros <= 1.2 * _NEIGHBOURHOOD_NONZEROS:
            limited = run.within(0.3) if run.timed else run
            solution, best = _solve(core.cover, stage.best[core.columns], backend, limited, _SHORT)
            post(Offer(core.lifted(best, stage.best)))
            solved = solution.status is Status.OPTIMAL
        rows = min(max(rows * (1.2 if solved else 0.7), 10), cover.height)
        yield _WORK_A_NONZERO * core.cover.nonzeros + 3 * cover.size
