"""Data bound to a spec's declarations: all that the layers above know of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

import numpy as np

from logicover.syntax.statements import Scalar

if TYPE_CHECKING:
    from logicover.data.shapes import Plane
    from logicover.data.values import Layer


class Texts(NamedTuple):
    """Row i holds `words[codes[i]]`. Words are distinct, and a missing text is ""."""

    codes: np.ndarray
    words: Sequence[str]


class Column(Protocol):
    """One value a row. What is computed on demand is cached, and the user's own arrays are never written to."""

    @property
    def size(self) -> int: ...

    @property
    def coordinates(self) -> tuple[str, ...]:
        """The names of the columns that it joins into a point, if any."""

    @property
    def label(self) -> str:
        """How a message names it, with its file: "column `depth` of wells.csv", "`y` of data.npz"."""

    @property
    def kind(self) -> Literal["number", "text", "vector"]:
        """True and false in typed data are the numbers 1 and 0. In a text file they are texts, as yes and no are."""

    @property
    def numbers(self) -> np.ndarray:
        """One float64 a row, NaN where missing. A text column raises a DataError that quotes its first non-number."""

    @property
    def rests(self) -> np.ndarray | None:
        """What `numbers` or `vectors` round off, if the column has whole numbers of 54 to 64 bits; else None."""

    @property
    def vectors(self) -> Any:
        """An n × d C-ordered float32 or float64 array, or a canonical float64 `csr_array`; NaN where missing."""

    @property
    def texts(self) -> Texts:
        """The rows as ids: spelt as in the file if it was text, else whole numbers in plain decimal; "" if missing."""

    @property
    def is_truth(self) -> bool:
        """Whether its numbers were given as truth values."""

    @property
    def spelt(self) -> bool:
        """Whether numbers were read from a text file, so that `texts` may say more than `numbers` (`007`)."""

    def place(self, row: int) -> str:
        """Where a row's value is, for messages: file, column and row. For a vector, its first missing entry if any."""


class ElementSet(Protocol):
    """A declared `set`. Its elements are the positions 0 to size − 1."""

    @property
    def name(self) -> str: ...

    @property
    def size(self) -> int: ...

    @property
    def source(self) -> str:
        """For the summary: a file's name, "memory", or "inferred from `d`"."""

    @property
    def point_columns(self) -> tuple[str, ...]:
        """For the summary: the table columns that make the point, if it has been read or declared."""

    @property
    def column_names(self) -> tuple[str, ...]:
        """The table's own columns in order, or nothing for a set that is not a table."""

    @property
    def layer(self) -> Layer | None:
        """Its shapes, if it has any."""

    @property
    def plane(self) -> Plane: ...

    @property
    def id_column(self) -> Column:
        """Numbers if every id is a plain decimal integer of up to 64 bits, else texts."""

    def ids(self, positions: np.ndarray) -> list[int | str]:
        """Ids as results print them."""

    def find(self, ids: Sequence[str] | np.ndarray) -> np.ndarray:
        """The position of each id, or −1. Takes texts, or a float64 array; an integer matches its plain spelling."""

    def column(self, name: str) -> Column:
        """Matched exactly, else ignoring case. The key column is `id_column`. Raises a DataError with a suggestion."""

    def columns(self) -> list[tuple[str, Column, bool]]:
        """A table's own columns in order, each with its name and whether it holds the ids."""

    def points(self) -> Column:
        """The vectors that distances use (n × 1 for plain numbers). Raises a DataError if there are none."""

    def fingerprint(self) -> str | None:
        """A digest of the content if the ids are mere positions, else None."""


GRAPH = "a graph"
"""The layout in which an entry that has a value is also true as a formula."""


class Reading(NamedTuple):
    """For the summary: how a `data` was read."""

    source: str = "memory"
    layout: str = "an array"
    columns: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Table:
    """A declared `data`. The entry of the positions (i, j, …) has their row-major rank as its key.

    If `keys` is None, row k of `values` is the entry with key k. Otherwise `keys` is sorted, gives each row's key, and
    some entries are absent. `default` is not yet applied, to absent entries or to missing ones.
    """

    name: str
    sets: tuple[ElementSet, ...]
    values: Column
    keys: np.ndarray | None
    default: Scalar | None
    relation: bool = (
        False  # listed rows with no value column: each value is 1, and an absent entry is 0 as a number too
    )
    reading: Reading = field(default_factory=Reading)

    @cached_property
    def missing(self) -> np.ndarray:
        return blanks(self.values)


def blanks(column: Column) -> np.ndarray:
    """Which rows have no value. A sparse vector always has one."""
    if column.kind == "text":
        codes, words = column.texts
        return codes == (words.index("") if "" in words else -1)
    vectors = column.vectors
    return np.asarray(np.isnan(vectors).any(axis=1)) if isinstance(vectors, np.ndarray) else np.zeros(column.size, bool)


@dataclass(frozen=True, eq=False)
class Instance:
    sets: Mapping[str, ElementSet]
    tables: Mapping[str, Table]
    params: Mapping[str, Scalar]
    externs: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)  # about the data; evaluating may add to them

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
