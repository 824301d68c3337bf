"""The layouts in which a table or an array can give the entries of a `data`. The first that fits is used."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from logicover.data.columns import KeyColumn, Keys, NumberColumn, TextColumn, texts_of
from logicover.data.edges import edges_or_array
from logicover.data.entries import ById, ByPosition, Entries, of_sparse
from logicover.data.headers import is_like_a_cell, stands_for
from logicover.data.ids import IntegerIds, Positions
from logicover.data.instance import GRAPH
from logicover.data.lists import lists_in
from logicover.data.origin import counted, listed
from logicover.data.sets import BoundSet
from logicover.data.unread import Unread, are_ids, is_a_series, is_distinct
from logicover.data.values import Array, Frame, Single, Sparse, Value, describe
from logicover.errors import DataError
from logicover.syntax.statements import Data

_ENDS = {"from", "to", "source", "target"}


def entries_of(declared: Data, value: Value, given: Mapping[str, BoundSet]) -> Entries:
    """`given` holds the sets that have data of their own."""
    axes, sets = len(declared.sets), [given.get(name) for name in declared.sets]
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
        table = Unread(declared, value.prose() if value.prose and (axes == 1 or declared.columns) else value, sets)
        if (entries := next(filter(None, (read(table) for read in READINGS)), None)) is None:
            raise _fits_no_layout(table)
        return entries
    if declared.columns:
        raise DataError(
            f"`{declared.name}` names columns, but {value.origin.label} is {describe(value)}, which has none",
            help="give a table with a header, or leave out `columns`",
        )
    return of_sparse(declared, value) if isinstance(value, Sparse) else edges_or_array(declared, value, sets)


def _lists_nothing(declared: Data, value: Array | Sparse | Frame) -> bool:
    """Whether it is `{}`, or `[]` standing for a list of records."""
    if isinstance(value, Frame):
        return not value.names and not value.size
    return value.shape == (0,) and (len(declared.sets) > 1 or bool(declared.columns) or declared.default is not None)


def _object_of_lists(table: Unread) -> Entries | None:
    """`{"t1": ["a", "b"], "t2": ["b"]}`. With lists of one length it is a table too, and stays one if that fits."""
    frame, first = table.frame, table.sets[0]
    if frame.pairs is None or table.axes != 2 or table.declared.columns or table.names_a_set:
        return None
    kinds = {frame.pairs()[1].kind}
    if _ENDS & set(map(str.casefold, frame.names)) or not all(map(are_ids, frame.pairs(), table.sets)):
        return None
    as_lists = ById(frame, frame.pairs(), None, "lists of ids")
    if frame.flaw:
        return as_lists
    has_ids = bool(first) or is_a_series(frame.names) or bool(set(frame.names) & set(frame.pairs()[1].texts.words))
    if table.width not in (2, 3) or not all(are_ids(frame.at(axis), own) for axis, own in enumerate(table.sets)):
        are_flags = kinds == {"number"} and np.isin(frame.pairs()[1].numbers, (0, 1)).all() and frame.size > 2
        return as_lists if (has_ids or kinds == {"text"}) and not are_flags else None
    doubt = (
        f"{frame.origin.label} is read as a table with the columns {listed(frame.names)};"
        " if those are ids, each with a list, write it as a list of pairs, or in Python use `lc.relation(…)`"
    )
    return table.long(range(table.width), doubt) if has_ids or (kinds == {"text"} and table.width == 3) else None


def _short_header(table: Unread) -> Entries | None:
    """R leaves out the corner above its row names. Anything else with such a header has lost a name."""
    frame = table.frame
    if not frame.flaw:
        return None
    if frame.starts_unnamed and table.axes == 2 and not table.declared.columns and is_distinct(frame.at(0)):
        is_numeric = all(frame.at(position).kind == "number" for position in range(1, table.width))
        if table.has_ids_on_top(1) or (is_numeric and table.width > 3 and frame.at(0).kind == "text"):
            return table.matrix(frame.at(0), 1)
    raise frame.flaw


def _listed_columns(table: Unread) -> Entries | None:
    """`columns(from, to, km)`"""
    return table.long(list(map(table.frame.position, columns))) if (columns := table.declared.columns) else None


def _graph_or_relation(table: Unread) -> Entries | None:
    """An edge's value is its trait of the `data`'s name, or else its `weight`."""
    frame = table.frame
    if frame.nodes and table.axes == 2:
        traits = [frame.names.index(name) for name in (table.declared.name, "weight") if name in frame.names[2:]]
        return replace(table.long([0, 1, *traits[:1]]), form=GRAPH)
    return table.long(range(table.width)) if frame.ids_first and table.width - table.axes in (0, 1) else None


def _prose(table: Unread) -> Entries | None:
    if table.frame.is_prose and table.axes > 1:
        raise DataError(
            f"{table.frame.origin.label} is read as prose, as its rows do not split evenly into cells",
            help="give each row the same count of cells, with a separator even for a blank one",
        )
    return None


def _column_of_lists(table: Unread) -> Entries | None:
    """A key and its list of ids on each row."""
    if table.axes != 2 or table.width != 2 or all(lists_in(partial(table.frame.at, p)) is None for p in (1, 0)):
        return None
    first, second = table.named(range(2))
    return table.long((1, 0) if first == 1 or second == 0 else (0, 1))


def _comment_for_a_header(table: Unread) -> Entries | None:
    """`# a b` above numbers names the columns or merely describes them."""
    frame = table.frame
    if frame.commented and frame.bare and None in table.named(range(table.width)):
        return entries_of(table.declared, frame.bare(), {own.name: own for own in table.sets if own})
    return None


def _named_columns(table: Unread) -> Entries | None:
    """A column that is named after each set, wherever it stands."""
    frame = table.frame
    positions = [position for position in table.named(range(table.width)) if position is not None]
    others = [p for p in range(table.width) if p not in positions and not (p == 0 and frame.is_index(0))]
    own = [position for position in others if stands_for(frame.names[position], table.declared.name)]
    if len(positions) < table.axes or table.width == 1 or len(values := own or others) > 1:
        return None
    in_order = [p for p in range(table.width) if p in positions or p in values]
    if not all(are_ids(frame.at(p), own) for p, own in zip(positions, table.sets, strict=True) if own):
        return None if in_order != positions + values else table.long(in_order)  # the ids outweigh the names
    return None if table.axes == 1 and frame.indexed else table.long(positions + values)


def _with_row_numbers(table: Unread) -> Entries | None:
    """R and pandas save the numbers of the rows, under a blank name."""
    frame, width, axes = table.frame, table.width - 1, table.axes
    if not (frame.indexed or frame.starts_unnamed) or not width:
        return None
    first, index = table.sets[0], frame.at(0)
    are_numbers = frame.starts_unnamed and index.kind == "number"
    if axes == width == 1:
        if first is None or frame.size != first.size:
            return None
        if frame.indexed and isinstance(first.own_ids, Positions):
            is_incidental = are_numbers or not isinstance(index.keys.ids, IntegerIds)
        else:
            counts = frame.indexed or (
                are_numbers and (np.diff(index.numbers) == 1).all() and index.numbers[0] in (0, 1)
            )
            is_incidental = are_numbers and counts and not are_ids(index, first)
        return ByPosition(frame, (frame.size,), frame.at(1), columns=frame.names[1:]) if is_incidental else None
    if not are_numbers or width not in (axes, axes + 1):
        return None
    if axes == 2 and (all(name.isdigit() for name in frame.names[1:]) or table.has_ids_on_top(1)):
        return None
    if axes == 2 and not frame.indexed and table.sets[1] is None:
        kinds = [frame.at(position).kind for position in range(1, table.width)]
        if not (kinds == ["text", "text", "number"] or ("text" in kinds[:2] and len(set(kinds)) > 1)):
            is_likely = all(are_ids(frame.at(position), None) for position in (1, 2))
            is_likely &= not is_a_series(frame.names[1:])
            doubt = (
                f"{frame.origin.label} is read as a matrix with {listed(frame.names[1:])} along the top;"
                f" if its first column only numbers the rows, add `columns({', '.join(frame.names[1:])})`"
            )
            return table.matrix(index, 1, doubt if is_likely else None)
    return table.long(range(1, table.width))


def _blank_corner(table: Unread) -> Entries | None:
    """Ids down the side and along the top."""
    frame = table.frame
    return table.matrix(frame.at(0), 1) if table.axes == 2 and (frame.indexed or frame.starts_unnamed) else None


def _ids_on_top(table: Unread) -> Entries | None:
    """A matrix whose rows go by position, as `to_csv(index=False)` leaves one."""
    frame, (first, *_), declared = table.frame, table.sets, table.declared
    if table.axes != 2 or table.width < 2 or table.names_a_set:
        return None
    if any(frame.at(position).kind != "number" for position in range(table.width)):
        return None
    is_square = frame.size == table.width and declared.sets[0] == declared.sets[1]
    if not (is_known := table.has_ids_on_top(0)) and table.sets[1] is not None:
        return None
    cells = np.column_stack([frame.at(position).numbers for position in range(table.width)]) if is_square else None
    is_evident = (
        cells is not None
        and len(set(cells.diagonal())) == 1
        and (table.width > 3 or (table.width == 3 and (cells == cells.T).all()))
    )
    are_flags = table.width > 3 and all(np.isin(frame.at(p).numbers, (0, 1)).all() for p in range(table.width))
    if not (is_known or is_evident or are_flags or (table.width > 3 and not are_ids(frame.at(0), None))):
        return None
    if is_square:
        return table.matrix(TextColumn(frame.origin, texts_of(frame.names)), 0)
    if declared.sets[0] == declared.sets[1] or (first and first.size != frame.size):
        return None
    ids = first.own_ids if first else Positions(frame.size)
    return table.matrix(KeyColumn(frame.origin, Keys(np.arange(frame.size), ids)), 0)


def _labelled_corner(table: Unread) -> Entries | None:
    """A matrix whose first column has a name. With few columns, only its ids can tell it from a long table."""
    frame = table.frame
    if table.axes != 2 or table.width < 2 or not frame.size or not is_distinct(side := frame.at(0)):
        return None
    if table.has_ids_on_top(1) and (table.width > 3 or not are_ids(frame.at(1), table.sets[1]) or not table.sets[1]):
        return table.matrix(side, 1) if table.width > 2 or table.sets[1] else None
    named, kinds = table.named(range(table.width)), {frame.at(p).kind for p in range(1, table.width)}
    if table.width < 4 or table.sets[1] or named[1] is not None or len(kinds) > 1 or len(set(table.declared.sets)) < 2:
        return None
    is_plain = named[0] == 0 or (kinds == {"number"} and side.kind == "text") or is_a_series(frame.names[1:])
    return table.matrix(side, 1) if is_plain else None


def _one_column(table: Unread) -> Entries | None:
    """A value for each element, in order."""
    frame = table.frame
    return (
        ByPosition(frame, (frame.size,), frame.at(0), columns=frame.names) if table.width == table.axes == 1 else None
    )


def _no_header(table: Unread) -> Entries | None:
    """A long table's names are seldom read, so one that was saved with none would lose its first entry unnoticed."""
    frame, axes = table.frame, table.axes
    if not frame.unheaded or frame.commented or table.width not in (axes, axes + 1):
        return None

    def is_id(axis: int) -> bool:
        own, name = table.sets[axis], frame.names[axis]
        twins = [k for k in range(axes) if table.declared.sets[k] == table.declared.sets[axis]]
        return bool(own.find([name])[0] >= 0) if own else any(name in frame.at(k).texts.words for k in twins)

    # Single letters are fair names for columns of ids, whatever those are.
    ids = [is_id(axis) and (len(frame.names[axis]) > 1 or frame.is_spaced) for axis in range(axes)]
    alike = [is_like_a_cell(name, frame.at(position)) for position, name in enumerate(frame.names)]
    signs = [one or other for one, other in zip(ids, alike, strict=False)]
    has_number = table.width > axes and frame.at(axes).kind == "number"
    is_value = has_number and (alike[axes] or (any(map(is_id, range(axes))) and frame.names[axes].isdecimal()))
    if has_number:
        is_entry = is_value and (any(signs) or any(map(is_id, range(axes))) or frame.is_spaced)
    else:
        is_entry = all(signs) or (any(ids) and frame.is_spaced)
    if is_entry:
        return replace(table, frame=frame.unheaded()).long(range(table.width))
    message = f"the header of {frame.origin.label} looks like one of its rows: {listed(frame.names)}"
    if is_value:
        raise DataError(message, help="start the file with one row of names, or name them in `columns(…)`")
    doubt = f"{message}; if it is one, start the file with a row of names"
    return table.long(range(table.width), doubt) if any(signs) and not has_number else None


