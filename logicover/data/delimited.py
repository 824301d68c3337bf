"""CSV, TSV and `.dat` files. Arrow splits the rows into strings, and a column is converted only when it is read."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from logicover.data.arrow import mask_of, to_numpy
from logicover.data.cells import CellColumn, DecimalComma, unguarded
from logicover.data.layout import Layout, Row, filled_rows, find_layout, lines_of
from logicover.data.origin import Origin, counted
from logicover.data.text import read_utf8
from logicover.data.values import Array, Frame
from logicover.errors import DataError

_TOTALS = ("total", "totals", "grand total", "sum")


def read_delimited(file: str) -> Frame | Array:
    content = read_utf8(file)
    layout = find_layout(content, file)
    _refuse_open_quote(content, layout, file)
    table = _without_blank_rows(_split(content, layout, file))
    header = list(map(unguarded, layout.rows[0].cells)) if layout.has_header else []
    names = (header + [""] * layout.width)[: layout.width]
    kept = [position for position, name in enumerate(names) if name or not _is_padding(table, position)]
    if not kept:
        raise DataError("no cell is filled", file=file)
    origin = replace(Origin.of_file(file), locate=lambda row: _locate(content, layout, row))
    comma = _decimal_comma(layout)
    padded_quotes = b'"' in content and b' "' in content

    def column(position: int, where: Origin) -> CellColumn:
        return CellColumn(where, table.column(position), comma, padded_quotes)

    if not layout.has_header:
        columns = [column(position, origin.part(f"column {position + 1}")) for position in range(kept[0], kept[-1] + 1)]
        _require_numbers(columns)
        return Array.of_columns(origin, columns)
    own = tuple(names[position] for position in kept)
    frame = Frame(origin, table.num_rows, own, lambda i: column(kept[i], origin.column(own[i])))
    if frame.size > 2 and table.column(kept[0])[-1].as_py().strip(" :").casefold() in _TOTALS:
        _refuse_totals(frame)
    return frame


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
    block_size = min(max(1 << 22, layout.width << 14), 1 << 28)
    # An Arrow thread that lets go of a Python object while the interpreter exits aborts the process. So the bytes
    # are copied to Arrow's own memory, and the parser, which holds the row handler, stays on this thread.
    body = pa.allocate_buffer(len(content) - start)
    pa.FixedSizeBufferWriter(body).write(memoryview(content)[start:])
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, block_size=block_size, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=b'"' in content,
                invalid_row_handler=lambda row: "skip" if blank_row.fullmatch(row.text) else "error",
            ),
            pyarrow.csv.ConvertOptions(column_types=schema, check_utf8=False),
        )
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


def _refuse_open_quote(content: bytes, layout: Layout, file: str) -> None:
    """Arrow lets a quote that is never closed swallow the rest of the file."""
    if b'"' not in content or content.count(b'"') % 2 == 0:
        return
    reader = csv.reader(lines_of(content), delimiter=layout.separator, strict=True)
    line = 1
    try:
        for _ in reader:
            line = reader.line_num + 1
    except csv.Error:
        raise DataError("a quote in this row is never closed", file=file, line=line) from None


def _are_blank(cells: Any) -> np.ndarray:
    return (to_numpy(pc.binary_length(cells), np.int32) == 0) | to_numpy(pc.utf8_is_space(cells), bool)


def _without_blank_rows(table: Any) -> Any:
    blank = np.ones(table.num_rows, bool)
    for cells in table.itercolumns():
        blank &= _are_blank(cells)
        if not blank.any():
            return table
    return table.filter(mask_of(~blank))


def _is_padding(table: Any, position: int) -> bool:
    """Whether an unnamed column is blank throughout. With no rows, the first may still be a matrix's corner."""
    cells = table.column(position)
    if not table.num_rows:
        return position > 0
    return bool(_are_blank(cells[:1]).all() and _are_blank(cells).all())


def _refuse_totals(frame: Frame) -> None:
    """A last row that is labelled as a total, and is one, would otherwise become an element."""
    for column in map(frame.at, range(1, len(frame.names))):
        if column.kind != "number" or not np.isfinite(total := column.numbers[-1]) or not total:
            continue
        if np.isclose(np.nansum(column.numbers[:-1]), total, rtol=1e-4):
            raise DataError(f"{column.place(frame.size - 1)} is the total of the rows above", help="remove that row")


def _require_numbers(columns: list[CellColumn]) -> None:
    try:
        for column in columns:
            _ = column.numbers
    except DataError as error:
        hint = "a file whose first row is all numbers is read as an array; give a table a header of names"
        raise DataError(error.message, help=error.help or hint) from None
