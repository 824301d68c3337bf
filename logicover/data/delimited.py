"""Delimited text, split by Arrow. A column stays as it is spelt until it is read as numbers or as ids.

An Arrow thread that lets go of a Python object while the interpreter exits aborts the process. So the bytes are in
Arrow's own memory, and a parser that holds a row handler stays on the calling thread.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.csv

from logicover.data.cells import CellColumn, DecimalComma, ParsedColumn, unguarded
from logicover.data.columns import BaseColumn
from logicover.data.grid import value_of_grid
from logicover.data.layout import Layout, Row, filled_rows, find_layout, lines_of, single_spaced, spaced_layout
from logicover.data.origin import Origin, counted
from logicover.data.text import read_utf8
from logicover.data.values import Array, Frame
from logicover.errors import DataError

_BLOCK = 1 << 20
_MISSING = ["", "NA", "N/A", "#N/A", "null", "NULL"]


def read_delimited(file: str) -> Frame | Array:
    """A column of texts may also be a table whose cells have spaces between them. Numbers can only be that."""
    text = read_utf8(file)
    layout = find_layout(text, file)
    if layout.width > 1 or (spaced := spaced_layout(text)) is None:
        return _Rows(text, layout, file).value()
    if spaced.is_numeric:
        return read_spaced(file)
    value = _Rows(text, layout, file).value()
    return replace(value, wider=cache(partial(read_spaced, file))) if isinstance(value, Frame) else value


def read_spaced(file: str) -> Frame | Array:
    """Of a file that has a `spaced_layout`."""
    text = single_spaced(read_utf8(file))
    layout = spaced_layout(text)
    assert layout
    return _Rows(text, layout, file).value()


class _Rows:
    """Those below the header."""

    def __init__(self, text: bytes, layout: Layout, file: str) -> None:
        self._layout, self._file, self._content = layout, file, pa.allocate_buffer(len(text))
        pa.FixedSizeBufferWriter(self._content).write(text)
        start = sum(len(line.encode()) for line in islice(lines_of(text), layout.lines_before_data))
        self._body, self._has_quotes = self._content[start:], text.find(b'"', start) >= 0
        if text.count(b'"', 0, start) % 2 or (self._has_quotes and text.count(b'"', start) % 2):
            self._refuse_open_quote()
        # A row must fit in a block, and each block costs some work for every column.
        self._block_size = min(max(_BLOCK, layout.width << 14), 1 << 28)

    def value(self) -> Frame | Array:
        layout = self._layout
        comma = DecimalComma.ALLOWED if layout.separator == ";" else DecimalComma.REFUSED
        spelt = partial(CellColumn, comma=DecimalComma.SEEN if layout.has_decimal_commas else comma, exported=True)

        def column(where: Origin, table: Any, position: int) -> BaseColumn:
            cells = table.column(position)
            if cells.type == pa.string():
                return spelt(where, cells)
            return ParsedColumn(where, cells, lambda: spelt(where, self._strings.column(position)))

        # Decimals are seldom ids, and parsing them while splitting takes half the time of doing so afterwards.
        table = self._quickly(layout.decimal_columns) if layout.decimal_columns else None
        if table is None or all(table.column(position).null_count for position in layout.decimal_columns):
            table = self._strings  # some row may be blank
        header = list(map(unguarded, layout.header)) if layout.has_header else None
        origin = replace(Origin.of_file(self._file), locate=self._locate)
        value = value_of_grid(table, header, origin, column, lambda: self._strings)
        if isinstance(value, Array):
            return value
        flaw = self._ragged_row(len(layout.rows[0].cells)) if layout.has_short_header else None
        is_settled = layout.has_row_numbers and (layout.separator != "," or self._has_quotes)
        return replace(
            value,
            flaw=None if is_settled else flaw,
            commented=layout.has_commented_header,
            is_spaced=layout.separator == " ",
        )

    @cached_property
    def _strings(self) -> Any:
        """A table of the cells as they are spelt."""
        if not len(self._body):
            return pa.Table.from_batches([], self._schema(()))
        if (table := self._quickly(())) is not None:
            return table
        no_row = re.compile(rf'[\s"{self._layout.separator}]*|#( .*)?')
        try:
            return self._read((), 4 * self._block_size, lambda row: "skip" if no_row.fullmatch(row.text) else "error")
        except pa.ArrowInvalid as error:
            hint = "a cell's opening quote must directly follow the separator"
            unplaced = DataError(f"the rows cannot be split into cells: {error}", file=self._file, help=hint)
            raise self._ragged_row(self._layout.width) or unplaced from None

    def _quickly(self, numeric: Collection[int]) -> Any:
        """A large table with floats at these positions, split on all threads; None if a row is out of the ordinary."""
        with suppress(pa.ArrowInvalid):
            return self._read(numeric, self._block_size, None) if len(self._body) > self._block_size else None

    def _schema(self, numeric: Collection[int]) -> Any:
        return pa.schema([(str(p), pa.float64() if p in numeric else pa.string()) for p in range(self._layout.width)])

    def _read(self, numeric: Collection[int], block_size: int, handler: Callable[[Any], str] | None) -> Any:
        schema, layout = self._schema(numeric), self._layout
        return pyarrow.csv.read_csv(
            pa.BufferReader(self._body),
            pyarrow.csv.ReadOptions(column_names=schema.names, block_size=block_size, use_threads=handler is None),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator, newlines_in_values=self._has_quotes, invalid_row_handler=handler
            ),
            pyarrow.csv.ConvertOptions(
                column_types=schema,
                check_utf8=False,
                null_values=_MISSING,
                decimal_point="," if layout.has_decimal_commas else ".",
            ),
        )

    def _rows(self) -> Any:
        """A slow second pass, only to give a message its line."""
        layout = self._layout
        rows = filled_rows(self._content, layout.separator)
        return (row for row in rows if row.line > layout.lines_before_data and not row.is_comment_among(layout.width))

    def _locate(self, row: int) -> str:
        found = next(islice(self._rows(), row, None), None)
        return f"row {row + 1}" + (f" (line {found.line})" if found else "")

    def _ragged_row(self, width: int) -> DataError | None:
        layout = self._layout
        row: Row | None = next((row for row in self._rows() if len(row.cells) != width), None)
        if row is None:
            return None
        model = "the header" if layout.has_header and len(layout.rows[0].cells) == width else "the first row"
        if layout.separator == " ":
            hint = "each row needs the same count of cells; name a covering instance's layout with `--format`"
        elif len(row.cells) > width:
            hint = f"put quotes around a cell that holds {layout.separator!r}"
        else:
            hint = "fill in the row or remove it; a blank cell still needs its separator"
        message = f"this row has {counted(len(row.cells), 'cell')}, but {model} has {width}"
        return DataError(message, file=self._file, line=row.line, help=hint)

    def _refuse_open_quote(self) -> None:
        """Arrow lets a quote that is never closed swallow the rest of the file."""
        reader = csv.reader(lines_of(self._content), delimiter=self._layout.separator, strict=True)
        line = 1
        try:
            for _ in reader:
                line = reader.line_num + 1
        except csv.Error:
            raise DataError("a quote in this row is never closed", file=self._file, line=line) from None
