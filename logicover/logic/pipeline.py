"""The rewrites in their order."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from logicover.errors import LimitError
from logicover.logic.cnf import to_cnf
from logicover.logic.extremes import quantify_extremes
from logicover.logic.lets import expand_lets
from logicover.logic.negation import push_negation, push_within_term
from logicover.logic.quantifiers import move_quantifiers
from logicover.logic.sets import eliminate_sets
from logicover.syntax import nodes as n

REWRITES: tuple[Callable[[n.Node], n.Node], ...] = (
    expand_lets,
    eliminate_sets,
    quantify_extremes,
    push_negation,
    move_quantifiers,
    to_cnf,
)

MOST_DOUBLINGS = 10


def normalise(formula: n.Node) -> n.Node:
    _require_modest_growth(formula)
    for rewrite in REWRITES:
        formula = rewrite(formula)
    return formula


def steps_of(formula: n.Node) -> Iterator[tuple[str, n.Node]]:
    """The name of each rewrite that changes it, and the formula after that."""
    for rewrite in REWRITES:
        if (after := rewrite(formula)) != formula:
            yield rewrite.__name__, after
        formula = after


def normalise_term(term: n.Node) -> n.Node:
    _require_modest_growth(term)
    return push_within_term(quantify_extremes(eliminate_sets(expand_lets(term))))


def _require_modest_growth(node: n.Node) -> None:
    if _doublings(expand_lets(node)) > MOST_DOUBLINGS:
        message = f"↔, = and `if` over a choice double a rule, and the limit is {MOST_DOUBLINGS} inside one another"
        raise LimitError(message, node.span)


def _doublings(node: n.Node) -> int:
    """How often the rewrites may copy the most copied part."""
    if not node.mentions_choice:
        return 0
    match node:
        case n.If(condition, then, otherwise):
            return max(_doublings(condition) + condition.mentions_choice, _doublings(then), _doublings(otherwise))
    doubles = isinstance(node, n.Iff) or (isinstance(node, n.Compare) and node.op in "=≠")
    return doubles + max(map(_doublings, node.children), default=0)
