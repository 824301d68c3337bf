"""Estimates how many bindings a search has from a sample of its rows, so that a vast one is refused early."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from logicover.query import bindings
from logicover.query.evaluator import Evaluator
from logicover.query.values import Frame
from logicover.syntax import nodes as n

WORTH_ESTIMATING = 1_000_000
"""A search that has listed this many bindings has spent about what an estimate takes."""

_FIRST_ROWS, _MOST_ROWS = 16, 1024
_ENOUGH_BINDINGS = 500_000
_BLOCKS_FOLLOWED = 3


def count_bindings(ev: Evaluator, frame: Frame, binders: Sequence[n.Binder], parts: Sequence[n.Node]) -> float:
    """Of `bindings.search`. It errs on the low side: the fullest row of a sample stands only for itself."""
    if not binders or not frame.size:
        return frame.size
    later = {binder.name for binder in binders[1:]}
    now, deferred = [p for p in parts if not p.free & later], [p for p in parts if p.free & later]
    order = np.random.default_rng(0).permutation(frame.size)[:_MOST_ROWS]
    counts = np.zeros(0)
    blocks: list[Frame] = []
    while len(counts) < len(order) and counts.sum() < _ENOUGH_BINDINGS:
        rows = np.sort(order[len(counts) : max(_FIRST_ROWS, 4 * len(counts))])
        more = np.zeros(len(rows))
        for found in bindings.search(ev, frame.take(rows), binders[:1], now):
            more += np.bincount(found.owners, minlength=len(rows))
            if later and found.frame.size and len(blocks) < _BLOCKS_FOLLOWED:
                blocks.append(found.frame)
        counts = np.append(counts, more)
    total = counts.max() + (counts.sum() - counts.max()) * (frame.size - 1) / max(len(counts) - 1, 1)
    if not blocks:
        return float(total)
    extended = sum(count_bindings(ev, block, binders[1:], deferred) for block in blocks)
    return float(total * extended / sum(block.size for block in blocks))
