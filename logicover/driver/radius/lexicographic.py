"""Lexicographic optimisation with a param: the objectives before the param, then the param, then those after it."""

from __future__ import annotations

import math
from contextlib import suppress
from functools import partial

import numpy as np

from logicover.driver.lexicographic import Limits, Verified
from logicover.driver.radius.bracket import Bracket, narrow
from logicover.driver.radius.grounded import GroundedSteps
from logicover.driver.radius.question import Question
from logicover.driver.radius.sampled import SampledSteps
from logicover.driver.radius.shape import centring_of
from logicover.driver.radius.spreading import spread_out
from logicover.driver.radius.values import literal
from logicover.errors import InternalError, SpecError
from logicover.ground.budget import TooLarge
from logicover.outcome import Stop
from logicover.query.evaluator import Evaluator
from logicover.runtime.budget import BEFORE_THE_RADIUS, WITH_LATER_OBJECTIVES
from logicover.runtime.run import OutOfTime, Run
from logicover.solve.settings import Settings
from logicover.solve.stopping import stop_of
from logicover.syntax import nodes as n
from logicover.syntax.statements import Objective, Rule
from logicover.verify.check import broken_rules, objective_value


def best_lexicographic(
    question: Question, settings: Settings, run: Run, limits: Limits, start: np.ndarray | None
) -> Verified:
    """Checkpoints are `Verified`."""
    threshold, objectives = question.threshold, question.analysis.form.objectives
    rank, later = threshold.rank, range(threshold.rank + 1, len(objectives))
    before, keep, run = Verified(start, proved=True), run.keep, run.keeping(None)
    if rank:  # they can only gain from a looser param
        seconds = BEFORE_THE_RADIUS * run.remaining
        before = question.answer_at(math.inf, settings, run, seconds, limits, start, range(rank))
        if before.chosen is None:
            return before
    rules = [*question.analysis.module.all(Rule), *map(_holding, objectives, before.values)]
    share = run.share(WITH_LATER_OBJECTIVES) if later else run
    alone = question.restated(rules, objectives[rank : rank + 1])

    def checkpoint(chosen: np.ndarray, level: float, bound: float) -> Verified:
        values = verified_values(question, chosen, level, limits, run.unstoppable())
        least = question.value_at(min(bound, level)) if bound > -math.inf else None
        return Verified(chosen, False, values, (*before.bounds, least, *[None] * len(later)), notes=before.notes)

    def watch(bracket: Bracket) -> None:
        if bracket.answer is not None and bracket.cost > -math.inf:
            keep(partial(checkpoint, bracket.answer, bracket.cost, bracket.bound))

    bracket = _least_level(alone, Bracket(threshold.sign, watch), settings, share, limits, before.chosen)
    notes, stop = (*before.notes, *bracket.notes), stop_of(share) if before.stop is Stop.FINISHED else before.stop
    if bracket.answer is None:
        return Verified(proved=bracket.closed, stop=stop, notes=notes)
    if not (later or limits.earlier or bracket.cost == -math.inf):
        with suppress(TooLarge):
            fewer = alone.pruned(bracket.answer, bracket.cost, limits.kept, run.unstoppable())
            if fewer.sum() < bracket.answer.sum():
                bracket.offer(fewer, alone.tightest(fewer, bracket.bound, bracket.cost, run.unstoppable()), slack=0.0)
    after = Verified(bracket.answer, proved=not later)
    if later and (bracket.cost > -math.inf or question.written):
        rest = question.restated(rules, objectives[rank:])
        after = rest.answer_at(bracket.cost, settings, run, math.inf, limits, bracket.answer, range(1, len(later) + 1))
        if after.chosen is not None:
            bracket.answer = after.chosen
            bracket.cost = alone.tightest(after.chosen, bracket.bound, bracket.cost, run.unstoppable())
    if bracket.cost == -math.inf and not question.written:
        message = f"every value of `{threshold.name}` can be met, so there is no best one"
        raise SpecError(message, objectives[rank].term.span, help="is a rule on the size of the choice missing?")
    keep(None)
    values = verified_values(question, bracket.answer, bracket.cost, limits, run.unstoppable())
    proved = before.proved and after.status == "optimal" and bracket.closed
    bound = question.value_at(min(bracket.bound, bracket.cost)) if bracket.bound > -math.inf else None
    bounds = values if proved else (*before.bounds, bound, *(after.bounds or [None] * len(later)))
    stop = after.stop if stop is Stop.FINISHED else stop
    return Verified(bracket.answer, proved, values, bounds, stop, (*notes, *after.notes))


def _holding(objective: Objective, value: float) -> Rule:
    """A rule that keeps an objective as good as this value."""
    span = objective.span
    test = n.Compare("≥" if objective.maximize else "≤", objective.term, literal(value), span=span)
    return Rule(span, f"the objective on line {span.line}", n.Truth(True, span=span) if math.isnan(value) else test)


def _least_level(
    question: Question, bracket: Bracket, settings: Settings, run: Run, limits: Limits, start: np.ndarray | None
) -> Bracket:
    def offer(guess: np.ndarray | None) -> None:
        if guess is not None and _is_within(guess, limits) and question.holds(guess, math.inf, run.unstoppable()):
            bracket.offer(guess, question.tightest(guess, -math.inf, math.inf, run.unstoppable()))

    offer(start)
    with suppress(OutOfTime):
        if traversal := spread_out(question, limits, run):
            offer(traversal.chosen)
            bracket.prove(traversal.bound)
        if not limits.earlier and (shape := centring_of(question, limits, run)):
            sampled = SampledSteps(shape, bracket, settings, run)
            sampled.begin()
            # What a sample leaves undecided, the whole would too. It only cannot speak for the level ∞.
            if not narrow(bracket, sampled, run) and bracket.answer is not None:
                return bracket
        narrow(bracket, GroundedSteps(question, bracket, limits, settings, run, start), run)
    return bracket


def _is_within(chosen: np.ndarray, limits: Limits) -> bool:
    differs = all((chosen ^ earlier).sum() >= limits.differ for earlier in limits.earlier)
    return differs and not ((limits.kept & ~chosen) | (chosen & ~limits.allowed)).any()


def verified_values(
    question: Question, chosen: np.ndarray, level: float, limits: Limits, run: Run
) -> tuple[float, ...]:
    layout = question.layout_at(level, run)
    ev = Evaluator(layout.store, layout.selection(chosen), run)
    if broken_rules(ev, question.analysis.module.all(Rule)) or not _is_within(chosen, limits):
        raise InternalError(f"the answer for `{question.threshold.name}` fails its verification")
    return tuple(objective_value(ev, objective) for objective in question.analysis.form.objectives)
