"""`min` and `max` terms over a choice that have too many options to list. A search holds some, and asks for more."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from logicover.model.affine import Affine
from logicover.runtime.run import Run


class PairSource(Protocol):
    """The cost of each pair of a term (a row) and an option (a column). Not every pair need have one."""

    @property
    def shape(self) -> tuple[int, int]: ...

    def part(self, rows: np.ndarray, columns: np.ndarray, run: Run) -> PairSource:
        """Of these rows and columns, which are sorted, and numbered anew."""

    def below(self, limits: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """The pairs that cost less than their row's limit, as blocks of rows, columns and costs, sorted by row."""

    def between(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The cost of each pair, or ∞ if it has none."""

    def cheapest(self, count: int, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's `count` least costs in order, and their columns. The limit and −1 fill any places left."""


@dataclass(frozen=True, eq=False)
class Unlisted:
    """Each term has one helper, which is minus the cost of its cheapest available option.

    A term that has no option, and no cap to fall back on, has a fallback column that is then 1.
    """

    source: PairSource
    offered: Affine  # for each column of the source, positive where it is available; in candidates alone
    waived: Affine | None  # for each term, positive where it costs 0, which is then its least
    floor: np.ndarray  # no option of a term costs less
    ceiling: np.ndarray  # none that matters costs more
    bounded: np.ndarray  # whether a term costs at most its ceiling once any column is available
    helpers: slice
    fallbacks: np.ndarray  # of each term, or −1; terms that are bounded and never waived share one


class Held(NamedTuple):
    """Some options of each term, in the order of the terms and then of the costs."""

    starts: np.ndarray
    columns: np.ndarray
    costs: np.ndarray
    cap: np.ndarray  # what a term is taken to cost if none of these is available
    complete: np.ndarray  # whether these are all the options that it could have

    @classmethod
    def nothing(cls, cap: np.ndarray) -> Held:
        return cls(np.zeros(len(cap) + 1, np.intp), np.zeros(0, np.int32), np.zeros(0), cap, np.zeros(len(cap), bool))
