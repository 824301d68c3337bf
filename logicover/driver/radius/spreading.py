"""A first answer for a largest separation: farthest-first traversal, up to the size that the spec demands."""

from __future__ import annotations

import numpy as np

from logicover.driver.lexicographic import Limits
from logicover.driver.radius.question import Question
from logicover.ground import queries
from logicover.ground.lower import ground_bans
from logicover.query.evaluator import Evaluator
from logicover.query.prepare import prepare, prepare_search
from logicover.query.values import Frame
from logicover.runtime.run import Run
from logicover.syntax import nodes as n


def spread_out(question: Question, limits: Limits, run: Run) -> np.ndarray | None:
    """None unless the param is compared with one term of two members. It is a guess that may break other rules."""
    layout, threshold = question.layout, question.threshold
    if len(threshold.compared) != 1 or len(layout.candidates) != 1:
        return None
    (site,), (members,) = threshold.compared, layout.candidates.values()
    of_members = len(site.binders) == 2 and all(isinstance(binder.range, n.Chosen) for binder in site.binders)
    if not of_members or site.witness or site.term.mentions_choice or members.owners is not None:
        return None
    ev, (first, second) = Evaluator(layout.store, layout.candidates, run), site.binders
    rows = Frame(layout.size, {first.name: members.domain.members})
    term, parts = prepare(site.term), prepare_search(site.binders, site.guards)[1]
    barred = np.logical_or.reduce([~limits.allowed, *ground_bans(question.analysis.form, layout, run).values()])
    chosen, waiting = limits.kept.copy(), list(np.flatnonzero(limits.kept))
    levels = np.full(layout.size, -np.inf)
    for _ in range(_least_size(ev, question) - len(waiting)):
        for member in waiting:
            run.check()
            pairs = rows.bind(second.name, members.domain.at(np.full(layout.size, member)))
            guarded, _ = ev.not_false(parts, pairs)
            apart = ev.number(term, pairs.subset(guarded)).data
            levels[guarded] = np.fmax(levels[guarded], threshold.sign * apart)
        if not len(free := np.flatnonzero(~(barred | chosen))):
            return None
        waiting = [free[levels[free].argmin()]]
        chosen[waiting] = True
    return chosen


def _least_size(ev: Evaluator, question: Question) -> int:
    """The largest demand that stands under no quantifier."""
    sizes = [np.zeros(1)]
    for _, clause in question.analysis.form.clauses:
        if clause.demand is not None and not clause.binders:
            for found in queries.open_bindings(ev, clause, Frame(1)):
                sizes.append(queries.rows_of(ev, clause, found, question.layout.size).nu)
    return int(np.concatenate(sizes).max())
