"""Distinct ids in order. Integers stay in NumPy; they are spelt out only to meet ids that are texts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from logicover.tolerance import LARGEST_EXACT

PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,299}")


def spell(number: float) -> str:
    """A number as an id: whole ones in plain decimal, and "" for NaN."""
    if number != number:
        return ""
    return str(int(number)) if isinstance(number, int) or number.is_integer() else repr(number)


def are_exact_integers(numbers: np.ndarray) -> np.ndarray:
    """Which numbers are whole and small enough that a float64 tells them from their neighbours."""
    if numbers.dtype.kind != "f":
        return (numbers >= -LARGEST_EXACT) & (numbers <= LARGEST_EXACT)
    return (np.abs(numbers) <= np.float64(LARGEST_EXACT)) & (numbers == np.floor(numbers))


def is_long(numbers: Any) -> Any:
    """Whether a whole number of this size fits in 64 bits, but perhaps not in a float."""
    return (abs(numbers) >= LARGEST_EXACT) & (abs(numbers) <= 2**64)


def rests_of(numbers: np.ndarray) -> np.ndarray | None:
    """What rounding to floats takes off some integers, or None if they are all short or are floats already."""
    if (
        numbers.dtype.kind not in "iu"
        or not is_long(np.array([numbers.min(initial=0), numbers.max(initial=0)], float)).any()
    ):
        return None
    low = numbers & 0xFFFFFFFF
    return ((numbers - low).astype(np.float64) - numbers.astype(np.float64)) + low


def factorize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Codes, and the distinct values that they index, in order of first appearance."""
    distinct, codes = np.unique(values, return_inverse=True)
    order = np.argsort(first_rows(codes, len(distinct)))
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    return rank[codes], distinct[order]


def first_rows(codes: np.ndarray, count: int) -> np.ndarray:
    """The first row that holds each of `count` codes."""
    first = np.full(count, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first


class TextIds:
    """Ids of which at least one is no plain integer that a float64 holds."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self)), strict=True))

    @cached_property
    def _print_as_numbers(self) -> bool:
        return all(map(PLAIN_INTEGER.fullmatch, self.words))

    @cached_property
    def are_long_integers(self) -> bool:
        return self._print_as_numbers and all(len(word) < 19 or abs(int(word)) < 2**64 for word in self.words)

    def printed(self, positions: np.ndarray) -> list[int | str]:
        words = (self.words[position] for position in positions.tolist())
        return [int(word) if self._print_as_numbers else word for word in words]

    def find_words(self, words: Sequence[str]) -> np.ndarray:
        if len(words) == 1 and "_positions" not in vars(self):
            return np.array([self.words.index(words[0]) if words[0] in self.words else -1])
        known = self._positions
        return np.array([known.get(word, -1) for word in words], dtype=np.int64)

    def find_numbers(self, numbers: np.ndarray) -> np.ndarray:
        distinct, codes = np.unique(numbers, return_inverse=True)
        return self.find_words([spell(number) for number in distinct.tolist()])[codes].reshape(numbers.shape)


class IntegerIds:
    def __init__(self, integers: np.ndarray) -> None:
        self.integers = integers

    def __len__(self) -> int:
        return len(self.integers)

    @cached_property
    def words(self) -> Sequence[str]:
        return list(map(str, self.integers.tolist()))

    @cached_property
    def _order(self) -> np.ndarray:
        return np.argsort(self.integers)

    def printed(self, positions: np.ndarray) -> list[int | str]:
        return self.integers[positions].tolist()

    def find_words(self, words: Sequence[str]) -> np.ndarray:
        return self.find_numbers(np.array([int(word) if _is_exact(word) else np.nan for word in words], dtype=float))

    def find_numbers(self, numbers: np.ndarray) -> np.ndarray:
        if not len(self):
            return np.full(numbers.shape, -1)
        slots = np.searchsorted(self.integers, numbers, sorter=self._order)
        positions = self._order[np.minimum(slots, len(self) - 1)]
        return np.where(self.integers[positions] == numbers, positions, -1)


class Positions(IntegerIds):
    """The ids 0 to n − 1 of a set that was given none."""

    def __init__(self, size: int) -> None:
        super().__init__(np.arange(size))

    def find_numbers(self, numbers: np.ndarray) -> np.ndarray:
        known = (numbers >= 0) & (numbers < len(self)) & (numbers == np.floor(numbers))
        return np.where(known, numbers, -1).astype(np.int64)


Ids = TextIds | IntegerIds


def _is_exact(word: str) -> bool:
    return PLAIN_INTEGER.fullmatch(word) is not None and abs(int(word)) <= LARGEST_EXACT


def ids_of(words: Sequence[str]) -> Ids:
    """Distinct texts as ids."""
    if all(map(_is_exact, words)):
        return IntegerIds(np.array([int(word) for word in words], dtype=np.int64))
    return TextIds(words)


def locate(wanted: Ids, among: Ids) -> np.ndarray:
    """The position of each wanted id, or −1."""
    if isinstance(wanted, IntegerIds):
        return among.find_numbers(wanted.integers)
    return among.find_words(wanted.words)


def merge(parts: Sequence[Ids], order: np.ndarray | None = None) -> Ids:
    """The ids of all the parts, each once. `order` permutes their concatenation first."""
    if len(parts) == 1 and order is None:
        return parts[0]
    integers = [part.integers for part in parts if isinstance(part, IntegerIds)]
    if len(integers) == len(parts):
        joined = np.concatenate(integers)
        return IntegerIds(factorize(joined if order is None else joined[order])[1])
    words = [word for part in parts for word in part.words]
    return TextIds(list(dict.fromkeys(words if order is None else map(words.__getitem__, order.tolist()))))
