"""Declared `data`, laid out over its sets."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from logicover.data.columns import BaseColumn
from logicover.data.entries import ById, ByPosition, Entries, ranks
from logicover.data.ids import Positions, locate
from logicover.data.instance import Reading, Table
from logicover.data.origin import quoted
from logicover.data.repeats import settled
from logicover.data.sets import BoundSet
from logicover.data.values import Frame, dimensions
from logicover.errors import DataError, suggest
from logicover.syntax.statements import Data

_MOST_IDS_TO_SEARCH = 5000


def bind_table(declared: Data, entries: Entries, sets: tuple[BoundSet, ...]) -> Table:
    shape = tuple(own.size for own in sets)
    if isinstance(entries, ByPosition):
        if entries.shape != shape:
            raise _wrong_shape(declared, entries, sets)
        values, keys = entries.values, entries.stored
        if declared.symmetric:
            values, keys = settled(
                declared, values, np.arange(values.size) if keys is None else keys, sets, values.origin
            )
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
    return settled(declared, entries.values, ranks(declared, tuple(positions), shape), sets, entries.source.origin)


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
