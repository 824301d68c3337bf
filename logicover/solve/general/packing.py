"""Conflicts as a cover: "at most k of these" says that at least all but k are left out."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from logicover.model.program import Program
from logicover.runtime.run import Run
from logicover.solve.general.cover_first import CoverSolver
from logicover.solve.general.rows import EPSILON, Rows
from logicover.solve.general.standing import Standing
from logicover.solve.settings import Settings


def conflicts_in(rows: Rows) -> np.ndarray:
    """The budgets that count a few candidates each. One on most of them would make a cover that is all but full."""
    few = rows.budgets[rows.lengths[rows.budgets] <= max(2, rows.program.candidates // 4)]
    return np.sort(few[rows.program.A[few].min(axis=1).toarray() == -1]) if len(few) else few


def pack_first(standing: Standing, rows: Rows, solve: CoverSolver, settings: Settings, run: Run) -> None:
    """Chooses what to leave out, by the objective if it rewards candidates alone, else by the longest demand."""
    program, count, conflicts = standing.program, standing.program.candidates, conflicts_in(rows)
    by_objective = bool((program.cost < 0).any()) and not program.cost[count:].any()
    if not len(conflicts) or not (by_objective or (len(rows.covers) and standing.chosen is None)):
        return
    A = -program.A[conflicts][:, :count]
    if (A.data != 1).any():
        return
    worth, wanted = -program.cost[:count], None
    if not by_objective:
        demand = rows.covers[np.argmax(rows.lengths[rows.covers])]
        worth, wanted = rows.entries(demand)[:count], math.ceil(program.nu[demand])
    total, nu = math.fsum(worth), rows.lengths[conflicts] + np.ceil(program.nu[conflicts])
    cover = Program(A[nu > 0], nu[nu > 0], worth, 1 - program.upper[:count], 1.0 - rows.kept)
    settings = replace(settings, target=None if wanted is None else total - wanted)
    outcome = solve(cover, settings, replace(run, listener=None), None if standing.chosen is None else ~standing.chosen)
    if outcome.chosen is not None:
        standing.offer(~outcome.chosen, "packing")
    if standing.chosen is None and (
        outcome.bound == math.inf or (wanted is not None and total - outcome.bound < wanted - 0.5)
    ):
        standing.raise_bound(math.inf)
    elif by_objective:
        rounding = 4 * EPSILON * float(np.abs(worth).sum())
        standing.raise_bound(min(outcome.bound - total - rounding, standing.cost))
