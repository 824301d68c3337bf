"""Searches of a model stated another way: with a row as its objective or at a price, its objective as rows, or
without its implied decisions."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from logicover.model.implied import Implied
from logicover.model.minima import Minima
from logicover.model.model import Model
from logicover.model.nearest import Nearest
from logicover.model.reductions import costing_at_most, with_row_as_objective, with_row_priced
from logicover.runtime.run import Run
from logicover.solve.core.judged import JudgedIncumbent
from logicover.solve.core.portfolio import Portfolio
from logicover.solve.core.worker import Context, Offer
from logicover.solve.cover.worker import COVER
from logicover.solve.exact.mip import is_small
from logicover.solve.heuristics.greedy import GREEDY, pruned
from logicover.solve.medians.interchange import is_median
from logicover.solve.workers import is_large

Search = Callable[[Context], None]

_SHARE_TO_BISECT = 0.85
_SHARE_A_STEP = 0.15
_MOST_STEPS = 100
_MOST_FAILURES = 6
_QUICK_PRICES, _SLOW_PRICES = 7, 3
_ROUNDING = 1e-12
_NARROW = 0.003  # of the cost: a window in which it is sooner asked whether anything beats the best at all


def _searched(search: Search, model: Model, context: Context, run: Run, start: np.ndarray | None) -> JudgedIncumbent:
    """Until some answer costs nothing, or none can."""
    inner = JudgedIncumbent(model, model.cost_of, target=0.0 if model.cost.any() else None)
    search(Context(model, inner, context.settings, run, start))
    return inner


def seek_first_answer(context: Context, portfolio: Portfolio, search: Search) -> None:
    """A tight budget or quota is best met by optimising it, and the bound of that can also refute it.

    With costs this is only for a large model in which greedy has failed, and it leaves them half of the time.
    """
    best, run = context.incumbent, context.run
    if best.answer is not None or (model := with_row_as_objective(context.model)) is None:
        return
    if context.model.cost.any():
        if is_small(context):
            return
        portfolio.run_together([GREEDY])
        if best.answer is not None or best.closed:
            return
        run = run.share(0.5)
    inner = _searched(search, model, context, run, context.start)
    if inner.answer is not None and inner.cost <= 0:
        portfolio.accept(context.priced(inner.answer))
    elif inner.bound > inner.tolerance(0.0):
        best.prove(math.inf)


def search_unimplied(context: Context, portfolio: Portfolio, search: Search) -> bool:
    """Search only the decisions that imply the rest. Returns whether nothing is left to do, not even verifying."""
    model, best = context.model, context.incumbent
    if is_small(context) or best.is_enough or (implied := Implied.of(model)) is None:
        return False
    paid = model.cost[: model.decisions] != 0
    if COVER.accepts(context) and paid[implied.decisions].any() and paid[~implied.decisions].any():
        return False  # penalties beside prices are columns like any other, and the cover search is the better one
    reduction, pads = implied.reduced(), implied.can_pad

    def offer_of(chosen: np.ndarray) -> Offer:
        return context.priced(implied.completed(reduction.undo(chosen)))

    def watch(inner: JudgedIncumbent) -> None:
        if inner.answer is not None and inner.cost < best.cost:
            portfolio.accept(offer_of(inner.answer))
        if not inner.misjudged:  # or its bound may rest on ruling out more than the one answer that failed
            portfolio.accept(Offer(bound=inner.bound))

    def judge(chosen: np.ndarray) -> float | None:
        """The whole of the outer verification, so that the inner search keeps time for it."""
        portfolio.accept(offer := offer_of(chosen))
        best.verify(lambda answer: pruned(context, answer) if pads else answer)
        return None if best.misjudged or offer.cost == math.inf else offer.cost

    inner = best.nested(reduction.model, judge, watch)
    start = None if context.start is None else context.start[reduction.columns]
    search(Context(reduction.model, inner, context.settings, context.run, start))
    watch(inner)
    best.verify(lambda answer: answer)
    portfolio.accept(Offer(note="; ".join(inner.notes), stop=inner.stop))
    return best.is_enough or not (inner.closed or inner.misjudged)


def is_limited_median(model: Model) -> bool:
    """Whether it would be a median, but that one rule limits a sum of nearest members."""
    return (priced := with_row_priced(model, 1.0)) is not None and is_median(priced)


def search_price(context: Context, portfolio: Portfolio, search: Search) -> bool:
    """Pay for a limited sum, and bisect for the price at which it just meets its limit. Returns whether it applies.

    Each step is a relaxation. The first are quick descents, and the last are full searches near the price so found.
    """
    model, best, run = context.model, context.incumbent, context.run.share(1 if is_large(context) else 0.4)
    if is_small(context) or not context.derived(is_limited_median):
        return False
    start = next(each for each in (best.answer, context.start, np.ones(model.decisions, bool)) if each is not None)
    free, unit = (with_row_priced(model, price) for price in (0.0, 1.0))
    assert free and unit
    rates, values = unit.cost - free.cost, model.values(start)
    price, step, was_met = max(np.abs(model.cost) @ values, 1e-300) / max(np.abs(rates) @ values, 1e-300), 4.0, None
    steps = _QUICK_PRICES + _SLOW_PRICES * (context.settings.method != "greedy")
    for number in range(steps):
        if best.is_enough or run.stopped or not (priced := with_row_priced(model, price)):
            break
        settings = replace(context.settings, method="greedy" if number < _QUICK_PRICES else "auto", target=None)
        inner = JudgedIncumbent(priced, priced.cost_of)
        search(
            Context(priced, inner, settings, run if number < _QUICK_PRICES else run.share(1 / (steps - number)), start)
        )
        if inner.answer is None:
            break
        start, offer = inner.answer, context.priced(inner.answer)
        portfolio.accept(offer._replace(bound=inner.bound - _ROUNDING * abs(priced.offset)))
        is_met = offer.cost < math.inf
        step = max(step**0.5, 1.02) if was_met not in (None, is_met) or number == _QUICK_PRICES - 1 else step
        price, was_met = price / step if is_met else price * step, is_met
    return True


def _is_bottleneck(model: Model) -> bool:
    """Whether the cost is the worst of many cheapest options. Any limit on it is then a cover."""
    paid, kinds = np.flatnonzero(model.cost), np.zeros(model.domain.size, bool)
    for definition, span in model.spans():
        kinds[span] = isinstance(definition, Nearest)
        if isinstance(definition, Minima) and len(paid) == 1 and span.start <= paid[0] < span.stop:
            pieces = definition.pieces.where(definition.owners == paid[0] - span.start)
            return pieces.size > 1 and (pieces.lengths == 1).all() and bool(kinds[pieces.matrix.indices].all())
    return False


def bisect_bottleneck(context: Context, portfolio: Portfolio, search: Search) -> None:
    """One worst piece guides no local search, and its relaxation is weak. A limit on it gives both.

    Once some levels stay undecided, the steps take turns above and below them.
    """
    model, best, run = context.model, context.incumbent, context.run.share(_SHARE_TO_BISECT)
    if not _is_bottleneck(model):
        return
    if "greedy" not in context.finished:
        portfolio.run_together([GREEDY])
    seconds, undecided = _SHARE_A_STEP * run.remaining, list[float]()
    for step in range(_MOST_STEPS):
        if best.is_enough or run.stopped or (step if best.answer is None else len(undecided)) >= _MOST_FAILURES:
            return
        low, high = best.bound, min(best.cost, model.objective.ceiling)
        if still_open := [level for level in undecided if low < level < high]:
            low, high = (max(still_open), high) if step % 2 else (low, min(still_open))
        is_narrow = high == best.cost and high - low <= _NARROW * abs(high)
        level = high - 0.8 * best.tolerance(high) if is_narrow else low / 2 + high / 2
        limited = costing_at_most(model, level)
        start = None if best.answer is None else best.answer[limited.columns]
        inner, before = _searched(search, limited.model, context, run.within(seconds), start), best.cost
        if inner.answer is not None:
            portfolio.accept(context.priced(limited.undo(inner.answer)))
        elif inner.closed:
            portfolio.accept(Offer(bound=level - 0.1 * best.tolerance(level)))  # the rows' rounding is far less
        if best.cost == before and (inner.answer is not None or not inner.closed):
            undecided.append(level)
