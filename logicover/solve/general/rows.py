"""The kinds of row that a general program has, told apart by their entries alone."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from logicover.model.program import Program

EPSILON = 2.0**-52


class Rows:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.lengths = np.diff(program.A.indptr)
        self.allowed = program.upper[: program.candidates] > 0
        self._on_helpers = self._count(program.A.indices >= program.candidates)
        self._negative = self._count(program.A.data < 0)
        self._ones = self._count(program.A.data == 1)

    @cached_property
    def kept(self) -> np.ndarray:
        """The candidates that a bound keeps, or a row that has no other."""
        A, kept = self.program.A, self.program.lower[: self.program.candidates] > 0
        kept[A.indices[A.indptr[self._rising[self.lengths[self._rising] == 1]]]] = True
        return kept & self.allowed

    @cached_property
    def _rising(self) -> np.ndarray:
        return np.flatnonzero((self._on_helpers == 0) & (self._negative == 0) & (self.program.nu > 0))

    @cached_property
    def demands(self) -> np.ndarray:
        """Rows that only more candidates than the kept ones can meet."""
        met = self.program.A[self._rising] @ np.append(self.kept, np.zeros(self.program.helpers))
        return self._rising[met < self.program.nu[self._rising]]

    @cached_property
    def covers(self) -> np.ndarray:
        """The demands that count their candidates."""
        return self.demands[self._ones[self.demands] == self.lengths[self.demands]]

    @cached_property
    def budgets(self) -> np.ndarray:
        """Rows that only fewer candidates can meet, the longest first and then the tightest."""
        rows = np.flatnonzero((self._on_helpers == 0) & (self._negative == self.lengths) & (self.lengths > 0))
        share = self.program.nu[rows] / self.program.A[rows].sum(axis=1)
        return rows[np.lexsort((share, -self.lengths[rows]))]

    @cached_property
    def goals(self) -> np.ndarray:
        """Rows that ask for enough of some helpers, the longest first."""
        rows = np.flatnonzero((self._on_helpers > 0) & (self._negative == 0) & (self.program.nu > 0))
        return rows[np.argsort(-self.lengths[rows], kind="stable")]

    def entries(self, row: int) -> np.ndarray:
        return self.program.A[[row]].toarray()[0]

    def budget(self, row: int) -> tuple[np.ndarray, float]:
        """Each candidate's weight, and the limit on their sum."""
        return -self.entries(row)[: self.program.candidates], -float(self.program.nu[row])

    def hits(self, columns: np.ndarray) -> csr_array | None:
        """For each of these ascending columns, candidates of which it needs one to be above 0. None if some has no
        such row, or can pass 1."""
        program, count = self.program, self.program.candidates
        A = program.A
        shaped = (self._on_helpers == 1) & (self._ones == self.lengths - 1) & (program.nu >= 0)
        gates = np.flatnonzero(shaped)
        gates = gates[A.data[A.indptr[gates + 1] - 1] == -1]  # indices are sorted, so the helper comes last
        gate_of = np.full(A.shape[1], -1)
        gate_of[A.indices[A.indptr[gates + 1] - 1]] = gates
        needed = gate_of[columns[columns >= count]]
        if (needed < 0).any() or (program.upper[columns] > 1).any():
            return None
        themselves = eye_array(count, format="csr")[columns[columns < count]]
        return vstack([themselves, A[needed][:, :count]], format="csr")

    def _count(self, marked: np.ndarray) -> np.ndarray:
        starts = self.program.A.indptr
        return np.diff(np.searchsorted(np.flatnonzero(marked), starts))
