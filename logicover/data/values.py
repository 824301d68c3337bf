"""Data in memory, before it meets a declaration: a scalar, an array, a sparse matrix or a table."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from logicover.data.columns import BaseColumn, NumberColumn, VectorColumn
from logicover.data.origin import Origin, listed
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

    @classmethod
    def of_numbers(cls, origin: Origin, numbers: np.ndarray) -> Array:
        shape, leading = numbers.shape, numbers.shape[:-1]
        numbers = np.ascontiguousarray(numbers)
        entries = NumberColumn(origin.indexed(shape), numbers.reshape(-1))
        if not leading:
            return cls(origin, shape, entries)
        rows = numbers.reshape(math.prod(leading), shape[-1])
        return cls(origin, shape, entries, VectorColumn(origin.indexed(leading), rows))

    @classmethod
    def of_columns(cls, origin: Origin, columns: Sequence[BaseColumn]) -> Array:
        """A table of numbers with no header."""
        if len(columns) == 1:
            return cls(origin, (columns[0].size,), columns[0])
        return cls(origin, (columns[0].size, len(columns)), Flattened(origin, columns), Joined(origin, columns))


@dataclass(frozen=True, eq=False)
class Sparse:
    origin: Origin
    matrix: Any  # float64 and canonical: a `csr_array` if it has two axes, else a `coo_array`

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.matrix.shape)


@dataclass(frozen=True, eq=False)
class Frame:
    """A table. A column is converted when first asked for, so an odd one that nothing reads does no harm."""

    origin: Origin
    size: int
    names: tuple[str, ...]
    convert: Callable[[int], BaseColumn]
    indexed: bool = False  # the first column is a data frame's own index
    header_is_a_row: bool = False  # the names were taken from a first row, which could have been data
    lines: Sequence[str] = ()  # the other reading of a text whose lines could be ids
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
        if len(matches) > 1:
            rivals = listed(self.names[position] for position in matches)
            raise DataError(
                f"`{name}` fits several columns of {self.origin.label}: {rivals}", help="rename all but one"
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
    flaw: str | None = None  # why a JSON object whose members are all lists is no table
    casual: bool = False  # its members were not named with a spec in mind, so their names may match in any case, or not
    hidden: frozenset[str] = frozenset()  # members that are read only under their own names
    noun: str = "member"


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
