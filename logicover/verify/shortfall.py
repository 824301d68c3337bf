"""Says by how much a binding fails: its nearest member and the radius that would do, or the count that it reaches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from logicover.geometry.metrics import METRICS
from logicover.query import bindings
from logicover.query.evaluator import Evaluator
from logicover.query.pieces import linked
from logicover.query.prepare import LooseCompare
from logicover.query.store import tidy
from logicover.query.values import Frame, is_undefined, number
from logicover.syntax import nodes as n
from logicover.syntax.shapes import MIRRORED, all_of, conjuncts, literal_number, negation
from logicover.syntax.words import LIKENESSES, SIMILARITIES

_OPPOSITE = {"<": "≥", "≤": ">", ">": "≤", "≥": "<", "=": "≠", "≠": "="}
_AT_LEAST_ONE = {("≥", 1), (">", 0), ("≠", 0)}
_PIECES_NAMED = 5
_BEST = "the best distance"  # no spec can use this as a name


class _Reach(NamedTuple):
    """A hit that fails for want of a member with a smaller (`min`) or larger (`max`) term."""

    binder: n.Binder
    others: Sequence[n.Node]
    term: n.Node
    op: str


def shortfalls(ev: Evaluator, condition: n.Node, frame: Frame, infeasible: bool) -> list[dict[str, Any]]:
    """For each row a `reason`, with `nearest` and `needs`, or `reachable`, where they apply."""
    wanted = [negation(part) for part in conjuncts(condition) if part.mentions_choice]
    noun = "candidate" if infeasible else "member"
    if len(wanted) == 1 and isinstance(wanted[0], n.Connected):
        return _in_pieces(ev, wanted[0], frame)
    if reaches := [reach for part in wanted for reach in _reaches(part)]:
        return _out_of_reach(ev, reaches, frame, noun)
    if len(wanted) == 1 and (test := _as_comparison(wanted[0])) and isinstance(test, LooseCompare):
        counts = _short_counts(ev, test, frame, infeasible)
        if reaches := list(_reaches_of_a_count(test)):
            return [a | b for a, b in zip(counts, _out_of_reach(ev, reaches, frame, noun), strict=True)]
        return counts
    reason = "no choice can meet it" if infeasible else "it does not hold"
    return [{"reason": reason} for _ in range(frame.size)]


def _in_pieces(ev: Evaluator, node: n.Connected, frame: Frame) -> list[dict[str, Any]]:
    graph, found = linked(ev, node, frame), []
    firsts = graph.firsts_of_pieces()
    for own in np.split(firsts, np.searchsorted(graph.rows[firsts], np.arange(1, frame.size))):
        members = ev.store.plain(graph.members.take(own[:_PIECES_NAMED]))
        named = ", ".join(map(str, members)) + ", …" * (len(own) > _PIECES_NAMED)
        found.append(
            {"reason": f"it is in {len(own)} pieces, which hold {named}", "pieces": len(own), "members": members}
        )
    return found


def _as_comparison(node: n.Node) -> n.Compare | LooseCompare | None:
    """Without a ¬. NaN is of no concern, since this only words a message."""
    match node:
        case n.Not(n.Compare() | LooseCompare() as test):
            return type(test)(_OPPOSITE[test.op], test.left, test.right)
    return node if isinstance(node, n.Compare | LooseCompare) else None


def _both_ways(node: n.Node) -> Iterator[tuple[str, n.Node]]:
    """Each side of an order comparison, with `min` if it should be small and `max` if large."""
    if (test := _as_comparison(node)) and test.op not in "=≠":
        for op, term in (test.op, test.left), (MIRRORED[test.op], test.right):
            yield "min" if op in "<≤" else "max", term


def _reaches(wanted: n.Node) -> Iterator[_Reach]:
    guards = [part for part in conjuncts(wanted) if not part.mentions_choice]
    hit = all_of(part for part in conjuncts(wanted) if part.mentions_choice)
    if isinstance(hit, n.Exists):
        yield from _reaches_among(hit.binders[0], guards, conjuncts(hit.body))
    for op, term in _both_ways(hit):
        if isinstance(term, n.Aggregate) and term.op == op and len(term.binders) == 1 and term.mentions_choice:
            yield _Reach(term.binders[0], [*guards, *conjuncts(term.where)], term.body, op)


def _reaches_of_a_count(test: LooseCompare) -> Iterator[_Reach]:
    """A demand for just one member is a hit."""
    for op, count, limit in (test.op, test.left, test.right), (MIRRORED[test.op], test.right, test.left):
        single = isinstance(count, n.Aggregate) and count.op == "count" and len(count.binders) == 1
        if single and (op, literal_number(limit)) in _AT_LEAST_ONE:
            assert isinstance(count, n.Aggregate)
            yield from _reaches_among(count.binders[0], [], conjuncts(count.where))


def _reaches_among(binder: n.Binder, guards: Sequence[n.Node], parts: Sequence[n.Node]) -> Iterator[_Reach]:
    """The likeliest distance in a conjunction, or else that of each case of a disjunction in it."""

    def others(part: n.Node) -> list[n.Node]:
        return [*guards, *(other for other in parts if other is not part)]

    found = [
        _Reach(binder, others(part), term, op)
        for part in parts
        for op, term in _both_ways(part)
        if _distance_rank(term, binder.name)
    ]
    if found:
        yield max(found, key=lambda reach: (_distance_rank(reach.term, binder.name), reach.op == _nearer(reach.term)))
        return
    for part in parts:
        for case in part.parts if isinstance(part, n.Or) else ():
            yield from _reaches_among(binder, others(part), conjuncts(case))


def _nearer(term: n.Node) -> str:
    """The way in which a term moves as a member comes nearer, which picks the bound that matters in `0 < d ≤ eps`."""
    return "max" if isinstance(term, n.Call) and term.name in SIMILARITIES else "min"


def _distance_rank(term: n.Node, variable: str) -> int:
    """How surely a term is a distance to the variable: 0 if it is none."""
    if variable not in term.free or term.mentions_choice:
        return 0
    parts = [part for part in term.walk() if variable in part.free]
    if any(isinstance(p, n.Path) or (isinstance(p, n.Call) and p.name in (*METRICS, *LIKENESSES)) for p in parts):
        return 3
    return 0 if len(term.free) == 1 else 2 if any(isinstance(part, n.Lookup) for part in parts) else 1


def _nearest(ev: Evaluator, reach: _Reach, frame: Frame) -> tuple[np.ndarray, list[Any]]:
    extreme = ev.value(n.Aggregate((reach.binder,), all_of(reach.others), reach.term, reach.op), frame).full(frame.size)
    best = np.where(is_undefined(extreme.undefined), np.nan, extreme.data)
    rows = np.flatnonzero(np.isfinite(best))
    attains = n.Compare("≤" if reach.op == "min" else "≥", reach.term, n.Var(_BEST))
    nearest: list[Any] = [None] * frame.size
    known = frame.take(rows).bind(_BEST, number(best[rows]))
    for found in bindings.search(ev, known, [reach.binder], [*reach.others, attains]):
        first = np.flatnonzero(np.diff(found.owners, prepend=-1))
        ids = ev.store.plain(found.frame[reach.binder.name].take(first))
        for row, id in zip(rows[found.owners[first]].tolist(), ids, strict=True):
            nearest[row] = id
    return best, nearest


def _out_of_reach(ev: Evaluator, reaches: list[_Reach], frame: Frame, noun: str) -> list[dict[str, Any]]:
    reaches = [reach for reach in reaches if reach.op == reaches[0].op]
    sign = 1 if reaches[0].op == "min" else -1
    options = [_nearest(ev, reach, frame) for reach in reaches]
    closest = np.argmin([np.nan_to_num(sign * best, nan=np.inf) for best, _ in options], axis=0).tolist()
    measured = "at distance" if sign > 0 else "with similarity"
    details: list[dict[str, Any]] = []
    for row, option in enumerate(closest):
        needs, nearest = float(options[option][0][row]), options[option][1][row]
        if nearest is None:
            details.append({"reason": f"no {noun} can serve it at any distance"})
        else:
            reason = f"no {noun} is near enough: the nearest is {nearest!r}, {measured} {needs:.10g}"
            details.append({"reason": reason, "nearest": nearest, "needs": tidy(needs)})
    return details


def _short_counts(ev: Evaluator, test: LooseCompare, frame: Frame, infeasible: bool) -> list[dict[str, Any]]:
    op, total, limit = test.op, test.left, test.right
    if not total.mentions_choice:
        op, total, limit = MIRRORED[op], limit, total
    totals, limits = (ev.store.plain(ev.number(side, frame).full(frame.size)) for side in (total, limit))
    verb, key = ("can reach only", "reachable") if infeasible else ("is", "value")
    pairs = zip(totals, limits, strict=True)
    return [
        {"reason": f"the total {verb} {have:.10g}, and must be {op} {need:.10g}", key: have} for have, need in pairs
    ]
