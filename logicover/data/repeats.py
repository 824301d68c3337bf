"""Gives each key of a table one value, where it is listed more than once or holds both ways."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from logicover.data.columns import BaseColumn, NumberColumn
from logicover.data.instance import blanks
from logicover.data.origin import Origin, quoted
from logicover.data.sets import BoundSet
from logicover.data.views import Picked, Summed
from logicover.errors import DataError
from logicover.syntax.statements import Data


def settled(
    declared: Data, values: BaseColumn | None, keys: np.ndarray, sets: Sequence[BoundSet], origin: Origin
) -> tuple[BaseColumn, np.ndarray]:
    """The values in order of their keys, and those keys, each once. A relation has no values, and gets ones."""
    if declared.symmetric:
        keys, rows = _both_ways(keys, sets[0].size)
        values = values and Picked(values, rows)
    if not (keys[1:] > keys[:-1]).all():
        keys, rows = _sort(keys, math.prod(own.size for own in sets)) if values else (np.sort(keys), keys)
        if values and (declared.symmetric or declared.repeated):
            keys, rows = _without_spare_blanks(keys, rows, blanks(values)[rows])
        fresh = np.concatenate([[True], keys[1:] != keys[:-1]])
        if values and declared.repeated:
            values = _combined(declared.repeated, values, rows, fresh)
        elif values:
            _refuse_conflicts(declared, values, keys, rows, np.flatnonzero(~fresh), sets)
            values = Picked(values, rows[fresh])
        keys = keys[fresh]
    return values or NumberColumn(origin, np.ones(len(keys))), keys


def _both_ways(keys: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each key followed by its mirror image, if that is another; and the row of each."""
    a, b = np.divmod(keys, max(size, 1))
    listed = np.column_stack([np.ones(len(keys), bool), a != b])
    return np.column_stack([keys, b * size + a])[listed], np.nonzero(listed)[0]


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


def _without_spare_blanks(keys: np.ndarray, rows: np.ndarray, blank: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A blank counts only for a key that has no value, so a matrix may fill just one triangle."""
    spare = blank.copy()
    spare[blank] = np.isin(keys[blank], keys[~blank]) if blank.any() else False
    return keys[~spare], rows[~spare]


def _combined(how: str, values: BaseColumn, rows: np.ndarray, fresh: np.ndarray) -> BaseColumn:
    starts = np.flatnonzero(fresh)
    if how == "last":
        return Picked(values, rows[np.append(starts[1:], len(rows)) - 1])
    numbers = values.numbers[rows]
    if how == "sum":
        return Summed(values, rows[starts], np.add.reduceat(numbers, starts))
    sign, rests = 1 if how == "min" else -1, np.zeros(len(rows)) if values.rests is None else values.rests[rows]
    return Picked(values, rows[np.lexsort((sign * rests, sign * numbers, np.cumsum(fresh)))[starts]])


def _refuse_conflicts(
    declared: Data,
    values: BaseColumn,
    keys: np.ndarray,
    rows: np.ndarray,
    repeats: np.ndarray,
    sets: Sequence[BoundSet],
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
            f"the key {key} has different values in {values.place(rows[at - 1])} and in {values.place(rows[at])}",
            help=f"say which counts: end `data {declared.name}` with `repeated min`, or with `max`, `sum` or `last`",
        )
