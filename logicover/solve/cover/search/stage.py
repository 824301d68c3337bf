"""The problem as far as it has been reduced, with the best choice and the bound of each of its components."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from logicover.runtime.run import Run
from logicover.solve.cover.bounds import on_grid
from logicover.solve.cover.search.cover import Cover, Part
from logicover.solve.cover.search.lagrangian import Lagrangian
from logicover.solve.cover.search.locality import Order, breadth_first
from logicover.solve.cover.search.presolve import presolve
from logicover.solve.relaxations.multipliers import column_sums

CLOSE_ENOUGH = 4e-10
"""With prices that are not whole, the relative gap at which a component counts as solved."""

_PRESOLVE_PASSES = 200
_LEAST_PRESOLVE_WORK = 2e8
_MOST_PRESOLVE_WORK = 2e9


class Settled(NamedTuple):
    """The best choice and bound in terms of the problem that the search was given."""

    chosen: np.ndarray
    bound: float


class Offer(NamedTuple):
    """What a worker found: a feasible choice, a relaxation, or a bound and members for one component."""

    chosen: np.ndarray | None = None
    component: int | None = None
    bound: float = 0.0
    relaxation: Lagrangian | None = None
    members: np.ndarray | None = None  # a feasible choice among the component's own columns


Post = Callable[[Offer], None]


@dataclass(eq=False)
class Stage:
    """The optimum of the given problem is that of `cover`, plus that of what is settled.

    Workers only read a stage. It changes between rounds, and each change replaces an array rather than writing to it.
    """

    part: Part  # of the given problem, in breadth-first order
    order: Order
    settled: Settled  # the choice outside the part, and a bound on what any must cost there
    whole: bool  # whether every price is a whole number
    best: np.ndarray
    bounds: np.ndarray  # by component
    relaxation: Lagrangian | None = None
    useless: np.ndarray | None = None  # columns that no better choice for their component holds
    has_own_bounds: bool = False  # that a further reduction would lose, since no multipliers prove them

    @classmethod
    def of(cls, cover: Cover, start: np.ndarray, usable: np.ndarray, whole: bool, run: Run) -> Stage:
        """`start` need not be feasible. Rows that need nothing, and columns that are not usable, are left out."""
        # Presolve may stop at any point, so it cannot be left to take these. The workers divide by prices.
        free_of_charge = usable & (cover.price == 0)
        need = cover.need - cover.counts(free_of_charge)
        order = breadth_first(cover, need > 0, usable & ~free_of_charge)
        part = cover.part(order.rows, order.columns, need)
        settled = Settled(free_of_charge, 0.0)
        return cls._presolved(part, settled, whole, start[order.columns], np.zeros(part.cover.width, bool), run)

    @classmethod
    def _presolved(
        cls, part: Part, settled: Settled, whole: bool, start: np.ndarray, spared: np.ndarray, run: Run
    ) -> Stage:
        cover = part.cover
        work = min(max(_PRESOLVE_PASSES * cover.size, _LEAST_PRESOLVE_WORK), _MOST_PRESOLVE_WORK)
        taken, usable, need = presolve(cover, spared, work, run.within(0.15 * run.remaining))
        order = breadth_first(cover, need > 0, usable)
        left = cover.part(order.rows, order.columns, need)
        settled = Settled(part.lifted(taken, settled.chosen), settled.bound + cover.price_of(taken))
        best = left.cover.completed(start[left.columns])
        return cls(left.inside(part), order, settled, whole, best, np.zeros(len(order.row_ends) - 1))

    def reduced(self, run: Run) -> Stage:
        """Without the solved components and the useless columns. The best choice stays, so the optimum does."""
        solved, cover = self.solved, self.cover
        open_columns = ~self.order.of_columns(solved)
        rows = np.flatnonzero(~np.repeat(solved, np.diff(self.order.row_ends)))
        left = cover.part(rows, np.flatnonzero(open_columns & self._worth_keeping))
        chosen = self.part.lifted(self.best & ~open_columns, self.settled.chosen)
        settled = Settled(chosen, self.settled.bound + math.fsum(np.minimum(self.bounds, self.prices)[solved]))
        best = self.best[left.columns]
        stage = self._presolved(left.inside(self.part), settled, self.whole, best, best, run)
        if self.relaxation and stage.cover.height:
            stage.accept([Offer(relaxation=self.relaxation.on(stage.part.within(self.part)))])
        return stage

    @property
    def cover(self) -> Cover:
        return self.part.cover

    @cached_property
    def swaps_apply(self) -> bool:
        return self.cover.is_uniform

    @property
    def prices(self) -> np.ndarray:
        """Of the best choice, by component."""
        return self.order.by_component(self.cover.price * self.best)

    @property
    def solved(self) -> np.ndarray:
        return self.bounds >= self.prices * self._share_to_prove

    def has_solved(self, component: int) -> bool:
        """One entry of `solved`, without a pass over the other components."""
        columns = self.order.columns_of(component)
        price = self.cover.price[columns][self.best[columns]].sum()
        return bool(self.bounds[component] >= price * self._share_to_prove)

    @property
    def _share_to_prove(self) -> float:
        return 1 if self.whole else 1 - 1.01 * CLOSE_ENOUGH

    @property
    def gap(self) -> float:
        return 1 - float(self.bounds.sum() / self.prices.sum())

    @property
    def overall(self) -> Settled:
        bound = self.settled.bound + math.fsum(self.bounds.tolist())
        exact = self.whole and bound < 2.0**53
        return Settled(self.part.lifted(self.best, self.settled.chosen), bound if exact else bound * (1 - 1e-14))

    @property
    def _worth_keeping(self) -> np.ndarray:
        return np.ones(self.cover.width, bool) if self.useless is None else self.best | ~self.useless

    @property
    def share_to_go(self) -> float:
        """The share of the columns that `reduced` would drop at once."""
        return 1 - float((~self.order.of_columns(self.solved) & self._worth_keeping).mean())

    def accept(self, offers: list[Offer]) -> bool:
        """Returns whether the best choice got cheaper."""
        before, known = self.prices.sum(), self.relaxation
        self.best = self._with_members(offers)
        for offer in offers:
            self.best = self.best if offer.chosen is None else recombined(self.cover, self.best, offer.chosen)
            self.relaxation = offer.relaxation or self.relaxation
        improved = bool(self.prices.sum() < before)
        if self.relaxation and (improved or self.relaxation is not known):
            self._apply_duals(self.relaxation.duals)
        raised = np.zeros(len(self.bounds))
        for offer in offers:
            if offer.component is not None:
                raised[offer.component] = max(raised[offer.component], offer.bound)
        higher = self._rounded(raised) > self.bounds
        self.bounds = np.maximum(self.bounds, self._rounded(raised))
        self.has_own_bounds |= bool((higher & ~self.solved).any())
        return improved

    def _with_members(self, offers: list[Offer]) -> np.ndarray:
        """A round may bring thousands of components, so each costs only its own size."""
        best = self.best.copy()
        for offer in offers:
            if offer.component is not None and offer.members is not None:
                columns = self.order.columns_of(offer.component)
                price = self.cover.price[columns]
                if price[offer.members].sum() <= price[best[columns]].sum():
                    best[columns] = offer.members
        return best

    def _rounded(self, bounds: np.ndarray) -> np.ndarray:
        return np.ceil(bounds) if self.whole else bounds

    def _apply_duals(self, duals: np.ndarray) -> None:
        """Each component's Lagrangian bound, less its rounding error; and reduced-cost fixing against it."""
        cover, order, duals = self.cover, self.order, on_grid(duals)
        reduced = cover.price - column_sums(cover, duals)
        gained = np.add.reduceat(cover.need * duals, order.row_ends[:-1])
        lost = -order.by_component(np.minimum(reduced, 0))
        proved = gained - lost - 2.0**-52 * (np.diff(order.row_ends) + np.diff(order.column_ends) + 4) * (gained + lost)
        self.bounds = np.fmax(self.bounds, self._rounded(proved))  # duals that overflow prove nothing
        slack = self.prices * (1 + 1e-9) - self.whole - proved
        self.useless = reduced > order.of_columns(slack)


def recombined(cover: Cover, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The differences between two feasible choices fall into independent groups: take the cheaper side of each."""
    shared = old & new
    order = breadth_first(cover, cover.counts(shared) < cover.need, old ^ new)
    columns = order.columns
    extra = order.by_component(np.where(new[columns], cover.price[columns], -cover.price[columns]))
    shared[columns] = new[columns] == order.of_columns(extra <= 0)
    return shared
