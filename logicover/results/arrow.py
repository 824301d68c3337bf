"""What the tables of a result share: ids as Arrow arrays, arrays end to end, and names for columns."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from logicover.query.store import Store
from logicover.query.values import Kind, Value

_NUMBERS = {pa.int64(), pa.float64()}


def ids_array(store: Store, values: Value) -> pa.Array:
    """Free centres have no ids, so they go by position."""
    if values.kind is Kind.VECTOR:
        return pa.array(np.arange(len(values.data)))
    ids = store.plain(values)
    if not ids and values.kind is Kind.ELEMENT and values.of.size:
        return ids_array(store, Value(Kind.ELEMENT, np.zeros(1, np.intp), of=values.of))[:0]
    try:
        return pa.array(ids, None if ids else pa.string() if values.kind is Kind.TEXT else pa.int64())
    except OverflowError:
        return pa.array(map(str, ids), pa.string())


def joined(arrays: Sequence[pa.Array]) -> pa.Array:
    """End to end, and as texts if they mix numbers with other things."""
    types = {array.type for array in arrays if array.null_count < len(array)} or {arrays[0].type}
    common = types.pop() if len(types) == 1 else pa.float64() if types == _NUMBERS else pa.string()
    return pa.concat_arrays([_as(common, array) for array in arrays])


def _as(common: pa.DataType, array: pa.Array) -> pa.Array:
    if array.null_count == len(array):
        return pa.nulls(len(array), common)
    if array.type != common and pa.types.is_nested(array.type):
        return pa.array([None if cell is None else str(cell) for cell in array.to_pylist()], common)
    return array.cast(common)


def unused_name(name: str, taken: Collection[str]) -> str:
    folded = set(map(str.casefold, taken))
    while name.casefold() in folded:
        name += "_"
    return name
