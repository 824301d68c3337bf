"""Reading the data: constants, columns, tables and coordinates."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from logicover.data.instance import GRAPH, Table
from logicover.errors import DataError
from logicover.query.coerce import as_points, as_truth, concatenated, mismatch, positions_in, quoted, vector_of
from logicover.query.domain import find_sorted
from logicover.query.store import Store, placed_at
from logicover.query.values import NO_VALUE, Frame, Kind, Undefined, Value, either, is_undefined, number, truth
from logicover.query.whole import exactly
from logicover.syntax import nodes as n
from logicover.syntax.statements import Scalar

if TYPE_CHECKING:
    from logicover.query.evaluator import Evaluator

_MANY_KEYS = 30_000


def constant(store: Store, value: Scalar) -> Value:
    if isinstance(value, str):
        return Value(Kind.TEXT, np.asarray(store.intern([value])[0]))
    return truth(value) if isinstance(value, bool) else exactly(value)


def field(ev: Evaluator, node: n.Field, frame: Frame) -> Value:
    element = ev.value(node.element, frame)
    if element.kind is Kind.ANY:
        return NO_VALUE
    if element.kind is not Kind.ELEMENT:
        raise mismatch(element, "an element of a table", node.element)
    with placed_at(node.span):
        column = ev.store.about(f"column {node.column}", element.of, lambda: element.of.column(node.column))
        is_id = column is element.of.id_column
        value = ev.store.read(column, element.data, node.span, is_id)
    return replace(value, undefined=either(value.undefined, element.undefined))


def component(ev: Evaluator, node: n.Component, frame: Frame) -> Value:
    whole = ev.value(node.vector, frame)
    if whole.kind in (Kind.NUMBER, Kind.TRUTH):
        raise mismatch(whole, "a vector or an element", node.vector)
    vector, index = as_points(ev.store, whole, node.vector), ev.number(node.index, frame)
    size = vector.of.dimension
    outside = ~((index.data >= 0) & (index.data < size) & (index.data == np.floor(index.data)))
    rows, axes = np.broadcast_arrays(vector.data, np.where(outside, 0, index.data).astype(np.intp))
    data = vector.of.coordinates(rows, axes) if vector.of.count and size else np.zeros(rows.shape)
    message = f"{quoted(node.vector)} has the coordinates 0 to {size - 1}, and {quoted(node.index)} is none of them"
    beyond = ev.store.undefined(outside, np.array(0), "coordinate", lambda _: message, node.span)
    undefined = vector.undefined
    if whole.kind is Kind.ELEMENT and vector.origin and undefined is not None:
        # One missing coordinate leaves the others readable.
        undefined = either(whole.undefined, ev.store.missing(np.isnan(data), vector.origin.column, rows, node.span))
    if vector.origin and vector.of.count and size and (rests := vector.origin.column.rests) is not None:
        data = data + 1j * rests.reshape(-1, size)[rows, axes]
    return number(data, either(undefined, index.undefined, beyond))


def indices(ev: Evaluator, node: n.Lookup, frame: Frame) -> list[Value]:
    table = ev.store.instance.tables[node.name]
    pairs = zip(node.indices, table.sets, strict=True)
    return [positions_in(ev.store, ev.value(index, frame), elements, index) for index, elements in pairs]


def _entries(ev: Evaluator, node: n.Lookup, frame: Frame) -> tuple[Table, Value, np.ndarray | None, Undefined]:
    """The table, the stored values, which entries are absent if any can be, and which indices are undefined."""
    table = ev.store.instance.tables[node.name]
    found = indices(ev, node, frame)
    key = found[0].data
    for index, elements in zip(found[1:], table.sets[1:], strict=True):
        key = key * elements.size + index.data
    undefined = either(*(index.undefined for index in found))
    key = np.asarray(key if undefined is None else np.maximum(key, 0))
    rows = key if table.keys is None else _rows_of(ev.store, table, key)
    with placed_at(node.span):
        value = ev.store.read(table.values, rows, node.span)
    return table, value, None if table.keys is None else rows < 0, undefined


def _rows_of(store: Store, table: Table, keys: np.ndarray) -> np.ndarray:
    """−1 for an absent entry. Many keys that run down the columns are found in the transpose, with few cache misses."""
    assert table.keys is not None
    stored, height, width = table.keys, table.sets[0].size, table.sets[-1].size
    is_large = len(table.sets) == 2 and keys.size > _MANY_KEYS and height + width < 4 * len(stored)
    if not is_large or (np.diff(keys[:1000] % width) != 0).mean() > 0.5:
        return find_sorted(stored, keys)

    def transposed() -> tuple[np.ndarray, np.ndarray]:
        starts = np.searchsorted(stored, np.arange(height + 1) * width)
        turned = csr_array((np.arange(len(stored)), stored % width, starts), (height, width)).tocsc()
        return np.repeat(np.arange(width) * height, np.diff(turned.indptr)) + turned.indices, np.append(turned.data, -1)

    (turned_keys, rows), (first, second) = store.about("transposed", table, transposed), np.divmod(keys, width)
    return rows[find_sorted(turned_keys, second * height + first)]


def gaps(value: Value) -> np.ndarray:
    """Where `missing` is true."""
    blank = value.data == 0 if value.kind is Kind.TEXT else np.zeros(value.data.shape, bool)
    return blank | is_undefined(value.undefined)


def filled(store: Store, value: Value, holes: np.ndarray, filler: Value, node: n.Node) -> Value:
    """The value, but the filler at the holes."""
    if value.kind is Kind.VECTOR and filler.kind is Kind.NUMBER:
        filler = vector_of([filler] * value.of.dimension)
    shape = np.broadcast_shapes(value.data.shape, holes.shape, filler.data.shape)
    size = shape[0] if shape else 1
    both = concatenated(store, [value.full(size), filler.full(size if filler.data.ndim else 1)], node)
    rows = np.arange(size).reshape(shape)
    return both.take(np.where(holes, size + (rows if filler.data.ndim else 0), rows))


def _with_default(ev: Evaluator, table: Table, value: Value, absent: np.ndarray | None, node: n.Lookup) -> Value:
    assert table.default is not None
    if absent is None and value.kind is not Kind.TEXT and not ev.store.has_missing(table.values):
        return value
    holes = gaps(value) if absent is None else gaps(value) | absent
    return filled(ev.store, value, holes, constant(ev.store, table.default), node)


def lookup(ev: Evaluator, node: n.Lookup, frame: Frame, probing: bool = False) -> Value:
    """Under `missing` and `fill`, which are `probing`, an absent entry is as good as a missing one."""
    table, value, absent, undefined = _entries(ev, node, frame)
    if table.default is not None:
        value = _with_default(ev, table, value, absent, node)
    elif table.relation:
        value = truth(np.ones(value.data.shape) if absent is None else ~absent)
    elif absent is not None and value.kind is Kind.TEXT:
        value = Value(Kind.TEXT, np.where(absent, 0, value.data))
    elif absent is not None and probing:
        codes = ev.store.undefined(absent, np.array(0), "absent", lambda _: f"{quoted(node)} is absent", node.span)
        value = replace(value, undefined=either(value.undefined, codes))
    elif absent is not None:
        raise DataError(
            f"`{node.name}` is read as a number, but {table.values.label} leaves some entries out",
            node.span,
            help=f"end the declaration of `{node.name}` with `default inf` for a distance, or `default 0`",
        )
    return replace(value, undefined=either(value.undefined, undefined))


def lookup_as_formula(ev: Evaluator, node: n.Lookup, frame: Frame) -> Value:
    table, value, absent, undefined = _entries(ev, node, frame)
    is_edge = table.reading.layout == GRAPH
    value = truth(np.ones(value.data.shape)) if is_edge else as_truth(ev.store, value, node)
    holes = np.asarray(False) if absent is None else absent
    otherwise = np.asarray(False)
    if table.default is not None and not is_edge:
        holes = holes | is_undefined(value.undefined)
        otherwise = as_truth(ev.store, constant(ev.store, table.default), node).data
    stored = None if value.undefined is None else np.where(holes, 0, value.undefined)
    return truth(np.where(holes, otherwise, value.data), either(stored, undefined))
