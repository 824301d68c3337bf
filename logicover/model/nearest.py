"""Values that are the cost of the cheapest available option, as the distance to the nearest member is."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from logicover.model.affine import Affine
from logicover.model.builder import Builder
from logicover.model.domain import Domain
from logicover.model.thresholds import unnegated

if TYPE_CHECKING:
    from logicover.model.view import Linearisation


def nearest(builder: Builder, terms: np.ndarray, available: Affine, costs: np.ndarray, cap: np.ndarray) -> Affine:
    """For each term, the least of its cap and the costs of its options whose literal is 1. Options come in order."""
    certain, cap = (available.lengths == 0) & (available.constant > 0), cap.copy()
    np.minimum.at(cap, terms[certain], costs[certain])
    kept = (available.lengths > 0) & (costs < cap[terms])
    varying = np.bincount(terms[kept], minlength=len(cap)) > 0
    terms, costs = (np.cumsum(varying) - 1)[terms[kept]], costs[kept]
    block = Nearest(terms, unnegated(builder, available.where(kept)), costs, cap[varying])
    whole = (np.bincount(terms, costs % 1 != 0, block.size) == 0) & (block.cap % 1 == 0)
    values = builder.define(block, Domain.of(block.size, costs[block.starts[:-1]], block.cap, whole, False))
    return Affine.of_columns(values).placed(varying).shifted(np.where(varying, 0, cap))


@dataclass(frozen=True, eq=False)
class Nearest:
    """Options are in the order of their terms, and then of their costs, which are all below the cap."""

    terms: np.ndarray
    picks: np.ndarray  # the Boolean value that makes each option available
    costs: np.ndarray
    cap: np.ndarray

    @property
    def size(self) -> int:
        return len(self.cap)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.searchsorted(self.terms, np.arange(self.size + 1))

    def inputs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.terms, self.picks, np.zeros(len(self.terms), bool)

    def _taken(self, values: np.ndarray) -> np.ndarray:
        """The best option of each term that has one."""
        options = np.flatnonzero((values > 0)[self.picks])
        return options[np.diff(self.terms[options], prepend=-1) != 0]

    def at(self, values: np.ndarray) -> np.ndarray:
        paid, taken = self.cap.copy(), self._taken(values)
        paid[self.terms[taken]] = self.costs[taken]
        return paid

    def rebuilt(self, builder: Builder, known: Affine, wanted: np.ndarray) -> Affine:
        kept = wanted[self.terms] & ((known.lengths > 0) | (known.constant > 0))[self.picks]
        terms = (np.cumsum(wanted) - 1)[self.terms[kept]]
        return nearest(builder, terms, known.take(self.picks[kept]), self.costs[kept], self.cap[wanted])

    def require(self, builder: Builder, known: Affine, which: np.ndarray, least: np.ndarray, sign: int) -> None:
        """A limit on the value asks for one of the options within it."""
        near = which[self.terms] & (self.costs <= -least[self.terms])
        rows = Affine.of(np.full(self.size, -1), self.terms[near], self.picks[near], np.ones(near.sum()))
        builder.require(rows.where(which).substituted(known))

    def linearise(self, view: Linearisation, span: slice) -> None:
        """A column for each option. The value's own column stands for the cap."""
        own, least = np.arange(span.start, span.stop), self.costs[self.starts[:-1]]
        options = view.add_shares(span, len(self.terms))
        terms = np.append(np.arange(self.size), self.terms)
        columns = np.append(own, np.arange(options.start, options.stop))

        def fill(values: np.ndarray) -> list[tuple[slice, np.ndarray]]:
            taken = np.zeros(len(self.terms))
            taken[self._taken(values)] = 1
            return [(span, values[span] == self.cap), (options, taken)]

        view.express(Affine.of(least, terms, columns, np.append(self.cap, self.costs) - least[terms]), fill)
        view.rows.append(Affine.of(np.full(self.size, -1), terms, columns, np.ones(len(terms))))
        offered = view.expressions.take(self.picks)
        view.rows.append(offered + -Affine.of_columns(columns[self.size :]))
