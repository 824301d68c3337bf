"""Lists the bindings at which a rule fails."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from logicover.query import bindings
from logicover.query.evaluator import Evaluator
from logicover.query.prepare import prepare_formula
from logicover.query.values import Frame, Undefined
from logicover.syntax import nodes as n
from logicover.syntax.shapes import conjuncts, disjuncts
from logicover.syntax.statements import Rule
from logicover.verify.shortfall import shortfalls
from logicover.verify.spelling import with_explicit_bindings


class _Failures(NamedTuple):
    frame: Frame
    variables: tuple[str, ...]
    condition: n.Node  # true at each row, and the reason that it fails


def violations(
    ev: Evaluator, rule: Rule, unrestricted: Evaluator | None = None, barred: str = ""
) -> list[dict[str, Any]]:
    """The failures of a broken rule.

    To explain infeasibility, `ev` holds every allowed candidate, and `unrestricted` the `barred` ones too.
    """
    found: dict[str, dict[str, Any]] = {}
    failure = prepare_formula(n.Not(with_explicit_bindings(rule.formula)))
    for frame, variables, condition in _failures(ev, failure, Frame(1), ()):
        ids = {name: ev.store.plain(frame[name].full(frame.size)) for name in variables}
        possible = np.zeros(frame.size, bool)
        if unrestricted and barred:
            possible = ~unrestricted.value(condition, frame).full(frame.size).data
        for row, details in enumerate(shortfalls(ev, condition, frame, infeasible=unrestricted is not None)):
            where = {name: values[row] for name, values in ids.items()}
            if possible[row]:
                details["reason"] += f"; the candidates that would do are ruled out by {barred}"
            found.setdefault(repr(where), {"rule": rule.name, "where": where, **details})
    # An `if` whose condition is undefined fails where both branches do, though neither case of it is known to.
    return list(found.values()) or [{"rule": rule.name, "where": {}, "reason": "it does not hold"}]


def _true_rows(size: int, undefined: Undefined) -> np.ndarray:
    return np.arange(size) if undefined is None else np.flatnonzero(undefined == 0)


def _failures(ev: Evaluator, failure: n.Node, frame: Frame, variables: tuple[str, ...]) -> Iterator[_Failures]:
    """Follows the negated rule down through its ∃, which are the rule's ∀."""
    for case in disjuncts(failure):
        parts = conjuncts(case)
        chosen = [part for part in parts if part.mentions_choice] or list(parts[-1:])
        deeper = chosen[0] if len(chosen) == 1 and isinstance(chosen[0], n.Exists | n.Or) else None
        rows, undefined = ev.not_false([part for part in parts if part is not deeper], frame)
        here = frame.take(rows[_true_rows(len(rows), undefined)])
        if not here.size:
            continue
        if isinstance(deeper, n.Exists):
            (binder,), inner = deeper.binders, conjuncts(deeper.body)
            guards = [part for part in inner if not part.mentions_choice and not isinstance(part, n.Exists | n.Or)]
            for found in bindings.search(ev, here, deeper.binders, guards):
                extended = found.frame.take(_true_rows(found.frame.size, found.undefined))
                yield from _failures(ev, deeper.body, extended, (*variables, binder.name))
        elif deeper:
            yield from _failures(ev, deeper, here, variables)
        else:
            yield _Failures(here, variables, case)
