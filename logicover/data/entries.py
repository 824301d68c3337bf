"""How a value supplies the entries of a `data`: by position along axes, or by ids."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from logicover.data.columns import BaseColumn, NumberColumn, TextColumn, VectorColumn, is_numeral, texts_of
from logicover.data.ids import IntegerIds, Positions, locate
from logicover.data.origin import Origin, counted, listed
from logicover.data.sets import BoundSet
from logicover.data.values import Array, Frame, Single, Sparse, Value, describe
from logicover.data.views import Flattened
from logicover.errors import DataError
from logicover.syntax.statements import Data


@dataclass(frozen=True)
class ByPosition:
    """`values` are in row-major order over `shape`: all of them, or those whose ranks are in `stored`."""

    source: Value
    shape: tuple[int, ...]
    values: BaseColumn
    stored: np.ndarray | None = None


@dataclass(frozen=True)
class ById:
    """A column of ids for each set. In a long table they run beside the values; in a matrix they are its edges."""

    source: Value
    keys: tuple[BaseColumn, ...]
    values: BaseColumn | None  # None for a relation
    matrix: bool = False


Entries = ByPosition | ById


def entries_of(declared: Data, value: Value, given: Mapping[str, BoundSet]) -> Entries:
    """`given` holds the sets that have data of their own."""
    axes = len(declared.sets)
    if isinstance(value, Single):
        raise DataError(
            f"`{declared.name}` takes an array or a table, but {value.origin.label} is a single value",
            help=f"for one value, declare `param {declared.name}`",
        )
    if _lists_nothing(declared, value):
        nothing = NumberColumn(value.origin, np.empty(0))
        has_values = len(declared.columns) > axes if declared.columns else declared.default is not None
        return ById(value, (nothing,) * axes, nothing if has_values else None)
    if isinstance(value, Frame):
        return _of_frame(declared, value, given)
    if declared.columns:
        raise DataError(
            f"`{declared.name}` names columns, but {value.origin.label} is {describe(value)}, which has none",
            help="give a table with a header, or leave out `columns`",
        )
    if isinstance(value, Sparse):
        return _of_sparse(declared, value)
    return _of_array(declared, value)


def _lists_nothing(declared: Data, value: Array | Sparse | Frame) -> bool:
    """Whether it is `{}`, or `[]` standing for a list of records."""
    if isinstance(value, Frame):
        return not value.names and not value.size
    return value.shape == (0,) and (len(declared.sets) > 1 or bool(declared.columns) or declared.default is not None)


def _of_array(declared: Data, array: Array) -> ByPosition:
    axes, shape = len(declared.sets), array.shape
    if len(shape) == axes:
        return ByPosition(array, shape, array.entries)
    if array.saved_shape and len(array.saved_shape) == axes:
        return ByPosition(array, array.saved_shape, array.entries)
    if len(shape) == axes + 1:
        # Texts have no vectors; asking for their numbers raises the error that places one.
        vectors = array.vectors or VectorColumn(array.origin, array.entries.numbers.reshape(-1, shape[-1] or 1))
        return ByPosition(array, shape[:-1], vectors)
    if axes == 2 and len(shape) == 1 and array.origin.file and array.entries.spelt:
        return ByPosition(array, (shape[0], 1), array.entries)  # A file of one column cannot show its second axis.
    raise _wrong_axes(declared, array)


def _of_sparse(declared: Data, sparse: Sparse) -> ByPosition:
    axes, shape, origin = len(declared.sets), sparse.shape, sparse.origin
    if axes == 1 and len(shape) == 2:
        return ByPosition(sparse, shape[:1], VectorColumn(origin.indexed(shape[:1]), sparse.matrix))
    if len(shape) != axes:
        raise _wrong_axes(declared, sparse)
    entries = sparse.matrix.tocoo(copy=False)
    stored = ranks(declared, entries.coords, shape)
    locate_rank = origin.indexed(shape).locate
    cells = Origin(origin.label, origin.file, lambda row: locate_rank(int(stored[row])))
    return ByPosition(sparse, shape, NumberColumn(cells, entries.data), stored)


def ranks(declared: Data, positions: tuple[np.ndarray, ...], shape: tuple[int, ...]) -> np.ndarray:
    """The row-major rank of each tuple of positions, which broadcast against each other."""
    if np.prod(shape, dtype=np.float64) >= 2.0**63:
        raise DataError(f"`{declared.name}` is over sets so large that its entries cannot be numbered in 64 bits")
    rank = positions[0].astype(np.int64, copy=False)
    for along, size in zip(positions[1:], shape[1:], strict=True):
        rank = rank * size + along
    return rank.reshape(-1)


def _wrong_axes(declared: Data, value: Array | Sparse) -> DataError:
    return DataError(
        f"`{declared.name}` is over {counted(len(declared.sets), 'set')},"
        f" but {value.origin.label} is {describe(value)}",
        help="an array has an axis for each set, and a dense one may have one more for vectors",
    )


def _of_frame(declared: Data, frame: Frame, given: Mapping[str, BoundSet]) -> Entries:
    axes, positions = len(declared.sets), list(range(len(frame.names)))
    if declared.columns:
        positions = [frame.position(name) for name in declared.columns]
    elif frame.indexed and _index_is_incidental(declared, frame, given):
        positions = positions[1:]
    elif axes == 2 and (frame.indexed or frame.starts_unnamed):
        return _of_matrix(frame)
    if len(positions) not in (axes, axes + 1):
        keys = ", ".join(name.lower() for name in declared.sets)
        matrix = ", or leave the first header cell blank for a matrix" if axes == 2 else ""
        raise DataError(
            f"`{declared.name}` takes {counted(axes, 'column')} of ids and at most one of values, but"
            f" {frame.origin.label} has {counted(len(positions), 'column')}: {listed(frame.names)}",
            help=f"name the ones to read, as in `columns({keys}, value)`{matrix}",
        )
    columns = [frame.at(position) for position in positions]
    if len(columns) == 1 and not declared.columns:
        return ByPosition(frame, (frame.size,), columns[0])
    if frame.header_is_a_row and not declared.columns:
        _refuse_entry_as_header(frame, declared, given)
    return ById(frame, tuple(columns[:axes]), columns[axes] if len(columns) > axes else None)


def _refuse_entry_as_header(frame: Frame, declared: Data, given: Mapping[str, BoundSet]) -> None:
    """A long table's names are never read, so one that was saved with none would lose its first entry unnoticed."""

    def is_id(axis: int) -> bool:
        own, name = given.get(declared.sets[axis]), frame.names[axis]
        return bool((own.own_ids if own else frame.at(axis).keys.ids).find_words([name])[0] >= 0)

    axes, last = len(declared.sets), frame.names[-1].replace(",", ".")
    if len(frame.names) > axes:
        # A year is a fair name for the values, and pandas calls an unnamed column 0.
        is_entry = is_numeral(last) and (not re.fullmatch("0|(19|20)[0-9]{2}", last) or any(map(is_id, range(axes))))
    else:
        # So are letters for the ids, whatever those are.
        is_entry = all(len(name) > 1 for name in frame.names) and all(map(is_id, range(axes)))
    if is_entry:
        raise DataError(
            f"the header of {frame.origin.label} looks like one of its rows: {listed(frame.names)}",
            help="start the file with one row of names, and remove any repeats of it; or name them in `columns(…)`",
        )


