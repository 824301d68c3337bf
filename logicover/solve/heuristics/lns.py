"""Large neighbourhood search: free some decisions, fix the rest as the incumbent has them, and call the MIP solver."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from contextlib import ExitStack

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from logicover.backends.linear import Status
from logicover.model.affine import Affine
from logicover.model.blocks import AtMostOne, ExactlyOne, Links
from logicover.model.model import Model
from logicover.model.reductions import presolved, restricted
from logicover.model.view import View
from logicover.runtime.budget import MIP_WORK_A_NONZERO
from logicover.solve.core.scheduler import END_OF_TURN, Work
from logicover.solve.core.worker import Context, Post, Worker
from logicover.solve.cover.search.lagrangian import lowest
from logicover.solve.exact.pool import CutPool
from logicover.solve.exact.scaled import Scaled
from logicover.solve.heuristics.cycles import ANNEALERS

_FIRST_SIZE = 150  # decisions
_MOST_NONZEROS = 20_000
_UNTIMED_NONZEROS = 5000  # no limit on work reaches into the root of the solver's search, so size must bound it
_SECONDS = 0.3
_STEPS = 60
_ROUNDS_OF_CUTS = 12
_UNTIMED_FAILURES = 6
_UNTIMED_SOLVES = 40


class Neighbourhoods:
    """Each method marks about `size` of the `usable` decisions."""

    def __init__(self, context: Context, random: np.random.Generator) -> None:
        self._context, self._random, model = context, random, context.model
        self._ties = _short_rows(model)
        self._groups = Affine.stacked([model.block(ExactlyOne).groups, -model.block(AtMostOne).rows]).over(
            model.decisions
        )
        self._links = model.block(Links).pairs

    def ball(self, chosen: np.ndarray, usable: np.ndarray, size: int) -> np.ndarray:
        """Those that short rows join to one member."""
        free, last = np.zeros((2, self._ties.shape[1]), bool)
        usable = np.append(usable, np.ones(len(free) - len(usable), bool))
        while (room := size - np.count_nonzero(free[: len(chosen)])) > 0 and (usable & ~free)[: len(chosen)].any():
            last = ((self._ties @ last) @ self._ties > 0) & usable & ~free
            if not last.any():
                seeds = np.flatnonzero(chosen & ~free[: len(chosen)])
                seeds = seeds if len(seeds) else np.flatnonzero((usable & ~free)[: len(chosen)])
                last[self._random.choice(seeds)] = True
            new = np.flatnonzero(last[: len(chosen)])
            last[self._random.permutation(new)[room:]] = False
            free |= last
        return self._closed(free[: len(chosen)], chosen, usable[: len(chosen)])

    def doubtful(self, chosen: np.ndarray, usable: np.ndarray, size: int) -> np.ndarray:
        """Those on which the answer and the relaxation differ, and then those whose reduced costs are nearest 0."""
        relaxation, count = self._context.relaxation, len(chosen)
        if relaxation is None:
            return self.ball(chosen, usable, size)
        regret = relaxation.reduced[:count] * np.where(chosen, -1, 1)
        doubt = np.maximum(regret, 0) + 0.02 * np.abs(regret[usable]).mean() * (
            np.abs(chosen - relaxation.weights[:count]) < 0.05
        )
        rank = np.where(usable, (doubt + 1e-300) * self._random.exponential(size=count), np.inf)
        return self._closed(lowest(rank, size) & usable, chosen, usable)

    def _closed(self, free: np.ndarray, chosen: np.ndarray, usable: np.ndarray) -> np.ndarray:
        """With what must move for them to: a site's dependents and their other options, and the members of groups."""
        dependents, sites = self._links.T
        free = free.copy()
        free[dependents[free[sites] & chosen[dependents]]] = True
        free |= ((self._groups @ (free & chosen)) @ self._groups > 0) & usable
        return free | (((self._groups @ free) @ self._groups > 0) & chosen)


def _short_rows(model: Model) -> csr_array:
    """A row for each constraint and definition that does not reach most of the model, with the values in it."""
    size, parts = model.domain.size, [model.rows().over(model.domain.size)]
    for definition, span in model.spans():
        owners, inputs, _ = definition.inputs()
        ends = np.append(owners, np.arange(definition.size)), np.append(inputs, np.arange(span.start, span.stop))
        parts.append(csr_array((np.ones(len(ends[0])), ends), (definition.size, size)))
    if (graph := model.connectivity).size:
        parts.append((graph.links + eye_array(graph.size)) @ abs(graph.members.over(size)))
    ties = vstack(parts, format="csr")
    return ties[np.flatnonzero(np.diff(ties.indptr) <= max(20, model.decisions // 20))].astype(bool).astype(np.float32)


def _search(context: Context, post: Post, random: np.random.Generator) -> Work:
    model, neighbourhoods = context.model, Neighbourhoods(context, random)
    sizes: dict[Callable[..., np.ndarray], float] = dict.fromkeys(
        (neighbourhoods.doubtful, neighbourhoods.ball), _FIRST_SIZE
    )
    failures, session, most = 0, None, _MOST_NONZEROS if context.run.timed else _UNTIMED_NONZEROS
    with ExitStack() as stack:
        for number, neighbourhood in enumerate(itertools.cycle(sizes)):
            chosen, cost, run = context.incumbent.answer, context.incumbent.cost, context.run
            if chosen is None or (not run.timed and (failures >= _UNTIMED_FAILURES or number >= _UNTIMED_SOLVES)):
                return
            usable = chosen | (context.relaxation is None or context.relaxation.promising(4, random))
            part = presolved(restricted(model, neighbourhood(chosen, usable, int(sizes[neighbourhood])), chosen))
            solved, failures, nonzeros = part.model.nonzeros <= most, failures + 1, min(part.model.nonzeros, most)
            if solved and part.model.decisions:
                (pool := CutPool(part.model)).touch([chosen[part.columns]])
                scaled = Scaled.of(view := View.of(part.model).requiring(pool.tangents), cost)
                session = session or stack.enter_context(context.settings.backend.open(scaled.model, run, most))
                session.load(scaled.model)
                start = scaled.start(view, chosen[part.columns])
                brief = run.within(_SECONDS) if run.timed else run
                for _ in range(_ROUNDS_OF_CUTS):
                    solution = session.solve_mip(brief, start=start, nodes=_STEPS, steps=_STEPS)
                    found = [] if solution.values is None else [solution.values[: part.model.decisions] > 0.5]
                    if not (cuts := pool.separate(found)).size:
                        break
                    pool.add_to(session, view, cuts)
                solved = solution.status is Status.OPTIMAL and not cuts.size
                if solution.values is not None and scaled.cost_of(solution.values) < cost - context.incumbent.tolerance(
                    cost
                ):
                    post(offer := context.priced(part.undo(found[0])))
                    failures *= offer.cost >= cost
            sizes[neighbourhood] = min(max(sizes[neighbourhood] * (1.3 if solved else 0.7), 4), model.decisions)
            yield MIP_WORK_A_NONZERO * nonzeros + (0 if failures else END_OF_TURN)


def _is_ready(context: Context) -> bool:
    if not context.run.timed:
        return context.finished >= ANNEALERS
    return context.incumbent.answer is not None and (context.relaxation is not None or context.spent > 0.7)


LNS = Worker("lns", _search, 0.3, ready=_is_ready)
