"""The way in for a general program."""

from __future__ import annotations

import numpy as np

from logicover.outcome import Outcome
from logicover.program import Judge, Program
from logicover.run import Run
from logicover.solve.general.mip import solve_mip
from logicover.solve.general.standing import Standing
from logicover.solve.settings import Settings

_UNTIMED_WORK = 200_000_000  # the solver's steps times nonzeros


def solve_general(program: Program, settings: Settings, run: Run, start: np.ndarray | None, judge: Judge) -> Outcome:
    standing = Standing(program, judge, run)
    if start is not None:
        standing.offer(np.asarray(start[: program.candidates], bool), "start")
    if settings.method != "greedy" or standing.chosen is None:
        limited = settings.method == "auto" and not run.timed
        steps = max(100, _UNTIMED_WORK // (program.A.nnz + 2000)) if limited else None
        solve_mip(standing, settings.backend, standing.before_judging(), steps, first=settings.method == "greedy")
    return standing.outcome()
