"""The cells below a header, from a delimited file or a sheet, as a table or an array."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logicover.data.arrow import integers_of, mask_of, strings_of, to_numpy
from logicover.data.columns import BaseColumn, is_numeral
from logicover.data.origin import Origin
from logicover.data.values import Array, Frame
from logicover.errors import DataError

_TOTALS = ("total", "totals", "grand total", "sum")


def value_of_grid(
    table: Any,
    header: Sequence[str] | None,
    origin: Origin,
    column_of: Callable[[Origin, Any, int], BaseColumn],
    strings: Callable[[], Any],
) -> Frame | Array:
    """`table` is its `strings`, or may hold floats if no row is blank. `column_of` reads the one at a position."""
    table = _without_blank_rows(table)
    names = [*(header or ()), *[""] * table.num_columns][: table.num_columns]
    kept = [position for position, name in enumerate(names) if name or not _is_padding(table, position)]
    if not kept:
        raise DataError("no cell is filled", file=origin.file)

    def bare() -> Array:
        span = range(kept[0], kept[-1] + 1)
        columns = [column_of(origin.part(f"column {position + 1}"), table, position) for position in span]
        _require_numbers(columns)
        return Array.of_columns(origin, columns)

    def unheaded() -> Frame:
        rows = _without_blank_rows(strings())
        whole = pa.concat_tables(
            [pa.Table.from_arrays([strings_of([name]) for name in names], schema=rows.schema), rows]
        )
        where = replace(origin, locate=lambda row: origin.locate(row - 1) if row else "the first row")
        own = tuple(f"column {position + 1}" for position in kept)
        return Frame(where, whole.num_rows, own, lambda i: column_of(where.part(own[i]), whole, kept[i]))

    if header is None:
        return bare()
    own = tuple(names[position] for position in kept)
    frame = Frame(origin, table.num_rows, own, lambda i: column_of(origin.column(own[i]), table, kept[i]))
    if frame.size > 2 and str(table.column(kept[0])[-1].as_py()).strip(" :").casefold() in _TOTALS:
        _refuse_totals(frame)
    _refuse_second_header(table, names, origin)
    is_numeric = frame.size and all(is_numeral(str(cells[0].as_py()).strip()) for cells in table.itercolumns())
    return replace(frame, unheaded=unheaded, bare=bare if is_numeric else None)


def _refuse_second_header(table: Any, names: Sequence[str], origin: Origin) -> None:
    """Files that were joined end to end keep a header each. Single letters could be a row of ids."""
    if len(names) < 2 or max(map(len, names)) < 2 or any(cells.type != pa.string() for cells in table.itercolumns()):
        return
    rows = np.arange(table.num_rows)
    for name, cells in zip(names, table.itercolumns(), strict=True):
        cells = cells if len(rows) == table.num_rows else cells.take(integers_of(rows))
        if not len(rows := rows[to_numpy(pc.equal(cells, strings_of([name])[0]), bool)]):
            return
    if not any(map(is_numeral, names)):
        raise DataError(f"{origin.place(rows[0])} repeats the header", help="remove that row")


def _are_blank(cells: Any) -> np.ndarray:
    return (to_numpy(pc.binary_length(cells), np.int32) == 0) | to_numpy(pc.utf8_is_space(cells), bool)


def _without_blank_rows(table: Any) -> Any:
    if any(cells.type != pa.string() for cells in table.itercolumns()):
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
