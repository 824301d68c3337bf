"""A stored matrix as a `Source`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from logicover.model.program import Program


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
