"""Which options of unlisted terms to hold: those that are as cheap as a term's third-nearest member in an answer."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from logicover.model.unlisted import Held, Unlisted
from logicover.runtime.arrays import Float64s, Int32s, Int64s
from logicover.runtime.jit import kernel
from logicover.runtime.run import Run

RANK = 3
_ROWS_SAMPLED, _COLUMNS_SAMPLED = 400, 4000
_ROWS_A_CLUSTER = 32  # on which a candidate is tried as its centre
_FIRST_ROOM = 10_000_000  # pairs; arrays this large take memory only as they are filled, and grow without a copy
_CROWDED = 24  # entries in a bucket


class Reach(NamedTuple):
    """The least costs of some terms in an answer, and the columns that have them, or −1."""

    rows: np.ndarray
    costs: np.ndarray
    columns: np.ndarray

    @classmethod
    def of(cls, terms: Unlisted, rows: np.ndarray, chosen: np.ndarray, run: Run) -> Reach:
        members = available(terms, chosen, chosen)
        costs, at = terms.source.part(rows, members, run).cheapest(RANK, utmost(terms)[rows])
        return cls(rows, costs, np.append(members, -1)[at])

    @property
    def limits(self) -> np.ndarray:
        return self.costs[:, -1]


def utmost(terms: Unlisted) -> np.ndarray:
    """The limit below which lie all the options that matter to each term."""
    return np.where(terms.bounded, terms.ceiling, np.inf)


def available(terms: Unlisted, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """The columns of the source that some choice of candidates within these bounds may make available."""
    data, columns = terms.offered.matrix.data, terms.offered.matrix.indices
    most = terms.offered.constant + terms.offered.by_row(data * np.where(data > 0, upper[columns], lower[columns]))
    return np.flatnonzero(most > 0)


def sample(population: np.ndarray, size: float, random: np.random.Generator) -> np.ndarray:
    """Sorted, if the population is."""
    if size >= len(population):
        return population
    return population[np.sort(random.choice(len(population), max(1, int(size)), replace=False))]


def sampled_terms(weights: np.ndarray, share: float, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """About a share of the terms, the heavier the likelier; and for each term the weight that makes up for the rest."""
    if share >= 1 or not weights.any():
        return np.arange(len(weights)), weights
    chances = np.minimum(share * (0.2 + 0.8 * weights / weights.mean()), 1)
    drawn = random.random(len(weights)) < chances
    return np.flatnonzero(drawn), weights * drawn / chances


def _inclusive(terms: Unlisted, rows: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Ties with a limit are held too, but not those with a ceiling, which a sparse table has in plenty."""
    return np.where(limits == terms.ceiling[rows], limits, np.nextafter(limits, np.inf))


def rows_for_density(terms: Unlisted, random: np.random.Generator) -> np.ndarray:
    return sample(np.arange(terms.source.shape[0]), _ROWS_SAMPLED, random)


def density(terms: Unlisted, rows: np.ndarray, limits: np.ndarray, random: np.random.Generator, run: Run) -> float:
    """About what share of the pairs would be held at these limits."""
    columns = sample(np.arange(terms.source.shape[1]), _COLUMNS_SAMPLED, random)
    found = sum(len(block[0]) for block in terms.source.part(rows, columns, run).below(_inclusive(terms, rows, limits)))
    return (found + 1) / (len(rows) * len(columns) + 1)


def held(terms: Unlisted, rows: np.ndarray, columns: np.ndarray, limits: np.ndarray, relaxed: bool, run: Run) -> Held:
    """A term with none of these options pays its limit if `relaxed`, which is never too much, and else a penalty."""
    size, counts, end = terms.source.shape[0], np.zeros(len(rows), np.intp), 0
    picks, costs = np.empty(_FIRST_ROOM, np.int32), np.empty(_FIRST_ROOM)
    listing = terms.source.part(rows, columns, run).below(limits if relaxed else _inclusive(terms, rows, limits))
    for owners, found, paid in listing:
        start, end = end, end + len(found)
        for part in (picks, costs) if end > len(picks) else ():
            part.resize(end, refcheck=False)
        _sort_rows.compiled(owners, columns[found], np.ascontiguousarray(paid), counts, picks[start:], costs[start:])
    for part in picks, costs:
        part.resize(end, refcheck=False)
    lengths, cap, complete = np.zeros(size, np.intp), np.zeros(size), np.zeros(size, bool)
    ceiling, dearer = terms.ceiling[rows], 2 * limits - terms.floor[rows]
    penalty = np.where(terms.bounded[rows] | (limits >= ceiling), np.minimum(dearer, ceiling), dearer)
    lengths[rows], cap[rows], complete[rows] = (
        counts,
        np.minimum(limits, ceiling) if relaxed else penalty,
        limits == np.inf,
    )
    return Held(np.append(0, np.cumsum(lengths)), picks, costs, cap, complete)


