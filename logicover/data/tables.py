"""Declared `data`, laid out over its sets."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from logicover.data.columns import BaseColumn, NumberColumn
from logicover.data.entries import ById, ByPosition, Entries, ranks
from logicover.data.ids import Positions, locate
from logicover.data.instance import Reading, Table
from logicover.data.origin import quoted
from logicover.data.sets import BoundSet
from logicover.data.values import Frame, dimensions
from logicover.data.views import Picked
from logicover.errors import DataError, suggest
from logicover.syntax.statements import Data

_MOST_IDS_TO_SEARCH = 5000


def bind_table(declared: Data, entries: Entries, sets: tuple[BoundSet, ...]) -> Table:
    shape = tuple(own.size for own in sets)
    if isinstance(entries, ByPosition):
        if entries.shape != shape:
            raise _wrong_shape(declared, entries, sets)
        values, keys = entries.values, entries.stored
    else:
        values, keys = _by_id(declared, entries, sets)
    if keys is not None and len(keys) == math.prod(shape):
        keys = None
    relation = isinstance(entries, ById) and entries.values is None
    reading = Reading(entries.source.origin.source, entries.layout, entries.columns)
    return Table(declared.name, sets, values, keys, declared.default, relation, reading)


def _wrong_shape(declared: Data, entries: ByPosition, sets: Sequence[BoundSet]) -> DataError:
    shape = tuple(own.size for own in sets)
    hint = None
    if entries.shape == shape[::-1]:
        turned = f"{declared.name}[{', '.join(declared.sets[::-1])}]"
        hint = f"axes match the sets in order: transpose it, or declare `{turned}`"
    elif isinstance(entries.source, Frame):
        column = entries.source.names[-1]
        hint = f"one column holds a value for each element in order; if it lists ids, add `columns({column})`"
    sizes = " and ".join(f"`{own.name}` has {own.size} ({own.source})" for own in dict.fromkeys(sets))
    return DataError(
        f"`{declared.name}` needs {dimensions(shape)} values, but {entries.source.origin.label} has"
        f" {dimensions(entries.shape)}: {sizes}",
        help=hint,
    )


def _by_id(declared: Data, entries: ById, sets: Sequence[BoundSet]) -> tuple[BaseColumn, np.ndarray]:
    """The values in order of their keys, and those keys, each once."""
    shape = tuple(own.size for own in sets)
    positions = [_positions(column, own, entries) for column, own in zip(entries.keys, sets, strict=True)]
    if entries.matrix:
        positions[0] = positions[0][:, None]
    keys = ranks(declared, tuple(positions), shape)
    values = entries.values
    if not (keys[1:] > keys[:-1]).all():
        keys, rows = _sort(keys, math.prod(shape)) if values else (np.sort(keys), keys)
        fresh = np.concatenate([[True], keys[1:] != keys[:-1]])
        if values:
            _refuse_conflicts(values, keys, rows, np.flatnonzero(~fresh), sets)
            values = Picked(values, rows[fresh])
        keys = keys[fresh]
    return values or NumberColumn(entries.source.origin, np.ones(len(keys))), keys


def _sort(keys: np.ndarray, bound: int) -> tuple[np.ndarray, np.ndarray]:
    """The keys in order, and the row of each. Equal keys keep the order of their rows."""
    bits = len(keys).bit_length()
    if bound << bits >= 2**63:
        rows = np.argsort(keys, kind="stable")
        return keys[rows], rows
    # Sorting each key with its row packed below it is several times faster than a stable argsort.
    packed = keys << bits | np.arange(len(keys))
    packed.sort()
    return packed >> bits, packed & ((1 << bits) - 1)


def _positions(column: BaseColumn, own: BoundSet, entries: ById) -> np.ndarray:
    codes, ids = column.keys
    if ids is own.own_ids:
        return codes
    found = locate(ids, own.own_ids)[codes]
    if (found >= 0).all():
        return found
    row = int(np.argmax(found < 0))
    word = ids.words[codes[row]]
    hint = None
    if isinstance(own.own_ids, Positions):
        hint = f"the ids of `{own.name}` are its positions, from 0; name a column of ids with `set {own.name} key …`"
    elif own.size <= _MOST_IDS_TO_SEARCH:
        hint = suggest(word, own.own_ids.words)
    if hint is None and (entries.matrix or len(entries.keys) > 1):
        hint = "ids match the sets in order, unless `columns(…)` names the column for each"
    raise DataError(f"{quoted(word)} in {column.place(row)} is not an id of `{own.name}` ({own.source})", help=hint)


def _refuse_conflicts(
    values: BaseColumn, keys: np.ndarray, rows: np.ndarray, repeats: np.ndarray, sets: Sequence[BoundSet]
) -> None:
    """`repeats` are the places in the sorted `keys` that equal the one before."""
    if not len(repeats):
        return
    content = values.texts.codes[:, None] if values.kind == "text" else values.vectors
    if values.kind != "text" and values.rests is not None:
        content = np.column_stack([content, values.rests])
    earlier, later = content[rows[repeats - 1]], content[rows[repeats]]
    differ = ((earlier != later) & ~(np.isnan(earlier) & np.isnan(later))).any(axis=1)
    if differ.any():
        at = repeats[np.argmax(differ)]
        positions = np.unravel_index(keys[at], [own.size for own in sets])
        key = ", ".join(quoted(own.ids(np.array([p]))[0]) for own, p in zip(sets, positions, strict=True))
        raise DataError(
            f"the key {key} has different values in {values.place(rows[at - 1])} and in {values.place(rows[at])}"
        )
