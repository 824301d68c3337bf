"""The join on `∃ w: φ(x, w) ∧ ψ(w, c)`: the sparse product of two joins."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from logicover.geometry.proposals import NOTHING, Proposals, batches
from logicover.query.joins.hops import Hops, hops_of
from logicover.query.joins.pairs import NO_LIMIT, Join, Option, Proposer
from logicover.query.joins.sides import Sides
from logicover.syntax import nodes as n

Planner = Callable[[Sides, Sequence[n.Node]], Join]

_HELD_BLOCKS = 16  # of the second hop's pairs
_NANOSECONDS_A_PRODUCT = 20


def product_joins(sides: Sides, parts: Sequence[n.Node], plan: Planner) -> Iterator[Option]:
    for part in parts:
        if hops := hops_of(sides, part):
            first, second = (side.share_passing(tests) * side.pair_count for side, tests in hops)
            if second <= _HELD_BLOCKS * max(sides.ev.store.tuning.block, 1 << 16):
                products = (sides.row_count + first) * (1 + second / hops.second.sides.rows.size)
                cost = _NANOSECONDS_A_PRODUCT * (products + second)
                yield Option("sparse product", cost, _builder(hops, plan), (part,))


def _builder(hops: Hops, plan: Planner) -> Callable[[], Proposer]:
    def build() -> Proposer:
        first, (height, width) = plan(*hops.first), (hops.second.sides.rows.size, hops.second.sides.columns.size)
        blocks = list(plan(*hops.second).pairs(np.arange(height), NO_LIMIT))
        tails, heads = (np.concatenate([NOTHING, *(block[side] for block in blocks)]) for side in (0, 1))
        second = _pattern(tails, heads, (height, width))

        def propose(rows: np.ndarray, limit: int) -> Iterator[Proposals]:
            for pairs in first.pairs(rows, NO_LIMIT):
                some, places = np.unique(pairs.rows, return_inverse=True)
                left = _pattern(places, pairs.columns, (len(some), height))
                for part in batches(left @ np.diff(second.indptr), hops.first.sides.ev.store.tuning.block):
                    product = left[part] @ second
                    product.sort_indices()
                    yield Proposals(
                        np.repeat(some[part], np.diff(product.indptr)), product.indices.astype(np.intp), NOTHING
                    )

        return propose

    return build


def _pattern(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape)
