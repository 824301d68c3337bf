"""What column generation may ask about a matrix, which therefore need not be stored."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from logicover.program import Program


class Source(Protocol):
    """The rows `A w ≥ nu`, with entries of 1 and −1."""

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
class StoredSource:
    program: Program

    @property
    def nu(self) -> np.ndarray:
        return self.program.nu

    @property
    def nonzeros(self) -> int:
        return int(self.program.A.nnz)

    def restrict(self, rows: np.ndarray, columns: np.ndarray) -> csr_array:
        return self.program.A[rows][:, columns].sorted_indices()

    def violated(self, weights: np.ndarray, tolerance: float) -> np.ndarray:
        return np.flatnonzero(self.program.A @ weights < self.nu - tolerance)

    def price(self, duals: np.ndarray) -> np.ndarray:
        return self.program.A.T @ duals
