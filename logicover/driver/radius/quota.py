"""A rule that holds one total to a quota, as partial cover does, restated as the objective of a step.

A solver gets no guidance from a bare row. The best total also says more: its bound can refute the level, and an answer
that falls short still meets the quota at some looser one.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from logicover.driver.radius.question import Question
from logicover.logic.scopes import mentions
from logicover.query.evaluator import Evaluator
from logicover.runtime.run import Run
from logicover.syntax import nodes as n
from logicover.syntax.scope import inline_lets
from logicover.syntax.shapes import MIRRORED, sums_over_choice
from logicover.syntax.statements import Objective, Rule
from logicover.tolerance import allowance
from logicover.verify.check import number_of

_FARTHEST = 3  # times the distance between two levels, to which their secant is trusted
_STRETCH = 1.75
_OVERSHOOT = 0.01  # an answer that just misses the quota is of little use


class Quota(NamedTuple):
    question: Question  # without the rule, and with its total as the first objective
    amount: float
    at_least: bool

    def foreseen(self, totals: Mapping[float, float]) -> float:
        """The level at which the quota should be met, by the secant of the two loosest that missed it. NaN if none."""
        if len(totals) < 2:
            return math.nan
        (lower, less), (level, total) = sorted(totals.items())[-2:]
        if not 0 < (steps := (self.amount - total) / ((total - less) or math.inf)) < _FARTHEST:
            return math.nan
        # Totals level off, so a secant falls short. That serves the bound once, and then an answer is what is lacking.
        return level + steps * (level - lower) * (_STRETCH if len(totals) > 2 else 1) + _OVERSHOOT * abs(level)

    def is_beyond(self, bound: float | None) -> bool:
        """Whether a bound on the total misses the quota by more than any rounding."""
        if bound is None:
            return False
        shortfall = self.amount - bound if self.at_least else bound - self.amount
        return bool(shortfall > 4 * allowance(max(abs(bound), abs(self.amount))))


def quota_of(question: Question, run: Run) -> Quota | None:
    """None unless the param occurs in just one rule, inside its total."""
    name, rules = question.threshold.name, question.analysis.module.all(Rule)
    loosened = [(rule, formula) for rule in rules if mentions(formula := inline_lets(rule.formula), name)]
    if len(loosened) != 1:
        return None
    ((rule, test),) = loosened
    if not isinstance(test, n.Compare) or test.op in "=≠":
        return None
    for op, total, amount in (test.op, test.left, test.right), (MIRRORED[test.op], test.right, test.left):
        if sums_over_choice(total) and not (amount.mentions_choice or mentions(amount, name)):
            objectives = Objective(rule.span, op in "≥>", total), *question.analysis.form.objectives
            restated = question.restated([other for other in rules if other is not rule], objectives)
            ev = Evaluator(question.layout.store, {}, run)
            return Quota(restated, number_of(ev, amount), op in "≥>")
    return None
