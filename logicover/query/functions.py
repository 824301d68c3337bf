"""The built-in functions, and calls of `extern` ones."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from logicover.data.shapes import Centroids
from logicover.errors import DataError
from logicover.geometry.axes import latitude_among
from logicover.geometry.metrics import METRICS, Metric
from logicover.geometry.points import Points
from logicover.query import likeness, reads, shapes, whole
from logicover.query.coerce import as_points, id_of, quoted, require_same_dimension
from logicover.query.store import Store, placed_at
from logicover.query.values import NO_VALUE, Frame, Kind, Value, either, gather, is_undefined, number, truth, vectors
from logicover.syntax import nodes as n
from logicover.syntax.words import LIKENESSES, SHAPE_FUNCTIONS

if TYPE_CHECKING:
    from logicover.query.evaluator import Evaluator

UNARY = {"abs": np.abs, "sqrt": np.sqrt, "exp": np.exp, "log": np.log, "floor": np.floor, "ceil": np.ceil}
EXTREMES = {"min": np.fmin, "max": np.fmax}
_ON_A_PLANE = ("dist", "manhattan", "chebyshev")


def call(ev: Evaluator, node: n.Call, frame: Frame) -> Value:
    name, arguments = node.name, node.arguments
    if name in METRICS:
        a, b = (metric_argument(ev.store, METRICS[name], ev.value(part, frame), part) for part in arguments)
        shapes.require_comparable(a, b, node)
        return _distance(METRICS[name], a, b, node)
    if name in UNARY or name in EXTREMES:
        numbers = [ev.number(argument, frame) for argument in arguments]
        if name in EXTREMES:
            return whole.extreme(EXTREMES[name], numbers)
        (value,) = numbers
        return whole.absolute(value) if name == "abs" else number(UNARY[name](value.data), value.undefined)
    if name in SHAPE_FUNCTIONS:
        return shapes.call(ev, node, frame)
    if name == "id":
        return id_of(ev.store, ev.value(arguments[0], frame), node)
    if name in LIKENESSES:
        return likeness.call(ev, node, frame)
    first = arguments[0]
    value = reads.lookup(ev, first, frame, probing=True) if isinstance(first, n.Lookup) else ev.value(first, frame)
    if name == "missing":
        return truth(reads.gaps(value))
    return reads.filled(ev.store, value, reads.gaps(value), ev.value(arguments[1], frame), node)


def metric_argument(store: Store, metric: Metric, value: Value, node: n.Node) -> Value:
    """A value as a point. One at which the metric has no value is undefined, so that a guard can exclude it."""
    if value.kind is Kind.ANY:
        return value
    point = as_points(store, value, node)
    if metric.dimension not in (None, point.of.dimension) and point.of.count:
        raise DataError(
            f"`{metric.name}` needs points [lat, lon], but {quoted(node)} has {point.of.dimension} coordinates",
            node.span,
            help="name the two columns, as in `set X at(lat, lon)`",
        )
    if metric.name == "haversine":
        point = latitude_first(store, point, node)
    elif metric.name in _ON_A_PLANE and point.origin and latitude_among(names := _coordinates(point, node)) is not None:
        store.instance.warn(
            f"`{metric.name}` takes `{names[0]}` and `{names[1]}` for plain numbers, and gives degrees;"
            " for kilometres on the globe, use `haversine`"
        )
    if not point.of.count or (invalid := metric.invalid(point.of)) is None:
        return point
    origin = point.origin

    def describe(row: int) -> str:
        return f"{origin.column.place(row) if origin else quoted(node)} {metric.invalid_because}"

    key = metric.name, origin and id(origin.column)
    codes = store.undefined(gather(invalid, point.data), point.data, key, describe, node.span)
    return Value(Kind.VECTOR, point.data, either(point.undefined, codes), point.of, origin)


def _coordinates(point: Value, node: n.Node) -> tuple[str, ...]:
    if isinstance(node, n.Vector):
        return tuple(item.column if isinstance(item, n.Field) else "" for item in node.items)
    return point.origin.column.coordinates if point.origin else ()


def latitude_first(store: Store, point: Value, node: n.Node) -> Value:
    """A point whose columns are named the other way round is turned, and that of a shape is put on the globe."""
    if point.origin and isinstance(centroids := point.origin.column, Centroids):
        with placed_at(node.span):
            placed = store.read(centroids.on_globe, point.data, node.span)
        return replace(placed, undefined=either(placed.undefined, point.undefined))
    names = _coordinates(point, node)
    if tuple(map(str.casefold, names)) == ("x", "y"):
        store.instance.warn(f"`haversine` takes `{names[0]}` for the latitude; if it is the longitude, put it second")
    if latitude_among(names) != 1 or point.of.dimension != 2:
        return point

    def turned() -> Points:
        return Points(np.ascontiguousarray(point.of.matrix[:, ::-1]))

    return replace(point, of=store.about("turned", point.of, turned) if point.origin else turned())


def _distance(metric: Metric, a: Value, b: Value, node: n.Call) -> Value:
    i, j = np.broadcast_arrays(a.data, b.data)
    undefined = either(a.undefined, b.undefined)
    if Kind.ANY in (a.kind, b.kind) or not (a.of.count and b.of.count):
        return number(np.zeros(i.shape), undefined)
    require_same_dimension(a, b, node)
    return number(metric.between(a.of, i.ravel(), b.of, j.ravel()).reshape(i.shape), undefined)


def call_extern(ev: Evaluator, node: n.ExternCall, frame: Frame) -> Value:
    """The function sees only rows whose arguments are all defined, and never sees none."""
    arguments = [_extern_argument(ev.store, ev.value(part, frame), part).full(frame.size) for part in node.arguments]
    if not frame.size:
        return NO_VALUE
    undefined = either(*(argument.undefined for argument in arguments))
    rows = np.flatnonzero(~np.broadcast_to(is_undefined(undefined), frame.size))
    if not len(rows):
        return number(np.zeros(frame.size), undefined)
    step = min((16 * argument.of.block for argument in arguments if argument.kind is Kind.VECTOR), default=len(rows))
    parts = [rows[start : start + step] for start in range(0, len(rows), step)]
    results = []
    for part in parts:
        with ev.run.extern_lock:
            results.append(_apply(ev.store, node, [argument.take(part) for argument in arguments], len(part)))
    source = np.zeros(frame.size, np.intp)
    source[rows] = np.arange(len(rows))
    value = _extern_result(ev.store, np.concatenate(results), node).take(source)
    return replace(value, undefined=undefined)


def _extern_argument(store: Store, value: Value, node: n.Node) -> Value:
    """An element is passed as its point, or as its id if it has no point."""
    if value.kind is not Kind.ELEMENT:
        return value
    try:
        return as_points(store, value, node)
    except DataError:
        return id_of(store, value, node)


def _apply(store: Store, node: n.ExternCall, arguments: list[Value], size: int) -> np.ndarray:
    def array(value: Value) -> Any:
        if value.kind is Kind.VECTOR:
            return value.of.rows(value.data)
        if value.rest is not None and np.any(value.origin.column.rests if value.origin else value.rest):
            return whole.as_integers(value)
        return np.array(store.plain(value)) if value.kind is Kind.TEXT else value.data.copy()

    try:
        result = np.asarray(store.instance.externs[node.name](*map(array, arguments)))
    except (Exception, SystemExit) as error:
        help = "it is given one array for each argument, with a row for each binding, and returns one array"
        message = f"the extern `{node.name}` raised {type(error).__name__}: {error}"
        raise DataError(message, node.span, help=help) from error
    if result.ndim not in (1, 2) or len(result) != size:
        message = f"the extern `{node.name}` was given {size} rows, but returned an array of shape {result.shape}"
        raise DataError(message, node.span, help="return one value for each row")
    return result[:, 0] if result.shape[1:] == (1,) else result


def _extern_result(store: Store, result: np.ndarray, node: n.ExternCall) -> Value:
    if result.dtype == object:
        result = np.array(result.tolist())
    if result.dtype.kind in "UT" and result.ndim == 1:
        return Value(Kind.TEXT, store.intern(result.tolist()))
    if result.dtype.kind not in "biuf":
        raise DataError(f"the extern `{node.name}` must return numbers, truth values or texts", node.span)
    if result.ndim == 2:
        return vectors(np.ascontiguousarray(result, np.float64))
    return truth(result) if result.dtype == bool else whole.exactly(result)
