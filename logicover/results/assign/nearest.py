"""The rows of a hit, and the nearest member that serves each of them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from logicover.query import bindings
from logicover.query.cheapest import least_of_each
from logicover.query.domain import Domain
from logicover.query.evaluator import Evaluator
from logicover.query.joins.pairs import NO_LIMIT
from logicover.query.joins.planner import plan
from logicover.query.joins.sides import Sides
from logicover.query.prepare import prepare_search
from logicover.query.values import Frame, Kind, Undefined, is_undefined, number
from logicover.results.assign.hits import Hit
from logicover.results.assign.ways import Way
from logicover.syntax import nodes as n

_FEW = 16  # members within a row's reach, which are quicker to list than to search
_GROWTH = 6
_BEST = "the best so far"  # no spec can use this as a name


def rows_of(ev: Evaluator, hit: Hit, outer: Frame | None = None) -> Frame:
    """A row whose guard is undefined is not known to be exempt, so it is listed."""
    outer = outer or Frame(1)
    blocks = bindings.search(ev, outer, *prepare_search(hit.binders, hit.guards))
    names = [*outer.names, *(binder.name for binder in hit.binders)]
    return bindings.gathered(ev, (block._replace(undefined=None) for block in blocks), names, n.Node()).frame


class Nearest:
    """For each row, the nearest member that meets it in one way. Of equally near ones it is the first."""

    def __init__(self, ev: Evaluator, rows: Frame, way: Way, within: np.ndarray | None = None) -> None:
        """`within` is a level for each row at which some member is known to serve it, or ∞."""
        members = ev.selection[way.chosen.name]
        self.servers: Domain = members.owners if way.owner and members.owners else members.domain
        self.positions = np.full(rows.size, -1)  # among the servers, or −1
        self.levels = np.full(rows.size, np.inf)  # less is nearer
        self.distances = np.full(rows.size, np.nan)
        self.undefined = np.zeros(rows.size, np.int64)  # why a distance is

        self._ev, self._rows, self._server = ev, rows, way.owner or way.target.item
        self._binders, self._conditions = way.binders, way.conditions
        self._distance = way.distance and way.distance.term
        ranking = way.cost or way.distance
        self._ranking = ranking.term if ranking else None
        self._sign = ranking.sign if ranking else 1
        if not (rows.size and self.servers.size):
            return
        if self._ranking and len(self._binders) == 1 and not self._binders[0].range.free:
            self._search(np.full(rows.size, np.inf) if within is None else within)
        else:
            for found in bindings.search(ev, rows, self._binders, self._conditions):
                self._offer(found.owners, found.frame, found.undefined)

    def _search(self, within: np.ndarray) -> None:
        """Rows with few members in reach list them. The others ask ever larger samples for what beats their best."""
        bindings.dry_run(self._ev, self._rows, self._binders[0], self._conditions)
        domain = self._ev.domain(self._binders[0].range)
        self._try(np.flatnonzero(within < np.inf), domain, within)
        rows = np.flatnonzero(within == np.inf)
        if any(len(condition.free) > 1 for condition in self._conditions):
            rows = self._try(rows, domain, limit=_FEW)
        shuffled, sizes = np.random.default_rng(0).permutation(domain.size), [domain.size]
        while sizes[-1] > _FEW and sizes[-1] * len(rows) > self._ev.store.tuning.block // 32:
            sizes.append(sizes[-1] // _GROWTH)
        for start, stop in zip([0, *sizes[:0:-1]], sizes[::-1], strict=True):
            self._try(rows, domain.take(np.sort(shuffled[start:stop])), self.levels if start else None)

    def _try(
        self, rows: np.ndarray, domain: Domain, within: np.ndarray | None = None, limit: int = NO_LIMIT
    ) -> np.ndarray:
        """Offer these rows the members that are within their levels. Returns the rows that the limit cut short."""
        cut = np.zeros(len(rows), bool)
        if not len(rows):
            return rows
        frame, tests = self._rows.subset(rows), list(self._conditions)
        if within is not None:
            assert self._ranking
            frame = frame.bind(_BEST, number(self._sign * within[rows]))
            tests.append(n.Not(n.Compare(">" if self._sign > 0 else "<", self._ranking, n.Var(_BEST))))
        sides = Sides.of(self._ev, frame, self._binders[0].name, domain)
        for pairs in plan(sides, tests).pairs(np.arange(len(rows)), limit):
            self._offer(rows[pairs.rows], sides.paired(pairs.rows, pairs.columns), pairs.undefined)
            cut[pairs.cut] = True
        return rows[cut]

    def _offer(self, rows: np.ndarray, pairs: Frame, undefined: Undefined) -> None:
        if undefined is not None:  # perhaps only the distance is, which does not stop a member serving
            passed, undefined = self._ev.not_false(self._conditions, pairs)
            passed = passed[~np.broadcast_to(is_undefined(undefined), len(passed))]
            rows, pairs = rows[passed], pairs.take(passed)
        if not len(rows):
            return
        ranks, undefined = self._numbers(self._ranking, pairs)
        levels = np.fmin(self._sign * ranks, np.inf)
        best = least_of_each(rows, levels)
        positions, old = self._positions(pairs.take(best)), self.positions[rows[best]]
        known = self.levels[rows[best]]
        better = (old < 0) | (levels[best] < known) | ((levels[best] == known) & (positions < old))
        best = best[better]
        served = rows[best]
        self.positions[served], self.levels[served] = positions[better], levels[best]
        if self._distance == self._ranking:
            self.distances[served], self.undefined[served] = ranks[best], 0 if undefined is None else undefined[best]
        else:
            self.distances[served], undefined = self._numbers(self._distance, pairs.take(best))
            self.undefined[served] = 0 if undefined is None else undefined

    def _numbers(self, term: n.Node | None, pairs: Frame) -> tuple[np.ndarray, Undefined]:
        """NaN where there is no value."""
        value = (self._ev.number(term, pairs) if term else number(np.nan)).full(pairs.size)
        return value.data if value.undefined is None else np.where(value.undefined, np.nan, value.data), value.undefined

    def _positions(self, pairs: Frame) -> np.ndarray:
        server, members = self._ev.value(self._server, pairs).full(pairs.size), self.servers.members
        if members.kind is not Kind.VECTOR:
            return self.servers.locate(self._ev.store, server, self._server)
        order = np.argsort(members.data)
        return order[np.searchsorted(members.data, server.data, sorter=order)]


def best_ways(found: Sequence[Nearest]) -> np.ndarray:
    """For each row the way with the nearest member, or the first with any, or −1."""
    best, levels = np.full(len(found[0].levels), -1), np.full(len(found[0].levels), np.inf)
    for way, nearest in enumerate(found):
        better = (nearest.positions >= 0) & ((best < 0) | (nearest.levels < levels))
        best[better], levels[better] = way, nearest.levels[better]
    return best
