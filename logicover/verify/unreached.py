"""Why an objective is infinite: the rows that no candidate at all can serve."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from logicover.errors import DataError
from logicover.query import bindings
from logicover.query.evaluator import Evaluator
from logicover.query.prepare import prepare
from logicover.query.values import Frame
from logicover.syntax import nodes as n
from logicover.syntax.shapes import conjuncts
from logicover.syntax.statements import Objective

_SHOWN = 10


def unreached(ev: Evaluator, objective: Objective) -> Iterator[str]:
    """Warnings. The evaluator's chosen sets hold every candidate that is allowed."""
    for node in prepare(objective.term).walk():
        is_outer = isinstance(node, n.Aggregate) and not node.free and node.body.mentions_choice
        if not (isinstance(node, n.Aggregate) and is_outer) or node.binders[0].mentions_choice:
            continue
        ids = []
        with suppress(DataError):
            for found in bindings.search(ev, Frame(1), node.binders, conjuncts(node.where)):
                rows = np.flatnonzero(np.isinf(ev.number(node.body, found.frame).full(found.frame.size).data))
                ids += ev.store.plain(found.frame[node.binders[0].name].full(found.frame.size).take(rows))
        if ids := list(dict.fromkeys(ids)):
            more = f" and {len(ids) - _SHOWN:,} more" if len(ids) > _SHOWN else ""
            yield (
                f"the objective is infinite, since no candidate reaches {', '.join(map(str, ids[:_SHOWN]))}{more};"
                " leave them out with `where`, or cap the term, as in `min(100, min(…))`"
            )
