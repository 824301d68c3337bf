"""Data in memory, before it meets a declaration: a scalar, an array, a sparse matrix or a table."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from logicover.data.columns import BaseColumn, NumberColumn, VectorColumn
from logicover.data.origin import Origin, listed
from logicover.data.shapes import ShapeColumn
from logicover.data.views import Flattened, Joined
from logicover.errors import DataError, suggest

# What pandas calls an index with no name once it has been through a CSV or an Arrow table.
_UNNAMED = ("", "Unnamed: 0", "__index_level_0__")


@dataclass(frozen=True, eq=False)
class Single:
    """A value with no axes, which only a param can take."""

    origin: Origin
    value: Any


@dataclass(frozen=True, eq=False)
class Array:
    origin: Origin
    shape: tuple[int, ...]
    entries: BaseColumn  # one for each entry, in row-major order
    vectors: BaseColumn | None = None  # one for each run along the last axis; None for texts and for one axis
    saved_shape: tuple[int, ...] | None = None  # of a row or a column, from a format that has no plain lists
    columns: Callable[[], Sequence[BaseColumn]] | None = None  # of a matrix, for reading it as a table with no header

    @classmethod
    def of_numbers(cls, origin: Origin, numbers: np.ndarray) -> Array:
        shape, leading = numbers.shape, numbers.shape[:-1]
        numbers = np.ascontiguousarray(numbers)
        entries = NumberColumn(origin.indexed(shape), numbers.reshape(-1))
        if not leading:
            return cls(origin, shape, entries)
        rows = numbers.reshape(math.prod(leading), shape[-1])

        def columns() -> list[BaseColumn]:
            return [NumberColumn(origin.part(f"column {k + 1}"), rows[:, k]) for k in range(shape[-1])]

        vectors = VectorColumn(origin.indexed(leading), rows)
        return cls(origin, shape, entries, vectors, columns=columns if len(shape) == 2 and numbers.size else None)

    @classmethod
    def of_columns(cls, origin: Origin, columns: Sequence[BaseColumn]) -> Array:
        """A table of numbers with no header."""
        if len(columns) == 1:
            return cls(origin, (columns[0].size,), columns[0])
        shape = columns[0].size, len(columns)
        return cls(origin, shape, Flattened(origin, columns), Joined(origin, columns), columns=partial(list, columns))


@dataclass(frozen=True, eq=False)
class Sparse:
    origin: Origin
    matrix: Any  # float64 and canonical: a `csr_array` if it has two axes, else a `coo_array`

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.matrix.shape)


class Layer(NamedTuple):
    """The shapes of a table's rows. They are not among its columns, so they change no reading of those."""

    shapes: ShapeColumn
    name: str  # by which a spec may read them as a column
    fields: Any = None  # the columns as an Arrow table, in the types that their file gave them


@dataclass(frozen=True, eq=False)
class Frame:
    """A table. A column is converted when first asked for, so an odd one that nothing reads does no harm."""

    origin: Origin
    size: int
    names: tuple[str, ...]
    convert: Callable[[int], BaseColumn]
    indexed: bool = False  # the first column is a data frame's own index
    commented: bool = False  # its header is a comment
    is_spaced: bool = False  # its cells had only spaces between them
    is_prose: bool = False
    ids_first: bool = False  # it can only be a long table
    flaw: DataError | None = None  # why it is no table, though another reading may fit
    layer: Layer | None = None
    # Its other readings:
    lines: Sequence[str] = ()  # of a text whose lines could be ids
    nodes: Frame | None = None  # of a graph, whose edges these are
    prose: Callable[[], Frame] | None = None  # of such a text, as its sentences
    wider: Callable[[], Value] | None = None  # of a text whose words could be cells, or a layer with its feature ids
    unheaded: Callable[[], Frame] | None = None  # with the header as its first row
    bare: Callable[[], Array] | None = None  # of numbers, without their header
    pairs: Callable[[], tuple[BaseColumn, BaseColumn]] | None = None  # of names that each have a list of ids
    _converted: dict[int, BaseColumn] = field(default_factory=dict)

    @property
    def starts_unnamed(self) -> bool:
        return bool(self.names) and self.names[0] in _UNNAMED

    def is_index(self, position: int) -> bool:
        """Whether a column only labels the rows."""
        return self.names[position] in _UNNAMED or (self.indexed and position == 0)

    def at(self, position: int) -> BaseColumn:
        if position not in self._converted:
            self._converted[position] = self.convert(position)
        return self._converted[position]

    def position(self, name: str) -> int:
        """Of the column with this name, else of the one that differs from it only in case."""
        matches = [position for position, own in enumerate(self.names) if own == name]
        matches = matches or [position for position, own in enumerate(self.names) if folded(own) == folded(name)]
        matches = matches or [0] * (self.commented and folded(self.names[0].lstrip("#% ")) == folded(name))
        if len(matches) > 1:
            rivals = listed(self.names[position] for position in matches)
            raise DataError(
                f"`{name}` fits several names in the header of {self.origin.label}: {rivals}", help="rename all but one"
            )
        if not matches:
            raise DataError(
                f"{self.origin.label} has no column `{name}`; it has {listed(self.names) or 'none'}",
                help=suggest(name, self.names),
            )
        return matches[0]


Value = Single | Array | Sparse | Frame


@dataclass(frozen=True, eq=False)
class Bundle:
    """Named members, each read only when called."""

    origin: Origin
    members: Mapping[str, Callable[[], Value]]
    table: Frame | None = None  # the other reading of a JSON object whose members could be columns
    casual: bool = False  # its members were not named with a spec in mind, so their names may match in any case, or not
    hidden: frozenset[str] = frozenset()  # members that are read only under their own names
    noun: str = "member"


def with_columns(value: Value, wanted: Iterable[str], least: int = 0) -> Value:
    """The wider reading only if the table otherwise lacks these columns, or has fewer than the `least`."""
    if not isinstance(value, Frame) or value.wider is None:
        return value
    lacks = not set(map(folded, wanted)) <= set(map(folded, value.names))
    return value.wider() if lacks or (least > 1 and (value.is_prose or len(value.names) < least)) else value


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def describe(value: Value) -> str:
    """What a value is, for messages."""
    if isinstance(value, Single):
        return "a single value"
    if isinstance(value, Frame):
        return "a table"
    noun = "sparse matrix" if isinstance(value, Sparse) else "array"
    return f"a list of {value.shape[0]}" if len(value.shape) == 1 else f"a {dimensions(value.shape)} {noun}"


def dimensions(shape: Sequence[int]) -> str:
    return " × ".join(map(str, shape))


def not_a_value(given: object, origin: Origin, help: str | None = None) -> DataError:
    return DataError(f"{origin.label} is a `{type(given).__name__}`, not an array or a table", help=help)
