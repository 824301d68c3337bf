"""The cover inside a general program, solved by the methods for covers while the other rows wait."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from logicover.outcome import TOLERANCE, Outcome
from logicover.program import Program
from logicover.run import Progress, Run
from logicover.solve.general.rows import Rows
from logicover.solve.general.standing import Standing
from logicover.solve.settings import Settings

CoverSolver = Callable[[Program, Settings, Run, np.ndarray | None], Outcome]


def cover_first(standing: Standing, rows: Rows, solve: CoverSolver, settings: Settings, run: Run) -> None:
    """Prices the cover by the objective if that is on the candidates alone, and otherwise by the main budget."""
    program, count = standing.program, standing.program.candidates
    by_objective = bool(program.cost.any()) and not program.cost[count:].any()
    if by_objective:
        cost, limit = program.cost[:count], _limit_on_objective(rows)
        settings = replace(settings, target=None)
    elif standing.chosen is not None:
        return
    else:
        cost, limit = rows.budget(rows.budgets[0]) if len(rows.budgets) else (np.ones(count), math.inf)
        settings = replace(settings, target=limit)

    def show(progress: Progress) -> None:
        standing.report(progress.stage, bound=progress.bound if by_objective and progress.bound else -math.inf)

    A, nu = program.A[rows.covers][:, :count], np.ceil(program.nu[rows.covers])
    cover = Program(A, nu, cost, rows.kept.astype(np.float64), program.upper[:count])
    outcome = solve(cover, settings, replace(run, listener=show if run.listener else None), standing.chosen)
    if outcome.chosen is not None:
        standing.offer(outcome.chosen, "cover")
    beyond = outcome.bound == math.inf or outcome.bound > limit + TOLERANCE / 1000 * abs(limit)
    if beyond and standing.chosen is None:
        standing.raise_bound(math.inf)
    elif by_objective:
        standing.raise_bound(min(outcome.bound, standing.cost))


def _limit_on_objective(rows: Rows) -> float:
    """The limit of the main budget, if it weighs no candidate less than the objective does."""
    if not len(rows.budgets):
        return math.inf
    weight, limit = rows.budget(rows.budgets[0])
    return limit if (weight >= rows.program.cost[: len(weight)]).all() else math.inf
