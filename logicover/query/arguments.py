"""`argmin` and `argmax`: the first member of a range at which a term is least or greatest."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from logicover.query import bindings
from logicover.query.aggregates import Doubts, is_indexable
from logicover.query.cheapest import PairCosts, least_of_each
from logicover.query.coerce import concatenated, quoted
from logicover.query.values import Frame, Value, either, gather
from logicover.syntax import nodes as n
from logicover.syntax.shapes import conjuncts

if TYPE_CHECKING:
    from logicover.query.evaluator import Evaluator


def arg_extreme(ev: Evaluator, node: n.ArgExtreme, frame: Frame) -> Value:
    sign, (binder,) = 1 if node.op == "argmin" else -1, node.binders
    if not is_indexable(ev, node, frame):
        return _by_listing(ev, node, frame, sign)
    domain = ev.domain(binder.range)
    costs = PairCosts(ev, frame, binder.name, domain, conjuncts(node.where), node.body, sign)
    best, at = np.full(frame.size, np.inf), np.full(frame.size, -1)
    # A tie is listed too, as it may come earlier in the range.
    for rows, columns, found in costs.contenders(lambda: np.nextafter(best, np.inf), ordered=True):
        least = least_of_each(rows, np.fmin(found, np.inf))
        rows, columns, found = rows[least], columns[least], found[least]
        better = (found < best[rows]) | ((found == best[rows]) & (columns < at[rows]))
        best[rows[better]], at[rows[better]] = found[better], columns[better]
    known, unknown = np.flatnonzero(at >= 0), np.flatnonzero(at < 0)
    if not len(unknown):
        return domain.at(at)
    parts = domain.at(at[known]), _by_listing(ev, node, frame.take(unknown), sign)
    return concatenated(ev.store, parts, node).take(np.argsort(np.append(known, unknown)))


def _by_listing(ev: Evaluator, node: n.ArgExtreme, frame: Frame, sign: int) -> Value:
    doubts, owners, keys, members = Doubts(frame.size), [], [], []
    for found in bindings.search(ev, frame, node.binders, conjuncts(node.where)):
        term = ev.number(node.body, found.frame).full(found.frame.size)
        doubts.add(found.owners, either(found.undefined, term.undefined))
        valued = np.flatnonzero(~np.isnan(term.data))
        least = valued[least_of_each(found.owners[valued], sign * term.keys[valued])]
        owners.append(found.owners[least])
        keys.append(sign * term.keys[least])
        members.append(found.frame[node.binders[0].name].full(found.frame.size).take(least))
    rows, at = np.concatenate(owners), np.full(frame.size, -1)
    least = least_of_each(rows, np.concatenate(keys))
    at[rows[least]] = least
    message = f"{quoted(node)} has nothing to choose from"
    nothing = ev.store.undefined(at < 0, np.array(0), "no member", lambda _: message, node.span)
    best = concatenated(ev.store, members, node)
    best = best.take(at) if len(least) else Value(best.kind, gather(best.data, at), of=best.of)
    return replace(best, undefined=either(doubts.codes, nothing))
