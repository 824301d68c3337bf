"""The way in: solve a program by the method that the settings name."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from logicover.errors import InternalError
from logicover.model.program import Judge, Program, Unstored
from logicover.outcome import Outcome
from logicover.runtime.run import Run
from logicover.solve.cover.auto import auto
from logicover.solve.cover.colgen import colgen
from logicover.solve.cover.covering import Covering
from logicover.solve.cover.exact import exact
from logicover.solve.cover.greedy import extend, greedy
from logicover.solve.cover.l0 import l0
from logicover.solve.cover.l1 import l1
from logicover.solve.cover.prune import prune
from logicover.solve.settings import Settings

_AFTER_GREEDY = {"auto": auto, "exact": exact, "l1": l1, "l0": l0, "colgen": colgen}


def solve(
    program: Program | Unstored,
    settings: Settings,
    run: Run,
    start: np.ndarray | None = None,
    judge: Judge | None = None,
) -> Outcome:
    """A feasible cover gets an answer even if the run has already stopped. Costs and bounds omit the offset.

    `start` marks candidates to begin from, and need not be feasible. A general program needs its `judge`.
    """
    if isinstance(program, Unstored):
        from logicover.solve.cover.unstored import solve_unstored

        return solve_unstored(program, settings, run)
    if program.general:
        from logicover.solve.general.methods import solve_general

        if judge is None:
            raise InternalError("a general program came without its judge")
        return solve_general(program, settings, run, start, judge, solve)
    covering = Covering.of(program)
    if covering is None:
        return Outcome(bound=math.inf)
    answer = greedy(covering)
    if start is not None:
        begun = prune(
            covering,
            extend(covering, covering.taken | (covering.allowed & np.append(start, np.zeros(program.helpers, bool)))),
        )
        answer = replace(answer, chosen=min(begun, answer.chosen, key=covering.price_of))
    covering.report(run, "greedy", answer)
    if settings.method != "greedy":
        answer = _AFTER_GREEDY[settings.method](covering, answer, settings, run)
    return covering.outcome(answer)
