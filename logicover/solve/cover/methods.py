"""The methods for covers. Each begins with greedy's answer, or with the start if that is cheaper."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from logicover.model.program import Program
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


def solve_cover(program: Program, settings: Settings, run: Run, start: np.ndarray | None = None) -> Outcome:
    """A feasible one gets an answer even if the run has already stopped. Only the LP methods take one with gates."""
    covering = Covering.of(program)
    if covering is None:
        return Outcome(bound=math.inf)
    answer = greedy(covering)
    if start is not None:
        begun = covering.taken | (covering.allowed & np.append(start, np.zeros(program.helpers, bool)))
        answer = replace(
            answer, chosen=min(prune(covering, extend(covering, begun)), answer.chosen, key=covering.price_of)
        )
    covering.report(run, "greedy", answer)
    if settings.method != "greedy":
        answer = _AFTER_GREEDY[settings.method](covering, answer, settings, run)
    return covering.outcome(answer)
