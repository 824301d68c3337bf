"""An answer's members and its assignment as layers."""

from __future__ import annotations

from importlib.util import find_spec

import numpy as np
import pyarrow as pa

from logicover.data.shapes import library
from logicover.driver.answer import Answer
from logicover.errors import UsageError
from logicover.query.values import Kind, Value
from logicover.results.assign.hits import hits_of
from logicover.results.assign.nearest import Nearest, best_ways, rows_of
from logicover.results.scene.places import Places
from logicover.results.tables.layers import Geometries
from logicover.runtime.run import Run

_HELP = "give a layer, or name the columns of the points, as in `set X at(lat, lon)`; or save a .csv"


def has_layers(answer: Answer) -> bool:
    """GeoParquet can be read as a plain table without the extra, and is then written as one."""
    return any(each.layer for each in answer.store.instance.sets.values()) and find_spec("shapely") is not None


def member_shapes(answer: Answer, run: Run) -> Geometries | None:
    """In the order of the answer's table."""
    places = Places(answer.evaluator(run), answer.analysis.module)
    members = [each.hull.members.take(each.split()[1]) for each in answer.selection.values()]
    return _stacked([_shapes(places, answer, items) for items in members], [len(items.data) for items in members])


def with_own_types(answer: Answer, table: pa.Table) -> pa.Table:
    """A layer's columns go back as they came: dates as dates, and truth values as truth values."""
    (members, *others) = answer.selection.values()
    items = members.hull.members.take(members.split()[1])
    if others or items.kind is not Kind.ELEMENT or not items.of.layer or (fields := items.of.layer.fields) is None:
        return table
    for position, name in enumerate(table.column_names):
        if fields.column_names.count(name) == 1:
            table = table.set_column(position, name, fields.column(name).take(items.data))
    return table


def assignment_lines(answer: Answer, run: Run) -> Geometries | None:
    """In the order of the assignment's table. A row that no member serves has no line."""
    ev, parts, sizes = answer.evaluator(run), list[Geometries | None](), []
    places = Places(ev, answer.analysis.module)
    for hit in hits_of(answer.analysis):
        rows = rows_of(ev, hit)
        starts = (_shapes(places, answer, rows[binder.name].full(rows.size)) for binder in hit.binders)
        found = [Nearest(ev, rows, way) for way in hit.ways]
        ends = [_shapes(places, answer, nearest.servers.members) for nearest in found]
        start = next(filter(None, starts), None)
        parts.append(_lines(start, ends, found) if start and any(ends) else None)
        sizes.append(rows.size)
    return _stacked(parts, sizes)


def nowhere(what: str, file: str) -> UsageError:
    return UsageError(f"{what} no shapes or points on a map, so there is no layer to write", file=file, help=_HELP)


def _lines(start: Geometries, ends: list[Geometries | None], found: list[Nearest]) -> Geometries:
    shapely, best = library("shapely"), best_ways(found)
    crs = start.crs or next((end.crs for end in ends if end and end.crs), None)
    tips = np.full((2, len(best)), None, object)
    tips[0] = shapely.centroid(start.shapes)
    for way, (end, nearest) in enumerate(zip(ends, found, strict=True)):
        if end:
            tips[1, best == way] = Geometries(shapely.centroid(end.shapes), end.crs).moved(crs)[
                nearest.positions[best == way]
            ]
    drawn, lines = (~shapely.is_missing(tips) & ~shapely.is_empty(tips)).all(axis=0), np.full(len(best), None, object)
    lines[drawn] = shapely.linestrings(shapely.get_coordinates(tips[:, drawn].T).reshape(-1, 2, 2))
    return Geometries(lines, crs)


def _shapes(places: Places, answer: Answer, items: Value) -> Geometries | None:
    if items.kind is Kind.ELEMENT and items.of.layer:
        return Geometries(items.of.layer.shapes.geometries[items.data], items.of.layer.shapes.crs)
    if (located := places.on_a_map(items)) is None:
        return None
    xy, crs = located
    points = Geometries(library("shapely").points(xy), crs)
    points.shapes[~np.isfinite(xy).all(axis=1)] = None
    sources = (each.layer.shapes.crs for each in answer.store.instance.sets.values() if each.layer)
    source = next(sources, None) if items.kind is Kind.VECTOR else None
    return Geometries(points.moved(source), source) if source and crs else points


def _stacked(parts: list[Geometries | None], sizes: list[int]) -> Geometries | None:
    if not any(parts):
        return None
    filled = (part or Geometries(np.full(size, None, object), None) for part, size in zip(parts, sizes, strict=True))
    return Geometries.stacked(list(filled))
