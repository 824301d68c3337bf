"""The cover inside a general program, solved by the methods for covers while the other rows wait."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from logicover.model.program import Program
from logicover.outcome import TOLERANCE, Outcome
from logicover.runtime.run import Progress, Run
from logicover.solve.general.rows import Rows
from logicover.solve.general.standing import Standing
from logicover.solve.settings import Settings

CoverSolver = Callable[[Program, Settings, Run, np.ndarray | None], Outcome]


def cover_first(standing: Standing, rows: Rows, solve: CoverSolver, settings: Settings, run: Run) -> None:
    """Prices the cover by the main budget until there is an answer, and by the objective if that is on candidates."""
    program, count = standing.program, standing.program.candidates
    A, nu = program.A[rows.covers][:, :count], np.ceil(program.nu[rows.covers])
    cover = Program(A, nu, program.cost[:count], rows.kept.astype(np.float64), program.upper[:count])
    weight, limit = rows.budget(rows.budgets[0]) if len(rows.budgets) else (np.ones(count), math.inf)
    by_objective = bool(cover.cost.any()) and not program.cost[count:].any()
    alike = by_objective and np.array_equal(weight, cover.cost)

    def take(outcome: Outcome, limit: float) -> None:
        if outcome.chosen is not None:
            standing.offer(outcome.chosen, "cover")
        beyond = outcome.bound == math.inf or outcome.bound > limit + TOLERANCE / 1000 * abs(limit)
        if beyond and standing.chosen is None:
            standing.raise_bound(math.inf)

    def show(progress: Progress) -> None:
        standing.report(progress.stage, bound=-math.inf if progress.bound is None else progress.bound)

    if standing.chosen is None and not alike:
        part = replace(run.within(run.remaining / 2) if by_objective else run, listener=None)
        take(solve(replace(cover, cost=weight), replace(settings, target=limit), part, None), limit)
    if by_objective and not standing.settled:
        part = replace(run, listener=show if run.listener else None)
        outcome = solve(cover, replace(settings, target=None), part, standing.chosen)
        take(outcome, limit if alike else math.inf)
        standing.raise_bound(min(outcome.bound, standing.cost))
