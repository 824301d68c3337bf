"""An exact index for sets, texts and codes. A pair is proposed if it shares a signature, and its sketches are near.

A sketch is 128 bits, of which two items can differ in no more than their allowance.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from logicover.geometry.proposals import Proposals, sorted_within_rows
from logicover.runtime.arrays import Bools, Int64Matrix, Int64s, UInt64Matrix
from logicover.runtime.jit import inline, lean
from logicover.runtime.run import Run

_ROWS_A_TASK = 8192
_ROOM = 1 << 17  # pairs of one call


class Signed(NamedTuple):
    """Some items, each with a run of signatures."""

    starts: np.ndarray
    signatures: np.ndarray  # well mixed, so that their leading bits make a bucket
    sketches: np.ndarray  # items × 2
    sizes: np.ndarray  # which differ by no more than the allowance either


class Scheme(NamedTuple):
    """The allowance of a pair is `base + rate × (its two sizes)`."""

    sign_rows: Callable[[np.ndarray], Signed]
    columns: Signed
    base: float
    rate: float = 0.0


class SignatureIndex:
    def __init__(self, scheme: Scheme, run: Run) -> None:
        self._scheme, self._run, columns = scheme, run, scheme.columns
        bits = max(len(columns.signatures) // 2, 2).bit_length()
        self._shift = np.uint64(64 - bits)
        buckets = (columns.signatures >> self._shift).astype(np.int64)
        self._starts = np.append(0, np.cumsum(np.bincount(buckets, minlength=1 << bits)))
        self._entries = np.empty((len(buckets), 3), np.uint64)
        arguments = columns.starts, buckets, columns.sketches, columns.sizes, self._starts.copy(), self._entries
        _file.sized(10 * len(buckets))(*arguments)

    def near(self, rows: np.ndarray, limit: int, block: int) -> Iterator[Proposals]:
        """A row is cut once it has `limit` pairs."""
        most = step = min(_ROWS_A_TASK, block)
        start, step = 0, max(1, min(step, block // min(limit, len(self._scheme.columns.sizes))))
        while start < len(rows):
            stop = min(start + step * self._run.threads, len(rows))
            tasks = [rows[first : min(first + step, stop)] for first in range(start, stop, step)]
            found = self._run.map(lambda some: self._near(some, limit), tasks)
            yield from found
            start, step = stop, max(1, min(8 * step, most, block * step // (len(found[0].rows) + 1)))

    def _near(self, rows: np.ndarray, limit: int) -> Proposals:
        self._run.check()
        scheme, own, width = self._scheme, self._scheme.sign_rows(rows), len(self._scheme.columns.sizes)
        buckets = (own.signatures >> self._shift).astype(np.int64)
        runs = np.column_stack([self._starts[buckets], self._starts[buckets + 1]])
        probe = _probe.sized(30 * (len(self._entries) + int(np.diff(runs).sum())))
        counts, seen, parts, done = np.zeros(len(rows), np.int64), np.zeros(width, bool), [], 0
        while done < len(rows):
            found, first = np.empty(_ROOM + width, np.int64), done
            arguments = own.starts, runs, own.sketches, own.sizes, self._entries, scheme.base, scheme.rate
            with np.errstate(over="ignore"):
                done = probe(*arguments, limit, first, seen, counts, found)
            parts.append(found[: counts[first:done].sum()].copy())
        paired = np.repeat(rows, counts)
        return Proposals(paired, sorted_within_rows(paired, np.concatenate(parts)), None, rows[counts >= limit])


@lean
def _file(
    starts: Int64s, buckets: Int64s, sketches: UInt64Matrix, sizes: Int64s, places: Int64s, entries: UInt64Matrix
) -> None:
    """An entry is its item's sketch, and then its size and number in one word."""
    for item in range(len(sizes)):
        for signature in range(starts[item], starts[item + 1]):
            place = places[buckets[signature]]
            places[buckets[signature]] += 1
            entries[place, 0], entries[place, 1] = sketches[item, 0], sketches[item, 1]
            entries[place, 2] = (sizes[item] << 32) | item


@inline
def _ones(word: Any) -> Any:
    """LLVM makes one instruction of this."""
    word = word - ((word >> np.uint64(1)) & np.uint64(0x5555555555555555))
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@lean
def _probe(
    starts: Int64s,
    runs: Int64Matrix,
    sketches: UInt64Matrix,
    sizes: Int64s,
    entries: UInt64Matrix,
    base: float,
    rate: float,
    limit: int,
    first: int,
    seen: Bools,
    counts: Int64s,
    found: Int64s,
) -> int:
    """Lists the columns of each row in turn, until there may be no room. Returns the next row."""
    total = 0
    for row in range(first, len(sizes)):
        if total + len(seen) > len(found):
            return row
        before, low, high = total, sketches[row, 0], sketches[row, 1]
        for signature in range(starts[row], starts[row + 1]):
            for place in range(runs[signature, 0], runs[signature, 1]):
                if total - before >= limit:
                    break
                size, column = np.int64(entries[place, 2]) >> 32, np.int64(entries[place, 2]) & 0xFFFFFFFF
                apart = max(_ones(entries[place, 0] ^ low) + _ones(entries[place, 1] ^ high), abs(size - sizes[row]))
                if apart <= base + rate * (size + sizes[row]) and not seen[column]:
                    seen[column], found[total] = True, column
                    total += 1
        counts[row] = total - before
        for place in range(before, total):
            seen[found[place]] = False
    return len(sizes)
