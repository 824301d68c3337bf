"""The joins on `jaccard`, `levenshtein` and `bit_hamming`, through shared signatures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from logicover.geometry import schemes
from logicover.geometry.signatures import SignatureIndex
from logicover.query.joins.intervals import can_hold_at
from logicover.query.joins.pairs import Option, Proposer
from logicover.query.joins.radius import radii
from logicover.query.joins.sides import Sides
from logicover.query.likeness import operands, sets_of
from logicover.syntax import nodes as n

# Each join's name, the nanoseconds that it takes an item, and the widest radius at which it still leaves out pairs.
_JOINS = {
    "jaccard": ("rare items", 5000, 0),
    "levenshtein": ("segments", 3000, 16),
    "bit_hamming": ("blocks of bits", 500, 24),
}
_LOADING_THE_KERNELS = 2e7


def likeness_joins(sides: Sides, parts: Sequence[n.Node]) -> Iterator[Option]:
    for part in parts:
        for node in sides.linking_parts(part):
            if isinstance(node, n.Call) and node.name in _JOINS and (opposed := sides.opposed(*node.arguments)):
                (name, each, widest), is_similarity = _JOINS[node.name], node.name == "jaccard"
                radius = float(radii(sides, part, node, -1 if is_similarity else 1)[0].max())
                is_bounded = not can_hold_at(sides, part, node, 0.0).any() if is_similarity else radius < widest + 1
                if is_bounded and radius < np.inf:
                    cost = _LOADING_THE_KERNELS + each * (sides.row_count + sides.columns.size)
                    yield Option(
                        name, cost, partial(_proposer, sides, n.Call(node.name, opposed, span=node.span), radius)
                    )


def _proposer(sides: Sides, node: n.Call, radius: float) -> Proposer:
    """The row's argument is the first. A similarity's radius is its negation."""
    store = sides.ev.store
    a, b = operands(store, node, map(sides.value, node.arguments))
    a, b = a.full(sides.rows.size), b.full(sides.columns.size)
    if node.name == "jaccard":
        scheme = schemes.prefixes(*sets_of(store, a), *sets_of(store, b), float(np.clip(-radius, 1e-9, 1)))
    elif node.name == "levenshtein":
        scheme = schemes.segments(store.words, a.data, b.data, int(max(radius, 0)))
    else:
        scheme = schemes.blocks(a.data, b.data, int(max(radius, 0)))
    return partial(SignatureIndex(scheme, sides.ev.run).near, block=store.tuning.block)
