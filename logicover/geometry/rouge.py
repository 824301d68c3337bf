"""ROUGE-L between texts."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np


class _Separators(dict[int, str]):
    """A table for `str.translate` that turns all but letters, marks and digits into spaces."""

    def __missing__(self, point: int) -> str:
        category = unicodedata.category(chr(point))
        self[point] = chr(point) if category[0] in "LM" or category == "Nd" else " "
        return self[point]


_SEPARATORS = _Separators()


def spaced(text: str) -> str:
    """Its words in lower case, with only spaces between them."""
    return unicodedata.normalize("NFC", text.lower()).translate(_SEPARATORS)


def words(text: str) -> list[str]:
    return spaced(text).split()


def rouge_l(texts: Sequence[str], i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """2·lcs / (|a| + |b|) over the words of each pair `texts[i]`, `texts[j]`; 1 if neither has a word."""
    from rapidfuzz.distance import LCSseq
    from rapidfuzz.process import cpdist

    numbers: dict[str, int] = {}

    @cache
    def numbered(position: int) -> list[int]:
        return [numbers.setdefault(word, len(numbers)) for word in words(texts[position])]

    left, right = list(map(numbered, i.tolist())), list(map(numbered, j.tolist()))
    common = cpdist(left, right, scorer=LCSseq.similarity, dtype=np.int64)
    total = np.fromiter(map(len, left), float) + np.fromiter(map(len, right), float)
    return np.where(total == 0, 1.0, 2 * common / np.maximum(total, 1))
