"""A digest of what values hold, whatever file format or dtype they came in."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Sequence

import numpy as np

from logicover.data.columns import BaseColumn
from logicover.data.shapes import ShapeColumn
from logicover.data.values import Array, Frame, Sparse, Value, folded
from logicover.errors import DataError

_BLOCK = 1 << 16


def digest(values: Sequence[Value | BaseColumn]) -> str:
    state = hashlib.sha256()
    for value in values:
        for chunk in _chunks(value):
            state.update(chunk)
    return state.hexdigest()[:16]


def _chunks(value: Value | BaseColumn) -> Iterator[bytes]:
    if isinstance(value, BaseColumn):
        yield from _column(value)
    elif isinstance(value, Array):
        yield repr(value.shape).encode()
        yield from _column(value.vectors or value.entries)
    elif isinstance(value, Sparse):
        stored = value.matrix.tocoo()
        yield repr(value.shape).encode()
        for part in (*stored.coords, stored.data):
            yield from _numbers(part)
    elif isinstance(value, Frame):
        yield repr(value.size).encode()
        for position in sorted(range(len(value.names)), key=lambda position: folded(value.names[position])):
            try:
                if not isinstance(column := value.at(position), ShapeColumn):
                    yield from _column(column)
            except DataError:
                continue  # No spec can read such a column, so no answer depends on it.


def _column(column: BaseColumn) -> Iterator[bytes]:
    if isinstance(column, ShapeColumn):
        yield from _numbers(column.bounds.reshape(-1))
    elif column.kind == "text":
        codes, words = column.texts
        yield json.dumps(list(words)).encode()
        yield from _numbers(codes)
    else:
        yield from _numbers(column.vectors.reshape(-1))


def _numbers(numbers: np.ndarray) -> Iterator[bytes]:
    for start in range(0, len(numbers), _BLOCK):
        # Adding zero copies the block and makes −0 into 0.
        block = np.add(numbers[start : start + _BLOCK], 0.0, dtype=np.float64)
        block[np.isnan(block)] = np.nan
        yield block.astype("<f8", copy=False).tobytes()
