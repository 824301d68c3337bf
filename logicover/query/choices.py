"""The candidates of each chosen set, and the passage between their slots and the ids that users know."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from logicover.data.ids import PLAIN_INTEGER
from logicover.errors import DataError, LimitError, UsageError
from logicover.query import bindings
from logicover.query.coerce import concatenated
from logicover.query.domain import Domain, Members
from logicover.query.evaluator import Evaluator
from logicover.query.prepare import prepare
from logicover.query.sampling import WORTH_ESTIMATING, count_bindings
from logicover.query.store import Store, tidy
from logicover.query.values import Frame, Kind, Value, number
from logicover.query.whole import exactly
from logicover.runtime.run import Run, gigabytes
from logicover.syntax import nodes as n
from logicover.syntax.shapes import conjuncts
from logicover.syntax.statements import Choose, Module

_BYTES_A_CANDIDATE = 120  # while they are listed, and as columns of the program
BYTES_A_SHARED_CANDIDATE = 24  # where all the sets have the same candidates, which need no listing


def candidates(store: Store, module: Module, run: Run) -> dict[str, Members]:
    ev = Evaluator(store, {}, run)
    return {c.name: _of_a_family(ev, c, c.index) if c.index else _of_a_set(ev, c) for c in module.all(Choose)}


def _defined(ev: Evaluator, members: n.Node) -> Domain:
    domain = ev.domain(prepare(members))
    ev.store.require_defined(domain.undefined)
    return domain


def _of_a_set(ev: Evaluator, choose: Choose) -> Members:
    hull = _defined(ev, choose.candidates)
    return Members(None, hull, np.arange(hull.size))


def _of_a_family(ev: Evaluator, choose: Choose, index: n.Binder) -> Members:
    owners = _defined(ev, index.range)
    binder = n.Binder(f"{index.name}_member", choose.candidates, span=choose.candidates.span)
    if not choose.candidates.free and owners.size * (each := _defined(ev, choose.candidates)).size > WORTH_ESTIMATING:
        _require_room(choose, owners.size * each.size, ev.run, BYTES_A_SHARED_CANDIDATE)
        hull = each.take(np.unique(each.members.keys, return_index=True)[1])
        return Members(owners, hull, np.arange(owners.size * hull.size))
    pairs = prepare(n.Aggregate((index, binder), None, n.Truth(True), "count"))
    assert isinstance(pairs, n.Aggregate)
    outer, inner = pairs.binders
    keys, items, count, expected = [], [], 0, 0.0
    for found in bindings.search(ev, Frame(1), pairs.binders, conjuncts(pairs.where)):
        count += found.frame.size
        if count > WORTH_ESTIMATING:
            expected = expected or count_bindings(ev, Frame(1), pairs.binders, conjuncts(pairs.where))
            _require_room(choose, max(count, expected), ev.run, _BYTES_A_CANDIDATE)
        ev.store.require_defined(found.undefined)
        keys.append(owners.locate(ev.store, found.frame[outer.name].full(found.frame.size), index))
        items.append(found.frame[inner.name].full(found.frame.size))
    members = concatenated(ev.store, items, binder)
    _, first, positions = np.unique(members.keys, return_index=True, return_inverse=True)
    return Members(owners, Domain(members.take(first)), np.sort(np.concatenate(keys) * len(first) + positions))


def _require_room(choose: Choose, count: float, run: Run, each: int) -> None:
    if (size := count * each) > run.memory:
        raise LimitError(
            f"the program would take about {gigabytes(size)}, for the {count:,.0f} candidates of the family"
            f" `{choose.name}`, and has {gigabytes(run.memory)}",
            choose.span,
            help="raise `--memory`, or give each set of the family fewer candidates, as in `⊆ {x ∈ X: dist(x, t) ≤ r}`",
        )


def ids_of(store: Store, members: Members) -> list[Any] | dict[Any, list[Any]]:
    """As a result lists them."""
    owners, positions = members.split()
    ids = store.plain(members.hull.members.take(positions))
    if members.owners is None:
        return ids
    ends = np.searchsorted(owners, np.arange(members.owners.size + 1)).tolist()
    return {owner: ids[ends[k] : ends[k + 1]] for k, owner in enumerate(store.plain(members.owners.members))}


def _positions(store: Store, domain: Domain, ids: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
    """The position of each id in a domain or −1, and whether it is at least the id of an element."""
    if domain.members.kind is Kind.ANY:
        return np.full(len(ids), -1), np.zeros(len(ids), bool)
    texts = [str(tidy(id.item() if isinstance(id, np.generic) else id)) for id in ids]
    known = np.zeros(len(ids), bool)
    if domain.members.kind is Kind.ELEMENT:
        elements = np.asarray(domain.members.of.find(texts), np.intp)
        known, wanted = elements >= 0, Value(Kind.ELEMENT, elements, of=domain.members.of)
    elif domain.members.kind is Kind.TEXT:
        wanted = Value(Kind.TEXT, store.intern(texts))
    else:
        wanted = number([_as_number(text) for text in texts])
    found = domain.locate(store, wanted, n.Node())
    return np.where(known | (wanted.kind is not Kind.ELEMENT), found, -1), known


def _as_number(text: str) -> complex:
    try:
        if PLAIN_INTEGER.fullmatch(text):
            return exactly(int(text)).keys.item()
        return float({"True": "1", "False": "0"}.get(text, text))
    except ValueError:
        return np.nan


def slots_of(
    store: Store, name: str, members: Members, ids: Any, lenient: bool = False, gone: list[Any] | None = None
) -> np.ndarray:
    """The sorted slots of ids shaped as in a result. If `lenient`, elements that are no candidates are skipped.

    With a list `gone`, lasting ids that the data no longer has are skipped too, and put there.
    """
    owners = None
    if isinstance(ids, Mapping) != (members.owners is not None):
        shape = "a list of ids" if members.owners is None else "an object from each index to its list of ids"
        raise UsageError(f"`{name}` must be given as {shape}")
    if members.owners is not None:
        found, _ = _positions(store, members.owners, list(ids))
        if gone is not None and _has_lasting_ids(members.owners):
            gone += compress(ids, found < 0)
            ids, found = dict(compress(ids.items(), found >= 0)), found[found >= 0]
        if (found < 0).any():
            raise DataError(f"the family `{name}` has no set for {list(ids)[int(np.argmin(found))]!r}")
        lists = [_listed(name, some) for some in ids.values()]
        owners, ids = np.repeat(found, [len(some) for some in lists]), [id for some in lists for id in some]
    ids = _listed(name, ids)
    positions, known = _positions(store, members.hull, ids)
    slots = members.slots(owners, positions)
    skipped = known & lenient
    if gone is not None and _has_lasting_ids(members.hull):
        gone += compress(ids, (slots < 0) & ~known)
        skipped[:] = True
    for wrong in np.flatnonzero((slots < 0) & ~skipped)[:1]:
        why = "is not among the candidates" if known[wrong] else "is not the id of a candidate"
        if not known[wrong] and str(ids[wrong]).lower().endswith((".json", ".txt")):
            raise DataError(f"{ids[wrong]!r} {why} of `{name}`, and there is no such file")
        raise DataError(f"{ids[wrong]!r} {why} of `{name}`")
    return np.unique(slots[slots >= 0])


def _has_lasting_ids(domain: Domain) -> bool:
    return domain.members.kind is not Kind.ELEMENT or not domain.members.of.fingerprint()


def _listed(name: str, ids: Any) -> list[Any]:
    if isinstance(ids, str | Mapping) or not hasattr(ids, "__iter__"):
        raise UsageError(f"the members of `{name}` must be a list of ids, not {ids!r}")
    return list(ids)


def fingerprints(selection: Mapping[str, Members]) -> dict[str, str]:
    """A digest of each set whose ids in an answer are mere positions."""
    domains = (domain for members in selection.values() for domain in (members.owners, members.hull) if domain)
    sets = {domain.members.of.name: domain.members.of for domain in domains if domain.members.kind is Kind.ELEMENT}
    return {name: digest for name, elements in sets.items() if (digest := elements.fingerprint())}
