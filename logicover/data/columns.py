"""Columns whose values are in NumPy: numbers, texts and vectors."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from logicover.data.ids import Ids, IntegerIds, are_exact_integers, factorize, ids_of, is_long, rests_of, spell
from logicover.data.instance import Texts
from logicover.data.origin import Origin, quoted
from logicover.errors import DataError

Kind = Literal["number", "text", "vector"]

MISSING_MARKERS = ("", "na", "n/a", "#n/a", "nan", "null")  # in lower case
NUMERAL = r"[+\-−]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+\-−]?[0-9]+)?|inf|infinity|∞)"  # in lower case
_WHOLE = re.compile(r"([+\-−]?[0-9]{1,300})([.,]0*)?")


def is_numeral(text: str) -> bool:
    return re.fullmatch(NUMERAL, text.lower()) is not None


def is_missing_marker(text: str) -> bool:
    return text.lower() in MISSING_MARKERS


def texts_of(words: Iterable[str]) -> Texts:
    codes: dict[str, int] = {}
    return Texts(np.array([codes.setdefault(word, len(codes)) for word in words], dtype=np.int64), list(codes))


class Keys(NamedTuple):
    """A column read as ids: row i holds the id at `codes[i]`. Ids are in order of first appearance."""

    codes: np.ndarray
    ids: Ids


class BaseColumn:
    """What all columns share. A subclass gives its kind and the views that it has; the others are errors."""

    coordinates: tuple[str, ...] = ()
    is_truth = False

    def __init__(self, origin: Origin, size: int) -> None:
        self.origin = origin
        self.size = size

    @property
    def label(self) -> str:
        return self.origin.label

    @property
    def kind(self) -> Kind:
        return "number"

    @property
    def spelt(self) -> bool:
        return False

    @cached_property
    def numbers(self) -> np.ndarray:
        raise DataError(f"{self.label} holds vectors, not single numbers", help="pick one entry, as in `v[0]`")

    @cached_property
    def rests(self) -> np.ndarray | None:
        """By the spelling. A number that is written with an exponent has been rounded already."""
        if not self.spelt or not (long := is_long(self.numbers)).any():
            return None
        codes, words = self.texts
        spellings = (_WHOLE.fullmatch(words[code]) for code in codes[long].tolist())
        integers = [int(found[1].replace("−", "-")) if found else None for found in spellings]
        rests = np.zeros(self.size)
        rests[long] = [0 if integer is None else integer - int(float(integer)) for integer in integers]
        return rests if any(integers) else None

    @cached_property
    def vectors(self) -> Any:
        return self.numbers.reshape(-1, 1)

    @cached_property
    def texts(self) -> Texts:
        raise DataError(f"{self.label} holds vectors, not texts or ids")

    @cached_property
    def keys(self) -> Keys:
        codes, words = self.texts
        if "" in words:
            raise self.blank_id(int(np.argmax(codes == words.index(""))))
        return Keys(codes, ids_of(words))

    def copy_numbers(self, out: np.ndarray) -> None:
        out[:] = self.numbers

    def place(self, row: int) -> str:
        return self.origin.place(row)

    def blank_id(self, row: int) -> DataError:
        return DataError(f"an id is blank in {self.place(row)}")


class NumberColumn(BaseColumn):
    """Numbers of any real dtype. They are kept as given, so that large integers stay exact as ids."""

    def __init__(self, origin: Origin, values: np.ndarray) -> None:
        super().__init__(origin, len(values))
        self.is_truth = values.dtype.kind == "b"
        self._values = values.view(np.uint8) if values.dtype.kind == "b" else values

    @cached_property
    def numbers(self) -> np.ndarray:
        return np.ascontiguousarray(self._values, dtype=np.float64)

    @cached_property
    def rests(self) -> np.ndarray | None:
        return rests_of(self._values)

    @cached_property
    def vectors(self) -> Any:
        return _as_floats(self._values).reshape(-1, 1)

    @cached_property
    def texts(self) -> Texts:
        codes, distinct = factorize(self._values)
        if distinct.dtype.kind == "f":
            distinct = distinct.astype(np.float64)
        return Texts(codes, [spell(number) for number in distinct.tolist()])

    @cached_property
    def keys(self) -> Keys:
        if not are_exact_integers(self._values).all():
            return super().keys
        codes, integers = factorize(self._values.astype(np.int64))
        return Keys(codes, IntegerIds(integers))


class TextColumn(BaseColumn):
    def __init__(self, origin: Origin, texts: Texts) -> None:
        super().__init__(origin, len(texts.codes))
        self.texts = texts

    @property
    def kind(self) -> Kind:
        return "text"

    @cached_property
    def numbers(self) -> np.ndarray:
        codes, words = self.texts
        if not any(words):
            return np.full(self.size, np.nan)
        culprit = next((word for word in words if not is_numeral(word) and not is_missing_marker(word)), None)
        hint = "numbers that are stored as texts stay texts: store them as numbers" if culprit is None else None
        word = culprit or next(filter(None, words))
        row = int(np.argmax(codes == words.index(word)))
        raise DataError(f"{self.place(row)} holds the text {quoted(word)}, not a number", help=hint)


class KeyColumn(BaseColumn):
    """Ids that are coded already. They keep the order given, and may include some that no row holds."""

    def __init__(self, origin: Origin, keys: Keys) -> None:
        super().__init__(origin, len(keys.codes))
        self.keys = keys

    @property
    def kind(self) -> Kind:
        return "number" if isinstance(self.keys.ids, IntegerIds) else "text"

    @cached_property
    def numbers(self) -> np.ndarray:
        codes, ids = self.keys
        return ids.integers[codes] * 1.0 if isinstance(ids, IntegerIds) else TextColumn(self.origin, self.texts).numbers

    @cached_property
    def texts(self) -> Texts:
        return Texts(self.keys.codes, self.keys.ids.words)


class SpeltColumn(BaseColumn):
    """Numbers whose spelling says more than their value: missing markers, or integers too long for a float64."""

    def __init__(self, origin: Origin, numbers: np.ndarray, texts: Texts) -> None:
        super().__init__(origin, len(numbers))
        self.numbers = numbers
        self.texts = texts

    @property
    def spelt(self) -> bool:
        return True


class VectorColumn(BaseColumn):
    """The rows of a dense or sparse matrix."""

    def __init__(self, origin: Origin, matrix: Any) -> None:
        super().__init__(origin, matrix.shape[0])
        self._matrix = matrix

    @property
    def kind(self) -> Kind:
        return "vector"

    @cached_property
    def rests(self) -> np.ndarray | None:
        return rests_of(self._matrix) if isinstance(self._matrix, np.ndarray) else None

    @cached_property
    def vectors(self) -> Any:
        return _as_floats(self._matrix) if isinstance(self._matrix, np.ndarray) else self._matrix

    def place(self, row: int) -> str:
        if isinstance(self._matrix, np.ndarray):
            missing = np.flatnonzero(np.isnan(self._matrix[row]))
        else:
            stored = slice(*self._matrix.indptr[row : row + 2])
            missing = self._matrix.indices[stored][np.isnan(self._matrix.data[stored])]
        return self.origin.place(row) + (f", coordinate {missing[0]}" if len(missing) else "")


def _as_floats(values: np.ndarray) -> np.ndarray:
    """C-ordered native floats, with no copy if they are so already."""
    narrow = values.dtype.kind == "f" and values.dtype.itemsize <= 4
    return np.ascontiguousarray(values, dtype=np.float32 if narrow else np.float64)