def _index_is_incidental(declared: Data, frame: Frame, given: Mapping[str, BoundSet]) -> bool:
    """Whether a data frame's index holds no ids of the first set, like the row numbers that a filter leaves."""
    axes, width = len(declared.sets), len(frame.names) - 1
    first, last = given.get(declared.sets[0]), given.get(declared.sets[-1])
    row_numbers = not frame.names[0] and frame.at(0).kind == "number"
    if axes == 1 and width == 1:
        if first is None:
            return False
        if isinstance(first.own_ids, Positions):
            return frame.size == first.size and (row_numbers or not isinstance(frame.at(0).keys.ids, IntegerIds))
        return (
            row_numbers and frame.size == first.size and bool((locate(frame.at(0).keys.ids, first.own_ids) < 0).any())
        )
    if axes == 2 and all(name.isdigit() for name in frame.names[1:]):
        return False
    heads_are_ids = axes == 2 and last is not None and bool((last.find(frame.names[1:]) >= 0).all())
    return row_numbers and width in (axes, axes + 1) and not heads_are_ids


def _of_matrix(frame: Frame) -> ById:
    header = Origin(f"the header of {frame.origin.label}", frame.origin.file, lambda column: f"column {column + 2}")
    edges = (frame.at(0), TextColumn(header, texts_of(frame.names[1:])))
    cells = Flattened(frame.origin, [frame.at(position) for position in range(1, len(frame.names))])
    return ById(frame, edges, cells, matrix=True)
