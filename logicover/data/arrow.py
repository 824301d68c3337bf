"""Moves between Arrow and NumPy through buffers. Arrow's own converters import pandas, which is slow to load."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logicover.data.columns import BaseColumn, Keys, TextColumn
from logicover.data.distinct import are_distinct, hashes_of
from logicover.data.ids import Ids, IntegerIds, TextIds, are_exact_integers, ids_of
from logicover.data.instance import Texts

_SAMPLE = 100
_MANY = 100_000  # rows that repay starting threads


def to_numpy(array: Any, dtype: Any, out: np.ndarray | None = None) -> np.ndarray:
    """A writable copy of an array or chunked array, cast to the dtype. A null becomes any value."""
    stored = np.dtype(np.uint8 if dtype is bool else dtype)
    chunks = list(filter(len, array.chunks if isinstance(array, pa.ChunkedArray) else [array]))
    starts, copy = [0, *accumulate(map(len, chunks))], np.empty(len(array), stored) if out is None else out

    def fill(position: int) -> None:
        chunk = chunks[position].cast(pa.from_numpy_dtype(stored))
        view = np.frombuffer(chunk.buffers()[1], stored, len(chunk), chunk.offset * stored.itemsize)
        copy[starts[position] : starts[position + 1]] = view

    _map(fill, range(len(chunks)), threaded=pa.types.is_string(array.type) and len(array) > _MANY)
    return copy.view(dtype)


def _map(work: Callable[[Any], Any], chunks: Sequence[Any], threaded: bool) -> list[Any]:
    """On as many threads as Arrow's own readers use."""
    if not threaded or len(chunks) < 2:
        return list(map(work, chunks))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, chunks))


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


def bytes_of(strings: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each chunk of a chunked array of strings, views of its bytes and of the offsets that bound each string."""
    width = np.dtype(np.int64 if pa.types.is_large_string(strings.type) else np.int32)
    for chunk in filter(len, strings.chunks):
        _, offsets, content = chunk.buffers()
        bounds = np.frombuffer(offsets, width, len(chunk) + 1, chunk.offset * width.itemsize)
        yield np.frombuffer(content or b"", np.uint8, bounds[-1]), bounds


def over_bytes(work: Callable[[np.ndarray, np.ndarray], Any], strings: Any) -> list[Any]:
    """The work's result for each pair that `bytes_of` gives."""
    return _map(lambda chunk: work(*chunk), list(bytes_of(strings)), threaded=len(strings) > _MANY)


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
    integers = _plain_integers(pa.chunked_array([words.strings]))
    return Keys(codes, TextIds(words) if integers is None else IntegerIds(integers))


def distinct_ids(strings: Any) -> Ids | None:
    """The strings as ids, if it is quick to show that they are filled and distinct, as a `key` column's are."""
    head = strings[:_SAMPLE].to_pylist()
    if len(set(head)) < _SAMPLE:
        return None
    if (integers := _plain_integers(strings)) is not None:
        return IntegerIds(integers) if are_distinct(integers) else None
    if not all((bounds[1:] > bounds[:-1]).all() for _, bounds in bytes_of(strings)):
        return None
    return TextIds(Words(strings)) if are_distinct(np.concatenate(over_bytes(hashes_of, strings))) else None


def _plain_integers(strings: Any) -> np.ndarray | None:
    """The integers that the strings spell, if each is the plain spelling of one that a float64 holds."""
    if not isinstance(ids_of(strings[:_SAMPLE].to_pylist()), IntegerIds):
        return None
    try:
        integers = to_numpy(strings, np.int64)
    except pa.ArrowInvalid:
        return None
    # Arrow also takes `007`, `-0`, `+7` and `0x1F`.
    for content, bounds in bytes_of(strings):
        first = content[bounds[:-1]]
        odd = np.flatnonzero(first <= ord("0"))
        is_zero = bounds[odd + 1] - bounds[odd] == 1
        is_negative = (first[odd] == ord("-")) & (content.take(bounds[odd] + 1, mode="clip") > ord("0"))
        if not (is_zero | is_negative).all():
            return None
    return integers if are_exact_integers(integers).all() else None


class StringColumn(TextColumn):
    """A column of a typed table that holds strings."""

    @cached_property
    def keys(self) -> Keys:
        return keys_of(self)
