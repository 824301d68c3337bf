"""Proposes for each row one run of a list of candidates: the core of every join that is not on a distance."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from logicover.geometry.proposals import NOTHING, Proposals, batches, sorted_within_rows, spread
from logicover.query.joins.pairs import Proposer
from logicover.query.joins.sides import Sides

_PAIRS_IN_CACHE = 1 << 17


def runs(
    sides: Sides,
    candidates: np.ndarray,
    bounds: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    ascending: bool = True,
    exact: bool = False,
) -> Proposer:
    """`bounds` gives the start and stop of each row's run. If `ascending`, each run is in order."""

    def propose(rows: np.ndarray, limit: int) -> Iterator[Proposals]:
        starts, stops = bounds(rows)
        counts = np.clip(stops - starts, 0, limit)
        for part in batches(counts, min(_PAIRS_IN_CACHE, sides.ev.store.tuning.block)):
            paired, columns = np.repeat(rows[part], counts[part]), candidates[spread(starts[part], counts[part])]
            columns = columns if ascending else sorted_within_rows(paired, columns)
            yield Proposals(paired, columns, NOTHING if exact else None, rows[part][stops[part] - starts[part] > limit])

    return propose


def every_pair(sides: Sides) -> Proposer:
    size = sides.columns.size
    return runs(sides, np.arange(size), lambda rows: (np.zeros_like(rows), np.full_like(rows, size)))
