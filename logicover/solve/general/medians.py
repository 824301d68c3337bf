"""k-median and facility location: each term pays for its cheapest chosen option, and each member for opening."""

from __future__ import annotations

import heapq
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from logicover.solve.general.rows import Rows


@dataclass(frozen=True, eq=False)
class Medians:
    """Every term has an option, the cheapest of which costs 0."""

    start: np.ndarray  # of each term's options
    picks: np.ndarray
    costs: np.ndarray
    opening: np.ndarray
    kept: np.ndarray
    free: np.ndarray  # neither kept nor banned
    most: int  # members, the kept ones included
    fixed_cost: float
    fixed_size: float  # the sum of the magnitudes in `fixed_cost`

    @property
    def terms(self) -> int:
        return len(self.start) - 1

    @cached_property
    def by_pick(self) -> csr_array:
        return csr_array((self.costs, self.picks, self.start), (self.terms, len(self.opening))).T.tocsr()

    @cached_property
    def unserved(self) -> float:
        """What a search charges for a term with no chosen option: more than any answer costs."""
        total = float(np.maximum.reduceat(self.costs, self.start[:-1]).sum() + np.abs(self.opening).sum())
        return 2 * total if total else 1.0

    def paid(self, chosen: np.ndarray) -> np.ndarray:
        """By each term; ∞ if it has no chosen option."""
        own, paid = self.by_pick[np.flatnonzero(chosen)], np.full(self.terms, np.inf)
        np.minimum.at(paid, own.indices, own.data)
        return paid

    def cost_of(self, chosen: np.ndarray) -> float:
        return self.fixed_cost + float(self.paid(chosen).sum() + self.opening[chosen].sum())

    def greedy(self) -> np.ndarray:
        """Add the member that saves most. Savings only fall, so an old one is an upper bound."""
        own, chosen = self.by_pick, self.kept.copy()
        paid = np.minimum(self.paid(chosen), self.unserved)
        queue = [(-math.inf, pick) for pick in np.flatnonzero(self.free).tolist()]
        room = self.most - np.count_nonzero(chosen)
        while queue and room > 0:
            pick = heapq.heappop(queue)[1]
            entries = slice(own.indptr[pick], own.indptr[pick + 1])
            terms = own.indices[entries]
            change = float(self.opening[pick] + np.minimum(own.data[entries] - paid[terms], 0).sum())
            if change >= 0:
                continue
            if queue and change > queue[0][0]:
                heapq.heappush(queue, (change, pick))
                continue
            chosen[pick], room = True, room - 1
            paid[terms] = np.minimum(paid[terms], own.data[entries])
        return chosen


def medians_in(rows: Rows) -> Medians | None:
    """None if the objective has another form, or the program is plainly infeasible."""
    program, count = rows.program, rows.program.candidates
    paying = [one for one in program.nearest if program.cost[one.helpers].any()]
    explained = np.arange(len(program.cost)) < count
    terms, picks, costs, height = [], [], [], 0
    for nearest in paying:
        if program.upper[nearest.fallbacks].any():
            return None
        explained[nearest.helpers] = explained[nearest.fallbacks] = True
        usable = rows.allowed[nearest.picks] & (program.upper[nearest.helpers] > 0)
        terms.append(nearest.terms[usable] + height)
        picks.append(nearest.picks[usable])
        costs.append(program.cost[nearest.helpers][usable])
        height += len(program.cost[nearest.fallbacks])
    if not paying or program.cost[~explained].any():
        return None
    lengths, most = np.bincount(np.concatenate(terms), minlength=height), _most_members(rows)
    if not lengths.all() or most < max(int(rows.kept.sum()), 1):
        return None
    start, cost = np.append(0, np.cumsum(lengths)).astype(np.int32), np.concatenate(costs).astype(np.float64)
    least = np.minimum.reduceat(cost, start[:-1])
    return Medians(
        start,
        np.concatenate(picks).astype(np.int32),
        cost - np.repeat(least, lengths),
        program.cost[:count].astype(np.float64),
        rows.kept,
        rows.allowed & ~rows.kept,
        most,
        math.fsum(least),
        float(np.abs(least).sum()),
    )


def _most_members(rows: Rows) -> int:
    """No more fit the main budget than its lightest candidates do."""
    free = rows.allowed & ~rows.kept
    if not len(rows.budgets):
        return int(np.count_nonzero(rows.allowed))
    weight, limit = rows.budget(rows.budgets[0])
    totals = weight[rows.kept].sum() + np.cumsum(np.sort(weight[free]))
    return int(np.count_nonzero(rows.kept) + np.count_nonzero(totals <= limit + 1e-10 * abs(limit)))
