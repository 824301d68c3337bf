"""Reads points that were not in the data, with the coordinates of a set that was."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from logicover.data.columns import NumberColumn
from logicover.data.instance import ElementSet
from logicover.data.memory import to_value
from logicover.data.origin import Origin, counted, listed
from logicover.data.readers import read_file
from logicover.data.sets import bind_set
from logicover.data.shapes import Plane
from logicover.data.values import Array, Bundle, Frame, Single, Value, describe, with_columns
from logicover.errors import DataError, SourceText, Span
from logicover.syntax.statements import At, Set

_NAME = "new_points"
_UNDECLARED = Set(Span(SourceText(_NAME, ""), 0, 0), "new points", None, None)  # no spec can use this as a name


def has_points(elements: ElementSet) -> bool:
    try:
        elements.points()
    except DataError:
        return False
    return True


def read_new_points(given: Any, like: ElementSet) -> ElementSet:
    """A data value or a path as a set whose ids are positions. If `like` has points, so has it, of that dimension."""
    is_path = isinstance(given, str | os.PathLike)
    value = _from_file(os.fspath(given), like) if is_path else to_value(given, Origin(f"`{_NAME}`"))
    if isinstance(value := with_columns(value, like.point_columns), Frame) and value.prose:
        value = value.prose()
    if isinstance(value, Single):
        raise DataError(f"{value.origin.label} is a single value", help="give an array or a table, with a point a row")
    plane = Plane(like.plane)
    if isinstance(value, Frame) and value.layer and not like.point_columns and like.layer:
        return bind_set(_UNDECLARED, replace(value, indexed=False), (), plane)
    if not has_points(like):
        if isinstance(value, Frame):
            return bind_set(_UNDECLARED, replace(value, indexed=False), value.names, plane)
        if value.shape != (0,):
            message = f"{value.origin.label} is {describe(value)}, but the spec reads `{like.name}` by its columns"
            raise DataError(message, help="give a table with those columns")
        return bind_set(_UNDECLARED, value, (), plane)
    dimension = like.points().vectors.shape[1]
    if isinstance(value, Array) and value.entries.kind == "number":
        value = _shaped(value, dimension, like.point_columns)
    declared = _UNDECLARED
    if isinstance(value, Frame):
        own = tuple(name for position, name in enumerate(value.names) if not value.is_index(position))
        declared, value = replace(declared, at=At(False, like.point_columns or own)), replace(value, indexed=False)
    new = bind_set(declared, value, (), plane)
    if new.size and not has_points(new) and isinstance(value, Array):
        raise DataError(f"{value.origin.label} holds texts, not coordinates")
    if new.size and (found := new.points().vectors.shape[1]) != dimension:
        raise DataError(
            f"the points of {value.origin.label} have {counted(found, 'coordinate')},"
            f" but those of `{like.name}` have {dimension}",
            help=f"give {listed(like.point_columns)}" if like.point_columns else "give one point a row",
        )
    return new


def _from_file(file: str, like: ElementSet) -> Value:
    content = read_file(file)
    if not isinstance(content, Bundle):
        return content
    if like.name in content.members:
        return content.members[like.name]()
    if content.table and (like.column_names or len(content.members) > 1):
        return content.table
    if len(content.members) == 1:
        return next(iter(content.members.values()))()
    message = f"the file is not one table and has no member `{like.name}`; it has {listed(content.members) or 'none'}"
    raise DataError(message, file=file)


def _shaped(array: Array, dimension: int, names: tuple[str, ...]) -> Value:
    """A flat list that fits is one point. Coordinates take the names that the spec may read them by."""
    if array.shape == (dimension,) and dimension > 1:
        array = Array.of_numbers(array.origin, array.entries.numbers.reshape(1, -1))
    if len(names) != dimension or (array.shape[1:] or (1,)) != (dimension,):
        return array
    origin, matrix = array.origin, (array.vectors or array.entries).vectors
    return Frame(origin, len(matrix), names, lambda axis: NumberColumn(origin.column(names[axis]), matrix[:, axis]))
