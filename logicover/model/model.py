"""A model: minimise a cost over binary decisions and the values that they define, subject to blocks of rows."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np

from logicover.model.affine import Affine
from logicover.model.blocks import Block, Linear
from logicover.model.connectivity import Connectivity
from logicover.model.domain import Domain
from logicover.model.objective import Objective, total
from logicover.tolerance import TOLERANCE

if TYPE_CHECKING:
    from logicover.model.builder import Builder
    from logicover.model.view import Linearisation

_LARGEST_COST = 1e200  # whose sums cannot overflow

SomeBlock = TypeVar("SomeBlock", bound=Block)


class Definition(Protocol):
    """A run of values, each a function of earlier values."""

    @property
    def size(self) -> int: ...

    def inputs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each dependency: which of these values has it, on which value, and whether they rise together."""

    def at(self, values: np.ndarray) -> np.ndarray: ...

    def rebuilt(self, builder: Builder, known: Affine, wanted: np.ndarray) -> Affine:
        """The `wanted` values in another model, in which the earlier ones are the `known` expressions."""

    def require(self, builder: Builder, known: Affine, which: np.ndarray, least: np.ndarray, sign: int) -> None:
        """Likewise `sign * value ≥ least` for some values, as rows on their inputs."""

    def linearise(self, view: Linearisation, span: slice) -> None:
        """Give a linear program the columns and rows that stand for these values."""


@dataclass(frozen=True, eq=False)
class Model:
    """Values are numbered with the decisions first. An answer costs `offset + cost @ (values − origin)`.

    The origin is 1 for a value that is paid for when it is false, so that an unpaid penalty blurs no other cost.
    """

    decisions: int
    domain: Domain
    definitions: tuple[Definition, ...]
    blocks: tuple[Block, ...]  # one of each kind
    cost: np.ndarray
    origin: np.ndarray
    offset: float
    connectivity: Connectivity

    def block(self, kind: type[SomeBlock]) -> SomeBlock:
        return next(block for block in self.blocks if isinstance(block, kind))

    def rows(self, *without: type[Block]) -> Affine:
        return Affine.stacked([block.rows for block in self.blocks if not isinstance(block, without)])

    def spans(self) -> Iterator[tuple[Definition, slice]]:
        """Each definition with the numbers of its values."""
        first = self.decisions
        for definition in self.definitions:
            yield definition, slice(first, first := first + definition.size)

    @cached_property
    def nonzeros(self) -> int:
        in_definitions = sum(len(definition.inputs()[0]) for definition in self.definitions)
        return in_definitions + self.connectivity.links.nnz + sum(block.rows.matrix.nnz for block in self.blocks)

    def inputs(self) -> np.ndarray:
        """Marks the values that some row, definition or node holds."""
        held = np.zeros(self.domain.size, bool)
        for values in (*(b.rows.matrix.indices for b in self.blocks), *(d.inputs()[1] for d in self.definitions)):
            held[values] = True
        held[self.connectivity.values] = True
        return held

    @property
    def is_contradictory(self) -> bool:
        """Whether some row is false on its face."""
        return bool((self.block(Linear).rows.lengths == 0).any())

    @cached_property
    def objective(self) -> Objective:
        objective = self._objective_of(self.cost, self.offset)
        rows = self.block(Linear).rows
        if not rows.size:
            return objective
        # No answer costs more than it does with a multiple of a row added, so a budget lowers the ceiling.
        row = rows.take(rows.lengths.argmax(axis=0, keepdims=True))
        entries = row.over(self.domain.size).toarray()[0]
        multiple = (self.cost[entries < 0] / -entries[entries < 0]).max(initial=0)
        if not 0 < float(multiple) * float(np.abs(entries).max(initial=0)) < _LARGEST_COST:
            return objective
        slack = multiple * float(row.at(self.origin)[0])
        ceiling = self._objective_of(self.cost + multiple * entries, self.offset + slack).ceiling
        rounding = TOLERANCE * (abs(slack) + abs(self.offset) + objective.ceiling - objective.floor)
        return replace(objective, ceiling=min(objective.ceiling, ceiling + rounding))

    def _objective_of(self, cost: np.ndarray, offset: float) -> Objective:
        domain = self.domain
        return Objective.of(cost, domain.lower - self.origin, domain.upper - self.origin, domain.whole, offset)

    def values(self, chosen: np.ndarray) -> np.ndarray:
        values = np.append(chosen, np.zeros(self.domain.size - self.decisions))
        for definition, span in self.spans():
            values[span] = definition.at(values)
        return values

    def cost_of(self, chosen: np.ndarray) -> float:
        """∞ if the choice breaks a row, or is in pieces."""
        values = self.values(chosen)
        if any((block.rows.at(values) < 0).any() for block in self.blocks) or not self.connectivity.holds(values):
            return math.inf
        paid = self.cost * (values - self.origin)
        return total(np.append(paid[paid != 0], self.offset))

    def directions(self, cost: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Whether some row or the cost can gain from each value being larger, and from it being smaller."""
        cost = self.cost if cost is None else cost
        rising, falling = cost < 0, cost > 0
        rising[self.connectivity.values] = falling[self.connectivity.values] = True
        for matrix in (block.rows.matrix for block in self.blocks):
            rising[matrix.indices[matrix.data > 0]] = falling[matrix.indices[matrix.data < 0]] = True
        for definition, span in reversed(list(self.spans())):
            owners, inputs, together = definition.inputs()
            for wanted, same, opposite in (rising[span], rising, falling), (falling[span], falling, rising):
                if wanted.any():
                    here = wanted.all() or wanted[owners]
                    same[inputs[here & together]] = opposite[inputs[here & ~together]] = True
        return rising, falling
