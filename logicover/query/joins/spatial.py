"""The join on a function of two shapes that is 0 unless they meet, through Shapely's tree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from logicover.data.shapes import library
from logicover.geometry.proposals import NOTHING, Proposals
from logicover.query.joins.intervals import can_hold_at
from logicover.query.joins.pairs import Option, Proposer
from logicover.query.joins.sides import Side, Sides
from logicover.query.shapes import operands
from logicover.syntax import nodes as n
from logicover.syntax.words import SHAPE_FUNCTIONS, SHAPE_PREDICATES

_NANOSECONDS_A_SHAPE = 1000
_SAMPLED = 64
_SHAPES_A_TASK = 500


def spatial_joins(sides: Sides, parts: Sequence[n.Node]) -> Iterator[Option]:
    for part in parts:
        for node in sides.linking_parts(part):
            of_shapes = isinstance(node, n.Call) and node.name in SHAPE_FUNCTIONS and len(node.arguments) == 2
            if of_shapes and sides.opposed(*node.children) and not can_hold_at(sides, part, node, 0.0).any():
                assert isinstance(node, n.Call)
                settled = (part,) if part == node and node.name in SHAPE_PREDICATES else ()
                cost = _NANOSECONDS_A_SHAPE * (sides.row_count + sides.columns.size) / (1 + len(settled))
                yield Option("spatial tree", cost, _SpatialJoin(sides, node, bool(settled)).proposer, settled)


class _SpatialJoin:
    """The tree prepares each shape that it is asked about, so the side with the more intricate ones asks."""

    def __init__(self, sides: Sides, node: n.Call, decides: bool) -> None:
        self._sides, self._node = sides, node
        self._row_first = sides.side(node.arguments[0]) is Side.ROW
        self._predicate = node.name if decides else None

    def proposer(self) -> Proposer:
        sides, node = self._sides, self._node
        found = operands(sides.ev.store, node, map(sides.value, node.arguments))
        shapes = [
            each.of.geometries[each.full(sides.frame_of(part).size).data]
            for each, part in zip(found, node.arguments, strict=True)
        ]
        self._rows, self._columns = shapes[:: 1 if self._row_first else -1]
        return self._propose

    @cached_property
    def _tree(self) -> Any:
        return library("shapely").STRtree(self._columns)

    def _propose(self, rows: np.ndarray, limit: int) -> Iterator[Proposals]:
        if not len(rows):
            return
        shapely, block = library("shapely"), self._sides.ev.store.tuning.block
        samples = [each[:: 1 + len(each) // _SAMPLED] for each in (rows, np.arange(len(self._columns)))]
        own, other = (
            shapely.get_num_coordinates(a[b]).mean() for a, b in zip((self._rows, self._columns), samples, strict=True)
        )
        each = self._tree.query(self._rows[samples[0]]).shape[1] / len(samples[0])
        step = max(1, int(block / (1 + each)))
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            if other > own and len(some) * each > len(self._columns):
                columns, paired = self._pairs(shapely.STRtree(self._rows[some]), self._columns, not self._row_first)
            else:
                paired, columns = self._pairs(self._tree, self._rows[some], self._row_first)
            keys = np.sort((paired << 32) | columns)
            yield Proposals(some[keys >> 32], keys & 0xFFFFFFFF, NOTHING)

    def _pairs(self, tree: Any, asking: np.ndarray, is_first: bool) -> np.ndarray:
        """Positions among those asking, and in the tree."""
        predicate = "contains" if self._predicate == "within" and not is_first else self._predicate
        run, step = self._sides.ev.run, max(_SHAPES_A_TASK, len(asking) // 64)

        def task(start: int) -> np.ndarray:
            run.check()
            return tree.query(asking[start : start + step], predicate) + np.array([[start], [0]])

        return np.hstack(run.map(task, range(0, len(asking), step)))
