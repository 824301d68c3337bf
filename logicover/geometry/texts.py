"""The sets of words of texts, and the measures between two sets or two texts."""

from __future__ import annotations

import threading
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, vstack

from logicover.geometry.proposals import batches
from logicover.geometry.rouge import spaced

_WIDTH = 2**31 - 1
_TEXTS_AT_ONCE, _ITEMS_AT_ONCE = 20_000, 1 << 21


class WordSets:
    """Of a list of texts that only grows. Each is split once, when it is first asked for."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts, self._numbers, self._lock = texts, dict[str, int](), threading.Lock()
        self._sets, self._rows = csr_array((0, _WIDTH), dtype=bool), np.zeros(0, np.intp)

    def of(self, positions: np.ndarray) -> tuple[csr_array, np.ndarray]:
        """A matrix of sets, and the row of each text there."""
        with self._lock:
            self._rows = np.append(self._rows, np.full(len(self._texts) - len(self._rows), -1))
            if len(new := np.unique(positions[self._rows[positions] < 0])):
                parts = [
                    self._split(new[start : start + _TEXTS_AT_ONCE]) for start in range(0, len(new), _TEXTS_AT_ONCE)
                ]
                self._rows[new] = self._sets.shape[0] + np.arange(len(new))
                self._sets = csr_array(vstack([self._sets, *parts], "csr"))
            return self._sets, np.asarray(self._rows[positions])

    def _split(self, positions: np.ndarray) -> csr_array:
        import pyarrow as pa
        import pyarrow.compute as pc

        lists = pc.ascii_split_whitespace(
            pa.array([spaced(self._texts[k]) for k in positions.tolist()], pa.large_string())
        )
        words, numbers = pc.dictionary_encode(lists.values), self._numbers
        known = np.array([numbers.setdefault(word, len(numbers)) for word in words.dictionary.to_pylist()], np.int32)
        items = known[words.indices.to_numpy()]
        sets = csr_array(
            (items != numbers.get("", -1), items, lists.offsets.to_numpy().copy()), (len(positions), _WIDTH)
        )
        sets.sum_duplicates()
        sets.eliminate_zeros()
        return sets


def jaccard(a: csr_array, i: np.ndarray, b: csr_array, j: np.ndarray) -> np.ndarray:
    """Of rows of truth values. It is 1 where both are empty."""
    sizes, shared = np.diff(a.indptr)[i] + np.diff(b.indptr)[j], np.zeros(len(i))
    for part in batches(sizes, _ITEMS_AT_ONCE):
        shared[part] = np.diff(a[i[part]].multiply(b[j[part]]).indptr)
    return np.where(sizes == 0, 1.0, shared / np.maximum(sizes - shared, 1))


def levenshtein(texts: Sequence[str], i: np.ndarray, j: np.ndarray) -> np.ndarray:
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cpdist

    left, right = ([texts[position] for position in side.tolist()] for side in (i, j))
    return cpdist(left, right, scorer=Levenshtein.distance, dtype=np.int64)
