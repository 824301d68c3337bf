"""`exact` on a cover: what is still to be decided, as a model for the MIP solver."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logicover.model.affine import Affine
from logicover.model.builder import Builder
from logicover.runtime.run import Run
from logicover.solve.core.judged import JudgedIncumbent
from logicover.solve.core.portfolio import Portfolio
from logicover.solve.core.worker import Context
from logicover.solve.cover.covering import Answer, Covering
from logicover.solve.cover.prune import prune
from logicover.solve.exact.mip import limited_mip
from logicover.solve.settings import Settings


def exact(covering: Covering, start: Answer, settings: Settings, run: Run, steps: int | None = None) -> Answer:
    """Never worse than the start. `steps` limits the solver's nodes, and for HiGHS its rounds of cuts too."""
    if covering.proves(start):
        return start
    # No better answer has a column that costs more than the whole of this one.
    useful = covering.allowed & ~covering.taken & (covering.price <= covering.price_of(start.chosen))
    columns, rows = np.flatnonzero(useful), covering.open_rows
    builder = Builder(len(columns))
    builder.require(Affine.of_matrix(covering.program.A[rows][:, columns], -1.0 * covering.need[rows]))
    model = builder.model(covering.price[columns], Affine.of_columns(np.arange(len(columns))), 0.0)

    def answer(best: JudgedIncumbent) -> Answer:
        chosen = covering.taken.copy()
        chosen[columns] = best.answer
        bound = best.cost if best.closed else best.bound
        return Answer(chosen, max(bound, start.bound), best.stop, notes=tuple(best.notes))

    incumbent = JudgedIncumbent(model, model.cost_of, lambda best: covering.report(run, "exact", answer(best)))
    incumbent.offer(start.chosen[columns], covering.price_of(start.chosen))
    Portfolio(Context(model, incumbent, settings, run), lambda chosen: chosen).run_alone(limited_mip(steps))
    return replace(found := answer(incumbent), chosen=prune(covering, found.chosen))
