"""The grounded problem: minimise `cost @ w + offset` subject to `A w ≥ nu` and `lower ≤ w ≤ upper`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array, vstack

from logicover.errors import Span
from logicover.model.affine import Affine
from logicover.model.connectivity import Connectivity
from logicover.model.curves import Curves
from logicover.model.objective import Precision
from logicover.model.unlisted import Unlisted

Id = int | float | str

Judge = Callable[[np.ndarray], float | None]
"""The last word on a choice of candidates in a general program: its cost without the offset, or None if it fails."""


class RowKind(Enum):
    HIT = "hit"  # entries of 1, and nu = 1
    DEMAND = "demand"  # entries of 1, and a whole nu ≥ 1
    GATE = "gate"  # entries of 1, a single −1 on the helper that the row defines, and nu = 0
    LINEAR = "linear"  # any entries; only in a general program


@dataclass(frozen=True, eq=False)
class RowBlock:
    """Consecutive rows that come from one clause of a rule."""

    rule: str
    kind: RowKind
    start: int
    stop: int
    bindings: Callable[[np.ndarray], Mapping[str, list[Id]]]  # offsets in the block → each variable's ids
    defines: np.ndarray | None = None  # the helper of each row, if they only give helpers their meaning
    total: Callable[[np.ndarray], np.ndarray] | None = None  # `A w` → the sum that the spec compares


@dataclass(frozen=True, eq=False)
class Options:
    """The helpers of some `min` or `max` terms over a choice: one for each option of each term.

    Each is at most what is `offered` for it, and those of a term sum to 1 with the term's fallback, which stands for an
    extreme over nothing. A term is the sum of its helpers times their `values`, of which the greatest is the best.
    """

    terms: np.ndarray  # of each option
    offered: Affine
    values: np.ndarray
    helpers: slice
    fallbacks: slice  # one column a term


@dataclass(frozen=True, eq=False)
class OnePiece:
    """What one `connected` requires. It has no rows, until `export.with_flows` gives it some."""

    rule: str
    graph: Connectivity
    bindings: Callable[[np.ndarray], Mapping[str, list[Id]]]  # nodes → each variable's ids, with the member's last


@dataclass(frozen=True, eq=False)
class CurveHelpers:
    """Helpers that are at most some curves. They have no rows, until `export.with_curves` gives them some."""

    rule: str
    curves: Curves  # of sums that can fall short of the true ones, where a curve rises
    above: Affine  # the same sums as they can exceed those, where it falls
    helpers: slice
    bindings: Callable[[np.ndarray], Mapping[str, list[Id]]]
    place: Span | None


@dataclass(frozen=True, eq=False)
class Program:
    """Columns are the candidates of each chosen set in turn, then the helpers.

    A helper stands for a conjunction: it may be 1 only if each of its gate rows holds another column that is 1. Gates
    form no cycle, as a gate row's other helpers all come after the one it defines. A cover has no helpers.
    Bounds are 0 or 1 with lower ≤ upper: a ban clears `upper`, and a kept member sets `lower`.

    A general program, which has `continuous`, promises less. Its helpers have any finite bounds and any rows, and
    `complete`, `gate_of_row` and `unmet` do not apply. Its rows admit every answer of the spec, and within rounding
    only those; and the least cost over the helpers is that answer's objective. Each helper is tied to its meaning in
    one direction. One that is `sound` is best as large as the rows that define it allow, and any other as small.
    """

    A: csr_array  # float64, with sorted indices and no repeated entry
    nu: np.ndarray
    cost: np.ndarray  # finite; 0 for helpers
    lower: np.ndarray
    upper: np.ndarray
    helpers: int = 0
    offset: float = 0.0
    blocks: tuple[RowBlock, ...] = ()
    continuous: np.ndarray | None = None  # one bool a column
    sound: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))  # likewise, if there are helpers
    options: tuple[Options, ...] = ()
    unlisted: tuple[Unlisted, ...] = ()  # whose helpers have no rows to define them
    lightest: float = 1.0  # of the terms that the costs stand for, if under 1
    connected: tuple[OnePiece, ...] = ()
    curves: tuple[CurveHelpers, ...] = ()

    @property
    def precision(self) -> Precision:
        return Precision(self.offset, self.lightest)

    @property
    def general(self) -> bool:
        return self.continuous is not None

    def with_rows(self, A: csr_array, nu: np.ndarray, rule: str) -> Program:
        """A general program with more rows, which have no variables."""
        start = self.A.shape[0]
        block = RowBlock(rule, RowKind.LINEAR, start, start + len(nu), lambda _: {})
        # Rows of hits that hold gates are no plain cover.
        gated = self.helpers and not self.general
        blocks = (*(replace(old, kind=RowKind.LINEAR) if gated else old for old in self.blocks), block)
        matrix = vstack([self.A, A], format="csr")
        return replace(self, A=matrix, nu=np.append(self.nu, nu), blocks=blocks, continuous=~self.integer)

    @property
    def candidates(self) -> int:
        return int(self.A.shape[1]) - self.helpers

    @property
    def integer(self) -> np.ndarray:
        return np.ones(self.A.shape[1], bool) if self.continuous is None else ~self.continuous

    @cached_property
    def gate_of_row(self) -> np.ndarray:
        """The helper column that each row defines, or −1."""
        gates = np.full(self.A.shape[0], -1)
        if self.helpers:
            entries = np.flatnonzero(self.A.data < 0)
            gates[np.searchsorted(self.A.indptr, entries, side="right") - 1] = self.A.indices[entries]
        return gates

    def complete(self, chosen: np.ndarray) -> np.ndarray:
        """The same choice of candidates, with every helper on whose conjunction holds."""
        full = np.ones(self.A.shape[1], bool)
        full[: self.candidates] = chosen[: self.candidates]
        while self.helpers:
            broken = self.gate_of_row[self.unmet(full)]
            broken = broken[broken >= 0]
            if not len(broken):
                break
            full[broken] = False
        return full

    def unmet(self, chosen: np.ndarray) -> np.ndarray:
        """The rows that a full 0/1 vector breaks."""
        return np.flatnonzero(self.A @ chosen.astype(np.float64) < self.nu)


class Source(Protocol):
    """What may be asked about the rows `A w ≥ nu`, whose entries are 1 and −1, and need not be stored."""

    @property
    def nu(self) -> np.ndarray: ...

    @property
    def nonzeros(self) -> int:
        """An estimate will do."""

    def restrict(self, rows: np.ndarray, columns: np.ndarray) -> csr_array:
        """The entries in these rows and columns, in the order given."""

    def violated(self, weights: np.ndarray, tolerance: float) -> np.ndarray:
        """The rows that these weights, one a column, miss by more than the tolerance."""

    def price(self, duals: np.ndarray) -> np.ndarray:
        """`Aᵀ duals`: what each column is worth, given one dual a row."""


@dataclass(frozen=True, eq=False)
class Unstored:
    """A cover whose matrix is too large to hold. The fields are those of a `Program`."""

    source: Source
    cost: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    offset: float = 0.0
    helpers: int = 0

    @property
    def nu(self) -> np.ndarray:
        return self.source.nu
