"""Among the answers that are as good as one that was found, the nearest to a preferred one."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logicover.driver.compiling import Compiled
from logicover.driver.lexicographic import Limits, Verified, Verifier, holding, limited, reconciled
from logicover.errors import InternalError
from logicover.model.program import Program
from logicover.outcome import Stop
from logicover.runtime.run import Run
from logicover.solve.methods import solve
from logicover.solve.settings import Settings

_UNPROVED = "an equally good answer may change less from the preferred one"


def nearest(
    compiled: Compiled, best: Verified, preferred: np.ndarray, settings: Settings, run: Run, limits: Limits
) -> Verified:
    """By the members that are added or dropped. Raises `TooLarge` if the program is not stored."""
    assert best.chosen is not None
    ranks, size = range(len(compiled.goals)), compiled.layout.size
    program = limited(replace(compiled, program=compiled.stored), limits.within(compiled.allowed), settings)
    assert isinstance(program, Program)
    for rank in ranks:
        program = holding(program, compiled, rank, best.values[rank])
    verifier, cost = Verifier(compiled, ranks, run), np.zeros(len(program.cost))
    cost[:size] = np.where(preferred, -1, 1)

    def judge(chosen: np.ndarray) -> float | None:
        is_as_good = verifier(chosen) and all(verifier.holds_at(chosen, rank, best.values[rank]) for rank in ranks)
        return float(cost[:size] @ chosen[:size]) if is_as_good else None

    program = replace(program, cost=cost, offset=0.0, lightest=1.0)
    outcome = solve(program, settings, replace(run, listener=None, watcher=None), best.chosen, judge)
    if outcome.chosen is not None:
        chosen = np.asarray(outcome.chosen[:size], bool)
        if judge(chosen) is None:
            raise InternalError("the answer that is nearest to the preferred one fails its verification")
        best = replace(best, chosen=chosen, values=verifier(chosen) or ())
        best = reconciled(best, [goal.sign for goal in compiled.goals])
    stop = outcome.stop if best.stop is Stop.FINISHED else best.stop
    return best if outcome.status == "optimal" else replace(best, notes=(*best.notes, _UNPROVED), stop=stop)
