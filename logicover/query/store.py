"""What is derived from an instance once and shared by all that evaluate on it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from logicover.data.instance import Column, Instance
from logicover.errors import DataError, Span
from logicover.geometry.points import Points
from logicover.query.values import Kind, Origin, Undefined, Value, gather, only_where

T = TypeVar("T")

_interning = threading.RLock()  # a store may be copied for a checkpoint while another thread uses it

_ROW_BITS = 40
_LAST_ROW = (1 << _ROW_BITS) - 1
READ_SAFELY = "guard it with `¬missing(…)`, or give it a value with `fill(…, 0)`"


@dataclass(frozen=True)
class Tuning:
    """How joins are planned. Every setting gives the same answers, which the tests check by varying it."""

    block: int = 1 << 21  # pairs held at once
    only: frozenset[str] | None = None  # use these joins wherever they apply, and no others but the blocked one
    most_listed: int = 250_000  # options of a `min` over a choice, or pairs of a family, that a search gets all of


@contextmanager
def placed_at(span: Span | None) -> Iterator[None]:
    """Give an error about data the place in the spec that reads it."""
    try:
        yield
    except DataError as error:
        if error.span or not span:
            raise
        where = ":".join(str(part) for part in (error.file, error.line) if part is not None)
        message = error.message if (error.file or "") in error.message else f"{where}: {error.message}"
        raise DataError(message, span, help=error.help) from None


class Store:
    def __init__(self, instance: Instance, tuning: Tuning | None = None) -> None:
        self.instance = instance
        self.tuning = tuning or Tuning()
        self.words: list[str] = [""]  # every text met so far; a text value is a position here
        self._codes: dict[str, int] = {"": 0}
        self._causes: list[tuple[Callable[[int], str], Span | None, str | None]] = []
        self.cache: dict[Hashable, Any] = {}

    def fresh(self) -> Store:
        """With nothing cached. The texts keep their codes, so values that are defined mean the same in both."""
        store = Store(self.instance, self.tuning)
        with _interning:
            store.words, store._codes = self.words.copy(), self._codes.copy()
        return store

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self.cache:
            self.cache[key] = compute()
        return self.cache[key]

    def about(self, topic: str, subject: object, compute: Callable[[], T]) -> T:
        """`once` for an object. It is kept, so that no other takes over its identity."""
        return self.once((topic, id(subject)), lambda: (compute(), subject))[0]

    def intern(self, texts: Iterable[str]) -> np.ndarray:
        codes = []
        with _interning:
            for text in texts:
                codes.append(self._codes.setdefault(text, len(self.words)))
                if codes[-1] == len(self.words):
                    self.words.append(text)
        return np.array(codes, np.intp)

    def text_codes(self, column: Column) -> np.ndarray:
        return self.about("texts", column, lambda: gather(self.intern(column.texts.words), column.texts.codes))

    def points(self, column: Column) -> Points:
        return self.about("points", column, lambda: Points(column.vectors))

    def has_missing(self, column: Column) -> bool:
        if column.kind == "vector":
            return self.points(column).has_nan is not None
        return column.kind == "number" and self.about("missing", column, lambda: bool(np.isnan(column.numbers).any()))

    def read(self, column: Column, rows: np.ndarray, span: Span | None, is_id: bool = False) -> Value:
        origin = Origin(column, rows, is_id)
        if column.kind == "text":
            return Value(Kind.TEXT, gather(self.text_codes(column), rows), origin=origin)
        if column.kind == "vector":
            points = self.points(column)
            gaps = None if points.has_nan is None else gather(points.has_nan, rows)
            return Value(Kind.VECTOR, rows, self.missing(gaps, column, rows, span), points, origin)
        numbers = gather(column.numbers, rows)
        gaps = np.isnan(numbers) if self.has_missing(column) else None
        rest = None if column.rests is None else gather(column.rests, rows)
        return Value(Kind.NUMBER, numbers, self.missing(gaps, column, rows, span), origin=origin, rest=rest)

    def missing(self, gaps: np.ndarray | None, column: Column, rows: np.ndarray, span: Span | None) -> Undefined:
        def describe(row: int) -> str:
            return f"a value is missing: {column.place(row)}"

        if gaps is None:
            return None
        table = next((table for table in self.instance.tables.values() if table.values is column), None)
        fill = (
            f"if a gap means no way through, end `data {table.name}` with `default inf`; or "
            if table and len(table.sets) > 1 and column.kind == "number"
            else ""
        )
        return self.undefined(gaps, rows, ("missing", id(column)), describe, span, fill + READ_SAFELY)

    def undefined(
        self,
        mask: np.ndarray,
        details: np.ndarray,
        key: Hashable,
        describe: Callable[[int], str],
        span: Span | None,
        help: str | None = None,
    ) -> Undefined:
        """Codes for the rows of a mask. `describe` words a row's detail, such as its row in the file."""
        if not mask.any():
            return None

        def register() -> int:
            self._causes.append((describe, span, help))
            return len(self._causes)

        # Codes combine by their maximum, which this order makes the earliest row.
        cause = self.once(("cause", key, span and span.start), register)
        return only_where(mask, (cause << _ROW_BITS) + _LAST_ROW - np.maximum(details, 0).astype(np.int64))

    def require_defined(self, undefined: Undefined) -> None:
        if undefined is not None and undefined.any():
            raise self.undefined_error(int(undefined.max()))

    def undefined_error(self, code: int) -> DataError:
        describe, span, help = self._causes[(code >> _ROW_BITS) - 1]
        return DataError(describe(_LAST_ROW - (code & _LAST_ROW)), span, help=help)

    def plain(self, value: Value) -> list[Any]:
        """The rows of a value as results show them: ids, numbers, texts, or lists of coordinates."""
        data = np.atleast_1d(value.data)
        if value.kind is Kind.ELEMENT:
            return list(value.of.ids(data))
        if value.kind is Kind.TEXT:
            return [self.words[code] for code in data.tolist()]
        if value.kind is Kind.VECTOR:
            rows = value.of.rows(data)
            return (rows.toarray() if value.of.sparse else rows).tolist()
        return [tidy(entry) for entry in np.atleast_1d(value.keys).tolist()]


def tidy(number: Any) -> Any:
    """A whole float as an int. So is the key of a long whole number."""
    if isinstance(number, complex):
        is_whole = number.real.is_integer() and number.imag.is_integer() and abs(number.real) <= 2**64
        return int(number.real) + int(number.imag) if is_whole else number.real
    return int(number) if isinstance(number, float) and number.is_integer() and abs(number) <= 2**53 else number
