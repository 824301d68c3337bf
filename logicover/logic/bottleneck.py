"""Restates a bottleneck objective as a param that limits it, so that each limit grounds only what is within it."""

from __future__ import annotations

from dataclasses import replace

from logicover.syntax import nodes as n
from logicover.syntax.scope import inline_lets
from logicover.syntax.shapes import sums_over_choice
from logicover.syntax.statements import Module, Objective, Param, Rule

_LIMIT = "the objective"  # no spec can use this as a name


def with_threshold(module: Module) -> Module | None:
    """`minimize max(…)` as `max(…) ≤ r, minimize r`, and the mirror image. None if no objective is a bottleneck."""
    for objective in filter(_is_bottleneck, module.all(Objective)):
        span = objective.span
        limit = n.ParamRef(_LIMIT, span=objective.term.span)
        within = n.Compare("≥" if objective.maximize else "≤", objective.term, limit, span=objective.term.span)
        kept = (replace(objective, term=limit) if each is objective else each for each in module.statements)
        return replace(module, statements=(Param(span, _LIMIT, None), *kept, Rule(span, _LIMIT, within)))
    return None


def _is_bottleneck(objective: Objective) -> bool:
    term, worst = inline_lets(objective.term), "min" if objective.maximize else "max"
    is_worst = (isinstance(term, n.Aggregate) and term.op == worst) or (isinstance(term, n.Call) and term.name == worst)
    return is_worst and term.mentions_choice and not sums_over_choice(term)
