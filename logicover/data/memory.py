"""Python objects as values. pandas, Polars and Arrow are recognised by their modules' names, without importing them."""

from __future__ import annotations

import datetime
import math
import numbers
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np

from logicover.data.columns import BaseColumn, NumberColumn, SpeltColumn, TextColumn, is_missing_marker, texts_of
from logicover.data.ids import is_long, rests_of, spell
from logicover.data.lists import COLLECTIONS, HoldsLists, pairs_of
from logicover.data.origin import Origin, counted, quoted
from logicover.data.relations import Relation, of_graph, of_relation
from logicover.data.shapes import ShapeColumn
from logicover.data.sizes import require_backed
from logicover.data.values import Array, Frame, Single, Sparse, Value, describe, not_a_value
from logicover.errors import DataError
from logicover.tolerance import LARGEST_EXACT

_LISTS = (list, tuple, range, np.ndarray)
_NUMBERS = (numbers.Real, Decimal, np.bool_)


def to_value(given: Any, origin: Origin) -> Value:
    """Never writes to what is given, and shares its memory where the layout allows."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(given).__mro__}
    if given is None or isinstance(given, (str, *_NUMBERS)):
        return Single(origin, given)
    if "networkx" in libraries and hasattr(given, "is_directed"):
        return of_graph(given, origin, to_column)
    if isinstance(given, Relation):
        is_graph = hasattr(given.entries, "is_directed")
        return (of_graph if is_graph else of_relation)(given.entries, origin, to_column)
    is_view = "networkx" in libraries and "Edge" in type(given).__name__
    if is_view or (isinstance(given, set | frozenset) and given and all(isinstance(own, tuple) for own in given)):
        return of_relation(list(given) if is_view else given, origin, to_column)
    if libraries & {"pandas", "polars", "pyarrow"}:
        from logicover.data import frames

        if "pandas" in libraries:
            return frames.from_pandas(given, origin)
        return frames.from_polars(given, origin) if "polars" in libraries else frames.from_arrow(given, origin)
    if "scipy" in libraries and hasattr(given, "tocsr"):
        return _from_sparse(given, origin)
    if isinstance(given, Mapping):
        return frame_of_mapping(given, origin)
    if isinstance(given, list | tuple | range):
        return _with_columns(_from_list(given, origin), given)
    if hasattr(given, "__array__"):
        return _from_array(np.asanyarray(given), origin)
    hint = "a Python set has no order: give `sorted(…)` of it" if isinstance(given, set | frozenset) else None
    raise not_a_value(given, origin, help=hint)


def to_column(given: Any, origin: Origin) -> BaseColumn:
    """One column of a table: a value, a vector or a shape for each row."""
    is_list = isinstance(given, _LISTS) and getattr(given, "ndim", 1) == 1
    if is_list and _is_shape(next((cell for cell in given if cell is not None), None)):
        cells = np.fromiter((cell if _is_shape(cell) else None for cell in given), object)
        return ShapeColumn(origin, len(cells), lambda: cells)
    try:
        return _as_column(given, origin)
    except DataError as error:
        if not isinstance(given, _LISTS) or not all(own is None or isinstance(own, COLLECTIONS) for own in given):
            raise
        lists = HoldsLists(error.message, help=error.help)
        lists.lists = list(given)
        raise lists from None


def _is_shape(cell: Any) -> bool:
    return type(cell).__module__.startswith("shapely.")


def _as_column(given: Any, origin: Origin) -> BaseColumn:
    value = to_value(given, origin)
    if isinstance(value, Array) and len(value.shape) == 1:
        column = value.entries
    elif isinstance(value, Array) and len(value.shape) == 2 and value.vectors:
        column = value.vectors
    elif isinstance(value, Frame) and value.indexed and len(value.names) == 2 and hasattr(given, "dtype"):
        column = value.at(1)
    else:
        raise DataError(f"{origin.label} must hold a number, a text or a list of numbers a row, not {describe(value)}")
    column.origin = origin
    return column


def _with_columns(value: Value, rows: Sequence[Any]) -> Value:
    """Pairs and triples may be entries, whose ids and values each keep their own type."""
    if not isinstance(value, Array) or value.shape[1:] not in ((2,), (3,)) or any(row is None for row in rows):
        return value

    def columns() -> list[BaseColumn]:
        return [to_column(part, value.origin.part(f"column {k + 1}")) for k, part in enumerate(zip(*rows, strict=True))]

    return replace(value, columns=columns)


def _from_sparse(given: Any, origin: Origin) -> Sparse:
    from scipy import sparse

    if given.dtype.kind not in "biuf":
        raise DataError(f"{origin.label} holds {given.dtype} values, not real numbers")
    require_backed(given.shape[:1], given.nnz, origin.label)
    # Repeated entries add up, which overflows a narrow integer but is the right "or" for truth values.
    widened = given if given.dtype.kind == "b" else given.astype(np.float64, copy=False)
    matrix = sparse.csr_array(widened) if given.ndim == 2 else sparse.coo_array(widened)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return Sparse(origin, matrix.astype(np.float64, copy=False))


def frame_of_mapping(given: Mapping[Any, Any], origin: Origin) -> Frame:
    """Columns by name, or else one value for each id."""
    names, members = tuple(str(name).strip() for name in given), list(given.values())
    if members and all(member is None or isinstance(member, (str, *_NUMBERS)) for member in members):
        pair = (list(given), members)
        return Frame(origin, len(members), ("id", "value"), lambda i: to_column(pair[i], origin), indexed=True)
    flaw = None
    for name, member in zip(names, members, strict=True):
        label = origin.column(name).label
        if isinstance(member, str | Mapping) or not hasattr(member, "__len__") or getattr(member, "ndim", 1) == 0:
            hint = "a table is a list of objects, or an object of lists that have one length"
            raise DataError(f"{label} is not a list", help=hint)
        if isinstance(member, set | frozenset):
            flaw = flaw or DataError(f"{label} is a Python set, which has no order", help="give `sorted(…)` of it")
        elif len(member) != len(members[0]):
            flaw = flaw or DataError(
                f"{label} has {counted(len(member), 'row')}, but `{names[0]}` has {len(members[0])}"
            )

    def convert(position: int) -> BaseColumn:
        return to_column(members[position], origin.column(names[position]))

    def pairs() -> tuple[BaseColumn, BaseColumn]:
        where = replace(origin, locate=lambda row: f"the list of `{names[row]}`")
        return pairs_of(to_column(list(given), where), members, where, to_column)

    # Ids are all texts or all numbers, where a table's columns may be some of each.
    are_lists = all(isinstance(member, COLLECTIONS) for member in members)
    are_lists = are_lists and len({isinstance(next(iter(member)), str) for member in members if len(member)}) < 2
    if flaw and not are_lists:
        raise flaw
    size = len(members[0]) if members else 0
    return Frame(origin, size, names, convert, flaw=flaw, pairs=cache(pairs) if are_lists else None)


def _from_records(records: Sequence[Any], origin: Origin) -> Frame:
    for row, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise DataError(f"{origin.place(row)} is not an object, as the first row is")
    keys = list(dict.fromkeys(key for record in records for key in record))
    names = tuple(str(key).strip() for key in keys)

    def convert(position: int) -> BaseColumn:
        return to_column([record.get(keys[position]) for record in records], origin.column(names[position]))

    return Frame(origin, len(records), names, convert)


def _from_list(items: Sequence[Any], origin: Origin) -> Value:
    if len(items) and isinstance(items[0], Mapping):
        return _from_records(items, origin)
    # NumPy would pad every text to the longest.
    if not (len(items) and isinstance(items[0], str)):
        try:
            array = np.array(items)
        except ValueError:
            pass  # Ragged, which `_flatten` places.
        else:
            if array.dtype.kind in "biu" or (array.dtype.kind == "f" and not (np.abs(array) >= LARGEST_EXACT).any()):
                return Array.of_numbers(origin, array)
    return _from_leaves(*_flatten(items, origin), origin)


def _flatten(items: Sequence[Any], origin: Origin) -> tuple[list[Any], tuple[int, ...]]:
    """The leaves of nested lists, and their shape. None in place of a list stands for a list of missing values."""
    level, shape = list(items), (len(items),)
    while (model := next((item for item in level if _is_list(item)), None)) is not None:
        for position, item in enumerate(level):
            if item is not None and not (_is_list(item) and len(item) == len(model)):
                found = f"a list of {len(item)}" if _is_list(item) else "a single value"
                raise DataError(f"{origin.indexed(shape).place(position)} is {found} among lists of {len(model)}")
        level = [leaf for item in level for leaf in ([None] * len(model) if item is None else item)]
        shape = (*shape, len(model))  # type: ignore[assignment]
        if len(shape) > 32:
            raise DataError(f"{origin.label} has lists nested more than 32 deep")
    return level, shape


def _is_list(item: Any) -> bool:
    return isinstance(item, _LISTS) and getattr(item, "ndim", 1) > 0


def _from_leaves(leaves: list[Any], shape: tuple[int, ...], origin: Origin) -> Array:
    cells = origin.indexed(shape)
    kinds = set(map(type, leaves))
    if kinds == {str}:
        return Array(origin, shape, TextColumn(cells, texts_of(leaves)))
    if not kinds <= {int, float, bool, str, type(None)}:
        leaves = [_plain(leaf, cells, position) for position, leaf in enumerate(leaves)]
    words = {leaf for leaf in leaves if isinstance(leaf, str)}
    has_number = any(isinstance(leaf, int | float) and leaf == leaf for leaf in leaves)
    spelling = (leaf if isinstance(leaf, str) else "" if leaf is None else spell(leaf) for leaf in leaves)
    if words and not (has_number and all(map(is_missing_marker, words))):
        return Array(origin, shape, TextColumn(cells, texts_of(spelling)))
    try:
        floats = np.array([math.nan if isinstance(leaf, str) else leaf for leaf in leaves], dtype=np.float64)
    except OverflowError:
        raise DataError(f"{origin.label} holds an integer too large for a float64") from None
    array = Array.of_numbers(origin, floats.reshape(shape))
    array.entries.is_truth = kinds - {type(None)} in ({bool}, {np.bool_})
    has_long = (np.abs(floats) >= LARGEST_EXACT).any()
    if not (has_long or (words and len(shape) == 1)):
        return array
    entries = SpeltColumn(cells, floats, texts_of(spelling))
    if not any(isinstance(leaf, int) and is_long(leaf) for leaf in leaves):
        entries.rests = None  # floats that large have been rounded already
    if array.vectors and entries.rests is not None:
        array.vectors.rests = entries.rests.reshape(-1, shape[-1])
    return replace(array, entries=entries)


def _plain(leaf: Any, cells: Origin, position: int) -> int | float | str | None:
    if leaf is None or leaf is np.ma.masked or type(leaf).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(leaf, str | datetime.date | datetime.time | np.datetime64 | uuid.UUID):
        return str(leaf)
    if isinstance(leaf, numbers.Integral):
        return int(leaf)
    if isinstance(leaf, Decimal) and leaf.is_finite() and leaf == leaf.to_integral() and leaf.adjusted() < 300:
        return int(leaf)  # Databases export long integer ids as decimals, which a float would round.
    if isinstance(leaf, _NUMBERS):
        return float(leaf)
    if isinstance(leaf, np.ndarray):
        return _plain(leaf.item(), cells, position)
    if isinstance(leaf, bytes):
        try:
            return leaf.decode()
        except UnicodeDecodeError:
            raise DataError(f"{cells.place(position)} holds bytes that are not UTF-8 text") from None
    raise DataError(f"{cells.place(position)} holds {quoted(leaf)}, which is neither a real number nor a text")


def _from_array(array: np.ndarray, origin: Origin) -> Value:
    kind = array.dtype.kind
    require_backed(array.shape, array.size if array.itemsize else 0, origin.label)
    if array.dtype.names:
        return frame_of_mapping({name: np.atleast_1d(array[name]) for name in array.dtype.names}, origin)
    if array.ndim == 0:
        return Single(origin, _plain(array.item(), origin, 0) if kind == "S" else array.item())
    if kind in "biuf":
        if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
            if rests_of(array.filled(0)) is not None:
                return _from_list(array.tolist(), origin)
            array = np.ma.filled(array.astype(np.float64), np.nan)
        return Array.of_numbers(origin, np.asarray(array))
    if kind == "M":
        array = np.where(np.isnat(array), "", np.datetime_as_string(array))
    elif kind not in "OUST":
        raise DataError(f"{origin.label} holds {array.dtype} values, which are neither real numbers nor texts")
    if not array.size:
        return Array(origin, array.shape, NumberColumn(origin, np.empty(0)))
    return _from_list(array.tolist(), origin)
