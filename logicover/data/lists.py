"""Lists of ids, one for each key, as the pairs of a relation."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from logicover.data.columns import BaseColumn, KeyColumn, Keys
from logicover.data.origin import Origin
from logicover.errors import DataError

COLLECTIONS = (list, tuple, range, set, frozenset, np.ndarray)

_BRACKETED = re.compile(r"\[.*\]|\{.*\}|set\(\)", re.DOTALL)
_ITEM = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s,]+""")
_JOINED = re.compile(r"\s*[;|,]\s*|\s+")
_SAMPLE = 1000


class HoldsLists(DataError):
    """A column whose lists are no vectors. They may yet be ids."""

    lists: Sequence[Any] = ()


def lists_in(read: Callable[[], BaseColumn]) -> Sequence[Any] | None:
    """A column's cells as lists, if they are lists or are all written as Python, NumPy or JSON prints one."""
    try:
        column = read()
    except HoldsLists as error:
        return error.lists
    if column.kind == "vector":
        return column.vectors.tolist() if column.rests is None else None
    if column.kind != "text" or not column.size:
        return None
    codes, words = column.texts
    if not all(_BRACKETED.fullmatch(word) for word in words if word) or not any(words):
        return None
    parsed = [[_unquoted(item) for item in _ITEM.findall(word.removeprefix("set")[1:-1])] for word in words]
    return [parsed[code] for code in codes.tolist()]


def _unquoted(item: str) -> str:
    try:
        return str(ast.literal_eval(item)) if item[0] in "\"'" else item
    except (ValueError, SyntaxError):
        return item


def pairs_of(
    keys: BaseColumn, lists: Sequence[Any], origin: Origin, to_column: Callable[[Any, Origin], BaseColumn]
) -> tuple[BaseColumn, BaseColumn]:
    """A key whose list is empty is in no pair, but is an id all the same."""
    lists = [() if own is None else sorted(own, key=repr) if isinstance(own, set | frozenset) else own for own in lists]
    owners = np.repeat(np.arange(len(lists)), [len(own) for own in lists])
    where = Origin(origin.label, origin.file, lambda entry: origin.locate(int(owners[entry])))
    codes, ids = keys.keys
    return KeyColumn(where, Keys(codes[owners], ids)), to_column([item for own in lists for item in own], where)


def joined_ids(column: BaseColumn) -> str | None:
    """A cell such as `a;b`, of which a part is also a cell of its own, or all of whose parts recur in others."""
    if column.kind != "text":
        return None
    words = column.texts.words
    split = {word: _JOINED.split(word) for word in map(words.__getitem__, range(min(len(words), _SAMPLE)))}
    for word, parts in split.items():
        if len(parts) > 1 and (re.search("[;|]", word) or all(part in split for part in parts)):
            return word
    counts = np.unique([part for word, parts in split.items() if "," in word for part in parts], return_counts=True)[1]
    is_list = counts.sum() > 1.5 * len(counts) or any(parts[0] in split for word, parts in split.items() if "," in word)
    return next((word for word in split if "," in word), None) if is_list else None
