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
from logicover.runtime.arrays import Bools, Int32s, Int64s
from logicover.runtime.jit import lean

if TYPE_CHECKING:
    from logicover.model.view import Linearisation

_WORTH_A_KERNEL = 300_000  # options


def nearest(
    builder: Builder,
    terms: np.ndarray,
    offers: Affine,
    picks: np.ndarray,
    costs: np.ndarray,
    cap: np.ndarray,
    names: np.ndarray,
) -> Affine:
    """For each term, the least of its cap and the costs of its available options, which come in order.

    An option is available where the literal that it `picks` among the `offers` is 1.
    """
    if (certain := (offers.lengths == 0) & (offers.constant > 0)).any():
        cap, sure = cap.copy(), np.flatnonzero(certain[picks])
        np.minimum.at(cap, terms[sure], costs[sure])
    usable, starts = offers.lengths > 0, _starts(terms, len(cap))
    within = (costs[starts[1:][np.diff(starts) > 0] - 1] < cap[np.diff(starts) > 0]).all()
    if not (within and usable.all()) and not (kept := usable[picks] & (within or costs < cap[terms])).all():
        terms, picks, costs = terms[kept], picks[kept], costs[kept]
    # Offers that are not in use need not be literals, and each negation takes a value of its own.
    if (offers.matrix.data < 0).any() or offers.lengths.max(initial=0) > 1:
        usable = np.bincount(picks, minlength=offers.size) > 0
    varying, literals = np.diff(_starts(terms, len(cap))) > 0, np.zeros(offers.size, np.int32)
    literals[usable] = unnegated(builder, offers.where(usable))
    picks = picks.astype(np.int32, copy=False) if (literals == np.arange(offers.size)).all() else literals[picks]
    terms = terms.astype(np.int32, copy=False) if varying.all() else (np.cumsum(varying, dtype=np.int32) - 1)[terms]
    block = Nearest(terms, picks, costs, cap[varying], names[varying])
    whole = block.cap == np.rint(block.cap)
    if whole.any():
        whole &= np.logical_and.reduceat(costs == np.rint(costs), block.starts[:-1])
    values = builder.define(block, Domain.of(block.size, costs[block.starts[:-1]], block.cap, whole, False))
    return Affine.of_columns(values).placed(varying).shifted(np.where(varying, 0, cap))


def _starts(terms: np.ndarray, size: int) -> np.ndarray:
    return np.searchsorted(terms, np.arange(size + 1, dtype=terms.dtype))


@lean
def _first_available(starts: Int64s, picks: Int32s, available: Bools, first: Int64s) -> None:
    for term in range(len(first)):
        for option in range(starts[term], starts[term + 1]):
            if available[picks[option]]:
                first[term] = option
                break


@dataclass(frozen=True, eq=False)
class Nearest:
    """Options are in the order of their terms, and then of their costs, which are all below the cap."""

    terms: np.ndarray
    picks: np.ndarray  # the Boolean value that makes each option available
    costs: np.ndarray
    cap: np.ndarray
    names: np.ndarray  # a column of the program for each term, by which it is known in any reduction

    @property
    def size(self) -> int:
        return len(self.cap)

    @cached_property
    def starts(self) -> np.ndarray:
        return _starts(self.terms, self.size)

    def inputs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.terms, self.picks, np.broadcast_to(False, len(self.terms))

    def _taken(self, values: np.ndarray) -> np.ndarray:
        """The best option of each term that has one."""
        if len(self.picks) > _WORTH_A_KERNEL:
            first = np.full(self.size, -1)
            _first_available.compiled(self.starts, self.picks, values > 0, first)
            return first[first >= 0]
        options = np.flatnonzero((values > 0)[self.picks])
        return options[np.diff(self.terms[options], prepend=-1) != 0]

    def at(self, values: np.ndarray) -> np.ndarray:
        paid, taken = self.cap.copy(), self._taken(values)
        paid[self.terms[taken]] = self.costs[taken]
        return paid

    def rebuilt(self, builder: Builder, known: Affine, wanted: np.ndarray) -> Affine:
        kept = np.flatnonzero(wanted[self.terms] & ((known.lengths > 0) | (known.constant > 0))[self.picks])
        terms = (np.cumsum(wanted, dtype=np.int32) - 1)[self.terms[kept]]
        return nearest(builder, terms, known, self.picks[kept], self.costs[kept], self.cap[wanted], self.names[wanted])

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
