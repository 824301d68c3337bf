"""Quick proofs that a column of ids has no repeats. Sorting numbers takes a fraction of the time of a hash table."""

from __future__ import annotations

from typing import Any

import numpy as np

_WORD = 8  # bytes
_MOST_WORDS = 8
_MIXERS = np.arange(1, 2 * _MOST_WORDS, 2, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
_LAST_BYTES = np.array([2**64 - 2 ** (8 * (_WORD - kept)) for kept in range(_WORD + 1)], np.uint64)


def are_distinct(numbers: np.ndarray) -> bool:
    """Of 64-bit integers. Their low halves sort twice as fast, and leave only a few to be compared in full."""
    if (numbers[1:] > numbers[:-1]).all():
        return True
    halves = numbers.astype(np.uint32)
    halves.sort()
    shared = halves[1:][halves[1:] == halves[:-1]]
    if not len(shared):
        return True
    is_suspect = np.zeros(1 << 16, bool)
    is_suspect[shared.astype(np.uint16)] = True
    suspects = np.sort(numbers[is_suspect.take(numbers.astype(np.uint16))])
    return bool((suspects[1:] != suspects[:-1]).all())


def hashes_of(content: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """A number for each run of bytes, equal for equal runs. Of a long run, only the end counts."""
    lengths = np.diff(bounds)
    count = min(-(-int(lengths.max()) // _WORD), _MOST_WORDS)
    width = count * _WORD
    padded = np.concatenate([np.zeros(width, np.uint8), content])
    before: Any = np.ndarray(len(content) + 1, f"V{width}", padded, strides=(1,))  # the bytes that end at each offset
    words = before[bounds[1:]].view("<u8").reshape(-1, count)
    hashes, shortest = np.zeros(len(lengths), np.uint64), lengths.min()
    for back in range(count):
        word = words[:, -1 - back]
        if shortest < (back + 1) * _WORD:
            word = word & _LAST_BYTES.take(lengths - back * _WORD, mode="clip")
        # A word of zeros adds nothing, so a run's hash does not depend on how long its neighbours are.
        mixed = word * _MIXERS[back]
        mixed ^= mixed >> np.uint64(32)
        hashes += mixed * _MIXERS[back]
    return hashes
