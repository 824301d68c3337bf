"""Values that are the least of some expressions and a cap. The language only ever wants them large."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from logicover.model.affine import Affine
from logicover.model.builder import Builder
from logicover.model.domain import Domain
from logicover.model.thresholds import threshold

if TYPE_CHECKING:
    from logicover.model.view import Linearisation


def _least(owners: np.ndarray, values: np.ndarray, cap: np.ndarray) -> np.ndarray:
    least = cap.astype(np.float64)
    np.minimum.at(least, owners, values)
    return least


def minimum(builder: Builder, pieces: Affine, owners: np.ndarray, cap: np.ndarray) -> Affine:
    """For each owner, the least of its pieces and its cap."""
    size, (low, high) = len(cap), builder.domain.range_of(pieces)
    cap = _least(owners[low == high], low[low == high], cap)
    kept = np.flatnonzero(low < cap[owners])
    kept = kept[np.argsort(owners[kept], kind="stable")]
    pieces, owners = pieces.take(kept), owners[kept]
    counts = np.bincount(owners, minlength=size)
    capped = cap < _least(owners, high[kept], np.full(size, np.inf))
    both = pieces.summed(owners, size)
    # min(m + d, m − d) is m + min(0, d) + min(0, −d), which a search can score exactly.
    mirrored = (counts == 2) & ~capped & (both.lengths == 0)
    hinged = mirrored | ((counts == 1) & capped)
    level = np.where(mirrored, both.constant / 2, np.where(hinged | (counts == 0), cap, 0))
    hinges = _hinges(builder, pieces.shifted(-level[owners]).where(hinged[owners]))
    plain, wide = (counts == 1) & ~capped, (counts > 1) & ~mirrored
    number = np.cumsum(wide) - 1
    minima = _define(
        builder, pieces.where(wide[owners]), number[owners[wide[owners]]], np.where(capped, cap, np.inf)[wide]
    )
    found = hinges.summed(owners[hinged[owners]], size) + both.scaled(plain * 1.0) + minima.placed(wide)
    return found.shifted(level)


def _hinges(builder: Builder, rows: Affine) -> Affine:
    """`min(0, row)`, which is a threshold if it can only be 0 or −1."""
    low, high = builder.domain.range_of(rows)
    step = builder.domain.is_whole(rows) & (low == -1)
    bent = ~step & (low < 0) & (high > 0)
    steps = threshold(builder, rows.where(step)).shifted(-1).placed(step)
    others = _define(builder, rows.where(bent), np.arange(bent.sum()), np.zeros(bent.sum())).placed(bent)
    return steps + others + rows.scaled(1.0 * (~step & (high <= 0)))


def _define(builder: Builder, pieces: Affine, owners: np.ndarray, cap: np.ndarray) -> Affine:
    lower, upper = (_least(owners, ends, cap) for ends in builder.domain.range_of(pieces))
    fractional = ~builder.domain.is_whole(pieces) | (pieces.constant % 1 != 0)
    whole = (np.bincount(owners, fractional, len(cap)) == 0) & (upper % 1 == 0)
    return Affine.of_columns(
        builder.define(Minima(pieces, owners, cap), Domain.of(len(cap), lower, upper, whole, False))
    )


@dataclass(frozen=True, eq=False)
class Minima:
    """A value with one piece has the cap 0, and is called a hinge."""

    pieces: Affine
    owners: np.ndarray  # of each piece, ascending
    cap: np.ndarray

    @property
    def size(self) -> int:
        return len(self.cap)

    def inputs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.owners[self.pieces.rows], self.pieces.matrix.indices, self.pieces.matrix.data > 0

    def at(self, values: np.ndarray) -> np.ndarray:
        return _least(self.owners, self.pieces.at(values), self.cap)

    def rebuilt(self, builder: Builder, known: Affine, wanted: np.ndarray) -> Affine:
        kept = wanted[self.owners]
        owners = (np.cumsum(wanted) - 1)[self.owners[kept]]
        return minimum(builder, self.pieces.where(kept).substituted(known), owners, self.cap[wanted])

    def require(self, builder: Builder, known: Affine, which: np.ndarray, least: np.ndarray, sign: int) -> None:
        builder.require(self.pieces.shifted(-least[self.owners]).where(which[self.owners]).substituted(known))

    def linearise(self, view: Linearisation, span: slice) -> None:
        own = Affine.of_columns(np.arange(span.start, span.stop))
        view.express(own, lambda values: [(span, values[span])])
        view.require(self.pieces + -own.take(self.owners))
