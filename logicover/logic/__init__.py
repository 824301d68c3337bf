"""The normaliser's rewrites. Each takes a formula to an equivalent one, and has a predicate for the form it reaches."""

from logicover.logic.cnf import count_clauses, is_cnf, to_cnf
from logicover.logic.extremes import has_no_extremes, quantify_extremes
from logicover.logic.lets import expand_lets, has_no_lets
from logicover.logic.negation import is_nnf, push_negation
from logicover.logic.pipeline import REWRITES, normalise
from logicover.logic.quantifiers import is_miniscoped, move_quantifiers
from logicover.logic.sets import eliminate_sets, has_plain_sets

__all__ = [
    "REWRITES",
    "count_clauses",
    "eliminate_sets",
    "expand_lets",
    "has_no_extremes",
    "has_no_lets",
    "has_plain_sets",
    "is_cnf",
    "is_miniscoped",
    "is_nnf",
    "move_quantifiers",
    "normalise",
    "push_negation",
    "quantify_extremes",
    "to_cnf",
]
