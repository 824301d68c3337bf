"""The cells below a header, from a delimited file or a sheet, as a table or an array."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logicover.data.arrow import bytes_of, mask_of, to_numpy
from logicover.data.columns import BaseColumn
from logicover.data.origin import Origin
from logicover.data.values import Array, Frame
from logicover.errors import DataError

_TOTALS = ("total", "totals", "grand total", "sum")


def value_of_grid(
    table: Any, header: Sequence[str] | None, origin: Origin, column_of: Callable[[Origin, Any, int], BaseColumn]
) -> Frame | Array:
    """`table` holds strings, and may hold floats if it has a full column. `column_of` reads the one at a position."""
    table = _without_blank_rows(table)
    names = [*(header or ()), *[""] * table.num_columns][: table.num_columns]
    kept = [position for position, name in enumerate(names) if name or not _is_padding(table, position)]
    if not kept:
        raise DataError("no cell is filled", file=origin.file)
    if header is None:
        span = range(kept[0], kept[-1] + 1)
        columns = [column_of(origin.part(f"column {position + 1}"), table, position) for position in span]
        _require_numbers(columns)
        return Array.of_columns(origin, columns)
    own = tuple(names[position] for position in kept)
    frame = Frame(
        origin, table.num_rows, own, lambda i: column_of(origin.column(own[i]), table, kept[i]), header_is_a_row=True
    )
    if frame.size > 2 and str(table.column(kept[0])[-1].as_py()).strip(" :").casefold() in _TOTALS:
        _refuse_totals(frame)
    return frame


def _are_blank(cells: Any) -> np.ndarray:
    return (to_numpy(pc.binary_length(cells), np.int32) == 0) | to_numpy(pc.utf8_is_space(cells), bool)


def has_full_column(table: Any) -> bool:
    """Whether it is quick to see that some column has no blank cell, and so that no row is blank."""
    floats = [cells for cells in table.itercolumns() if cells.type != pa.string()]
    strings = (cells for cells in table.itercolumns() if cells.type == pa.string())
    return any(not cells.null_count for cells in floats) or any(map(_is_plainly_filled, strings))


def _is_plainly_filled(cells: Any) -> bool:
    """Whether each cell starts with visible ASCII. Other bytes are negative as int8."""
    return all(
        (bounds[1:] > bounds[:-1]).all() and content.view(np.int8).take(bounds[:-1]).min() > ord(" ")
        for content, bounds in bytes_of(cells)
    )


def _without_blank_rows(table: Any) -> Any:
    if has_full_column(table):
        return table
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
    return cells.type == pa.string() and bool(_are_blank(cells[:1]).all() and _are_blank(cells).all())


def _refuse_totals(frame: Frame) -> None:
    """A last row that is labelled as a total, and is one, would otherwise become an element."""
    for column in map(frame.at, range(1, len(frame.names))):
        if column.kind != "number" or not np.isfinite(total := column.numbers[-1]) or not total:
            continue
        if np.isclose(np.nansum(column.numbers[:-1]), total, rtol=1e-4):
            raise DataError(f"{column.place(frame.size - 1)} is the total of the rows above", help="remove that row")


def _require_numbers(columns: list[BaseColumn]) -> None:
    try:
        for column in columns:
            _ = column.numbers
    except DataError as error:
        hint = "a file whose first row is all numbers is read as an array; give a table a header of names"
        raise DataError(error.message, help=error.help or hint) from None
