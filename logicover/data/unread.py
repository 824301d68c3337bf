"""A table whose layout is not yet known: the signs of one, and its entries as a long table or a matrix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from logicover.data.columns import BaseColumn, TextColumn, texts_of
from logicover.data.entries import ById
from logicover.data.headers import stands_for
from logicover.data.ids import locate
from logicover.data.lists import joined_ids, lists_in, pairs_of
from logicover.data.memory import to_column
from logicover.data.origin import Origin, quoted
from logicover.data.sets import BoundSet
from logicover.data.values import Frame
from logicover.data.views import Flattened
from logicover.errors import DataError
from logicover.syntax.statements import Data
from logicover.tolerance import is_whole


def are_ids(column: BaseColumn, own: BoundSet | None) -> bool:
    """Of a set that has data of its own; of any other, whether they are texts or whole numbers."""
    try:
        if own is None:
            return column.kind == "text" or bool(is_whole(column.numbers).all())
        return bool((locate(column.keys.ids, own.own_ids) >= 0).all())
    except DataError:
        return False


def is_distinct(column: BaseColumn) -> bool:
    try:
        return len(column.keys.ids) == column.size
    except DataError:
        return False


def is_a_series(names: Sequence[str]) -> bool:
    """As `iso1`, `iso2` and `iso3` are."""
    return len({name.rstrip("0123456789") for name in names}) == 1


@dataclass(frozen=True)
class Unread:
    declared: Data
    frame: Frame
    sets: Sequence[BoundSet | None]

    @property
    def axes(self) -> int:
        return len(self.sets)

    @property
    def width(self) -> int:
        return len(self.frame.names)

    def has_ids_on_top(self, skip: int) -> bool:
        """Whether the header, but for its first names, holds ids of the last set, as far as that is known."""
        heads, last = self.frame.names[skip:], self.sets[-1]
        if last is not None:
            return bool((last.find(heads) >= 0).all())
        return bool(skip) and self.frame.at(0).kind != "vector" and set(heads) == set(self.frame.at(0).texts.words)

    def named(self, positions: Sequence[int]) -> list[int | None]:
        """For each set, the one column that is named after it."""
        found = [[p for p in positions if stands_for(self.frame.names[p], name)] for name in self.declared.sets]
        return [own[0] if len(own) == 1 and found.count(own) == 1 else None for own in found]

    @property
    def names_a_set(self) -> bool:
        return any(position is not None for position in self.named(range(self.width)))

    def long(self, positions: Sequence[int], doubt: str | None = None) -> ById:
        frame, axes = self.frame, self.axes
        names = tuple(frame.names[position] for position in positions)
        for axis in (1, 0) if len(positions) == axes == 2 else ():
            if (lists := lists_in(partial(frame.at, positions[axis]))) is not None:
                pairs = pairs_of(frame.at(positions[1 - axis]), lists, frame.origin.column(names[axis]), to_column)
                return ById(frame, pairs if axis else pairs[::-1], None, "lists of ids", names)
        columns = [frame.at(position) for position in positions]
        may_be_lists = len(columns) == axes == 2 and self.sets[1] is None and is_distinct(columns[0])
        if may_be_lists and (cell := joined_ids(columns[1])):
            doubt = f"{quoted(cell)} in {columns[1].label} is read as one id; if it is a list, give each pair a row"
        return ById(frame, tuple(columns[:axes]), columns[axes] if len(columns) > axes else None, None, names, doubt)

    def matrix(self, side: BaseColumn, skip: int, doubt: str | None = None) -> ById:
        frame = self.frame
        heads = frame.names[skip:]
        header = Origin(f"the header of {frame.origin.label}", frame.origin.file, lambda k: f"column {k + skip + 1}")
        if len(set(heads)) < len(heads):
            name = next(name for position, name in enumerate(heads) if name in heads[:position])
            raise DataError(f"{header.label} has {quoted(name)} twice", help="rename or remove one of those columns")
        cells = Flattened(frame.origin, [frame.at(position) for position in range(skip, self.width)])
        return ById(frame, (side, TextColumn(header, texts_of(heads))), cells, ById.MATRIX, doubt=doubt)
