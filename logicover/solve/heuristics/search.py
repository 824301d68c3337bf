"""One local search of a model: its state, its weights, and the steps that it can take."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from logicover.runtime.jit import Kernel
from logicover.solve.heuristics import bridges, construction, moves
from logicover.solve.heuristics.counters import State, refresh
from logicover.solve.heuristics.flips import Trail
from logicover.solve.heuristics.network import EXACTLY_ONE, HARD, PIECE, PRICED, Layout
from logicover.solve.heuristics.pieces import Pieces, follow_all

_OVERRIDING = 1e5  # times the largest gain: the penalty by which meeting a row comes before any cost
_POLISHING_SWEEPS = 10
_TINY = 1000  # nonzeros
_LEAST_WORK = 200_000  # between two refreshes
_WORK_TO_REFRESHING = 8
_MEMORY = 0.8  # the share of its old price that a global row keeps at a refresh
_RUN = 16  # entries of a global row that are looked at for a replacement
_PACE = 0.25  # at which a multiplier follows its row
_WILD_SHARE = 0.1  # of the work, for moves that the slopes do not suggest


class LocalSearch:
    def __init__(self, layout: Layout, members: np.ndarray, random: np.random.Generator, brief: bool = False) -> None:
        """`members` come in order. One that conflicts with an earlier one is left out.

        A `brief` search of a tiny model runs its kernels as Python, which is sooner done than loading them.
        """
        self._compiled = not brief or layout.model.nonzeros > _TINY
        self.layout, count = layout, layout.model.decisions
        self.state, self._trail = State.empty(layout), Trail.empty(count, random)
        self._pieces_of_groups = Pieces.empty(layout) if layout.model.connectivity.size else None
        self._arguments = layout.network, self.state, self._trail, self._pieces_of_groups
        self.rows, self.tally = self.state.rows, self.state.tally[0]
        kinds = layout.rows["kind"]
        self.hard = np.flatnonzero((kinds == HARD) | (kinds == EXACTLY_ONE))
        self.priced = np.flatnonzero(kinds == PRICED)
        self._pieces = np.flatnonzero(kinds == PIECE)
        self._minima, self._minimum = np.unique(self.rows["owner"][self._pieces], return_inverse=True)
        self.reach = np.maximum(self.rows["reach"], 1e-300)
        self._allow_pieces(True)
        self.tally["best"] = np.inf if self.tally["broken"] else self.tally["best"]
        if len(members):
            self.add(members)
        self._allow_pieces(False)
        self._wild, self._refreshing, self.sweeps = 0.01, 0, 0

    def _call(self, kernel: Kernel, *arguments: Any) -> Any:
        return (kernel.compiled if self._compiled else kernel)(*arguments)

    def _allow_pieces(self, allowed: bool) -> None:
        if self._pieces_of_groups is not None:
            self._call(follow_all, self.state, self._pieces_of_groups, not allowed)

    def _unite(self, heat: float) -> None:
        if bridges.excess(self._pieces_of_groups):
            self._call(bridges.unite, *self._arguments, heat)

    def _numbered(self, decisions: np.ndarray) -> np.ndarray:
        return self.layout.number[decisions].astype(np.uint32)

    @property
    def chosen(self) -> np.ndarray:
        return self.state.value[self.layout.number[: self.layout.model.decisions]] > 0

    @property
    def best(self) -> np.ndarray:
        """The cheapest valid choice that it has been at, if `tally["best"]` is finite."""
        return self._trail.best[self.layout.number[: self.layout.model.decisions]]

    def add(self, members: np.ndarray) -> float:
        """Returns the cost with them."""
        self._call(construction.admit_all, *self._arguments, self._numbered(members))
        return float(self.tally["cost"])

    def drop_spare(self, decisions: np.ndarray) -> None:
        """Of a valid choice, in this order."""
        self._call(construction.drop_spare, *self._arguments, self._numbered(decisions))

    def refresh(self, credit: float = 0.0, memory: float = 0.0) -> None:
        before = self.tally["work"]
        self._call(refresh, self.layout.network, self.state, credit, memory)
        self._refreshing = int(self.tally["work"] - before)

    def balance(self, heat: float, width: float, pace: float) -> None:
        """The pieces of a minimum share its worth, and aim at the level at which their multipliers sum to that."""
        rows, pieces, minimum = self.rows, self._pieces, self._minimum
        if not len(pieces):
            return
        worth = np.maximum(-self.layout.model.cost[self.layout.order[self._minima]] - self.state.field[self._minima], 0)
        shares, activity = rows["weight"][pieces], rows["activity"][pieces]
        shares = shares + (np.bincount(minimum, shares) == 0)[minimum]
        shares = shares * (worth / np.bincount(minimum, shares))[minimum]
        reach = np.maximum(np.bincount(minimum, rows["reach"][pieces]) / np.bincount(minimum), 1e-300)
        stiffness = (heat / (width * reach) ** 2)[minimum]
        # The least level at which one piece would take it all is too high, and Newton's method descends from there.
        level = np.full(len(worth), np.inf)
        np.minimum.at(level, minimum, activity + (worth[minimum] - shares) / stiffness)
        for _ in range(8):
            pull = np.maximum(shares + stiffness * (level[minimum] - activity), 0)
            level -= (np.bincount(minimum, pull) - worth) / np.maximum(
                np.bincount(minimum, stiffness * (pull > 0)), 1e-300
            )
        rows["weight"][pieces] = shares + pace * (pull - shares)
        rows["stiffness"][pieces], rows["base"][pieces] = stiffness, level[minimum]

    def scale(self) -> float:
        """About the most that one decision does to the cost."""
        self.balance(1e-9, 1.0, 0.0)
        self.refresh(1.0)
        state, count = self.state, self.layout.model.decisions
        return (
            float(max(np.abs(state.slope[:count]).max(initial=0), np.abs(self.layout.model.cost).max(initial=0))) or 1.0
        )

    def penalise(self, rows: np.ndarray, weights: np.ndarray) -> None:
        """Give rows a penalty for each unit that they lack, in place of any multiplier."""
        self.rows["kind"][self.priced] = HARD
        self.rows["weight"][rows] = weights

    def harden(self, heat: float) -> None:
        """Turn each multiplier into a penalty that is a little higher."""
        rows = self.priced[self.rows["kind"][self.priced] == PRICED]
        self.rows["price"][rows] = self.rows["weight"][rows]
        self.penalise(rows, 1.05 * self.rows["weight"][rows] + 0.5 * heat / self.reach[rows])

    def construct(self, scattered: bool = False) -> Iterator[int]:
        """Greedy: add what gains most for its cost and its use of the budgets, and break no row that holds.

        What must be connected grows as one piece for as long as that gains, unless it is to be `scattered` at once.
        The pieces are joined in the end.
        """
        rows, layout, count = self.rows, self.layout, self.layout.model.decisions
        constraints = np.append(self.hard, self.priced)
        holds = (
            (rows["activity"][constraints] >= 0)
            & rows["is_global"][constraints]
            & (rows["kind"][constraints] != EXACTLY_ONE)
        )
        scale = self.scale()
        self.penalise(constraints, _OVERRIDING * scale * np.where(holds, 100, 1) / self.reach[constraints])
        self.refresh(0.9)
        budgets = layout.sums.take(self.priced).scaled(1 / self.reach[self.priced]).matrix
        use = np.bincount(budgets.indices, np.maximum(-budgets.data, 0), len(layout.order))
        parts = (part[layout.order[:count]] for part in (np.maximum(layout.model.cost, 0), use))
        size = sum(part / part.mean() for part in parts if part.any()) + np.full(count, 1e-9)
        if self._pieces_of_groups is not None and not scattered:
            yield from self._add_greedily(size)
        self._allow_pieces(True)
        yield from self._add_greedily(size)
        self._allow_pieces(False)
        self._unite(1e-9 * scale)
        # No one decision may raise a row of conjunctions. The end of a sweep completes the cheapest of each.
        while (rows["is_nested"] & (rows["activity"] < 0))[self.hard].any() and not self.tally["sweeps"]:
            yield self.sweep(1e-9 * scale, 0.0, 1.0, 0.0)[0]

    def _add_greedily(self, size: np.ndarray) -> Iterator[int]:
        layout, count, lazy = self.layout, len(size), bool(len(self.layout.network.curves))
        rates, seen, members = np.zeros(count), np.full((count, 2), np.nan), 0
        while True:
            self._call(construction.rate_all, layout.network, self.state, size, rates, seen)
            if not len(ranked := np.flatnonzero(rates > 0)):
                break
            if len(ranked) > (band := 256 + count // 32):
                ranked = ranked[np.argpartition(-rates[ranked], band)[:band]]
            ranked = ranked[np.argsort(-rates[ranked], kind="stable")].astype(np.uint32)
            most = 1 + members // (1 if lazy else 8)
            members += self._call(construction.add_best, *self._arguments, size, rates, ranked, most, lazy)
            yield 4 * count + 50_000

    def sweep(self, heat: float, rise: float, ease: float, credit: float) -> tuple[int, int]:
        """Refresh, and search for long enough to make that cheap. Returns the work and the number of whole sweeps."""
        self.refresh(credit, _MEMORY)
        self._unite(heat)
        tally, work = self.tally, max(_WORK_TO_REFRESHING * self._refreshing, _LEAST_WORK if self._compiled else 500)
        tally["tries"] = tally["uphill"] = tally["wild_work"] = tally["sweeps"] = 0
        self._call(moves.sweep, *self._arguments, work, heat, rise, ease, self._wild, _RUN, _PACE)
        self._wild = float(np.clip(self._wild * (1.2 if tally["wild_work"] < _WILD_SHARE * work else 0.8), 1e-5, 0.5))
        self.sweeps += int(tally["sweeps"])
        return work + self._refreshing, int(tally["sweeps"])

    def quench(self, heat: float, most: int, polishing: float) -> Iterator[int]:
        """Cool at once, with penalties that grow until no row is broken, for at most so many sweeps.

        It then goes on towards a local optimum, for at most the work `polishing`.
        """
        rows, tally, constraints = self.rows, self.tally, np.append(self.hard, self.priced)
        self.harden(heat)
        calm, cost, width = 0, np.inf, 0.3
        while most > 0 and (tally["broken"] or (calm < 4 and polishing > 0)):
            self.balance(heat, width, 0.2)
            work, sweeps = self.sweep(heat, 0.15, 1.0, 0.0)
            heat, width = heat * 0.8 ** min(sweeps, 2), max(width * 0.6 ** min(sweeps, 2), 1e-4)
            rows["weight"][constraints] = np.minimum(
                rows["weight"][constraints] * 1.08 ** min(sweeps, 3 * bool(tally["broken"])), 1e150
            )
            calm = 0 if tally["broken"] or tally["cost"] < cost else calm + bool(sweeps)
            most, cost = most - bool(sweeps), cost if tally["broken"] else min(cost, tally["cost"])
            if cost < np.inf:
                most, polishing = min(most, _POLISHING_SWEEPS), polishing - work
            yield work
