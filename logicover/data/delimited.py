"""CSV, TSV and `.dat` files. Arrow splits the rows into strings, and a column is converted only when it is read."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from logicover.data.cells import CellColumn, DecimalComma, unguarded
from logicover.data.grid import value_of_grid
from logicover.data.layout import Layout, Row, filled_rows, find_layout, lines_of
from logicover.data.origin import Origin, counted
from logicover.data.text import read_utf8
from logicover.data.values import Array, Frame
from logicover.errors import DataError


def read_delimited(file: str) -> Frame | Array:
    content = read_utf8(file)
    layout = find_layout(content, file)
    _refuse_open_quote(content, layout, file)
    header = list(map(unguarded, layout.rows[0].cells)) if layout.has_header else None
    origin = replace(Origin.of_file(file), locate=lambda row: _locate(content, layout, row))
    column = partial(CellColumn, comma=_decimal_comma(layout), exported=True)
    return value_of_grid(_split(content, layout, file), header, origin, column)


def _decimal_comma(layout: Layout) -> DecimalComma:
    if layout.has_decimal_commas:
        return DecimalComma.SEEN
    return DecimalComma.ALLOWED if layout.separator == ";" else DecimalComma.REFUSED


def _split(content: bytes, layout: Layout, file: str) -> Any:
    """The rows below the header, as a table of strings."""
    names = [str(position) for position in range(layout.width)]
    schema = pa.schema([(name, pa.string()) for name in names])
    start = sum(len(line.encode()) for line in islice(lines_of(content), layout.lines_before_data))
    if start == len(content):
        return pa.Table.from_batches([], schema)
    blank_row = re.compile(rf'[\s"{layout.separator}]*')
    # A row must fit in a block, and each block costs some work for every column.
    block_size = min(max(1 << 20, layout.width << 14), 1 << 28)
    # An Arrow thread that lets go of a Python object while the interpreter exits aborts the process. So the bytes
    # are copied to Arrow's own memory, and a parser that holds a row handler stays on this thread.
    body = pa.allocate_buffer(len(content) - start)
    pa.FixedSizeBufferWriter(body).write(memoryview(content)[start:])

    is_quoted = content.find(b'"', start) >= 0

    def read(handler: Callable[[Any], str] | None, block_size: int) -> Any:
        return pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, block_size=block_size, use_threads=handler is None),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator, newlines_in_values=is_quoted, invalid_row_handler=handler
            ),
            pyarrow.csv.ConvertOptions(column_types=schema, check_utf8=False),
        )

    if len(body) > block_size:
        with suppress(pa.ArrowInvalid):
            return read(None, block_size)
    try:
        return read(lambda row: "skip" if blank_row.fullmatch(row.text) else "error", 4 * block_size)
    except pa.ArrowInvalid as error:
        raise _ragged(content, layout, file, error) from None


def _data_rows(content: bytes, layout: Layout) -> Iterator[Row]:
    """A slow second pass, only to give a message its line."""
    return islice(filled_rows(content, layout.separator), len(layout.titles) + layout.has_header, None)


def _locate(content: bytes, layout: Layout, row: int) -> str:
    found = next(islice(_data_rows(content, layout), row, None), None)
    return f"row {row + 1}" + (f" (line {found.line})" if found else "")


def _ragged(content: bytes, layout: Layout, file: str, error: Exception) -> DataError:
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


def _count_quotes(content: bytes) -> int:
    """Several times faster than `bytes.count`."""
    codes, block = np.frombuffer(content, np.uint8), 1 << 18
    return sum(int(np.count_nonzero(codes[at : at + block] == ord('"'))) for at in range(0, len(codes), block))


def _refuse_open_quote(content: bytes, layout: Layout, file: str) -> None:
    """Arrow lets a quote that is never closed swallow the rest of the file."""
    if b'"' not in content or _count_quotes(content) % 2 == 0:
        return
    reader = csv.reader(lines_of(content), delimiter=layout.separator, strict=True)
    line = 1
    try:
        for _ in reader:
            line = reader.line_num + 1
    except csv.Error:
        raise DataError("a quote in this row is never closed", file=file, line=line) from None
