"""Boolean values that say whether a row holds. An `or` and an `and` are the two extremes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from logicover.model.affine import Affine
from logicover.model.builder import Builder
from logicover.model.canonical import greatest, is_exact, literals, normalised
from logicover.model.domain import Domain

if TYPE_CHECKING:
    from logicover.model.view import Linearisation


def threshold(builder: Builder, rows: Affine) -> Affine:
    """For each row a literal or a constant that is 1 where the row is at least 0. Equal rows share a value."""
    domain = builder.domain
    if not rows.matrix.nnz:
        return Affine.fixed(rows.constant >= 0)
    units = (rows.matrix.data == 1) & domain.boolean[rows.matrix.indices]
    if units.all() and ((rows.lengths == 1) & (rows.constant == -1)).all():  # as the many options of a `min` are
        return rows.shifted(1)
    rows = normalised(rows, domain)
    always = domain.range_of(rows)[0] >= 0
    varying = ~always & (greatest(rows, domain) >= 0)
    single = varying & (rows.lengths == 1) & domain.is_boolean(rows)
    plain = literals(rows, rows.matrix.indptr[:-1][single]).placed(single)
    new = varying & ~single
    rows = rows.where(new)
    # A whole row fails just where another holds. Of the two, the one that starts with a positive entry is kept.
    negated = is_exact(rows, domain) & (rows.matrix.data[rows.matrix.indptr[:-1]] < 0)
    signs = np.where(negated, -1.0, 1.0)
    rows = normalised(rows.scaled(signs).shifted(-1.0 * negated), domain) if negated.any() else rows
    first, like = rows.distinct()
    values = builder.define(Thresholds(rows.take(first)), Domain.of(len(first)))
    found = Affine.of(negated, np.arange(len(like)), values[like], signs).placed(new)
    return (plain + found).shifted(always)


def conjunction(builder: Builder, parts: Affine, owners: np.ndarray, size: int) -> Affine:
    """For each owner a literal that is 1 where all of its literals are."""
    return threshold(builder, parts.shifted(-1).summed(owners, size))


def unnegated(builder: Builder, parts: Affine) -> np.ndarray:
    """For literals that are no constants, values that equal them."""
    values, negated = parts.matrix.indices.astype(np.intp), parts.matrix.data < 0
    if negated.any():
        opposites, like = np.unique(values[negated], return_inverse=True)
        values[negated] = builder.define(Thresholds(-Affine.of_columns(opposites)), Domain.of(len(opposites)))[like]
    return values


@dataclass(frozen=True, eq=False)
class Thresholds:
    rows: Affine

    @property
    def size(self) -> int:
        return self.rows.size

    def inputs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.rows.rows, self.rows.matrix.indices, self.rows.matrix.data > 0

    def at(self, values: np.ndarray) -> np.ndarray:
        return self.rows.at(values) >= 0

    def rebuilt(self, builder: Builder, known: Affine, wanted: np.ndarray) -> Affine:
        return threshold(builder, self.rows.where(wanted).substituted(known))

    def require(self, builder: Builder, known: Affine, which: np.ndarray, least: np.ndarray, sign: int) -> None:
        # Only a whole row is ever wanted false: the language has no strict comparison of other sums.
        rows = self.rows.where(which)
        builder.require((rows if sign > 0 else (-rows).shifted(-1)).substituted(known))

    def linearise(self, view: Linearisation, span: slice) -> None:
        """Each value is tied to its row only in the directions that matter."""
        own = Affine.of_columns(np.arange(span.start, span.stop))
        origin = view.model.origin[span]
        view.express(own.scaled(1 - 2 * origin).shifted(origin), lambda values: [(span, np.abs(values[span] - origin))])
        rising, falling = view.rising[span], view.falling[span]
        _only_if(view, own.where(rising), self.rows.where(rising))
        _only_if(view, own.complement().where(falling), (-self.rows.where(falling)).shifted(-1))


def _only_if(view: Linearisation, conditions: Affine, rows: Affine) -> None:
    """Where a condition is 1, its row must hold. An `and` gets a link to each literal, and any other a big-M."""
    domain = view.model.domain
    needed = np.abs(rows.matrix.data) > greatest(rows, domain)[rows.rows]
    each = domain.is_boolean(rows) & (rows.count(needed) == rows.lengths)
    entries = np.flatnonzero(each[rows.rows])
    view.require(literals(rows, entries) + -conditions.take(rows.rows[entries]))
    rows = rows.where(~each)
    view.require(rows + conditions.where(~each).complement().scaled(-domain.range_of(rows)[0]))
