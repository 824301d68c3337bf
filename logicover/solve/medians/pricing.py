"""The Lagrangian subproblem of some stars: what each site earns at the customers' prices, and which sites then open."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from logicover.model.view import View
from logicover.runtime.arrays import Float64s, Int32s, Int64s
from logicover.runtime.jit import lean, subroutine
from logicover.solve.medians.stars import Lists

_EPSILON = 2.0**-52
_TIE = 1e-9
_LONGEST = 2  # rows, such as a budget, that have both the first and the last turn
_KEPT = 0.8  # of a dual from one ascent to the next, or rows that overlap would hold one another in place

unsigned: Any = np.uint64


class Capacities(NamedTuple):
    """`sizes` is empty if no site has any. A `toll` is the multiplier of a site's room."""

    sizes: Float64s
    room: Float64s
    tolls: Float64s
    keys: Float64s  # work space
    weights: Float64s


@subroutine
def _crossing(keys: Any, weights: Any, count: int, need: float) -> float:
    """The least key at which the weights up to it reach the need, or else the greatest. By quickselect."""
    low, high, pivot = 0, count, 0.0
    while low < high:
        pivot = keys[(low + high) // 2]
        less, at, more, below, equal = low, low, high, 0.0, 0.0
        while at < more:
            key, weight = keys[at], weights[at]
            if key > pivot:
                more -= 1
                keys[at], weights[at], keys[more], weights[more] = keys[more], weights[more], key, weight
                continue
            if key < pivot:
                keys[at], weights[at], keys[less], weights[less] = keys[less], weights[less], key, weight
                less, below = less + 1, below + weight
            else:
                equal += weight
            at += 1
        if below >= need and less > low:
            high = less
        elif below + equal >= need:
            break
        else:
            low, need = more, need - below - equal
    return pivot


@lean
def earn(options: Lists, star: Lists, limits: Capacities, prices: Float64s, earnings: Float64s) -> int:
    """At least what each site can earn from the customers that pay more than they cost it. Returns the work.

    Without capacities only those options are read, since a customer's come in order.
    """
    work = 0
    if not len(limits.sizes):
        earnings[:] = 0.0
        for customer in range(len(prices)):
            entry, last, price = unsigned(options.starts[customer]), options.starts[customer + 1], prices[customer]
            while entry < unsigned(last) and options.costs[entry] < price:
                earnings[unsigned(options.items[entry])] += price - options.costs[entry]
                entry, work = entry + unsigned(1), work + 1
        return work // 3 + 4 * len(prices)
    for site in range(len(earnings)):
        count, load, total, room = 0, 0.0, 0.0, limits.room[site]
        for entry in range(unsigned(star.starts[site]), unsigned(star.starts[site + 1])):
            profit, size = prices[unsigned(star.items[entry])] - star.costs[entry], limits.sizes[entry]
            limits.keys[count], limits.weights[count] = profit, size
            total += max(profit, 0.0)
            load += size * (profit > 0)
            count += (profit > 0) & (size > 0)
        limits.tolls[site], earnings[site] = 0.0, total
        if load > room:
            for place in range(count):
                limits.keys[place] /= -limits.weights[place]
            toll = limits.tolls[site] = -_crossing(limits.keys, limits.weights, count, room)
            for place in range(count):
                total -= min(-limits.keys[place], toll) * limits.weights[place]
            earnings[site], work = total + toll * room, work + 6 * count
    return work + len(star.items) // 2


@lean
def serve(
    star: Lists,
    limits: Capacities,
    prices: Float64s,
    sites: Int32s,
    shares: Float64s,
    served: Float64s,
    taken: Float64s,
) -> None:
    """Add how often each customer is served by these sites, which are open by their shares; likewise each option."""
    for place in range(len(sites)):
        site = sites[place]
        first, last = unsigned(star.starts[site]), unsigned(star.starts[site + 1])
        toll = limits.tolls[site] if len(limits.sizes) else 0.0
        left = limits.room[site] if toll > 0 else 0.0
        for tied in range(1 + (toll > 0)):
            for entry in range(first, last):
                customer = unsigned(star.items[entry])
                profit, size = prices[customer] - star.costs[entry], limits.sizes[entry] if toll > 0 else 0.0
                if profit > toll * size * (1 - _TIE) and (profit <= toll * size * (1 + _TIE)) == tied:
                    share = min(max(left / size, 0.0), 1.0) if tied else 1.0
                    served[customer] += share * shares[place]
                    left -= share * size
                    if len(taken):
                        taken[entry] += share * shares[place]


@lean
def _ascend(
    rows: tuple[Int64s, Int32s, Float64s],
    need: Float64s,
    duals: Float64s,
    reduced: Float64s,
    shares: Float64s,
    keys: Float64s,
    weights: Float64s,
) -> None:
    """Set each dual in turn to its best. Then take the columns that gain, and of the tied what fills their rows."""
    starts, columns, amounts = rows
    for turn in range(len(need) + _LONGEST * (len(need) > _LONGEST)):
        row = turn % len(need)
        slope, count = need[row], 0
        for entry in range(unsigned(starts[row]), unsigned(starts[row + 1])):
            amount = amounts[entry]
            without = reduced[unsigned(columns[entry])] + duals[row] * amount
            slope -= amount * (without < 0 or (without == 0 and amount > 0))
            keys[count], weights[count] = without, amount
            count += without * amount > 0
        dual = 0.0
        if slope > 0:
            for place in range(count):
                keys[place], weights[place] = keys[place] / weights[place], abs(weights[place])
            dual = _crossing(keys, weights, count, slope)
        for entry in range(unsigned(starts[row]), unsigned(starts[row + 1] if dual != duals[row] else 0)):
            reduced[unsigned(columns[entry])] += (duals[row] - dual) * amounts[entry]
        duals[row] = dual
    for column in range(len(shares)):
        shares[column] = reduced[column] < 0
    for row in range(len(need)):
        lack = need[row]
        for entry in range(unsigned(starts[row]), unsigned(starts[row + 1] if duals[row] > 0 else 0)):
            lack -= amounts[entry] * shares[unsigned(columns[entry])]
        for entry in range(unsigned(starts[row]), unsigned(starts[row + 1] if duals[row] > 0 else 0)):
            column, amount = unsigned(columns[entry]), amounts[entry]
            if abs(reduced[column]) <= _TIE * abs(duals[row] * amount):
                share = min(max(shares[column] + lack / amount, 0.0), 1.0)
                lack, shares[column] = lack - (share - shares[column]) * amount, share


class Opening:
    """The least cost of a linear program whose costs keep changing, from below, by ascent on one dual at a time."""

    def __init__(self, view: View, sites: np.ndarray, most_entries: float = np.inf) -> None:
        """Its `columns` are those that matter, which include the sites. Of too many rows it keeps the longest."""
        lower, width = view.columns.lower, view.columns.upper - view.columns.lower
        matters = (view.cost != 0) | (np.bincount(view.A.indices, minlength=len(lower)) > 0)
        matters[sites] = True
        self.columns = np.flatnonzero(matters)
        order = np.argsort(-np.diff(view.A.indptr), kind="stable")
        order = order[np.cumsum(np.diff(view.A.indptr)[order]) <= most_entries]
        self._A = view.A[order][:, self.columns]
        self._A.data *= width[self.columns][self._A.indices]
        self._A.eliminate_zeros()
        self._need, self.cost = (view.nu - view.A @ lower)[order], (view.cost * width)[self.columns]
        self._offset, self._duals = view.offset + float(view.cost @ lower), np.zeros(len(order))
        self._rows = self._A.indptr.astype(np.int64), self._A.indices.astype(np.int32), self._A.data
        self._back, self._space = self._A.T.tocsr(), np.empty((2, len(self.columns) + 1))
        self._sizes = np.abs(self._need) + abs(self._A).sum(axis=1) + (abs(view.A) @ np.abs(lower))[order]
        self.reduced, self.shares = self.cost, np.zeros(len(self.columns))
        self.work = 4 * self._A.nnz + 3 * len(self.columns)

    def least(self, cost: np.ndarray) -> float:
        """Sets the `reduced` costs, and the `shares` in which the columns are taken."""
        self._duals[_LONGEST:] *= _KEPT
        self.reduced = cost - self._back @ self._duals
        _ascend.compiled(self._rows, self._need, self._duals, self.reduced, self.shares, *self._space)
        return self._offset + float(self._need @ self._duals + np.minimum(self.reduced, 0).sum())

    def proved(self, cost: np.ndarray) -> float:
        """The same from the duals alone, less its rounding error."""
        self.reduced = reduced = cost - self._back @ self._duals
        size = self._duals @ self._sizes + np.abs(cost).sum() + abs(self._offset)
        error = _EPSILON * (np.diff(self._back.indptr).max(initial=0) + 64) * size
        return self._offset + float((self._need * self._duals).sum() + np.minimum(reduced, 0).sum() - error)
