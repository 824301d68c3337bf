"""Pairwise costs: a value that depends on just two decisions is linear in them and in their product."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from logicover.model.affine import Affine
from logicover.model.model import Model
from logicover.model.thresholds import Thresholds

_MOST_INPUTS = 4
_WIDEST_RANGE = 2.0**20  # of costs that may be added together without blurring the small ones


class Pairwise(NamedTuple):
    """The values, their two decisions u and v, and their coefficients on 1, u, v and u v."""

    values: np.ndarray
    pairs: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def of(cls, model: Model) -> Pairwise:
        """Those with a cost. There are none if all are plain `and`s and `or`s, which need no rewriting."""
        pairs, tables = _truth_tables(model)
        sizes = np.abs(model.cost)
        paid = sizes[sizes > 0]
        exact = np.array_equal(paid, np.rint(paid)) and paid.sum() < 2.0**50
        limit = np.inf if exact else _WIDEST_RANGE * np.quantile(paid, 0.1)
        values = np.flatnonzero((pairs[:, 0] < pairs[:, 1]) & (sizes > 0) & (sizes <= limit))
        neither, first, second, both = tables[values].T.astype(np.float64)
        if ((neither == 0) & (first == second) & (both == 1)).all():
            return cls(values[:0], pairs[:0], np.zeros((0, 4)))
        coefficients = (
            neither - model.origin[values],
            first - neither,
            second - neither,
            both - first - second + neither,
        )
        return cls(values, pairs[values], np.column_stack(coefficients))

    def terms(self, decisions: Affine, products: Affine) -> Affine:
        """The values less their origins, given expressions for the decisions and for each product."""
        constant, first, second, both = self.coefficients.T
        u, v = (decisions.take(side) for side in self.pairs.T)
        return (u.scaled(first) + v.scaled(second) + products.scaled(both)).shifted(constant)


def _truth_tables(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest decision of each value that has no third, or −1; and the value at u + 2 v."""
    pairs, tables = np.full((model.domain.size, 2), -1), np.zeros((model.domain.size, 4), bool)
    pairs[: model.decisions], tables[: model.decisions, 3] = np.arange(model.decisions)[:, None], True
    for definition, span in model.spans():
        if not isinstance(definition, Thresholds):
            continue
        short = definition.rows.lengths <= _MOST_INPUTS
        rows, values = definition.rows.where(short), span.start + np.flatnonzero(short)
        inputs = rows.matrix.indices
        u, v = rows.reduce(np.minimum, pairs[inputs, 0], -1), rows.reduce(np.maximum, pairs[inputs, 1], -1)
        is_u, is_v = (pairs[inputs] == end[rows.rows, None] for end in (u, v))
        paired = (u >= 0) & (rows.count(~(is_u | is_v).all(axis=1)) == 0)
        pairs[values[paired]] = np.column_stack([u, v])[paired]
        for corner in range(4):
            own_corner = np.where(is_u, corner & 1, corner >> 1) @ [1, 2]
            tables[values, corner] = rows.constant + rows.by_row(rows.matrix.data * tables[inputs, own_corner]) >= 0
    return pairs, tables
