"""The grounded problem: minimise `cost @ w + offset` subject to `A w ≥ nu` and `lower ≤ w ≤ upper`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

Id = int | float | str


class RowKind(Enum):
    HIT = "hit"  # entries of 1, and nu = 1
    DEMAND = "demand"  # entries of 1, and a whole nu ≥ 1
    GATE = "gate"  # entries of 1, a single −1 on the helper that the row defines, and nu = 0


@dataclass(frozen=True, eq=False)
class RowBlock:
    """Consecutive rows that come from one clause of a rule."""

    rule: str
    kind: RowKind
    start: int
    stop: int
    bindings: Callable[[np.ndarray], Mapping[str, list[Id]]]  # offsets in the block → each variable's ids


@dataclass(frozen=True, eq=False)
class Program:
    """Columns are the candidates of each chosen set in turn, then the helpers.

    A helper stands for a conjunction: it may be 1 only if each of its gate rows holds another column that is 1. Gates
    form no cycle, as a gate row's other helpers all come after the one it defines. A cover has no helpers.
    Bounds are 0 or 1 with lower ≤ upper: a ban clears `upper`, and a kept member sets `lower`.
    """

    A: csr_array  # float64, with sorted indices and no repeated entry
    nu: np.ndarray
    cost: np.ndarray  # finite; 0 for helpers
    lower: np.ndarray
    upper: np.ndarray
    helpers: int = 0
    offset: float = 0.0
    blocks: tuple[RowBlock, ...] = ()

    @property
    def candidates(self) -> int:
        return int(self.A.shape[1]) - self.helpers

    @property
    def integer(self) -> np.ndarray:
        return np.ones(self.A.shape[1], bool)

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
