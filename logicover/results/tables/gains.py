"""What each member adds to the first objective, when the members are taken one by one."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from logicover.driver.answer import Answer
from logicover.driver.compiling import compile_layout
from logicover.ground.columns import Layout
from logicover.model.program import Program
from logicover.model.reading import model_of
from logicover.model.unlisted import Held, Unlisted
from logicover.query.evaluator import Evaluator
from logicover.runtime.run import Run
from logicover.solve.heuristics.greedy import costs_of_prefixes
from logicover.solve.unlisted.holding import utmost
from logicover.verify.check import objective_value

_GROWTH = 3


def objective_gains(answer: Answer, rank: np.ndarray, run: Run) -> np.ndarray:
    """NaN while the members so far leave the objective infinite. The first to make it finite adds all of its value."""
    if answer.analysis.form.free_cover:  # whose centres all cost the same
        ev = answer.evaluator(run)
        nothing = {name: members.subset(rank[:0]) for name, members in answer.selection.items()}
        ends = [
            objective_value(each, answer.analysis.form.objectives[0])
            for each in (ev, Evaluator(ev.store, nothing, run))
        ]
        return np.full(len(rank), (ends[0] - ends[1]) / max(len(rank), 1))
    form = answer.analysis.form
    form = replace(form, rules=(), objectives=form.objectives[:1], terms=form.terms[:1])
    layout, order = Layout(answer.store.fresh(), answer.selection), np.argsort(rank)
    compiled = compile_layout(replace(answer.analysis, form=form), layout, run, needs_matrix=False)
    program, goal = compiled.program, compiled.goals[0]
    if not (isinstance(program, Program) and program.helpers):
        return goal.sign * goal.cost + 0.0
    upper, ruinous = program.upper.copy(), np.zeros(len(goal.cost))
    upper[goal.ruinous] = ruinous[goal.ruinous] = ruinous[list(goal.boundless)] = 1
    held = [_improving(terms, rank, run) for terms in program.unlisted]

    def totals(cost: np.ndarray) -> np.ndarray:
        return costs_of_prefixes(model_of(replace(program, cost=cost, upper=upper), held).model, order)

    values = goal.sign * (totals(goal.cost) + goal.offset)
    is_finite = totals(ruinous) < 0.5 if ruinous.any() else np.ones(len(values), bool)
    gains = np.full(len(values), np.nan)
    gains[is_finite] = np.diff(values[is_finite], prepend=0.0)
    return gains[rank] + 0.0


def _improving(terms: Unlisted, rank: np.ndarray, run: Run) -> Held:
    """The options that may be a term's best at some turn. Each batch of members need only beat the earlier ones."""
    (height, width), offered = terms.source.shape, terms.offered
    turns = np.where(offered.constant > 0, 0, offered.reduce(np.minimum, rank[offered.matrix.indices], len(rank) + 1))
    order, stays = np.argsort(turns, kind="stable"), not (offered.matrix.data < 0).any()
    best, start, blocks = utmost(terms), 0, []
    while start < width:
        columns = np.sort(order[start : (start := _GROWTH * start + 1 if stays else width)])
        for rows, found, costs in terms.source.part(np.arange(height), columns, run).below(best.copy()):
            blocks.append((rows.astype(np.int32), columns[found].astype(np.int32), costs))
            np.minimum.at(best, rows, costs)
    rows, picks, costs = (np.concatenate([np.zeros(0, np.int32), *(b[part] for b in blocks)]) for part in range(3))
    by_cost, starts = np.lexsort((costs, rows)), np.append(0, np.cumsum(np.bincount(rows, minlength=height)))
    return Held(starts, picks[by_cost], costs[by_cost] * 1.0, terms.ceiling, np.ones(height, bool))