@kernel
def _sort_rows(
    rows: Int64s, columns: Int64s, costs: Float64s, counts: Int64s, sorted_columns: Int32s, sorted_costs: Float64s
) -> None:
    """By buckets of equal width, and then by insertion. Costs that crowd into few buckets get a merge sort."""
    first, ends = 0, np.zeros(64, np.int64)
    while first < len(rows):
        last, low, high = first, costs[first], costs[first]
        while last < len(rows) and rows[last] == rows[first]:
            low, high, last = min(low, costs[last]), max(high, costs[last]), last + 1
        size = counts[rows[first]] = last - first
        ends = ends if size + 2 <= len(ends) else np.zeros(2 * size, np.int64)
        ends[: size + 2], crowding = 0, 0
        scale = (size - 1) / (high - low) if 1e-290 < high - low < np.inf else 0.0
        for entry in range(first, last):
            ends[int((costs[entry] - low) * scale) + 2] += 1
        for bucket in range(2, size + 2):
            crowding, ends[bucket] = crowding + ends[bucket] ** 2, ends[bucket] + ends[bucket - 1]
        order = np.argsort(costs[first:last], kind="mergesort") if crowding > _CROWDED * size else ends[:0]
        for step in range(size):
            entry = first + (order[step] if len(order) else step)
            bucket = int((costs[entry] - low) * scale) + 1
            place, ends[bucket] = first + ends[bucket], ends[bucket] + 1
            sorted_columns[place], sorted_costs[place] = columns[entry], costs[entry]
        for entry in range(first + 1, last):
            place, column, cost = entry, sorted_columns[entry], sorted_costs[entry]
            while place > first and sorted_costs[place - 1] > cost:
                sorted_columns[place], sorted_costs[place] = sorted_columns[place - 1], sorted_costs[place - 1]
                place -= 1
            sorted_columns[place], sorted_costs[place] = column, cost
        first = last


def central(
    terms: Unlisted, reach: Reach, weights: np.ndarray, count: int, random: np.random.Generator, run: Run
) -> np.ndarray:
    """About `count` columns that would serve well the rows of some one member. They are sought near its nearest row."""
    served = np.flatnonzero(reach.columns[:, 0] >= 0)
    if not len(served):
        return served
    clusters = np.unique(reach.columns[served, 0], return_inverse=True)[1]
    rows, costs, sizes = reach.rows[served], reach.costs[served, 0], np.bincount(clusters)
    starts, by_cost = np.cumsum(sizes) - sizes, np.lexsort((costs, clusters))
    each = max(1, count // len(sizes))
    # A limit that holds a share of the cluster's rows holds about that share of its columns.
    share = min(0.9, 12 * each * len(sizes) / terms.source.shape[1])
    order = np.argsort(anchors := rows[by_cost[starts]])
    limits = np.nextafter(costs[by_cost[starts + (share * sizes).astype(np.intp)]], np.inf)[order]
    blocks = list(terms.source.part(anchors[order], np.arange(terms.source.shape[1]), run).below(limits))
    owners, columns = (np.concatenate([np.zeros(0, np.intp), *(block[side] for block in blocks)]) for side in (0, 1))
    tried = sample(np.arange(len(owners)), 24 * each * len(sizes), random)
    owners, columns = order[owners[tried]], columns[tried]
    shuffled, totals = np.lexsort((random.random(len(rows)), clusters)), np.zeros(len(owners))
    for turn in range(_ROWS_A_CLUSTER):
        run.check()
        here = np.flatnonzero(sizes[owners] > turn)
        one = shuffled[starts[owners[here]] + turn]
        paid = np.minimum(terms.source.between(rows[one], columns[here]), 2 * reach.limits[served[one]] - costs[one])
        totals[here] += weights[rows[one]] * np.minimum(paid, terms.ceiling[rows[one]])
    ranked = np.lexsort((totals, owners))
    return columns[ranked[np.arange(len(ranked)) - np.searchsorted(owners[ranked], owners[ranked]) < each]]
