"""The core-guided search as a worker, on a model of clauses and counts."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
from scipy.sparse import block_array
from scipy.sparse.csgraph import connected_components

from logicover.model.thresholds import Thresholds
from logicover.model.view import View
from logicover.solve.core.scheduler import Work
from logicover.solve.core.worker import Context, Offer, Post, Worker
from logicover.solve.exact.components import HOPEFUL, MOST_NONZEROS, Components, raise_bounds
from logicover.solve.exact.oll import CoreSearch, Formula

_LITERALS_A_NONZERO = 8  # a weight is that many copies of its literal


def _is_boolean(context: Context) -> bool:
    """Whether the rules are clauses and counts, and the costs are whole in some unit."""
    model = context.model
    if not model.decisions or model.connectivity.size or model.objective.unit is None:
        return False
    if not all(isinstance(definition, Thresholds) for definition in model.definitions):
        return False
    view = context.derived(View.of)
    weights = np.abs(view.A.data)
    is_small = weights.sum() <= _LITERALS_A_NONZERO * len(weights) and np.abs(view.nu).max(initial=0) < 2**31
    are_free = not view.columns.lower.any() and view.columns.upper.all()
    return bool(is_small and are_free and np.array_equal(weights, np.rint(weights)))


def _on_model(context: Context, post: Post, random: np.random.Generator) -> Work:
    if not _is_boolean(context):
        return
    view, objective, incumbent = context.derived(View.of), context.model.objective, context.incumbent
    unit, width = objective.unit or 1.0, len(view.cost)
    count, labels = connected_components(block_array([[None, view.A.T], [view.A, None]]), directed=False)
    sizes, order = np.bincount(labels), np.argsort(labels, kind="stable")
    parts = [(each[each < width], each[each >= width] - width) for each in np.split(order, np.cumsum(sizes)[:-1])]
    cost, best, bounds = np.rint(view.cost / unit), view.cost < 0, np.zeros(count)
    is_open, own = np.array([len(rows) > 0 for _, rows in parts]), 0.0
    open_size = sizes[is_open].sum()

    def formula(number: int) -> Formula:
        columns, rows = parts[number]
        return Formula(view.A[rows][:, columns], np.ceil(view.nu[rows]), cost[columns])

    @lru_cache(maxsize=1)
    def columns_at(chosen: bytes) -> np.ndarray:
        return view.columns_at(np.frombuffer(chosen, bool)) > 0.5

    def answer(number: int) -> np.ndarray | None:
        return None if (known := incumbent.answer) is None else columns_at(known.tobytes())[parts[number][0]]

    def rival(number: int) -> float:
        """What the others' bound has over this one is shared out by size."""
        ahead = max((incumbent.bound - objective.floor) / unit - own - 0.5, 0)
        return float(bounds[number] + ahead * sizes[number] / open_size)

    def report(number: int, search: CoreSearch, has_ended: bool) -> None:
        nonlocal own, open_size
        own, bounds[number] = own + (search.bound - bounds[number]), search.bound
        excess = unit * own  # the incumbent rounds a bound up to the unit again
        post(Offer(bound=objective.floor + excess * (1 - 2.0**-40) - 2.0**-50 * abs(objective.floor)))
        if has_ended and search.best is not None and own < math.inf:
            best[parts[number][0]], is_open[number], open_size = search.best, False, open_size - sizes[number]

    numbers = sorted(np.flatnonzero(is_open).tolist(), key=sizes.__getitem__)
    components = Components(numbers, formula, answer, rival, report, lambda share: post(Offer(share=share)))
    for work in raise_bounds(components, context.run):
        if own == math.inf:
            return
        yield work
    if own < math.inf and not (is_open.any() and incumbent.answer is None):
        columns = labels[: context.model.decisions]
        known = best[: len(columns)] if incumbent.answer is None else incumbent.answer
        post(context.priced(np.where(is_open[columns], known, best[: len(columns)])))


CORES = Worker(
    "cores",
    _on_model,
    HOPEFUL,
    accepts=lambda context: context.model.nonzeros <= MOST_NONZEROS,
    ready=lambda context: context.relaxation is not None or "relaxation" in context.finished,
)
