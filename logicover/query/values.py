"""The value of an expression at each row of a frame.

An array of shape () stands for the same entry in every row. Kleene's third value is a second array, `undefined`:
0 where the value is defined, and elsewhere a code from which `Store.undefined_error` says why. None means all zeros.

Whole numbers too long for a float keep what was rounded off in a third array, `rest`. It is there or not by the columns
and constants that a value came from, whichever rows are read.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from logicover.data.instance import Column
from logicover.geometry.points import Points

Undefined = np.ndarray | None


class Kind(Enum):
    NUMBER = "a number"
    TRUTH = "a truth value"
    TEXT = "a text"
    ELEMENT = "an element"
    VECTOR = "a vector"
    ANY = "anything"  # of a value with no rows and no known type, which fits everywhere


class Origin(NamedTuple):
    """The rows of a column that a value was read from, which know its spelling and its place."""

    column: Column
    rows: np.ndarray
    is_id: bool = False


@dataclass(frozen=True, eq=False)
class Value:
    kind: Kind
    data: np.ndarray  # floats, bools, codes in the store's lexicon, positions in a set, or rows of a matrix
    undefined: Undefined = None
    of: Any = None  # the ElementSet of elements, or the Points of vectors
    origin: Origin | None = None
    rest: np.ndarray | None = None  # of the shape of `data`

    @property
    def keys(self) -> np.ndarray:
        """What equals and sorts as the value does. NumPy orders complex numbers by their real parts first."""
        return self.data if self.rest is None else np.asarray(self.data + 1j * self.rest)

    def take(self, rows: np.ndarray) -> Value:
        origin = self.origin and self.origin._replace(rows=pick(self.origin.rows, rows))
        undefined, rest = pick_undefined(self.undefined, rows), pick_undefined(self.rest, rows)
        return Value(self.kind, pick(self.data, rows), undefined, self.of, origin, rest)

    def full(self, size: int) -> Value:
        """With an entry for every row."""
        if self.data.ndim and (self.undefined is None or self.undefined.ndim):
            return self
        undefined, rest = (
            None if part is None else np.broadcast_to(part, size) for part in (self.undefined, self.rest)
        )
        return replace(self, data=np.broadcast_to(self.data, size), undefined=undefined, rest=rest)


NO_VALUE = Value(Kind.ANY, np.zeros(0, np.intp))


def number(data: Any, undefined: Undefined = None) -> Value:
    """Complex `data` are the `keys` of long whole numbers."""
    if np.iscomplexobj(data):
        return Value(Kind.NUMBER, np.array(np.real(data)), undefined, rest=np.array(np.imag(data)))
    return Value(Kind.NUMBER, np.asarray(data, np.float64), undefined)


def truth(data: Any, undefined: Undefined = None) -> Value:
    return Value(Kind.TRUTH, np.asarray(data, bool), undefined)


def vectors(matrix: Any) -> Value:
    """One for each row of a dense or sparse matrix."""
    return Value(Kind.VECTOR, np.arange(matrix.shape[0]), of=Points(matrix))


def pick(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.asarray(array[rows]) if array.ndim else array


def pick_undefined(undefined: Undefined, rows: np.ndarray) -> Undefined:
    return None if undefined is None else pick(undefined, rows)


def gather(array: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """`array[positions]`, where the position of an undefined row may be anything from −1 up to the last, if any."""
    return np.asarray(array[positions]) if len(array) else np.zeros(positions.shape, array.dtype)


def either(*undefined: Undefined) -> Undefined:
    present = [codes for codes in undefined if codes is not None]
    return np.asarray(reduce(np.maximum, present)) if present else None


def only_where(mask: np.ndarray, undefined: Undefined) -> Undefined:
    if undefined is None:
        return None
    codes = np.where(mask, undefined, 0)
    return codes if codes.any() else None


def is_undefined(undefined: Undefined) -> np.ndarray:
    return np.asarray(False if undefined is None else undefined != 0)


class Frame:
    """A table of bindings: a value for each variable. Taking rows gathers a variable only when it is read."""

    def __init__(
        self, size: int, values: dict[str, Value] | None = None, source: tuple[Frame, np.ndarray | None] | None = None
    ) -> None:
        self.size = size
        self._values = values or {}
        self._source = source
        self.names: frozenset[str] = frozenset(self._values) | (source[0].names if source else frozenset())

    def __getitem__(self, name: str) -> Value:
        if name not in self._values and self._source:
            parent, rows = self._source
            self._values[name] = parent[name] if rows is None else parent[name].take(rows)
        return self._values[name]

    def take(self, rows: np.ndarray) -> Frame:
        return Frame(len(rows), source=(self, rows))

    def subset(self, rows: np.ndarray) -> Frame:
        """`take` for rows that are sorted and distinct."""
        return self if len(rows) == self.size else self.take(rows)

    def bind(self, name: str, value: Value) -> Frame:
        return Frame(self.size, {name: value}, (self, None))

    def distinct(self, names: frozenset[str]) -> tuple[np.ndarray, np.ndarray]:
        """One row for each combination of these variables, and which of those rows each row is like."""
        keys = np.zeros(self.size, np.int64)
        for name in sorted(names):
            value = self[name].full(self.size)
            parts = [value.data.view(np.int64) if value.kind is Kind.NUMBER else value.data, value.undefined]
            for part in *parts, value.rest:
                if part is not None:
                    _, ranks = np.unique(part, return_inverse=True)
                    keys = np.unique(keys * self.size + ranks, return_inverse=True)[1] if keys.any() else ranks
        first = np.zeros(int(keys.max(initial=-1)) + 1, np.intp)
        first[keys[::-1]] = np.arange(self.size)[::-1]
        return first, keys
