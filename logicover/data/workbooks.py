"""Excel workbooks, as bundles of their sheets. A sheet is read as its CSV export would be, at full precision."""

from __future__ import annotations

import datetime
import os
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa

from logicover.data.arrow import encode, strings_of
from logicover.data.cells import CellColumn, DecimalComma
from logicover.data.columns import BaseColumn, SpeltColumn
from logicover.data.grid import value_of_grid
from logicover.data.ids import spell
from logicover.data.layout import Row, split_titles
from logicover.data.origin import Origin
from logicover.data.sizes import inflated, most_unpacked, require_room
from logicover.data.text import open_binary
from logicover.data.values import Bundle, Value
from logicover.errors import DataError, LogicoverError, missing_extra
from logicover.tolerance import LARGEST_EXACT

_MOST_ROWS = 1_048_576  # Excel's own limit
_TRUTHS = {"TRUE": 1.0, "FALSE": 0.0, "": np.nan}
_LEGACY_CONTAINER = b"\xd0\xcf\x11\xe0"

Cells = dict[int, dict[int, Any]]  # the filled ones, by row and then column, each counted from 1


def read_workbook(file: str) -> Bundle:
    with _opened(file, values=True) as book:
        filled = {sheet.title: sheet.sheet_state for sheet in book.worksheets if _is_filled(sheet)}
    if not filled:
        raise DataError("no cell of the workbook is filled", file=file)
    shown = [name for name, state in filled.items() if state == "visible"]
    origin = Origin.of_file(file)
    members = {
        name.strip(): cache(
            partial(_read_sheet, file, name, origin if shown == [name] else origin.part(f"sheet `{name}`"))
        )
        for name in filled
    }
    hidden = frozenset(name.strip() for name in filled if name not in shown)
    return Bundle(origin, members, casual=True, hidden=hidden, noun="sheet")


@contextmanager
def _opened(file: str, *, values: bool) -> Iterator[Any]:
    """The workbook, with either its formulas or the values that they had when it was saved."""
    with missing_extra("xlsx", "reading a workbook", file), warnings.catch_warnings(action="ignore"):
        import openpyxl
    # openpyxl warns of each style and extension that it would lose on saving.
    with open_binary(file) as stream, warnings.catch_warnings(action="ignore"):
        if stream.read(4) == _LEGACY_CONTAINER:
            hint = "save it as an Excel Workbook (.xlsx) with no password"
            raise DataError("this workbook has a password, or is in the old .xls format", file=file, help=hint)
        try:
            if sum(part.file_size for part in zipfile.ZipFile(stream).infolist()) > most_unpacked(
                os.stat(file).st_size
            ):
                raise inflated(file, "save the sheet as CSV")
            with closing(openpyxl.load_workbook(stream, read_only=True, data_only=values, keep_links=False)) as book:
                yield book
        except LogicoverError:
            raise
        except Exception as error:  # openpyxl lets damage surface as almost any exception.
            cause = str(error.__cause__ or error).partition("\n")[0]
            hint = 'open it in a spreadsheet and save it as an Excel Workbook (.xlsx), or as "CSV UTF-8"'
            raise DataError(f"the file is cut short, damaged or no workbook: {cause}", file=file, help=hint) from None


def _cells_of(sheet: Any) -> Iterator[Any]:
    """The cells that the sheet stores, which include blank ones that have a style."""
    sheet.reset_dimensions()  # Some writers state too small an extent, and openpyxl would stop there.
    for count, row in enumerate(sheet.iter_rows()):
        if count >= _MOST_ROWS:
            raise ValueError(f"a sheet has more than {_MOST_ROWS:,} rows")
        yield from (cell for cell in row if hasattr(cell, "row"))


def _is_filled(sheet: Any) -> bool:
    return any(cell.value is not None for cell in _cells_of(sheet))


def _read_sheet(file: str, name: str, origin: Origin) -> Value:
    cells = _filled_cells(file, name, origin)
    if not cells:
        raise DataError(f"no cell of {origin.label} is filled")
    width = max(map(max, cells.values()))
    require_room(16 * width * len(cells), origin.label, file)
    columns = range(min(map(min, cells.values())), width + 1)
    rows = [Row(line, line, [row.get(column, "") for column in columns]) for line, row in cells.items()]
    layout = split_titles("\t", rows)
    body = layout.rows[layout.has_header :]
    strings = [strings_of([row.cells[position] for row in body]) for position in range(len(columns))]
    table = pa.Table.from_arrays(strings, names=list(map(str, columns)))
    lines = [row.line for row in body]
    origin = replace(origin, locate=lambda row: f"row {row + 1} (row {lines[row]} of the sheet)")
    column = partial(_column, comma=DecimalComma.SEEN if layout.has_decimal_commas else DecimalComma.REFUSED)
    return value_of_grid(table, layout.rows[0].cells if layout.has_header else None, origin, column, lambda: table)


def _filled_cells(file: str, name: str, origin: Origin) -> Cells:
    cells: Cells = {}
    valueless = set()
    with _opened(file, values=True) as book:
        placeholders = (None, 0) if _asks_to_be_computed(file) else (None,)
        for cell in _cells_of(book[name]):
            if cell.data_type == "n" and cell.value in placeholders:  # A formula that gave "" has the type of a text.
                valueless.add((cell.row, cell.column))
            if cell.value is not None and (text := _spelling(cell)):
                cells.setdefault(cell.row, {})[cell.column] = text
    if valueless:
        _refuse_uncomputed(file, name, origin, valueless)
    return cells


def _asks_to_be_computed(file: str) -> bool:
    """XlsxWriter saves 0 for every formula, and sets this flag. openpyxl reports the flag even where it is absent."""
    with zipfile.ZipFile(file) as archive:
        return "xl/workbook.xml" in archive.namelist() and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")


def _refuse_uncomputed(file: str, name: str, origin: Origin, valueless: set[tuple[int, int]]) -> None:
    """Libraries write formulas without computing them, and such a cell must not pass for a blank one."""
    with _opened(file, values=False) as book:
        for cell in _cells_of(book[name]):
            if cell.data_type == "f" and (cell.row, cell.column) in valueless:
                raise DataError(
                    f"cell {cell.coordinate} of {origin.label} holds a formula that was never computed",
                    help="open the workbook in a spreadsheet and save it, or write values in place of formulas",
                )


def _spelling(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        # Excel escapes control characters, such as the carriage return of a pasted line break.
        return re.sub("_x00([01][0-9A-F])_", lambda code: chr(int(code[1], 16)), value).strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if not abs(value) <= LARGEST_EXACT:
            return repr(value)
        # A format of zeros is how a postcode that was typed as a number keeps its leading ones.
        padded = value >= 0 and value == int(value) and cell.has_style and re.fullmatch("00+", cell.number_format)
        return spell(value).zfill(len(cell.number_format) if padded else 0)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return str(value)


def _column(origin: Origin, table: Any, position: int, comma: DecimalComma) -> BaseColumn:
    cells = table.column(position)
    if len(cells) and cells[0].as_py() in _TRUTHS:
        codes, words = texts = encode(cells)
        if all(word in _TRUTHS for word in words):
            return SpeltColumn(origin, np.array([_TRUTHS[word] for word in words])[codes], texts)
    return CellColumn(origin, cells, comma)
