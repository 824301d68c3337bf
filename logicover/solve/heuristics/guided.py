"""Annealing guided by the relaxation: from its rounding, and on the core of decisions that it finds promising."""

from __future__ import annotations

import numpy as np

from logicover.model.reductions import restricted
from logicover.solve.core.scheduler import Work
from logicover.solve.core.worker import Context, Post, Worker
from logicover.solve.heuristics.annealing import Annealing
from logicover.solve.heuristics.cycles import Cycles, is_nearly_over
from logicover.solve.heuristics.greedy import completed
from logicover.solve.heuristics.network import Layout

_CORE_SHARES = (6, 4, 12)  # further decisions for each member, in turn


def _guide(context: Context, post: Post, random: np.random.Generator) -> Work:
    """Each cycle has a new core, which holds the incumbent."""
    model, nothing, cycles = context.model, np.zeros(context.model.decisions, bool), Cycles(context, growth=3)
    for number in cycles:
        relaxation = context.relaxation
        known = nothing if context.incumbent.answer is None else context.incumbent.answer
        core = restricted(model, known | relaxation.promising(_CORE_SHARES[number % 3], random), nothing)
        yield 30 * model.nonzeros
        if core.model.is_contradictory or not core.model.decisions:
            continue
        weights = relaxation.weights[core.columns]
        members = np.flatnonzero(weights > random.uniform(0.4, 0.6))
        search = yield from completed(
            Layout.of(core.model), members[np.argsort(-weights[members], kind="stable")], random, 0
        )
        yield from cycles.play(Annealing(search), post, core.undo)


GUIDED = Worker(
    "guided",
    _guide,
    2.5,
    ready=lambda context: context.relaxation is not None,
    urgent=is_nearly_over,
    copies=lambda threads: max(1, threads // 3),
)
