"""Values that are a smooth, rising, concave function of a sum. A linear program sees them through tangents."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from logicover.model.affine import Affine
from logicover.model.builder import Builder
from logicover.model.curves import DECAY, LOG, POWER, SHORTFALL, Curves
from logicover.model.domain import Domain
from logicover.tolerance import ROUNDING

if TYPE_CHECKING:
    from logicover.model.model import Model
    from logicover.model.view import Linearisation

_FIRST_ENTRIES, _MOST_KNOTS = 60_000, 12  # in the tangents that a view starts with
_NEAREST_KNOT = 0.003  # of the range
_NEWTON_STEPS = 3


@dataclass(frozen=True, eq=False)
class Concave(Curves):
    """Below its `floor` a curve is a straight line, so that its value and its slope are finite everywhere."""

    kind: int
    power: np.ndarray
    floor: np.ndarray

    @property
    def shape(self) -> int:
        return self.kind

    def where(self, wanted: np.ndarray) -> Concave:
        return replace(self, sums=self.sums.where(wanted), power=self.power[wanted], floor=self.floor[wanted])

    def of(self, sums: np.ndarray, rows: Any = slice(None)) -> np.ndarray:
        above = np.maximum(sums, self.floor[rows])
        if self.kind == POWER:
            return above ** self.power[rows] * np.minimum(sums / above, 1).clip(0)
        if self.kind == SHORTFALL:
            return -np.square(np.minimum(sums, 0))
        smooth, slope = (np.log(above), 1 / above) if self.kind == LOG else (-np.exp(-above), np.exp(-above))
        return smooth - slope * (above - sums)

    def slope(self, sums: np.ndarray) -> np.ndarray:
        above = np.maximum(sums, self.floor)
        if self.kind == POWER:
            return np.where(sums < self.floor, 1, self.power) * above ** (self.power - 1)
        return 1 / above if self.kind == LOG else np.exp(-above) if self.kind == DECAY else -2 * np.minimum(sums, 0)

    def require(self, builder: Builder, known: Affine, which: np.ndarray, least: np.ndarray, sign: int) -> None:
        """By bisection for a sum just short of the least that will do."""
        some = self.where(which)
        sums = some.sums.substituted(known)
        short, enough = builder.domain.range_of(sums)
        size, is_met = np.abs(short) + np.abs(enough), some.of(short) >= least[which]
        for _ in range(64):
            middle = short / 2 + enough / 2
            meets = some.of(middle) >= least[which]
            short, enough = np.where(meets, short, middle), np.where(meets, middle, enough)
        builder.require(sums.shifted(ROUNDING * size - short).where(~is_met))
        builder.require(Affine.fixed(some.of(enough + ROUNDING * size) - least[which]))

    def tangents(self, domain: Domain, knots: np.ndarray) -> Affine:
        """Expressions that are never below the curves. Each equals its curve at an answer whose sum is the knot.

        A Boolean value that alone carries the sum past the knot gets only what it gains alone. That holds because the
        curve, with its tangent in place below the knot, is subadditive.
        """
        sums, rows, columns = self.sums, self.sums.rows, self.sums.matrix.indices
        low, slopes, data = domain.range_of(sums)[0], self.slope(knots), sums.matrix.data
        start, gains = self.of(knots) - slopes * (knots - low), slopes[rows] * np.abs(data)
        past = np.flatnonzero(domain.boolean[columns] & (np.abs(data) > (knots - low)[rows]))
        gains[past] = self.of(low[rows[past]] + np.abs(data[past]), rows[past]) - start[rows[past]]
        gains = np.copysign(np.maximum(gains, 0), data)
        least = gains * np.where(data > 0, domain.lower[columns], domain.upper[columns])
        rounding = ROUNDING * (np.abs(start) + sums.by_row(np.abs(least)) + slopes * (np.abs(knots) + np.abs(low)))
        return sums.with_entries(gains, start - sums.by_row(least) + rounding)

    def knots_at(self, domain: Domain, values: np.ndarray) -> np.ndarray:
        """Where the tangent is lowest at some values, which may be fractional: at the root of t = Σ x min(w, t)."""
        data, columns, low = self.sums.matrix.data, self.sums.matrix.indices, domain.range_of(self.sums)[0]
        shares = np.where(data > 0, values[columns], 1 - values[columns])
        used = np.flatnonzero(domain.boolean[columns] & (shares > 0))
        rows, sizes, shares = self.sums.rows[used], np.abs(data[used]), shares[used]
        knots = whole = np.maximum(self.sums.at(values) - low, 0)
        for _ in range(_NEWTON_STEPS):
            large = shares * (sizes > knots[rows])
            room, rest = 1 - np.bincount(rows, large, self.size), whole - np.bincount(rows, large * sizes, self.size)
            knots = np.clip(np.where(room > 1e-6, rest / np.maximum(room, 1e-6), knots), 0, knots)
        return low + knots

    def linearise(self, view: Linearisation, span: slice) -> None:
        own, domain = Affine.of_columns(np.arange(span.start, span.stop)), view.model.domain
        view.express(own, lambda values: [(span, values[span])])
        low, high = domain.range_of(self.sums)
        count = min(_FIRST_ENTRIES // self.sums.matrix.nnz, _MOST_KNOTS)
        for share in np.geomspace(_NEAREST_KNOT, 1, count, endpoint=False):
            bend = np.minimum(high, 0) if self.kind == SHORTFALL else high if self.kind == DECAY else low
            knots = bend + share * (np.where(bend == low, high, low) - bend)
            view.require(self._cuts(domain, knots, own))
        view.require(self._cuts(domain, low, own))

    def _cuts(self, domain: Domain, knots: np.ndarray, own: Affine) -> Affine:
        return self.tangents(domain, knots) + -own


def tangent_cuts(model: Model, values: np.ndarray, violation: float = -np.inf) -> Affine:
    """Rows on a model's values: the lowest tangents at some, where those break them by this share of the value."""
    cuts = []
    for curves, span in model.spans():
        if isinstance(curves, Concave):
            own = Affine.of_columns(np.arange(span.start, span.stop))
            found = curves._cuts(model.domain, curves.knots_at(model.domain, values), own)
            cuts.append(found if violation < 0 else found.where(found.at(values) < -violation * np.abs(values[span])))
    return Affine.stacked(cuts)


def has_tangents(model: Model) -> bool:
    return any(isinstance(definition, Concave) for definition in model.definitions)
