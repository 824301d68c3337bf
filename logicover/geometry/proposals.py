"""What an index is asked and what it answers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

NOTHING = np.zeros(0, np.intp)


@dataclass(frozen=True, eq=False)
class Located:
    """Points, each in a group and with a label. A pair needs the same group and different labels."""

    points: Any
    groups: np.ndarray  # from 0; −1 pairs with nothing
    labels: np.ndarray | None  # on both sides or on neither


class Proposals(NamedTuple):
    """Pairs sorted by row, then column. All the pairs of a row come in one block."""

    rows: np.ndarray
    columns: np.ndarray
    doubtful: np.ndarray | None  # the positions of the pairs that the definition must decide; None for all of them
    cut: np.ndarray = NOTHING  # the rows that have, or may have, more pairs than the limit that was asked for


def batches(counts: np.ndarray, most: int) -> Iterator[slice]:
    """Runs of consecutive rows with at most `most` pairs in all, or else a single row."""
    ends = np.cumsum(counts)
    start = 0
    while start < len(counts):
        stop = max(start + 1, int(np.searchsorted(ends, ends[start] - counts[start] + most, side="right")))
        yield slice(start, stop)
        start = stop


def spread(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ranges `start, start + 1, …` of these lengths, end to end."""
    ends = np.cumsum(counts)
    return np.arange(ends[-1] if len(ends) else 0) + np.repeat(starts - (ends - counts), counts)


def sorted_within_rows(rows: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """Entries below 2³², put in order within each run of the sorted `rows`."""
    keys = (rows.astype(np.int64) << 32) | entries
    keys.sort()
    return keys & 0xFFFFFFFF