def _by_position(table: Unread) -> Entries | None:
    """A column of ids for each set, in order, and perhaps one of values."""
    if table.width not in (table.axes, table.axes + 1):
        return None
    return table.long(range(table.width), _named_otherwise(table) or _like_a_matrix(table) or _decimal_ids(table))


def _named_otherwise(table: Unread) -> str | None:
    for axis, position in enumerate(table.named(range(table.width))):
        if position not in (None, axis) and not table.sets[axis]:
            return (
                f"{table.frame.at(axis).label} is read as `{table.declared.sets[axis]}`, though another is named so;"
                " if that is wrong, list them in the order of the sets, in `columns(…)`"
            )
    return None


def _decimal_ids(table: Unread) -> str | None:
    for axis, name in enumerate(table.declared.sets):
        if not table.sets[axis] and (column := table.frame.at(axis)).kind == "number" and not are_ids(column, None):
            return f"{column.label} has decimals, but is read as ids of `{name}`; if it is not, add `columns(…)`"
    return None


def _like_a_matrix(table: Unread) -> str | None:
    frame, sets = table.frame, table.declared.sets
    if table.axes != 2 or table.sets[1] or sets[0] == sets[1] or table.named(range(table.width))[1] or frame.size < 2:
        return None
    cells = [frame.at(position) for position in range(1, table.width)]
    if not is_distinct(frame.at(0)) or any(column.kind != "number" for column in cells):
        return None
    if table.width == 2 and not np.isin(cells[0].numbers, (0, 1)).all():
        return None
    return (
        f"{cells[0].label} is read as ids of `{sets[1]}`;"
        " if the table is a matrix, leave its first header cell blank, and if not, add `columns(…)`"
    )


READINGS: tuple[Callable[[Unread], Entries | None], ...] = (
    _object_of_lists,
    _short_header,
    _listed_columns,
    _graph_or_relation,
    _prose,
    _column_of_lists,
    _comment_for_a_header,
    _named_columns,
    _with_row_numbers,
    _blank_corner,
    _ids_on_top,
    _labelled_corner,
    _one_column,
    _no_header,
    _by_position,
)


def _fits_no_layout(table: Unread) -> DataError:
    declared, frame = table.declared, table.frame
    keys = ", ".join(name.lower() for name in declared.sets)
    matrix = ", or leave the first header cell blank for a matrix" if table.axes == 2 else ""
    return DataError(
        f"`{declared.name}` takes {counted(table.axes, 'column')} of ids and at most one of values, but"
        f" {frame.origin.label} has {counted(table.width, 'column')}: {listed(frame.names)}",
        help=f"name the ones to read, as in `columns({keys}, value)`{matrix}",
    )
