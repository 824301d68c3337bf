"""Python objects that can only be relations: graphs, sets of tuples, and whatever is wrapped in `relation`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from logicover.data.columns import BaseColumn, KeyColumn, Keys
from logicover.data.lists import COLLECTIONS, pairs_of
from logicover.data.origin import Origin
from logicover.data.values import Frame
from logicover.errors import DataError

ToColumn = Callable[[Any, Origin], BaseColumn]


@dataclass(frozen=True, eq=False)
class Relation:
    entries: Any


def relation(entries: Any) -> Any:
    """Data that is pairs or triples, or a dict from each id to a collection of ids, and so no matrix or table."""
    return Relation(entries)


def of_relation(entries: Any, origin: Origin, to_column: ToColumn) -> Frame:
    if isinstance(entries, Mapping) and all(isinstance(own, COLLECTIONS) for own in entries.values()):
        columns = list(pairs_of(to_column(list(entries), origin), list(entries.values()), origin, to_column))
    else:
        rows = sorted(entries, key=repr) if isinstance(entries, set | frozenset) else entries
        rows = list(rows) if hasattr(rows, "__iter__") and not isinstance(rows, str | Mapping) else [None]
        widths = {len(row) if isinstance(row, list | tuple | np.ndarray) else 0 for row in rows}
        if len(widths) > 1 or widths & {0, 1}:
            hint = "give pairs, or triples that end in a value, or a dict from each id to a collection of ids"
            raise DataError(f"{origin.label} is no relation", help=hint)
        parts = enumerate(zip(*rows, strict=True), 1)
        columns = [to_column(part, origin.part(f"column {number}")) for number, part in parts]
    names = tuple(f"column {number + 1}" for number in range(len(columns)))
    return Frame(origin, columns[0].size if columns else 0, names, columns.__getitem__, ids_first=True)


def of_graph(graph: Any, origin: Origin, to_column: ToColumn) -> Frame:
    """A NetworkX graph's edges, both ways unless it is directed. Each node is an id, even with no edge."""
    nodes, edges = list(graph.nodes(data=True)), list(graph.edges(data=True))
    if not graph.is_directed():
        edges += [(head, tail, traits) for tail, head, traits in edges if head != tail]
    position = {node: number for number, (node, _) in enumerate(nodes)}
    ids = to_column([str(node) if isinstance(node, tuple) else node for node in position], origin.part("the nodes"))

    def table(leading: dict[str, BaseColumn], records: list[Any], **options: Any) -> Frame:
        keys = list(dict.fromkeys(key for record in records for key in record if key not in leading))
        names, first = (*leading, *map(str, keys)), list(leading.values())

        def convert(k: int) -> BaseColumn:
            if k < len(first):
                return first[k]
            return to_column([record.get(keys[k - len(first)]) for record in records], origin.column(names[k]))

        return Frame(origin, len(records), names, convert, **options)

    def ends(side: int) -> BaseColumn:
        codes, own = ids.keys
        return KeyColumn(origin, Keys(codes[np.array([position[edge[side]] for edge in edges], np.intp)], own))

    as_nodes = table({"node": ids}, [traits for _, traits in nodes], indexed=True)
    return table({"source": ends(0), "target": ends(1)}, [edge[2] for edge in edges], nodes=as_nodes)
