"""Tells an edge list with no header from a matrix of two or three columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from logicover.data.entries import ById, Entries, of_array
from logicover.data.sets import BoundSet
from logicover.data.unread import are_ids, is_distinct
from logicover.data.values import Array
from logicover.syntax.statements import Data


def edges_or_array(declared: Data, array: Array, sets: Sequence[BoundSet | None]) -> Entries:
    """Rows of two ids and perhaps a value, with no header, if they cannot be the matrix."""
    if len(sets) != 2 or array.columns is None or array.shape[1] not in (2, 3):
        return of_array(declared, array)
    height, width = array.shape
    is_matrix = all(own is None or own.size == size for own, size in zip(sets, array.shape, strict=True))
    is_matrix &= height == width or declared.sets[0] != declared.sets[1]
    first, second, *value = array.columns()
    is_matrix &= not (value and first.kind == "text" and value[0].kind == "number")
    are_edges = all(map(are_ids, (first, second), sets))
    # Flags and counts would pass for ids of a set that is inferred, but as edges they would repeat.
    if are_edges and first.kind == second.kind == "number" and not (sets[0] and sets[1]):
        repeats = height - len(np.unique(first.numbers + 1j * second.numbers))
        are_edges = (
            max(first.numbers.max(), second.numbers.max()) > 1 and 2 * repeats < height and not (is_matrix and repeats)
        )
    if not are_edges:
        return of_array(declared, array)
    if not is_matrix:
        counts = (
            first.kind == second.kind == "number"
            and second.numbers[0] == height - 1
            and first.numbers[0] >= max(first.numbers.max(), second.numbers[1:].max(initial=0))
        )
        doubt = f"the first row of {array.origin.label} is read as an edge; if it counts the rest, remove it"
        return ById(array, (first, second), value[0] if value else None, doubt=doubt if counts else None)
    fix = "give it a header" if array.origin.file else "wrap it in `lc.relation(…)`"
    is_likely = height > 2 and (not is_distinct(first) or first.kind == "text") and not (sets[0] and sets[1])
    doubt = f"{array.origin.label} is read as a {height} × {width} matrix; if each row is an entry, {fix}"
    return replace(
        of_array(declared, array), doubt=doubt if is_likely and (array.origin.file or first.kind == "text") else None
    )
