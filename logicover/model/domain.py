"""What each of a model's values can be."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from logicover.model.affine import Affine


class Domain(NamedTuple):
    lower: np.ndarray
    upper: np.ndarray
    whole: np.ndarray
    boolean: np.ndarray  # a decision or a threshold

    @classmethod
    def of(cls, count: int, lower: Any = 0.0, upper: Any = 1.0, whole: Any = True, boolean: Any = True) -> Domain:
        return cls(*(np.broadcast_to(part, count).copy() for part in (lower, upper, whole, boolean)))

    @property
    def size(self) -> int:
        return len(self.lower)

    def joined(self, other: Domain) -> Domain:
        return Domain(*map(np.append, self, other))

    def range_of(self, rows: Affine) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest value of each row."""
        if not rows.matrix.nnz:
            return rows.constant + 0.0, rows.constant + 0.0
        rising = rows.with_entries(np.maximum(rows.matrix.data, 0)).over(self.size)
        falling = rows.with_entries(np.minimum(rows.matrix.data, 0)).over(self.size)
        low, high = rows.constant + falling @ self.upper, rows.constant + rising @ self.upper
        return (low + rising @ self.lower, high + falling @ self.lower) if self.lower.any() else (low, high)

    def is_whole(self, rows: Affine) -> np.ndarray:
        """Whether each row, but for its constant, is a whole number."""
        data = rows.matrix.data
        return rows.count((data != np.rint(data)) | ~self.whole[rows.matrix.indices]) == 0

    def is_boolean(self, rows: Affine) -> np.ndarray:
        """Whether each row holds only Boolean values."""
        return rows.count(~self.boolean[rows.matrix.indices]) == 0
