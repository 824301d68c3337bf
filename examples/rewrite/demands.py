"""A rewrite that leaves a count alone on its side, so that a rule becomes a demand, and its spec a cover."""

import math

from logicover.logic import Aggregate, Arithmetic, Compare, Number, bottom_up


@bottom_up
def isolate_counts(node):
    """count(…) - k ≥ n ⟹ count(…) ≥ n + k"""
    match node:
        case Compare(op, Arithmetic("-", Aggregate(op="count") as count, k), n) if is_movable(k, n):
            return Compare(op, count, Arithmetic("+", n, k))
    return node


def is_movable(k, n):
    """If both were infinite, one side or the other would be NaN."""
    return not k.mentions_choice and isinstance(n, Number) and math.isfinite(n.value)
