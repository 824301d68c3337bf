"""The MIP solver as a prover of the components that branching leaves open."""

from __future__ import annotations

import threading
from concurrent.futures import Future, wait
from dataclasses import replace

import numpy as np

from logicover.backends.backend import Backend
from logicover.backends.linear import LinearModel, Request, Solution, Status
from logicover.runtime.budget import MIP_WORK_A_NONZERO
from logicover.runtime.run import Run, in_background
from logicover.solve.core.scheduler import Work
from logicover.solve.cover.search.cover import Cover
from logicover.solve.cover.search.proving import open_components
from logicover.solve.cover.search.stage import Offer, Post, Stage

_WIDEST_GAP = 0.15  # beyond this the solver gets only a trial, unless the cover is tiny: its cuts tell at once or never
_TINY_NONZEROS = 5000
_UNTIMED_NONZEROS = 40_000  # no limit on work reaches into the root of the search, so size must bound it
_UNTIMED_COLUMNS = 2500
_UNTIMED_FAILURES = 2
_TRIAL_SECONDS = 1.0
_TRIAL_STEPS = 5
_UNTIMED_WORK = 3_000_000  # the solver's steps times nonzeros
_NONZEROS_A_SECOND = 12_000
_BYTES_A_NONZERO = 1000

_PROOF = Request(mip=True, heuristics=False)


def solve_mip(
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
    """Hands the open components to the solver, narrowest first. A timed solve goes on in the background."""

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
        in_time = _NONZEROS_A_SECOND * run.remaining if run.timed else 0
        most = min(max(_UNTIMED_NONZEROS, in_time), run.memory / _BYTES_A_NONZERO)
        widths = np.diff(stage.order.column_ends)
        fitting = [(k, size) for k, size in open_components(stage) if size <= most]
        return sorted(
            ((k, size) for k, size in fitting if run.timed or widths[k] <= _UNTIMED_COLUMNS), key=lambda c: widths[c[0]]
        )

    def work(self, post: Post) -> Work:
        stage, run, waiting = self._stage, self._run, self._suitable()
        gaps, near = stage.prices - stage.bounds, stage.bounds >= (1 - _WIDEST_GAP) * stage.prices
        left, failures = sum(gaps[number] for number, _ in waiting), 0
        for number, size in waiting:
            share, left = gaps[number] / max(left, gaps[number]), left - gaps[number]
            if stage.has_solved(number):
                continue
            part = stage.order.component(stage.cover, number)
            hopeful = near[number] or size <= _TINY_NONZEROS
            start, weight = stage.best[part.columns], size + 10 * part.cover.height + 2000
            if run.timed:
                seconds = max(share, 0.04) * (0.95 if run.threads > 1 else 0.5) * run.remaining
                limited = run.within(seconds if hopeful else min(seconds, _TRIAL_SECONDS))
                self._pending = in_background(solve_mip, part.cover, start, self._backend, limited, _PROOF)
                while not wait([self._pending], 0.01).done:
                    yield 1
                (solution, best), self._pending = self._pending.result(), None
            else:
                steps = _UNTIMED_WORK // weight if hopeful else _TRIAL_STEPS
                solution, best = solve_mip(
                    part.cover, start, self._backend, run, replace(_PROOF, nodes=steps, steps=steps)
                )
            self.notes += [solution.note] if solution.note else []
            post(Offer(component=number, bound=solution.bound, members=best))
            yield MIP_WORK_A_NONZERO * size
            failures += solution.status is not Status.OPTIMAL
            if failures == _UNTIMED_FAILURES and not run.timed:
                return

    def close(self) -> None:
        if self._pending:
            self._run.cancel.set()
            wait([self._pending], 0.5)
