"""CSV, TSV and `.dat` files. A column stays as it is spelt until it is read as numbers or as ids."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa

from logicover.data.cells import CellColumn, DecimalComma, ParsedColumn, unguarded
from logicover.data.columns import BaseColumn
from logicover.data.grid import has_full_column, value_of_grid
from logicover.data.layout import Layout, Row, filled_rows, find_layout, lines_of
from logicover.data.origin import Origin, counted
from logicover.data.quoting import quoting_of
from logicover.data.splitting import Body, read_buffer
from logicover.data.values import Array, Frame
from logicover.errors import DataError


def read_delimited(file: str) -> Frame | Array:
    content = read_buffer(file)
    layout = find_layout(content, file)
    body = Body(content, layout)
    if body.quoting.unbalanced or (not body.is_large and quoting_of(content).unbalanced):
        _refuse_open_quote(content, layout, file)
    spelt = partial(CellColumn, comma=_decimal_comma(layout), exported=True)

    def strings() -> Any:
        try:
            return body.strings
        except pa.ArrowInvalid as error:
            raise _ragged(content, layout, file, error) from None

    def column(where: Origin, table: Any, position: int) -> BaseColumn:
        cells = table.column(position)
        if cells.type == pa.string():
            return spelt(where, cells)
        return ParsedColumn(where, cells, lambda: spelt(where, strings().column(position)))

    # Decimals are seldom ids, and parsing them while splitting takes half the time of doing so afterwards.
    numeric = layout.decimal_columns if body.is_large else set()
    table = body.with_numbers(numeric) if numeric else None
    if table is None or not has_full_column(table):
        table = strings()
    header = list(map(unguarded, layout.rows[0].cells)) if layout.has_header else None
    origin = replace(Origin.of_file(file), locate=lambda row: _locate(content, layout, row))
    return value_of_grid(table, header, origin, column)


def _decimal_comma(layout: Layout) -> DecimalComma:
    if layout.has_decimal_commas:
        return DecimalComma.SEEN
    return DecimalComma.ALLOWED if layout.separator == ";" else DecimalComma.REFUSED


def _data_rows(content: Any, layout: Layout) -> Iterator[Row]:
    """A slow second pass, only to give a message its line."""
    return islice(filled_rows(content, layout.separator), len(layout.titles) + layout.has_header, None)


def _locate(content: Any, layout: Layout, row: int) -> str:
    found = next(islice(_data_rows(content, layout), row, None), None)
    return f"row {row + 1}" + (f" (line {found.line})" if found else "")


def _ragged(content: Any, layout: Layout, file: str, error: Exception) -> DataError:
    width = layout.width
    row = next((row for row in _data_rows(content, layout) if len(row.cells) != width), None)
    if row is None:
        hint = "a cell's opening quote must directly follow the separator"
        return DataError(f"the rows cannot be split into cells: {error}", file=file, help=hint)
    model = "the header" if layout.has_header and len(layout.rows[0].cells) == width else "the first row"
    long = len(row.cells) > width
    return DataError(
        f"this row has {counted(len(row.cells), 'cell')}, but {model} has {width}",
        file=file,
        line=row.line,
        help=f"put quotes around a cell that holds {layout.separator!r}"
        if long
        else "fill in the row or remove it; a blank cell still needs its separator",
    )


def _refuse_open_quote(content: Any, layout: Layout, file: str) -> None:
    """Arrow lets a quote that is never closed swallow the rest of the file."""
    reader = csv.reader(lines_of(content), delimiter=layout.separator, strict=True)
    line = 1
    try:
        for _ in reader:
            line = reader.line_num + 1
    except csv.Error:
        raise DataError("a quote in this row is never closed", file=file, line=line) from None
