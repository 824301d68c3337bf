"""Divides a large cover into runs of columns, whose searches cannot spoil one another, and so can run side by side."""

from __future__ import annotations

from typing import Any

import numpy as np

from logicover.jit import lean
from logicover.solve.search.cover import Cover, Part
from logicover.solve.search.stage import Offer, Stage, Work
from logicover.solve.search.walking import FIRST_WEIGHT, WORK_A_CALL, Search, local_search

_MOST_SPLIT_ROWS = 0.2


class Regions:
    """Each row leaves its need to the regions of members that meet it now. The cuts move from round to round."""

    def __init__(self, stage: Stage, random: np.random.Generator) -> None:
        self._stage, self._random = stage, random
        self._weight = np.full(stage.cover.height, FIRST_WEIGHT)
        self._parts: dict[int, tuple[Part, Search]] = {}

    @staticmethod
    def suit(cover: Cover, count: int) -> bool:
        """Whether few rows would be cut off from some of their columns."""
        starts = cover.row_start[:-1].astype(np.intp)
        spans = np.maximum.reduceat(cover.columns, starts) - np.minimum.reduceat(cover.columns, starts)
        return bool(spans.mean() * count < _MOST_SPLIT_ROWS * cover.width)

    def divide(self, count: int) -> list[Work]:
        width = self._stage.cover.width
        region = ((np.arange(width) + self._random.integers(width)) % width * count // width).astype(np.int32)
        return [self._search(number, region, random) for number, random in enumerate(self._random.spawn(count))]

    def _search(self, number: int, region: np.ndarray, random: np.random.Generator) -> Work:
        stage, cover = self._stage, self._stage.cover
        need = np.zeros(cover.height, np.int32)
        _share_of_need.compiled(cover, stage.best, region, number, need)
        rows = np.flatnonzero(need)
        if not len(rows):
            return
        part = cover.part(rows, np.flatnonzero(region == number), need)
        search = local_search(stage, part.cover, stage.best[part.columns], random, self._weight[rows])
        self._parts[number] = part, search
        yield 2 * part.cover.size
        while True:
            search.advance(WORK_A_CALL, 0)
            yield WORK_A_CALL

    def gather(self) -> Offer:
        chosen = self._stage.best
        for _, (part, search) in sorted(self._parts.items()):
            chosen = part.lifted(search.state.best, chosen)
            self._weight[part.rows] = search.weight
        self._parts = {}
        return Offer(chosen)


@lean
def _share_of_need(cover: Cover, chosen: Any, region: Any, number: int, need: Any) -> None:
    """A row relies on its first members. Count those that lie in one region."""
    for row in range(len(need)):
        wanted = cover.need[row]
        for entry in range(cover.row_start[row], cover.row_start[row + 1]):
            if chosen[cover.columns[entry]]:
                need[row] += region[cover.columns[entry]] == number
                wanted -= 1
                if wanted == 0:
                    break
