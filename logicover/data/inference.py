"""Sets that have no data of their own, worked out from the `data` over them."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from logicover.data.columns import BaseColumn, KeyColumn
from logicover.data.entries import ById, ByPosition, Entries
from logicover.data.ids import Ids, Positions, TextIds, first_rows, merge
from logicover.data.origin import Origin, listed
from logicover.data.sets import BoundSet
from logicover.data.sizes import require_backed
from logicover.errors import DataError
from logicover.syntax.statements import Data

_MOST_COMPARED = 100_000


def infer_set(name: str, uses: Mapping[Data, Entries]) -> BoundSet:
    """`uses` holds each `data` over the set. An axis that disagrees with the first is found when it is bound."""
    keyed = {data: e for data, e in uses.items() if isinstance(e, ById) and _columns_of(name, data, e)}
    arrays = {data: e for data, e in uses.items() if isinstance(e, ByPosition)}
    if keyed and arrays:
        table, (data, array) = next(iter(keyed)), next(iter(arrays.items()))
        raise DataError(
            f"`{data.name}` goes by position ({array.source.origin.label}), but `{name}` is inferred from the ids in"
            f" {keyed[table].source.origin.label}, whose order is accidental",
            data.span,
            help=f"give `{name}` data of its own, or give `{data.name}` a column of ids",
        )
    ids: Ids = Positions(0)
    if keyed:
        parts = [_ids_in(name, data, entries) for data, entries in keyed.items()]
        if len({isinstance(part, Positions) for part in parts}) > 1:
            data = next(data for data, part in zip(keyed, parts, strict=True) if isinstance(part, Positions))
            message = f"the rows of `{data.name}` have no ids, but `{name}` is inferred from the ids in other data"
            raise DataError(message, data.span, help=f"give `{name}` data of its own, or give those rows their ids")
        ids = parts[0] if isinstance(parts[0], Positions) else merge(parts)
    elif arrays:
        data, array = next(iter(arrays.items()))
        size = array.shape[data.sets.index(name)]
        require_backed([size], array.values.size, array.source.origin.label)
        ids = Positions(size)
    source = f"inferred from {listed(data.name for data in keyed or list(arrays or uses)[:1])}"
    inferred = BoundSet(name, ids, Origin(f"`{name}`"), source, [array.source for array in arrays.values()])
    inferred.doubt = _twins(name, ids.words) if isinstance(ids, TextIds) and len(ids) <= _MOST_COMPARED else None
    return inferred


def _twins(name: str, words: Sequence[str]) -> str | None:
    """Ids that look the same, as after a paste with a no-break space, make two elements of one."""
    seen: dict[str, str] = {}
    for word in words:
        if (twin := seen.setdefault(" ".join(unicodedata.normalize("NFKC", word).split()), word)) != word:
            return f"{twin!a} and {word!a} look alike, but are two elements of `{name}`"
    return None


def _columns_of(name: str, data: Data, entries: ById) -> list[int]:
    return [axis for axis, own in enumerate(data.sets) if own == name and _has_ids(entries.keys[axis])]


def _has_ids(column: BaseColumn) -> bool:
    return bool(column.size or (isinstance(column, KeyColumn) and len(column.keys.ids)))


def _ids_in(name: str, data: Data, entries: ById) -> Ids:
    """In the order that a reader of the table meets them."""
    try:
        keys = [entries.keys[axis].keys for axis in _columns_of(name, data, entries)]
    except DataError as error:
        raise DataError(error.message, data.span, help=error.help) from None
    parts = [ids for _, ids in keys]
    if len(keys) == 1 or entries.matrix or parts[0] is parts[-1]:
        return merge(parts[::-1])
    rows = np.concatenate([first_rows(codes, len(ids)) for codes, ids in keys])
    return merge(parts, np.argsort(rows, kind="stable"))
