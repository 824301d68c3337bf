"""The functions of two texts, sets or codes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from logicover.errors import DataError
from logicover.geometry.rouge import rouge_l
from logicover.geometry.texts import WordSets, jaccard, levenshtein
from logicover.query.coerce import (
    as_id_text,
    as_number,
    as_points,
    id_of,
    is_blank,
    mismatch,
    quoted,
    require_same_dimension,
)
from logicover.query.store import Store
from logicover.query.values import Frame, Kind, Value, either, gather, is_undefined, number
from logicover.syntax import nodes as n
from logicover.tolerance import LARGEST_EXACT, is_whole

if TYPE_CHECKING:
    from logicover.query.evaluator import Evaluator


def call(ev: Evaluator, node: n.Call, frame: Frame) -> Value:
    a, b = (each.full(frame.size) for each in operands(ev.store, node, (ev.value(p, frame) for p in node.arguments)))
    undefined, values = either(a.undefined, b.undefined), np.zeros(frame.size)
    if len(rows := np.flatnonzero(~np.broadcast_to(is_undefined(undefined), frame.size))):
        a, b = (each if len(rows) == frame.size else each.take(rows) for each in (a, b))
        if node.name == "bit_hamming":
            values[rows] = np.bitwise_count(a.data ^ b.data)
        elif node.name == "jaccard":
            values[rows] = jaccard(*sets_of(ev.store, a), *sets_of(ev.store, b))
        else:
            values[rows] = (rouge_l if node.name == "rouge_l" else levenshtein)(ev.store.words, a.data, b.data)
    return number(values, undefined)


def operands(store: Store, node: n.Call, values: Iterable[Value]) -> list[Value]:
    """Texts, vectors, or codes as unsigned integers."""
    read = {"bit_hamming": _as_code, "jaccard": _as_items}.get(node.name, _as_text)
    a, b = (read(store, value, part) for value, part in zip(values, node.arguments, strict=True))
    if {a.kind, b.kind} == {Kind.TEXT, Kind.VECTOR}:
        raise DataError("`jaccard` takes two texts or two vectors, and these are one of each", node.span)
    if a.kind is b.kind is Kind.VECTOR and a.of.count and b.of.count:
        require_same_dimension(a, b, node)
    return [a, b]


def sets_of(store: Store, value: Value) -> tuple[csr_array, np.ndarray]:
    """A matrix of truth values, and the value's rows in it."""
    if value.kind is Kind.TEXT:
        return store.once("word sets", lambda: WordSets(store.words)).of(value.data)

    def nonzeros() -> csr_array:
        return csr_array(value.of.matrix != 0)

    return store.about("nonzeros", value.of, nonzeros) if value.origin else nonzeros(), value.data


def _as_text(store: Store, value: Value, node: n.Node) -> Value:
    value = id_of(store, value, node)
    spelt = value.origin and value.origin.column.spelt
    if value.kind not in (Kind.TEXT, Kind.ANY) and not (spelt or is_blank(store, value)):
        raise mismatch(value, "a text", node)
    return as_id_text(store, value, node)


def _as_items(store: Store, value: Value, node: n.Node) -> Value:
    """An element stands for its point, or for its id if it has none."""
    if value.kind is Kind.ELEMENT and (value.of.point_columns or value.of.id_column.kind != "text"):
        return as_points(store, value, node)
    return value if value.kind in (Kind.VECTOR, Kind.ANY) else _as_text(store, value, node)


def _as_code(store: Store, value: Value, node: n.Node) -> Value:
    if value.kind is Kind.ELEMENT:
        value = _only_coordinate(store, value, node)
    value = as_number(store, value, node)
    data, rest = value.data, np.zeros(()) if value.rest is None else value.rest
    fits = is_whole(data) & (data + 2.0**63 + rest >= 0) & (data - 2.0**64 + rest < 0)
    if value.origin and value.rest is None:
        fits &= np.abs(data) < LARGEST_EXACT
    origin = value.origin

    def describe(row: int) -> str:
        where = origin.column.place(row) if origin else quoted(node)
        return f"{where} is no whole number of up to 64 bits, or has been rounded to a float"

    key, rows = ("code", origin and id(origin.column)), origin.rows if origin else np.array(0)
    unfit = store.undefined(~fits & ~is_undefined(value.undefined), rows, key, describe, node.span)
    high, low = np.divmod(np.where(fits, data, 0), 2.0**32)
    codes = (high.astype(np.int64) << 32) + low.astype(np.int64) + np.where(fits, rest, 0).astype(np.int64)
    return Value(Kind.NUMBER, np.asarray(codes).view(np.uint64), either(value.undefined, unfit))


def _only_coordinate(store: Store, element: Value, node: n.Node) -> Value:
    point = as_points(store, element, node)
    if point.of.dimension != 1 or point.of.sparse or not point.origin:
        raise mismatch(element, "a whole number", node)
    rests = point.origin.column.rests
    rest = None if rests is None else gather(rests.ravel(), point.data)
    return replace(number(gather(point.of.matrix[:, 0], point.data), point.undefined), origin=point.origin, rest=rest)
