"""The way in: solve a program by the method that the settings name."""

from __future__ import annotations

import math

from logicover.outcome import Outcome
from logicover.program import Program, Unstored
from logicover.run import Run
from logicover.solve.auto import auto
from logicover.solve.colgen import colgen
from logicover.solve.covering import Covering
from logicover.solve.exact import exact
from logicover.solve.greedy import greedy
from logicover.solve.l0 import l0
from logicover.solve.l1 import l1
from logicover.solve.settings import METHODS, Settings

__all__ = ["METHODS", "Settings", "solve"]

_AFTER_GREEDY = {"auto": auto, "exact": exact, "l1": l1, "l0": l0, "colgen": colgen}


def solve(program: Program | Unstored, settings: Settings, run: Run) -> Outcome:
    """A feasible program gets an answer even if the run has already stopped. Costs and bounds omit the offset."""
    if isinstance(program, Unstored):
        from logicover.solve.unstored import solve_unstored

        return solve_unstored(program, settings, run)
    covering = Covering.of(program)
    if covering is None:
        return Outcome(bound=math.inf)
    answer = greedy(covering)
    covering.report(run, "greedy", answer)
    if settings.method != "greedy":
        answer = _AFTER_GREEDY[settings.method](covering, answer, settings, run)
    return covering.outcome(answer)
