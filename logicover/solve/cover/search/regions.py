"""Divides a large cover into runs of columns, whose searches cannot spoil one another, and so can run side by side."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from logicover.runtime.arrays import Bools, Int32s
from logicover.runtime.jit import lean
from logicover.solve.core.scheduler import Work
from logicover.solve.cover.search.cover import Cover
from logicover.solve.cover.search.local_search import FIRST_WEIGHT, WORK_A_CALL, local_search_on
from logicover.solve.cover.search.stage import Offer, Stage

_MOST_SPLIT_ROWS = 0.2


class Found(NamedTuple):
    rows: np.ndarray
    weight: np.ndarray
    columns: np.ndarray
    best: np.ndarray


@dataclass(eq=False)
class Region:
    """One round's search of one run of columns. Until it is iterated, it can be sent to another machine."""

    cover: Cover
    swaps_apply: bool
    best: np.ndarray
    weight: np.ndarray
    owners: np.ndarray  # the region of each column
    number: int
    random: np.random.Generator
    found: Callable[[], Found] | None = None

    def __iter__(self) -> Work:
        need = np.zeros(self.cover.height, np.int32)
        _share_of_need.compiled(self.cover, self.best, self.owners, self.number, need)
        rows = np.flatnonzero(need)
        if not len(rows):
            return
        part = self.cover.part(rows, np.flatnonzero(self.owners == self.number), need)
        search = local_search_on(part.cover, self.swaps_apply, self.best[part.columns], self.random, self.weight[rows])
        self.found = lambda: Found(part.rows, search.weight, part.columns, search.state.best)
        yield 2 * part.cover.size
        while True:
            search.advance(WORK_A_CALL, 0)
            yield WORK_A_CALL


class Regions:
    """Each row leaves its need to the regions of members that meet it now. The cuts move from round to round."""

    def __init__(self, stage: Stage, random: np.random.Generator) -> None:
        self._stage, self._random = stage, random
        self._weight = np.full(stage.cover.height, FIRST_WEIGHT)
        self._regions: list[Region] = []

    @staticmethod
    def suit(cover: Cover, count: int) -> bool:
        """Whether few rows would be cut off from some of their columns."""
        starts = cover.row_start[:-1].astype(np.intp)
        spans = np.maximum.reduceat(cover.columns, starts) - np.minimum.reduceat(cover.columns, starts)
        return bool(spans.mean() * count < _MOST_SPLIT_ROWS * cover.width)

    def divide(self, count: int) -> list[Region]:
        stage, width = self._stage, self._stage.cover.width
        owners = ((np.arange(width) + self._random.integers(width)) % width * count // width).astype(np.int32)
        self._regions = [
            Region(stage.cover, stage.swaps_apply, stage.best, self._weight, owners, number, random)
            for number, random in enumerate(self._random.spawn(count))
        ]
        return self._regions

    def gather(self) -> Offer:
        chosen = self._stage.best.copy()
        for found in (region.found() for region in self._regions if region.found):
            chosen[found.columns], self._weight[found.rows] = found.best, found.weight
        self._regions = []
        return Offer(chosen)


@lean
def _share_of_need(cover: Cover, chosen: Bools, region: Int32s, number: int, need: Int32s) -> None:
    """A row relies on its first members. Count those that lie in one region."""
    for row in range(len(need)):
        wanted = cover.need[row]
        for entry in range(cover.row_start[row], cover.row_start[row + 1]):
            if chosen[cover.columns[entry]]:
                need[row] += region[cover.columns[entry]] == number
                wanted -= 1
                if wanted == 0:
                    break
