"""The two sides of a join: the rows of a frame, and the candidates for one more variable."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from typing import TYPE_CHECKING

import numpy as np

from logicover.query.domain import Domain
from logicover.query.values import Frame, Value
from logicover.syntax.nodes import Binding, Node

if TYPE_CHECKING:
    from logicover.query.evaluator import Evaluator


class Side(Enum):
    ROW = "row"  # constants too
    COLUMN = "column"
    BOTH = "both"


class Sides:
    def __init__(self, ev: Evaluator, rows: Frame, columns: Frame, variable: str) -> None:
        self.ev, self.rows, self.columns, self.variable = ev, rows, columns, variable
        self._values: dict[Node, Value] = {}

    @classmethod
    def of(cls, ev: Evaluator, frame: Frame, variable: str, domain: Domain) -> Sides:
        return cls(ev, frame, Frame(domain.size, {variable: domain.members}), variable)

    @property
    def row_count(self) -> float:
        """The rows to plan for."""
        return self.rows.size * self.ev.rows_sampled

    @property
    def pair_count(self) -> float:
        return self.row_count * self.columns.size

    def side(self, node: Node) -> Side:
        if self.variable not in node.free:
            return Side.ROW
        return Side.COLUMN if len(node.free) == 1 else Side.BOTH

    def opposed(self, a: Node, b: Node) -> tuple[Node, Node] | None:
        """The two nodes with the row's first, if each is on one side."""
        sides = self.side(a), self.side(b)
        return (a, b) if sides == (Side.ROW, Side.COLUMN) else (b, a) if sides == (Side.COLUMN, Side.ROW) else None

    def frame_of(self, node: Node) -> Frame:
        return self.rows if self.side(node) is Side.ROW else self.columns

    def value(self, node: Node) -> Value:
        """A node on one side, at each row or at each candidate."""
        if node not in self._values:
            self._values[node] = self.ev.value(node, self.frame_of(node))
        return self._values[node]

    def linking_parts(self, node: Node) -> Iterator[Node]:
        """The node and its parts, as far down as they depend on both sides and on nothing else."""
        if self.side(node) is Side.BOTH:
            yield node
            for child in () if isinstance(node, Binding) else node.children:
                yield from self.linking_parts(child)

    def subset(self, rows: np.ndarray, columns: np.ndarray) -> Sides:
        if (len(rows), len(columns)) == (self.rows.size, self.columns.size):
            return self
        return Sides(self.ev, self.rows.subset(rows), self.columns.subset(columns), self.variable)

    def paired(self, rows: np.ndarray, columns: np.ndarray) -> Frame:
        return self.rows.take(rows).bind(self.variable, self.columns[self.variable].take(columns))

    def share_passing(self, parts: list[Node], samples: int = 2000) -> float:
        """An estimate of the share of pairs that pass a conjunction."""
        random = np.random.default_rng(0)
        frame = self.paired(*(random.integers(side.size, size=samples) for side in (self.rows, self.columns)))
        return len(self.ev.not_false(parts, frame)[0]) / samples
