"""The functions of shapes. Shapely decides and cuts, and pyproj measures."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from logicover.data.instance import Column, Texts
from logicover.data.origin import Origin, quoted
from logicover.data.shapes import DEGREES, Centroids, Plane, ShapeColumn, library, projected
from logicover.errors import DataError
from logicover.geometry.axes import latitude_among
from logicover.query import coerce
from logicover.query.domain import find_sorted
from logicover.query.store import Store, placed_at
from logicover.query.values import Frame, Kind, Value, either, gather, is_undefined, number, truth
from logicover.runtime.run import Run
from logicover.syntax import nodes as n
from logicover.syntax.words import SHAPE_PREDICATES

if TYPE_CHECKING:
    from logicover.query.evaluator import Evaluator

_PAIRS_A_TASK = 5000
_MEND = "repair it (QGIS's Fix Geometries, Shapely's `make_valid`), or leave it out with `where`"


def call(ev: Evaluator, node: n.Call, frame: Frame) -> Value:
    found = [each.full(frame.size) for each in operands(ev.store, node, (ev.value(a, frame) for a in node.arguments))]
    undefined = either(*(each.undefined for each in found))
    rows = np.flatnonzero(~np.broadcast_to(is_undefined(undefined), frame.size))
    values = np.zeros(frame.size)
    if len(rows):
        with placed_at(node.span):
            evaluate: Any = _of_one if len(found) == 1 else _of_pairs
            values[rows] = evaluate(ev, node.name, *(part for each in found for part in (each.of, each.data[rows])))
    return truth(values, undefined) if node.name in SHAPE_PREDICATES else number(values, undefined)


def require_comparable(a: Value, b: Value, node: n.Node) -> None:
    """The points of two layers can be compared only if both have a CRS."""
    layers = [v.origin.column.shapes for v in (a, b) if v.origin and isinstance(v.origin.column, Centroids)]
    with placed_at(node.span):
        for layer in layers if len(set(layers)) > 1 else ():
            layer.require_crs("compared with another layer")


def operands(store: Store, node: n.Call, values: Iterable[Value]) -> list[Value]:
    """The arguments as rows `of` columns of shapes that share a CRS. A flawed shape is undefined."""
    given = list(zip(values, node.arguments, strict=True))
    if any(value.kind is Kind.ANY for value, _ in given):
        return [value for value, _ in given]
    with placed_at(node.span):
        is_bare = [value.kind is Kind.ELEMENT and not value.of.layer for value, _ in given]
        found = [_as_shapes(store, value, part, not all(is_bare)) for value, part in given]
        columns = tuple(column for column, _ in found)
        on_the_ground = node.name not in SHAPE_PREDICATES
        placed = store.once(("together", on_the_ground, columns), lambda: _together(store, columns, on_the_ground))
        return [
            _checked(store, value, part, rows, own, moved, on_the_ground)
            for (value, part), (own, rows), moved in zip(given, found, placed, strict=True)
        ]


def _as_shapes(store: Store, value: Value, node: n.Node, may_be_a_point: bool) -> tuple[ShapeColumn, np.ndarray]:
    if value.kind is Kind.ELEMENT and value.of.layer:
        return value.of.layer.shapes, value.data
    if value.kind is Kind.ELEMENT:
        if not value.of.size:
            return ShapeColumn(Origin(value.of.name), 0, lambda: np.zeros(0, object), DEGREES), value.data
        if may_be_a_point and len(value.of.point_columns) == 2:
            return store.about("as shapes", value.of, lambda: _points_of(value.of)), value.data
        hint = "give a layer (GeoJSON, GeoPackage, shapefile, GeoParquet), or name a column of WKT, as in `x.geometry`"
        raise DataError(f"`{value.of.name}` has no shapes ({value.of.source})", node.span, help=hint)
    if value.kind is not Kind.TEXT and not coerce.is_blank(store, value):
        raise coerce.mismatch(value, "a shape", node)
    if value.origin:
        return store.about("as shapes", value.origin.column, partial(_parsed, value.origin.column)), value.origin.rows
    codes, rows = np.unique(value.data, return_inverse=True)
    texts = Texts(np.arange(len(codes)), [store.words[code] for code in codes.tolist()])
    origin = Origin(coerce.quoted(node), locate=lambda row: quoted(texts.words[row]))
    return store.once(("as shapes", *texts.words), lambda: ShapeColumn.of_wkt(origin, texts)), rows.reshape(
        value.data.shape
    )


def _parsed(column: Column) -> ShapeColumn:
    if isinstance(column, ShapeColumn):
        return column
    origin = Origin(column.label, locate=lambda row: column.place(row).removeprefix(f"{column.label}, "))
    return ShapeColumn.of_wkt(origin, column.texts)


def _points_of(elements: Any) -> ShapeColumn:
    """Columns named for latitude and longitude say their CRS. Any others take that of the other operand."""
    points, latitude = elements.points(), latitude_among(elements.point_columns)
    xy = points.vectors[:, ::-1] if latitude == 0 else points.vectors
    return ShapeColumn(
        points.origin, points.size, lambda: library("shapely").points(xy), None if latitude is None else DEGREES
    )


def _together(store: Store, columns: tuple[ShapeColumn, ...], on_the_ground: bool) -> list[ShapeColumn]:
    """Shapes that share a CRS stay in it, where their borders are known to meet. Others go to that of `dist`."""
    sets = [each for each in store.instance.sets.values() if each.layer]
    layers = {each.layer.shapes for each in sets if each.layer}
    stated = [column for column in columns if column.crs or column in layers]
    for column in (stated or columns) if on_the_ground or len(set(stated)) > 1 else ():
        column.require_crs("measured on the ground" if on_the_ground else "compared with another layer")
    crs = stated[0].crs if stated else None
    if not all(column.shares_crs(crs) for column in stated):
        crs = (sets[0].plane if sets else Plane()).crs or crs
    return [column.moved(crs) if column in stated else column.assuming(crs) for column in columns]


def _checked(
    store: Store, value: Value, node: n.Node, rows: np.ndarray, own: ShapeColumn, moved: ShapeColumn, measured: bool
) -> Value:
    def flawed() -> np.ndarray:
        beyond = moved.crs.is_geographic and np.abs(moved.bounds[:, 1::2]).max(axis=1) > 90 if measured else False
        return own.flawed | moved.flawed | beyond

    def describe(row: int) -> str:
        name = f" of {quoted(value.of.ids(np.array([row]))[0])}" if value.kind is Kind.ELEMENT else ""
        flaw = own.flaw(row) if own.flawed[row] else f"does not fit the CRS {moved.crs.name}"
        return f"the shape{name} {flaw}: {own.place(row)}"

    mask = gather(store.about(f"flawed {measured}", moved, flawed), rows)
    codes = store.undefined(mask, rows, ("flawed", id(own)), describe, node.span, _MEND)
    return Value(Kind.ANY, rows, either(value.undefined, codes), moved)


def _of_one(ev: Evaluator, name: str, shapes: ShapeColumn, rows: np.ndarray) -> np.ndarray:
    from logicover.geometry.ellipsoid import areas, lengths

    def measure(some: np.ndarray) -> np.ndarray:
        return (areas if name == "area" else lengths)(projected(shapes.geometries[some], shapes.crs, DEGREES))

    return _remembered(ev, (name, shapes), rows, measure)


def _of_pairs(ev: Evaluator, name: str, a: ShapeColumn, i: np.ndarray, b: ShapeColumn, j: np.ndarray) -> np.ndarray:
    values, near = np.zeros(len(i)), np.arange(len(i))
    for low, high in (0, 2), (1, 3):
        near = near[
            (a.bounds[i[near], low] <= b.bounds[j[near], high]) & (b.bounds[j[near], low] <= a.bounds[i[near], high])
        ]
    i, j = i[near], j[near]
    if a is b and name != "within":
        i, j = np.minimum(i, j), np.maximum(i, j)

    def measure(keys: np.ndarray) -> np.ndarray:
        first, second = np.divmod(keys, b.size)
        if name in SHAPE_PREDICATES:
            return getattr(library("shapely"), name)(a.geometries[first], b.geometries[second])
        return (_overlaps if name == "overlap" else _borders)(a.geometries[first], b.geometries[second], a.crs)

    keys = i.astype(np.int64) * b.size + j
    values[near] = (
        _in_parts(ev.run, keys, measure) if name in SHAPE_PREDICATES else _remembered(ev, (name, a, b), keys, measure)
    )
    return values


def _overlaps(a: np.ndarray, b: np.ndarray, crs: Any) -> np.ndarray:
    """A shape that lies wholly in the other has its own area, to the last bit."""
    from logicover.geometry.ellipsoid import areas

    shapely = library("shapely")
    inside = shapely.covered_by(a, b)
    common, cut = np.where(inside, a, b), ~(inside | shapely.covered_by(b, a))
    common[cut] = shapely.intersection(a[cut], b[cut])
    return areas(projected(common, crs, DEGREES))


def _borders(a: np.ndarray, b: np.ndarray, crs: Any) -> np.ndarray:
    """The border of a line is the line."""
    from logicover.geometry.ellipsoid import lengths

    shapely = library("shapely")
    outlines = (np.where(shapely.get_dimensions(each) == 2, shapely.boundary(each), each) for each in (a, b))
    return lengths(projected(shapely.intersection(*outlines), crs, DEGREES))


def _remembered(ev: Evaluator, topic: Any, keys: np.ndarray, measure: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Each key is measured once, for the grounder and the verifier alike."""
    known, values = ev.store.cache.get(topic, (keys[:0], np.zeros(0)))
    if len(new := np.unique(keys[find_sorted(known, keys) < 0])):
        places = np.searchsorted(known, new)
        known, values = np.insert(known, places, new), np.insert(values, places, _in_parts(ev.run, new, measure))
        ev.store.cache[topic] = known, values
    return values[np.searchsorted(known, keys)]


def _in_parts(run: Run, keys: np.ndarray, measure: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    def task(start: int) -> np.ndarray:
        run.check()
        return measure(keys[start : start + _PAIRS_A_TASK])

    return np.concatenate([np.zeros(0), *run.map(task, range(0, len(keys), _PAIRS_A_TASK))])
