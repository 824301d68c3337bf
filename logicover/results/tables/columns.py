"""What the user's data says of some elements, as Arrow columns."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa

from logicover.data.instance import Column, ElementSet, Table
from logicover.errors import DataError, UsageError
from logicover.query.domain import find_sorted
from logicover.query.store import Store
from logicover.query.values import Value
from logicover.results.arrow import ids_array
from logicover.tolerance import LARGEST_EXACT

Named = tuple[str, pa.Array]


def own_columns(store: Store, members: Value) -> Iterator[Named]:
    """A table's columns or an array's rows, then each `data` over this set alone. Sparse vectors are left out."""
    elements: ElementSet = members.of
    rows, columns = members.data, elements.columns()
    for name, column, is_key in columns:
        with suppress(DataError, UsageError):  # a column of shapes is WKT, if the extra is there to write it
            yield from [(name or "id", ids_array(store, members))] if is_key else _cells(name, column, rows)
    if not columns and not elements.layer:
        with suppress(DataError):
            yield from _cells(elements.name, elements.points(), rows)
    for name, table in store.instance.tables.items():
        if table.sets == (elements,) and name.casefold() not in {own.casefold() for own, _, _ in columns}:
            yield from _entries(name, table, rows)


def vectors(matrix: np.ndarray) -> pa.Array:
    flat = pa.array(matrix.ravel(), from_pandas=True)
    return flat if matrix.shape[1] == 1 else pa.FixedSizeListArray.from_arrays(flat, matrix.shape[1])


def _entries(name: str, table: Table, rows: np.ndarray) -> Iterator[Named]:
    found = rows if table.keys is None else find_sorted(table.keys, rows)
    present = found >= 0
    for _, cells in _cells(name, table.values, found[present]):
        cells, default = cells.take(pa.array(np.cumsum(present) - 1, mask=~present)), table.default
        default = 0 if table.relation else default
        if (
            default is None
            or not cells.null_count
            or table.values.kind != ("text" if isinstance(default, str) else "number")
        ):
            yield name, cells
        else:
            cells = cells.cast(pa.int64()) if table.values.is_truth and default not in (0, 1) else cells
            default = bool(default) if cells.type == pa.bool_() else default
            yield name, pa.array([default if cell is None else cell for cell in cells.to_pylist()])


def _cells(name: str, column: Column, rows: np.ndarray) -> Iterator[Named]:
    if column.kind == "text":
        yield name, _texts(column, rows)
    elif column.kind == "number":
        yield name, _numbers(column, rows)
    elif isinstance(column.vectors, np.ndarray) and column.vectors.shape[1]:
        yield name, vectors(column.vectors[rows])


def _texts(column: Column, rows: np.ndarray) -> pa.Array:
    codes, words = column.texts
    return pa.array([words[code] or None for code in codes[rows].tolist()], pa.string())


def _numbers(column: Column, rows: np.ndarray) -> pa.Array:
    """Codes that only look like numbers, such as 02139 or twenty digits, keep their spelling."""
    numbers = column.numbers
    missing = np.isnan(numbers)
    if column.is_truth:
        return pa.array(numbers[rows] != 0, mask=missing[rows])
    if not (((numbers == np.floor(numbers)) & np.isfinite(numbers)) | missing).all():
        return pa.array(numbers[rows], mask=missing[rows])
    if (np.abs(numbers[rows]) >= LARGEST_EXACT).any():
        return _texts(column, rows)
    if column.spelt:
        texts = _texts(column, rows)
        if any(word and len(word) > 1 and word[0] == "0" and word.isdecimal() for word in texts.to_pylist()):
            return texts
    return pa.array(np.nan_to_num(numbers[rows]).astype(np.int64), mask=missing[rows])
