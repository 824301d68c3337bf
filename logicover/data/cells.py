"""A column of a delimited file: strings in Arrow, which become numbers or ids when asked."""

from __future__ import annotations

import re
from collections.abc import Callable
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logicover.data.arrow import (
    encode,
    keys_of,
    mask_of,
    matches,
    plain_integers,
    strings_of,
    to_numpy,
)
from logicover.data.columns import MISSING_MARKERS, NUMERAL, BaseColumn, Keys, Kind, is_missing_marker, is_numeral
from logicover.data.ids import IntegerIds
from logicover.data.instance import Texts
from logicover.data.origin import Origin, quoted
from logicover.errors import DataError

_GROUPED_BY_POINTS = r"[+\-−]?[1-9][0-9]{0,2}\.[0-9]{3}"
_SAMPLE = 32
# Saved CSV has an apostrophe before each text that a spreadsheet would take for a formula.
_GUARDED = r"^'('*[=+\-@\t\r])"


def unguarded(cell: str) -> str:
    return re.sub(_GUARDED, r"\1", cell)


class DecimalComma(Enum):
    REFUSED = auto()
    ALLOWED = auto()
    SEEN = auto()  # allowed, and some cell near the top of the file has one


class CellColumn(BaseColumn):
    def __init__(self, origin: Origin, cells: Any, comma: DecimalComma, exported: bool = False) -> None:
        """`exported` cells were split from a text file, and may have spaces, quotes and apostrophes around them."""
        super().__init__(origin, len(cells))
        self._cells = cells
        self._comma = comma
        self._exported = exported

    @property
    def kind(self) -> Kind:
        return "text" if self._parsed is None else "number"

    @property
    def spelt(self) -> bool:
        return self.kind == "number"

    @cached_property
    def texts(self) -> Texts:
        return encode(self._trimmed)

    @cached_property
    def keys(self) -> Keys:
        # A key column of integers needs no hash table.
        if (integers := plain_integers(self._trimmed)) is not None and np.diff(np.sort(integers)).all():
            return Keys(np.arange(self.size), IntegerIds(integers))
        return keys_of(self)

    @cached_property
    def numbers(self) -> np.ndarray:
        if self._parsed is None:
            raise self._not_a_number()
        if self._comma is not DecimalComma.REFUSED:
            self._refuse_grouping_points()
        return self._parsed

    @cached_property
    def _trimmed(self) -> Any:
        cells = self._cells
        if not self._exported:
            return cells
        if pc.any(pc.starts_with(cells, " ")).as_py():
            # Arrow takes quotes that follow a space for part of the cell.
            cells = pc.replace_substring_regex(cells, r'^ +"([^"]*)" *$', r"\1")
        cells = pc.utf8_trim_whitespace(cells)
        if pc.any(pc.starts_with(cells, "'")).as_py():
            cells = pc.replace_substring_regex(cells, _GUARDED, r"\1", max_replacements=1)
        return cells

    def _with_points(self, cells: Any) -> Any:
        return cells if self._comma is DecimalComma.REFUSED else pc.replace_substring(cells, ",", ".")

    @cached_property
    def _parsed(self) -> np.ndarray | None:
        """The numbers, or None if some cell is neither a number nor missing."""
        # A cast that fails costs more than one that works, so the first cells say which to try.
        head = self._with_points(self._cells[:_SAMPLE]).to_pylist()
        if all(map(is_numeral, head)) and (numbers := _cast(self._with_points(self._cells))) is not None:
            return numbers
        head = [unguarded(cell.strip().strip('"')) for cell in head]
        if not all(is_numeral(cell) or is_missing_marker(cell) for cell in head):
            return None
        cells = self._with_points(self._trimmed)
        filled = ~_are_missing(cells)
        cells = cells.filter(mask_of(filled))
        if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
            cells = pc.replace_substring(pc.replace_substring(cells, "−", "-"), "∞", "inf")
        if (known := _cast(cells)) is None:
            return None
        numbers = np.full(self.size, np.nan)
        numbers[filled] = known
        return numbers

    def _not_a_number(self) -> DataError:
        cells = self._with_points(self._trimmed)
        row = int(np.argmin(matches(cells, NUMERAL) | _are_missing(cells)))
        cell = self._trimmed[row].as_py()
        hint = None
        if cell.startswith("#"):
            hint = "mend the formula that gave this error, or clear the cell"
        elif re.fullmatch(r"\([0-9.,]+\)|[0-9.,]+-", cell):
            hint = "write a negative number with a minus sign before it"
        elif re.fullmatch(r"[+\-−]?[0-9][0-9.,'’\s]*", cell):
            hint = "write numbers with no thousands separator; a decimal comma must be the only kind in its file"
            hint = hint if self._exported else "the cell is stored as text: convert it to a number"
        elif re.search("[0-9]", cell):
            hint = "write the number alone, with no unit or symbol"
        return DataError(f"{self.place(row)} holds {quoted(cell)}, which is not a number", help=hint)

    def _refuse_grouping_points(self) -> None:
        """Beside decimal commas, `1.753` may well be 1753, unless another cell shows that points are decimal too."""
        pointed = to_numpy(pc.match_substring(self._cells, "."), bool)
        if not pointed.any():
            return
        has_comma = self._comma is DecimalComma.SEEN or pc.any(pc.match_substring(self._cells, ",")).as_py()
        if has_comma and matches(self._trimmed, _GROUPED_BY_POINTS)[pointed].all():
            row = int(np.argmax(pointed))
            raise DataError(
                f"{self.place(row)} holds {quoted(self._trimmed[row].as_py())} in a file with decimal commas,"
                " so its point may mark thousands",
                help="write numbers with no thousands separator, and with one kind of decimal mark",
            )


class ParsedColumn(BaseColumn):
    """Cells that were parsed as they were split. The file is split again if their spelling is ever needed."""

    def __init__(self, origin: Origin, floats: Any, as_spelt: Callable[[], CellColumn]) -> None:
        super().__init__(origin, len(floats))
        self._floats = floats
        self._as_spelt = as_spelt

    @property
    def spelt(self) -> bool:
        return True

    @cached_property
    def numbers(self) -> np.ndarray:
        numbers = np.empty(self.size)
        self.copy_numbers(numbers)
        return numbers

    def copy_numbers(self, out: np.ndarray) -> None:
        to_numpy(self._floats, np.float64, out)
        if self._floats.null_count:
            out[to_numpy(pc.is_null(self._floats), bool)] = np.nan

    @cached_property
    def texts(self) -> Texts:
        return self._as_spelt().texts

    @cached_property
    def keys(self) -> Keys:
        return keys_of(self)


def _are_missing(cells: Any) -> np.ndarray:
    return to_numpy(pc.is_in(pc.ascii_lower(cells), value_set=strings_of(MISSING_MARKERS)), bool)


def _cast(cells: Any) -> np.ndarray | None:
    try:
        return to_numpy(cells, np.float64)
    except pa.ArrowInvalid:
        return None
