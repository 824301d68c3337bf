"""Lowers an order comparison of terms to one row for each binding."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logicover.errors import SpecError
from logicover.ground import terms
from logicover.ground.assembly import Assembly
from logicover.ground.scope import Scope
from logicover.model.affine import Affine
from logicover.model.canonical import tamed
from logicover.syntax import nodes as n
from logicover.syntax.shapes import sums_over_choice
from logicover.tolerance import LARGEST_EXACT, ROUNDING, allowance, is_whole, widest_allowance


def require(scope: Scope, literal: n.Node, escape: Affine) -> None:
    """`escape ≥ 1 ∨ literal`, for a comparison or its negation."""
    negated = isinstance(literal, n.Not)
    test = literal.operand if isinstance(literal, n.Not) else literal
    assert isinstance(test, n.Compare)
    strict = (test.op in "<>") != negated
    large, small = (test.left, test.right) if (test.op in ">≥") != negated else (test.right, test.left)
    (above, below), weights = terms.lowered(scope, (large, 1), (small, -1))
    if negated and weights.nans:
        raise terms.may_be_nan(test)
    # An infinite or NaN constant decides the comparison, whatever the choice.
    decided = ~(np.isfinite(above.constant) & np.isfinite(below.constant))
    holds = (np.greater if strict else np.greater_equal)(above.constant, -below.constant)
    by_nan = negated & (np.isnan(above.constant) | np.isnan(below.constant))
    failing = np.flatnonzero(decided & ~holds & ~by_nan)
    scope.take(failing).at_least_zero(escape.take(failing).shifted(-1))
    (above, infinite_above), (below, infinite_below) = above.split(), below.split()
    infinite = infinite_above + infinite_below
    _forbid(scope, infinite, ~decided | (holds & strict), escape)
    # A column that makes the difference infinitely large settles the comparison.
    escape += Affine.of(np.zeros(scope.size), infinite.rows, infinite.matrix.indices, infinite.matrix.data > 0)
    rows = np.flatnonzero(~decided)
    _require_finite(scope.take(rows), test, strict, above.take(rows), below.take(rows), escape.take(rows), large)


def _forbid(scope: Scope, ruinous: Affine, matters: np.ndarray, escape: Affine) -> None:
    """A column that would make its side infinite can be 1 only with an escape."""
    entries = np.flatnonzero(matters[ruinous.rows] & (ruinous.matrix.data < 0))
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
    ranges = [np.array(assembly.range_of(side)) for side in (above, below)]
    least, varying = -difference.constant, replace(difference, constant=np.zeros(scope.size))
    if strict:
        # The sides cannot be nearer 0 than their ranges are, and to meet a limit they need a term.
        size = np.max([np.abs(np.clip(0, *ends)) for ends in ranges], axis=0)
        exact = is_whole(least) | (not (sums_over_choice(test.left) or sums_over_choice(test.right)))
        least = np.floor(least + allowance(size, np.abs(least), exact & (size < LARGEST_EXACT))) + 1
        least -= np.floor(ROUNDING * np.abs(least)) * (np.abs(least) >= LARGEST_EXACT)
    else:
        # Where the sides meet they are about equal, so the smaller of their ranges sets the tolerance.
        size = np.min([np.abs(ends).max(axis=0) for ends in ranges], axis=0)
        reach = np.maximum(np.abs(assembly.lower), np.abs(assembly.upper))[difference.matrix.indices]
        largest = difference.reduce(np.maximum, np.abs(difference.matrix.data) * reach, 0.0)
        # A fraction can be rounded away in the difference, so each side must be whole itself.
        exact = np.all([assembly.is_whole(side) & is_whole(side.constant) for side in (above, below)], axis=0)
        least = least - widest_allowance(size, least, *assembly.range_of(varying), largest, exact)
        least = np.where(whole, np.ceil(least), least)
    stated = replace(difference, constant=-least)
    row = tamed(stated, *assembly.range_of(stated), ~assembly.continuous, assembly.layout.size)
    if escape.matrix.nnz or escape.constant.any():
        row = _with_escape(assembly, row, escape)

    def total(activity: np.ndarray) -> np.ndarray:
        return activity + above.constant if large.mentions_choice else -(activity + below.constant)

    plain = test.left.mentions_choice != test.right.mentions_choice and not escape.matrix.nnz and row is stated
    scope.at_least_zero(row, total if plain else None)


def _with_escape(assembly: Assembly, row: Affine, escape: Affine) -> Affine:
    """An escape makes up the most that the row can lack. That big-M must not round the row's own limit away."""
    shortfall = np.maximum(-assembly.range_of(row)[0], 0)
    size = shortfall + np.abs(row.constant)
    exact = assembly.is_whole(row) & (size < LARGEST_EXACT / 4)
    return row.shifted(np.where(exact, 0, ROUNDING * size)) + escape.scaled(shortfall)
