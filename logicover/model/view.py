"""A model as a mixed-integer program `A w ≥ nu`, for whichever worker needs one. The decisions come first."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, vstack

from logicover.model.affine import Affine
from logicover.model.blocks import Block
from logicover.model.domain import Domain
from logicover.model.model import Model
from logicover.model.objective import total

Fill = Callable[[np.ndarray], list[tuple[slice, np.ndarray]]]
"""From a model's values to those of some columns."""


class Linearisation:
    """A view while the definitions are adding to it. Each value of the model has the column of the same number."""

    def __init__(self, model: Model) -> None:
        self.model, (self.rising, self.falling) = model, model.directions()
        self.columns = Domain(*(part.copy() for part in model.domain))
        self.expressions = Affine.of_columns(np.arange(model.decisions))  # of the values so far, in the columns
        self.rows: list[Affine] = []
        self.fills: list[Fill] = []

    def express(self, expressions: Affine, fill: Fill) -> None:
        self.expressions = Affine.stacked([self.expressions, expressions])
        self.fills.append(fill)

    def require(self, rows: Affine) -> None:
        """Rows on the model's values."""
        on_decisions = rows.matrix.indices.max(initial=0) < self.model.decisions
        self.rows.append(rows if on_decisions else rows.substituted(self.expressions))

    def add_shares(self, reused: slice, count: int) -> slice:
        """New columns that run from 0 to 1, and are 0 or 1 at their best. The `reused` ones become such too."""
        first, self.columns = self.columns.size, self.columns.joined(Domain.of(count, boolean=False))
        self.columns.lower[reused], self.columns.upper[reused], self.columns.whole[reused] = 0, 1, True
        return slice(first, first + count)


@dataclass(frozen=True, eq=False)
class View:
    """Only the Boolean columns need be whole. The others that are marked so are whole at their best."""

    model: Model
    A: csr_array
    nu: np.ndarray
    cost: np.ndarray
    offset: float
    columns: Domain
    fills: list[Fill]
    expressions: Affine  # of the model's values, in the columns

    @classmethod
    def of(cls, model: Model, *without: type[Block]) -> View:
        """Without some blocks it is a relaxation, as it is with `connected` or smooth curves, which need cuts."""
        view = Linearisation(model)
        for definition, span in model.spans():
            definition.linearise(view, span)
        view.require(model.rows(*without))
        rows, width, paid = Affine.stacked(view.rows), view.columns.size, np.flatnonzero(model.cost)
        terms = view.expressions.take(paid).shifted(-model.origin[paid]).scaled(model.cost[paid])
        cost = np.bincount(terms.matrix.indices, terms.matrix.data, width).astype(np.float64)
        offset = total(np.append(terms.constant[terms.constant != 0], model.offset))
        return cls(
            model, rows.over(width), 0.0 - rows.constant, cost, offset, view.columns, view.fills, view.expressions
        )

    def requiring(self, rows: Affine) -> View:
        """With more rows on the model's values."""
        if not rows.size:
            return self
        rows = rows.substituted(self.expressions)
        return replace(
            self, A=vstack([self.A, rows.over(len(self.cost))], "csr"), nu=np.append(self.nu, -rows.constant)
        )

    def columns_at(self, chosen: np.ndarray) -> np.ndarray:
        """The best value of each column, given the decisions."""
        values, columns = self.model.values(chosen), np.append(chosen, np.zeros(len(self.cost) - len(chosen)))
        for span, part in (pair for fill in self.fills for pair in fill(values)):
            columns[span] = part
        return columns
