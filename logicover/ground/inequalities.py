"""Lowers an order comparison of terms to one row for each binding."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logicover.errors import SpecError
from logicover.ground import terms
from logicover.ground.scope import Scope
from logicover.model.affine import Affine
from logicover.outcome import TOLERANCE
from logicover.syntax import nodes as n
from logicover.syntax.shapes import sums_over_choice


def require(scope: Scope, literal: n.Node, escape: Affine) -> None:
    """`escape ≥ 1 ∨ literal`, for a comparison or its negation."""
    negated = isinstance(literal, n.Not)
    test = literal.operand if isinstance(literal, n.Not) else literal
    assert isinstance(test, n.Compare)
    strict = (test.op in "<>") != negated
    large, small = (test.left, test.right) if (test.op in ">≥") != negated else (test.right, test.left)
    ones = np.ones(scope.size)
    above, below = terms.at_most(scope, large, ones), terms.at_most(scope, small, -ones)
    # An infinite or NaN constant decides the comparison, whatever the choice.
    decided = ~(np.isfinite(above.constant) & np.isfinite(below.constant))
    holds = (np.greater if strict else np.greater_equal)(above.constant, -below.constant)
    by_nan = negated & (np.isnan(above.constant) | np.isnan(below.constant))
    failing = np.flatnonzero(decided & ~holds & ~by_nan)
    scope.take(failing).at_least_zero(escape.take(failing).shifted(-1))
    (above, ruinous_above), (below, ruinous_below) = above.split(), below.split()
    _forbid(scope, ruinous_above + ruinous_below, ~decided | (holds & strict), escape)
    rows = np.flatnonzero(~decided)
    _require_finite(scope.take(rows), test, strict, above.take(rows), below.take(rows), escape.take(rows), large)


def _forbid(scope: Scope, ruinous: Affine, matters: np.ndarray, escape: Affine) -> None:
    """A column that would make its side infinite can be 1 only with an escape."""
    entries = np.flatnonzero(matters[ruinous.rows])
    rows, columns = ruinous.rows[entries], Affine.of_columns(ruinous.matrix.indices[entries])
    scope.take(rows).at_least_zero(escape.take(rows) + -columns)


def _require_finite(
    scope: Scope, test: n.Compare, strict: bool, above: Affine, below: Affine, escape: Affine, large: n.Node
) -> None:
    """`above + below` is the larger side less the smaller."""
    assembly, difference = scope.assembly, above + below
    whole = assembly.is_whole(difference)
    if strict and not whole.all():
        raise SpecError(
            "a strict comparison of a sum needs whole weights, and this one is strict once negation is pushed inward",
            test.span,
            help="use ≤ or ≥, with a small margin if you need one",
        )
    # Where the sides meet they are about equal, so the smaller of their ranges sets the tolerance.
    sizes = [np.maximum(*np.abs(assembly.range_of(side))) for side in (above, below)]
    tolerance = TOLERANCE * np.maximum(1, np.minimum(*sizes))
    least = -difference.constant
    if strict:
        loose = sums_over_choice(test.left) or sums_over_choice(test.right)
        least = np.floor(least + loose * np.minimum(tolerance, TOLERANCE * np.maximum(1, np.abs(least)))) + 1
    else:
        least = np.where(whole, np.ceil(least - tolerance), least - tolerance)
    row = replace(difference, constant=-least)
    shortfall = np.maximum(-assembly.range_of(row)[0], 0)  # the most that an escape has to make up

    def total(activity: np.ndarray) -> np.ndarray:
        return activity + above.constant if large.mentions_choice else -(activity + below.constant)

    plain = test.left.mentions_choice != test.right.mentions_choice and not escape.matrix.nnz
    scope.at_least_zero(row + escape.scaled(shortfall), total if plain else None)
