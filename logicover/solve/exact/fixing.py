"""The MIP solver on what is left once reduced costs have fixed the decisions that no better answer can change."""

from __future__ import annotations

import numpy as np

from logicover.model.reductions import presolved, restricted
from logicover.runtime import budget
from logicover.solve.core.judged import JudgedIncumbent
from logicover.solve.core.scheduler import Work
from logicover.solve.core.worker import Context, Offer, Post, Worker
from logicover.solve.exact.mip import Effort, close_gap

_MOST_NONZEROS = 15_000
_MOST_FREE = 0.5  # of the decisions


def _close(context: Context, post: Post, random: np.random.Generator) -> Work:
    model, known, cost, proof = context.model, context.incumbent.answer, context.incumbent.cost, context.proof
    if known is None or proof is None:
        return
    free = np.abs(proof.reduced) <= cost - proof.bound + context.incumbent.tolerance(cost)
    sites = free[proof.reduced != 0]
    if not len(sites) or sites.mean() > _MOST_FREE or sites.mean() * model.nonzeros > 4 * _MOST_NONZEROS:
        return
    part, run = presolved(restricted(model, free, proof.reduced < 0)), context.run
    nonzeros = part.model.nonzeros
    if nonzeros > _MOST_NONZEROS or not budget.mip_fits(nonzeros, run):
        return
    inner = JudgedIncumbent(part.model, part.model.cost_of)
    inner.offer(known[part.columns], part.model.cost_of(known[part.columns]))

    def relay(offer: Offer) -> None:
        """An answer outside the part costs more than the known one."""
        if offer.chosen is not None and inner.offer(offer.chosen, offer.cost):
            post(context.priced(part.undo(offer.chosen)))
        inner.prove(offer.bound)
        post(Offer(bound=min(inner.bound, cost)))

    effort = Effort(None if run.timed else budget.mip_steps(nonzeros))
    part_context = Context(part.model, inner, context.settings, run)
    if part.model.decisions:
        yield from close_gap(part_context, relay, run.share(0.5), effort)
    relay(Offer())


def _attempt(name: str, after: set[str], spent: float) -> Worker:
    """Once the bound has settled, and the answer has had these workers or this share of the time."""

    def is_ready(context: Context) -> bool:
        return "volume" in context.finished and (
            context.spent >= spent if context.run.timed else after <= context.finished
        )

    return Worker(name, _close, 2.0, ready=is_ready)


FIXINGS = _attempt("fixing", {"rounding"}, 0.0), _attempt("late fixing", {"interchange", "guided", "lns"}, 0.4)
