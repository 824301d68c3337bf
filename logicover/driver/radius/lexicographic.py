"""The best answer in rank order: the objectives before the param, then the param, then those after it."""

from __future__ import annotations

import math
from contextlib import suppress
from functools import partial

import numpy as np

from logicover.driver.lexicographic import Limits, Solution
from logicover.driver.radius.bracket import Bracket, narrow
from logicover.driver.radius.grounded import GroundedSteps
from logicover.driver.radius.question import Question
from logicover.driver.radius.sampled import SampledSteps
from logicover.driver.radius.shape import centring_of
from logicover.driver.radius.spreading import spread_out
from logicover.driver.radius.values import literal
from logicover.errors import InternalError, SpecError
from logicover.outcome import Stop
from logicover.query.evaluator import Evaluator
from logicover.runtime.run import OutOfTime, Run
from logicover.solve.settings import Settings
from logicover.solve.stopping import stop_of
from logicover.syntax import nodes as n
from logicover.syntax.statements import Objective, Rule
from logicover.verify.check import broken_rules, objective_value

_SHARE_BEFORE = 1 / 3  # of the time, for the objectives before the param
_SHARE_WITH_LATER = 2 / 3  # of the rest, for the param if objectives follow it


def best_lexicographic(
    question: Question, settings: Settings, run: Run, limits: Limits, start: np.ndarray | None
) -> Solution:
    """Checkpoints are `Solution`."""
    threshold, objectives = question.threshold, question.analysis.form.objectives
    rank, later = threshold.rank, range(threshold.rank + 1, len(objectives))
    before, keep, run = Solution("optimal", start), run.keep, run.keeping(None)
    if rank:  # they can only gain from a looser param
        before = question.answer_at(math.inf, settings, run, _SHARE_BEFORE * run.remaining, limits, start, range(rank))
        if before.chosen is None:
            return before
    rules = [*question.analysis.module.all(Rule), *map(_holding, objectives, before.values)]
    share = run.within(_SHARE_WITH_LATER * run.remaining) if later else run
    alone = question.restated(rules, objectives[rank : rank + 1])

    def checkpoint(chosen: np.ndarray, level: float, bound: float) -> Solution:
        values = _verified_values(question, chosen, level, limits, run.unstoppable())
        least = question.value_at(bound) if -math.inf < bound < level else None
        return Solution("feasible", chosen, values, (*before.bounds, least, *[None] * len(later)), notes=before.notes)

    def watch(chosen: np.ndarray, level: float, bound: float) -> None:
        if level > -math.inf:
            keep(partial(checkpoint, chosen, level, bound))

    bracket = _least_level(alone, Bracket(threshold.sign, watch), settings, share, limits, before.chosen)
    notes, stop = (*before.notes, *bracket.notes), stop_of(share) if before.stop is Stop.FINISHED else before.stop
    if bracket.chosen is None:
        return Solution("infeasible" if bracket.infeasible else "unknown", stop=stop, notes=notes)
    after = Solution("unknown" if later else "optimal")
    if later and bracket.level > -math.inf:
        rest = question.restated(rules, objectives[rank:])
        after = rest.answer_at(bracket.level, settings, run, math.inf, limits, bracket.chosen, range(1, len(later) + 1))
        if after.chosen is not None:
            bracket.chosen = after.chosen
            bracket.level = alone.tightest(after.chosen, bracket.bound, bracket.level, run.unstoppable())
    if bracket.level == -math.inf:
        message = f"every value of `{threshold.name}` can be met, so there is no best one"
        raise SpecError(message, objectives[rank].term.span, help="is a rule on the size of the choice missing?")
    keep(None)
    values = _verified_values(question, bracket.chosen, bracket.level, limits, run.unstoppable())
    proved = before.status == after.status == "optimal" and bracket.closed
    bound = question.value_at(min(bracket.bound, bracket.level)) if bracket.bound > -math.inf else None
    bounds = values if proved else (*before.bounds, bound, *(after.bounds or [None] * len(later)))
    stop = after.stop if stop is Stop.FINISHED else stop
    return Solution("optimal" if proved else "feasible", bracket.chosen, values, bounds, stop, (*notes, *after.notes))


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
        offer(spread_out(question, limits, run))
        if not limits.earlier and (shape := centring_of(question, limits, run)):
            sampled = SampledSteps(shape, bracket, settings, run)
            sampled.begin()
            # What a sample leaves undecided, the whole would too. It only cannot speak for the level ∞.
            if not narrow(bracket, sampled, run) and bracket.chosen is not None:
                return bracket
        narrow(bracket, GroundedSteps(question, bracket, limits, settings, run, start), run)
    return bracket


def _is_within(chosen: np.ndarray, limits: Limits) -> bool:
    differs = all((chosen ^ earlier).sum() >= limits.differ for earlier in limits.earlier)
    return differs and not ((limits.kept & ~chosen) | (chosen & ~limits.allowed)).any()


def _verified_values(
    question: Question, chosen: np.ndarray, level: float, limits: Limits, run: Run
) -> tuple[float, ...]:
    layout = question.layout_at(level, run)
    ev = Evaluator(layout.store, layout.selection(chosen), run)
    if broken_rules(ev, question.analysis.module.all(Rule)) or not _is_within(chosen, limits):
        raise InternalError(f"the answer for `{question.threshold.name}` fails its verification")
    return tuple(objective_value(ev, objective) for objective in question.analysis.form.objectives)
