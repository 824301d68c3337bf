"""Polygons and lines in the coordinates of a picture."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from logicover.data.shapes import DEGREES, ShapeColumn, library
from logicover.query.evaluator import Evaluator
from logicover.query.shapes import operands
from logicover.query.values import Frame, Kind, Value, is_undefined
from logicover.results.scene.reach import DrawnReach
from logicover.results.scene.views import Map, View
from logicover.syntax import nodes as n
from logicover.syntax.words import SHAPE_PREDICATES


def has_outlines(items: Value) -> bool:
    if items.kind is not Kind.ELEMENT or not items.of.layer or items.of.point_columns:
        return False
    return bool((library("shapely").get_dimensions(items.of.layer.shapes.geometries) > 0).any())


def outlines(shapes: ShapeColumn, rows: np.ndarray, view: View, plane: Any) -> np.ndarray:
    """On a map, each shape goes whole to the side of the seam on which it starts."""
    shapely = library("shapely")
    found = shapes.moved(DEGREES if isinstance(view, Map) else plane or shapes.crs).geometries[rows]
    if isinstance(view, Map) and view.west is not None:
        turns = np.nan_to_num(np.floor((shapely.bounds(found)[:, ::2].mean(axis=1) - view.west) / 360))
        for turn in np.unique(turns[turns != 0]):
            found[turns == turn] = shapely.transform(found[turns == turn], lambda xy, t=turn: xy - [360 * t, 0])
    return found


def service_areas(
    ev: Evaluator, reach: DrawnReach, conditions: tuple[n.Node, ...], rows: Value
) -> Iterator[tuple[str, ShapeColumn, np.ndarray]]:
    """The members' shapes in a column that a hit tests its rows against, as in `within(t, s.isochrone)`."""
    frames = {
        reach.row: Frame(len(rows.data), {reach.row: rows}),
        reach.member: Frame(reach.members.size, {reach.member: reach.members.members}),
    }
    for test in conditions:
        if isinstance(test, n.Call) and test.name in SHAPE_PREDICATES and test.free == frames.keys():
            if any(len(part.free) != 1 for part in test.arguments):
                continue
            found = operands(ev.store, test, (ev.value(part, frames[min(part.free)]) for part in test.arguments))
            for part, shapes in zip(test.arguments, found, strict=True):
                if isinstance(part, n.Field) and part.free == {reach.member} and reach.members.size:
                    sound = ~np.broadcast_to(is_undefined(shapes.undefined), reach.members.size)
                    yield f"{part.column} of a member", shapes.of, shapes.data[sound]
