"""Declared sets, bound to an array, to a table, or to nothing but ids."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from logicover.data.columns import BaseColumn, NumberColumn, SpeltColumn, TextColumn, VectorColumn, is_numeral, texts_of
from logicover.data.digest import digest
from logicover.data.headers import may_lack_a_header
from logicover.data.ids import Ids, IntegerIds, Positions, first_rows
from logicover.data.instance import Column, Texts
from logicover.data.origin import Origin, listed, quoted
from logicover.data.shapes import Centroids, Plane
from logicover.data.values import Array, Frame, Layer, Single, Sparse, Value, describe, folded
from logicover.data.views import Joined
from logicover.errors import DataError
from logicover.syntax.statements import Set


class BoundSet:
    """Elements with ids and nothing else. `content` is what the ids stand for if they are mere positions."""

    doubt: str | None = None  # a warning that another reading may be meant
    layer: Layer | None = None
    plane = Plane()  # shared by the layers of one spec

    def __init__(
        self, name: str, ids: Ids, origin: Origin, source: str, content: Sequence[Value | BaseColumn] = ()
    ) -> None:
        self.name = name
        self.size = len(ids)
        self.source = source
        self.origin = origin
        self.own_ids = ids
        self._content = content

    @property
    def point_columns(self) -> tuple[str, ...]:
        return ()

    @property
    def column_names(self) -> tuple[str, ...]:
        return ()

    @cached_property
    def id_column(self) -> BaseColumn:
        return self._ids_as_column(self.origin.part("the ids"))

    def _ids_as_column(self, origin: Origin) -> BaseColumn:
        if isinstance(self.own_ids, IntegerIds):
            return NumberColumn(origin, self.own_ids.integers)
        texts = Texts(np.arange(self.size), self.own_ids.words)
        if self.own_ids.are_long_integers:
            return SpeltColumn(origin, np.array(list(map(float, texts.words))), texts)
        return TextColumn(origin, texts)

    def ids(self, positions: np.ndarray) -> list[int | str]:
        return self.own_ids.printed(np.asarray(positions, dtype=np.int64))

    def find(self, ids: Sequence[str] | np.ndarray) -> np.ndarray:
        if isinstance(ids, np.ndarray) and ids.dtype.kind in "iuf":
            return self.own_ids.find_numbers(ids)
        return self.own_ids.find_words([str(word) for word in ids])

    def column(self, name: str) -> BaseColumn:
        raise DataError(
            f"`{self.name}` has no column `{name}`, as it is not a table ({self.source})",
            help=f"give `{self.name}` a table, or declare `data {name}[{self.name}]`",
        )

    def columns(self) -> list[tuple[str, Column, bool]]:
        return []

    def points(self) -> BaseColumn:
        raise DataError(
            f"`{self.name}` has ids but no coordinates ({self.source})",
            help=f"give `{self.name}` an array of numbers, or a table and `at(…)`",
        )

    def fingerprint(self) -> str | None:
        return self._digest if isinstance(self.own_ids, Positions) else None

    @cached_property
    def _digest(self) -> str:
        return digest(self._content)


class PointSet(BoundSet):
    def __init__(self, name: str, value: Array | Sparse, points: BaseColumn) -> None:
        super().__init__(name, Positions(points.size), value.origin, value.origin.source, [value])
        self._points = points

    def points(self) -> BaseColumn:
        return self._points


class EmptySet(PointSet):
    """Given as `[]`, which is also a list of records, and so has whatever columns are asked of it."""

    def __init__(self, name: str, value: Value) -> None:
        empty = Array.of_numbers(value.origin, np.empty((0, 1)))
        super().__init__(name, empty, VectorColumn(value.origin, np.empty((0, 1))))

    def column(self, name: str) -> BaseColumn:
        return SpeltColumn(self.origin.column(name), np.empty(0), texts_of([]))


class TableSet(BoundSet):
    def __init__(self, declared: Set, frame: Frame, columns_read: Sequence[str]) -> None:
        self._frame = frame
        self._columns_read = columns_read
        self._key = frame.position(declared.key) if declared.key else 0 if frame.indexed else None
        if self._key is None:
            ids: Ids = Positions(frame.size)
        else:
            hint = None if declared.key else "name a column of ids with `key`, or call `reset_index(drop=True)`"
            ids = _distinct_ids(frame.at(self._key), hint)
        super().__init__(declared.name, ids, frame.origin, frame.origin.source, [frame])
        if may_lack_a_header(frame):
            self.doubt = (
                f"the header of {frame.origin.label} looks like one of its rows: {listed(frame.names)};"
                " if it is one, start the file with a row of names"
            )
        elif frame.is_prose and _is_mostly_numbers(frame.at(0)):
            self.doubt = f"{frame.origin.label} is read as prose, as its rows do not split evenly into cells"
        self._point: list[int] | None = None
        if declared.at:
            named = [frame.position(name) for name in declared.at.columns]
            self._point = [p for p in self._all_but_ids() if p not in named] if declared.at.star else named

    @property
    def point_columns(self) -> tuple[str, ...]:
        return tuple(self._frame.names[position] for position in self._point or ())

    @property
    def column_names(self) -> tuple[str, ...]:
        names = self._frame.names
        return names[1:] if self._frame.indexed and not names[0] else names

    @cached_property
    def id_column(self) -> BaseColumn:
        origin = self.origin.part("the ids") if self._key is None else self._frame.at(self._key).origin
        return self._ids_as_column(origin)

    def column(self, name: str) -> BaseColumn:
        position = self._frame.position(name)
        return self.id_column if position == self._key else self._frame.at(position)

    def columns(self) -> list[tuple[str, Column, bool]]:
        """One of a type that cannot be read is left out."""
        found: list[tuple[str, Column, bool]] = []
        for position, name in enumerate(self._frame.names):
            with suppress(DataError):
                found.append((name, self._frame.at(position), position == self._key))
        return found

    def points(self) -> BaseColumn:
        return self._points

    @cached_property
    def _points(self) -> BaseColumn:
        if self._point is None:
            self._point = self._implied_point()
        if not self._point:
            raise DataError(f"{self.origin.label} has no column left to be a coordinate of `{self.name}`")
        return Joined(self.origin, [self._frame.at(position) for position in self._point], self.point_columns)

    def _all_but_ids(self) -> list[int]:
        return [p for p in range(len(self._frame.names)) if p != self._key and not self._frame.is_index(p)]

    def _implied_point(self) -> list[int]:
        positions, read = self._all_but_ids(), set(map(folded, self._columns_read))
        for position in positions:
            name = self._frame.names[position]
            if folded(name) in read:
                raise self._point_unknown(f"the spec reads its column `{name}` by name", name)
            try:
                _ = self._frame.at(position).vectors
            except DataError as error:
                raise self._point_unknown(error.message, name) from None
        return positions

    def _point_unknown(self, cause: str, column: str) -> DataError:
        name = column if column.isidentifier() else f"`{column}`"
        return DataError(
            f"it is not clear which columns of {self.origin.label} are the coordinates of `{self.name}`: {cause}",
            help=f"list them, as in `set {self.name} at(a, b)` or `set {self.name} at(* except {name})`",
        )


class LayerSet(TableSet):
    """Its points are the centroids of its shapes, unless `at` names columns."""

    layer: Layer

    def __init__(self, declared: Set, frame: Frame, columns_read: Sequence[str], plane: Plane) -> None:
        super().__init__(declared, frame, columns_read)
        assert frame.layer
        self.layer, self.plane, self.doubt = frame.layer, plane, None
        plane.layers.append(self.layer.shapes)
        if not declared.at:
            self._content = [frame, self.layer.shapes]

    def column(self, name: str) -> BaseColumn:
        names = {folded(self.layer.name), "geometry"} - set(map(folded, self._frame.names))
        return self.layer.shapes if folded(name) in names else super().column(name)

    @cached_property
    def _points(self) -> BaseColumn:
        if self._point is not None:
            return super()._points
        return Centroids(self.layer.shapes, self.plane, lambda row: quoted(self.ids(np.array([row]))[0]))


def bind_set(declared: Set, value: Value, columns_read: Sequence[str], plane: Plane) -> BoundSet:
    name, label = declared.name, value.origin.label
    if isinstance(value, Single):
        raise DataError(f"the set `{name}` takes an array or a table, but {label} is a single value")
    if isinstance(value, Frame) and value.layer:
        return LayerSet(declared, value, columns_read, plane) if value.names or value.size else EmptySet(name, value)
    if isinstance(value, Frame) and value.lines and not (declared.key or declared.at or columns_read):
        lines = TextColumn(Origin.of_file(label), texts_of(value.lines))
        return BoundSet(name, _distinct_ids(lines, None), value.origin, value.origin.source)
    if isinstance(value, Frame) and value.nodes:
        value = value.nodes
    if isinstance(value, Frame) and value.prose:
        value = value.prose()
    if isinstance(value, Frame) and value.flaw:
        raise value.flaw
    if isinstance(value, Frame):
        if not (declared.key or columns_read or (declared.at and declared.at.columns)):
            _refuse_numbers_as_header(value)
        return TableSet(declared, value, columns_read) if value.names or value.size else EmptySet(name, value)
    if value.shape == (0,):
        return EmptySet(name, value)
    if declared.key or (declared.at and declared.at.columns):
        raise DataError(
            f"`{name}` names columns, but {label} is {describe(value)}, which has none",
            help="give a table with a header, or leave out `key` and `at`",
        )
    if len(value.shape) > 2 or (isinstance(value, Sparse) and len(value.shape) == 1):
        raise DataError(f"the set `{name}` takes one point a row, but {label} is {describe(value)}")
    if isinstance(value, Sparse):
        return PointSet(name, value, VectorColumn(value.origin.indexed(value.shape[:1]), value.matrix))
    if len(value.shape) == 1 and value.entries.kind == "text":
        return BoundSet(name, _distinct_ids(value.entries, None), value.origin, value.origin.source)
    # Rows that hold a text have no vectors; asking for their numbers raises the error that places it.
    points = value.vectors or VectorColumn(value.entries.origin, value.entries.vectors.reshape(value.shape[0], -1))
    if len(value.shape) == 1 and value.entries.rests is not None:
        points = Joined(value.origin, [value.entries])
    return PointSet(name, value, points)


def _is_mostly_numbers(sentences: BaseColumn) -> bool:
    words = " ".join(sentences.texts.words[:100]).replace(",", " ").split()
    return 3 * sum(map(is_numeral, words)) > len(words)


def _refuse_numbers_as_header(frame: Frame) -> None:
    """One bad cell in the first row of a file with no header makes a header of it, and would lose that point."""
    numerals = [name for name in frame.names if is_numeral(name.replace(",", "."))]
    if not (frame.size and numerals and 2 * len(numerals) >= len(frame.names) and frame.at(0).spelt):
        return
    if frame.starts_unnamed and frame.at(0).texts.words[:2] == ["0", "1"][: frame.size]:
        return  # pandas wrote its index, and so a header too.
    if len(numerals) > 1 and all(map(str.isdecimal, numerals)) and (np.diff(list(map(float, numerals))) == 1).all():
        return  # Years, or numbered columns.
    odd = next((name for name in frame.names if name not in numerals), "")
    raise DataError(
        f"the first row of {frame.origin.label} may be a header or a point: it has numbers, but also {quoted(odd)}",
        help="write NaN for a missing number, or give every column a name",
    )


def _distinct_ids(column: BaseColumn, hint: str | None) -> Ids:
    codes, ids = column.keys
    if len(ids) < column.size:
        first = first_rows(codes, len(ids))[codes]
        row = int(np.argmax(first != np.arange(column.size)))
        raise DataError(
            f"the id {quoted(ids.words[codes[row]])} is repeated in {column.place(row)};"
            f" it is also in {column.origin.locate(int(first[row]))}",
            help=hint,
        )
    return ids
