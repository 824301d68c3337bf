"""Proposes for each row one run of a list of candidates: the core of every join that is not on a distance."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from logicover.geometry.proposals import NOTHING, Proposals, batches, sorted_within_rows, spread
from logicover.query.joins.pairs import Proposer
from logicover.query.joins.sides import Sides
from logicover.runtime.log import FOREWARNINGS

_PAIRS_IN_CACHE = 1 << 17
_BILLIONS = 2e9
_UNINDEXED = "are to be tested, since no index applies: add a bound on a distance, or an equality"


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
    size, instance = sides.columns.size, sides.ev.store.instance

    def bounds(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if sides.pair_count >= _BILLIONS and not any(told.endswith(_UNINDEXED) for told in instance.warnings):
            instance.warn(warning := f"{sides.pair_count / 1e9:,.0f} billion pairs {_UNINDEXED}")
            FOREWARNINGS.warning("%s", warning)
        return np.zeros_like(rows), np.full_like(rows, size)

    return runs(sides, np.arange(size), bounds)
