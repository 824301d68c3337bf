"""Values that are a function of one sum. The language only ever wants them large."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

import numpy as np

from logicover.model.affine import Affine
from logicover.model.builder import Builder
from logicover.model.domain import Domain

if TYPE_CHECKING:
    from logicover.model.view import Linearisation

TABLE, RAMP, POWER, LOG, SHORTFALL, DECAY = range(6)
"""The shapes: a value for each count; max(0, s); sᵖ; log s; −min(0, s)²; and −exp(−s)."""


class Columns(Protocol):
    """What a model's domain and a program under assembly both know of expressions."""

    def range_of(self, rows: Affine, /) -> tuple[np.ndarray, np.ndarray]: ...

    def is_whole(self, rows: Affine, /) -> np.ndarray: ...


class LinearForm(NamedTuple):
    """Curves as new columns, numbered from a given one. Each value is at its best where the rows allow."""

    columns: Domain
    values: Affine
    rows: Affine
    owners: np.ndarray  # the curve of each row
    fill: Callable[[np.ndarray], np.ndarray]  # from the sums to the columns


@dataclass(frozen=True, eq=False)
class Curves(ABC):
    sums: Affine

    @property
    @abstractmethod
    def shape(self) -> int: ...

    @abstractmethod
    def of(self, sums: np.ndarray) -> np.ndarray:
        """Each curve at its own sum."""

    @abstractmethod
    def require(self, builder: Builder, known: Affine, which: np.ndarray, least: np.ndarray, sign: int) -> None: ...

    def linear_form(
        self, low: np.ndarray, high: np.ndarray, first: int, below: Affine, above: Affine
    ) -> LinearForm | None:
        """An exact one, if there is any. `below` and `above` are never more and never less than the sums."""
        return None

    def where(self, wanted: np.ndarray) -> Self:
        return replace(self, sums=self.sums.where(wanted))

    def range_between(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.of(low), self.of(high)

    def is_whole(self, whole_sums: np.ndarray) -> np.ndarray:
        return np.zeros(self.size, bool)

    @property
    def size(self) -> int:
        return self.sums.size

    def inputs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.sums.rows, self.sums.matrix.indices, self.sums.matrix.data > 0

    def at(self, values: np.ndarray) -> np.ndarray:
        return self.of(self.sums.at(values))

    def extent(self, columns: Columns) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The least and the greatest value of each, and whether it is whole."""
        whole = self.is_whole(columns.is_whole(self.sums) & (self.sums.constant % 1 == 0))
        return *self.range_between(*columns.range_of(self.sums)), whole

    def defined(self, builder: Builder, sums: Affine) -> Affine:
        """These curves of other sums, as values of a model."""
        curves = replace(self, sums=sums)
        lower, upper, whole = curves.extent(builder.domain)
        varying = lower < upper
        domain = Domain.of(int(varying.sum()), lower[varying], upper[varying], whole[varying], False)
        values = Affine.of_columns(builder.define(curves.where(varying), domain))
        return values.placed(varying).shifted(np.where(varying, 0, lower))

    def rebuilt(self, builder: Builder, known: Affine, wanted: np.ndarray) -> Affine:
        some = self.where(wanted)
        return some.defined(builder, some.sums.substituted(known))

    def linearise(self, view: Linearisation, span: slice) -> None:
        """The values' own columns stay at 0."""
        sums, first = self.sums.substituted(view.expressions), view.columns.size
        form = self.linear_form(*view.model.domain.range_of(self.sums), first, sums, sums)
        assert form
        view.columns, own = view.columns.joined(form.columns), slice(first, first + form.columns.size)
        view.columns.lower[span] = view.columns.upper[span] = 0
        view.express(form.values, lambda values: [(own, form.fill(self.sums.at(values)))])
        view.rows.append(form.rows)


@dataclass(frozen=True, eq=False)
class Ramps(Curves):
    """`max(0, sum)`"""

    shape = RAMP

    def of(self, sums: np.ndarray) -> np.ndarray:
        return np.maximum(sums, 0)

    def is_whole(self, whole_sums: np.ndarray) -> np.ndarray:
        return whole_sums

    def require(self, builder: Builder, known: Affine, which: np.ndarray, least: np.ndarray, sign: int) -> None:
        builder.require(self.sums.shifted(-least).where(which).substituted(known))

    def linear_form(self, low: np.ndarray, high: np.ndarray, first: int, below: Affine, above: Affine) -> LinearForm:
        """A Boolean column says which side of 0 the sum is on."""
        size, low, high = self.size, np.minimum(low, 0), np.maximum(high, 0)
        values, rising = (Affine.of_columns(start + np.arange(size)) for start in (first, first + size))
        rows = Affine.stacked([rising.scaled(high) + -values, below + rising.complement().scaled(-low) + -values])
        columns = Domain.of(size, 0.0, high, False, False).joined(Domain.of(size))
        return LinearForm(columns, values, rows, np.tile(np.arange(size), 2), lambda s: np.append(self.of(s), s > 0))
