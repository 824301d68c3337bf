"""The master of column generation: a covering LP on some of its rows and columns, which grows and restarts warm."""

from __future__ import annotations

from typing import Self

import numpy as np
from scipy.sparse import csr_array

from logicover.backends.session import Session


class Restricted:
    """`rows` and `columns` name the session's own, in its order."""

    def __init__(self, session: Session, rows: np.ndarray, columns: np.ndarray) -> None:
        self.session, self.rows, self.columns = session, rows, columns

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.session.close()

    def add_columns(
        self, columns: np.ndarray, entries: csr_array, cost: np.ndarray, lower: np.ndarray, upper: np.ndarray
    ) -> None:
        self.session.add_columns(entries, cost, lower, upper, np.ones(len(columns)))
        self.columns = np.append(self.columns, columns)

    def rows_to_add(self, violated: np.ndarray, fewest: int) -> np.ndarray:
        """A round may double the rows."""
        return spread(np.setdiff1d(violated, self.rows, assume_unique=True), max(fewest, len(self.rows)))

    def add_rows(self, rows: np.ndarray, entries: csr_array, needs: np.ndarray) -> None:
        self.session.add_rows(entries, needs, np.full(len(rows), np.inf))
        self.rows = np.append(self.rows, rows)


def spread(rows: np.ndarray, most: int) -> np.ndarray:
    """At most so many rows, evenly spaced, since neighbours tend to be met together."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


def scatter(values: np.ndarray, places: np.ndarray, size: int) -> np.ndarray:
    full = np.zeros(size)
    full[places] = values
    return full
