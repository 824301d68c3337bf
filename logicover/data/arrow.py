"""Moves between Arrow and NumPy through buffers. Arrow's own converters import pandas, which is slow to load."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logicover.data.columns import BaseColumn, Keys, TextColumn
from logicover.data.ids import IntegerIds, TextIds, are_exact_integers, ids_of
from logicover.data.instance import Texts

_SAMPLE = 100


def to_numpy(array: Any, dtype: Any, out: np.ndarray | None = None) -> np.ndarray:
    """A writable copy of an array or chunked array, cast to the dtype. A null becomes any value."""
    stored = np.dtype(np.uint8 if dtype is bool else dtype)
    copy, start = np.empty(len(array), stored) if out is None else out, 0
    array = array.cast(pa.from_numpy_dtype(stored))
    for chunk in filter(len, array.chunks if isinstance(array, pa.ChunkedArray) else [array]):
        view = np.frombuffer(chunk.buffers()[1], stored, len(chunk), chunk.offset * stored.itemsize)
        copy[start : (start := start + len(chunk))] = view
    return copy.view(dtype)


def mask_of(mask: np.ndarray) -> Any:
    return pa.Array.from_buffers(pa.bool_(), len(mask), [None, pa.py_buffer(np.packbits(mask, bitorder="little"))])


def integers_of(integers: np.ndarray) -> Any:
    return pa.Array.from_buffers(pa.int64(), len(integers), [None, pa.py_buffer(integers.astype(np.int64))])


def strings_of(words: Sequence[str]) -> Any:
    encoded = [word.encode() for word in words]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.Array.from_buffers(
        pa.string(), len(words), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    )


def matches(strings: Any, pattern: str) -> np.ndarray:
    """Which strings match in full, ignoring case."""
    return to_numpy(pc.match_substring_regex(strings, f"^(?:{pattern})$", ignore_case=True), bool)


class Words(Sequence[str]):
    """Distinct strings that stay in Arrow until Python needs them all."""

    def __init__(self, strings: Any) -> None:
        self.strings = strings

    @cached_property
    def _all(self) -> list[str]:
        return self.strings.to_pylist()

    def __len__(self) -> int:
        return len(self.strings)

    def __getitem__(self, position: Any) -> Any:
        return self._all[position]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __contains__(self, word: object) -> bool:
        return word in self._all

    def index(self, value: Any, *bounds: Any) -> int:
        return self._all.index(value, *bounds)


def encode(strings: Any) -> Texts:
    """A chunked array of strings with no nulls, as texts whose words are in order of first appearance."""
    if not len(strings):
        return Texts(np.empty(0, np.int64), Words(strings_of([])))
    chunks = pc.dictionary_encode(strings).chunks
    # The chunks share one dictionary.
    return Texts(to_numpy(pa.chunked_array([c.indices for c in chunks]), np.int64), Words(chunks[-1].dictionary))


def keys_of(column: BaseColumn) -> Keys:
    """Of a column whose texts came from `encode`."""
    codes, words = column.texts
    assert isinstance(words, Words)
    lengths = to_numpy(pc.binary_length(words.strings), np.int64)
    if not lengths.all():
        raise column.blank_id(int(np.argmax(lengths[codes] == 0)))
    integers = plain_integers(pa.chunked_array([words.strings]))
    return Keys(codes, TextIds(words) if integers is None else IntegerIds(integers))


def plain_integers(strings: Any) -> np.ndarray | None:
    """The integers that the strings spell, if each is the plain spelling of one that a float64 holds."""
    if not isinstance(ids_of(strings[:_SAMPLE].to_pylist()), IntegerIds):
        return None
    try:
        integers = to_numpy(strings, np.int64)
    except pa.ArrowInvalid:
        return None
    # Arrow also takes `007`, `-0`, `+7` and `0x1F`.
    is_plain = pc.all(pc.equal(integers_of(integers).cast(strings.type), strings), min_count=0).as_py()
    return integers if is_plain and are_exact_integers(integers).all() else None


class StringColumn(TextColumn):
    """A column of a typed table that holds strings."""

    @cached_property
    def keys(self) -> Keys:
        return keys_of(self)
