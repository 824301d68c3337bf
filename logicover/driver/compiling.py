"""From data in memory to the program."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from logicover.driver.analysis import Analysis, Externs
from logicover.driver.timing import timed_load
from logicover.errors import LimitError, SpecError
from logicover.ground.assembly import OBJECTIVE
from logicover.ground.budget import Budget, TooLarge
from logicover.ground.columns import Layout
from logicover.ground.estimate import estimate
from logicover.ground.lower import Goal, ground, ground_bans, weighted_size
from logicover.ground.reach import barred_alone
from logicover.ground.unstored import GroundingSource
from logicover.logic.classify import NormalForm
from logicover.logic.linearity import is_over_choice
from logicover.logic.pipeline import normalise_term
from logicover.model.export import with_curves, with_flows
from logicover.model.program import Program, Unstored
from logicover.query.store import Store, Tuning
from logicover.runtime.run import Run, gigabytes
from logicover.syntax.nodes import Aggregate

_PYOMO_BYTES_A_ROW = 2000
_PYOMO_BYTES_AN_ENTRY = 220


@dataclass(frozen=True, eq=False)
class Compiled:
    analysis: Analysis
    layout: Layout
    bans: dict[str, np.ndarray]  # the candidates that each rule bans
    program: Program | Unstored
    goals: list[Goal]
    seconds: dict[str, float]
    refusal: TooLarge | None = None  # why the matrix is not stored
    memory: float = math.inf  # that it was compiled within

    def apart(self) -> Compiled:
        """With caches of its own, for another thread."""
        return replace(self, layout=self.layout.apart())

    @property
    def store(self) -> Store:
        return self.layout.store

    @property
    def allowed(self) -> np.ndarray:
        return self.program.upper[: self.layout.size] > 0

    @property
    def is_stored(self) -> bool:
        return isinstance(self.program, Program) and not self.program.unlisted

    @property
    def stored(self) -> Program:
        if not self.is_stored:
            assert self.refusal
            raise self.refusal
        assert isinstance(self.program, Program)
        return self.program

    @cached_property
    def exported(self) -> Program:
        for objective, goal in zip(self.analysis.form.objectives[:1], self.goals, strict=False):
            if goal.boundless:
                self.store.instance.warn(
                    f"the program gives `{objective.term}` a finite value over no member, where it is infinite"
                )
        return with_curves(with_flows(self.stored))

    def require_room_for_pyomo(self) -> None:
        """Its model holds Python objects for every entry."""
        program, sizes = self.exported, Counter[str]()
        for block in program.blocks:
            entries = int(program.A.indptr[block.stop] - program.A.indptr[block.start])
            sizes[block.rule] += _PYOMO_BYTES_A_ROW * (block.stop - block.start) + _PYOMO_BYTES_AN_ENTRY * entries
        if sizes.total() > self.memory:
            rule = sizes.most_common(1)[0][0]
            raise LimitError(
                f"the Pyomo model would take about {gigabytes(sizes.total())}, and has {gigabytes(self.memory)};"
                f" most of it is for {rule if rule == OBJECTIVE else f'the rule `{rule}`'}",
                help="raise `--memory`, or export as .npz",
            )

    @property
    def model(self) -> dict[str, int | None]:
        if not self.is_stored:
            return dict.fromkeys(("rows", "columns", "nonzeros"))
        matrix = self.stored.A
        return {"rows": matrix.shape[0], "columns": matrix.shape[1], "nonzeros": int(matrix.nnz)}

    @property
    def warnings(self) -> list[str]:
        program = self.program
        barred = barred_alone(program) if isinstance(program, Program) and program.general else {}
        return self.store.instance.warnings + [
            f"the rule `{rule}` bans every candidate of `{name}`; if it speaks of pairs, is `a ≠ b` missing?"
            for rule, banned in (barred | self.bans).items()
            for name, span in self.layout.spans.items()
            if span.stop > span.start + (rule not in self.bans) and banned[span].all()
        ]


def compile_spec(
    analysis: Analysis,
    data: Any,
    params: Mapping[str, Any],
    externs: Externs,
    run: Run,
    tuning: Tuning | None = None,
) -> Compiled:
    loaded, watch = timed_load(analysis.module, data, run)
    layout = analysis.layout(loaded, params, externs, run, tuning)
    return replace(compile_layout(analysis, layout, run), seconds=watch.lap("compile"))


def compile_layout(analysis: Analysis, layout: Layout, run: Run, needs_matrix: bool = True) -> Compiled:
    """What does not fit is left unstored or unlisted, if it can be. Unless it `needs_matrix`, so is what is slow."""
    form, bans = analysis.form, ground_bans(analysis.form, layout, run)
    allowed = ~np.logical_or.reduce([np.zeros(layout.size, bool), *bans.values()])
    refusal: TooLarge | None = None

    def grounded(lists_all: bool) -> tuple[Program | Unstored, list[Goal]]:
        budget = Budget(run.memory, lambda: estimate(form, layout, run), form.kind == "cover" and not needs_matrix)
        return ground(form, layout, allowed, budget, run, lists_all)

    try:
        try:
            program, goals = grounded(lists_all=needs_matrix)
        except SpecError:  # a strict comparison needs whole weights, which only a listing shows
            program, goals = grounded(lists_all=True)
    except TooLarge as error:
        if not (error.rows_fit if form.kind == "cover" else needs_matrix and _has_extreme(form)):
            raise
        refusal = error.with_traceback(None)  # which holds the entries so far
    if refusal and form.kind != "cover":
        program, goals = grounded(lists_all=False)
    elif refusal:
        source = GroundingSource(form, layout, refusal.nonzeros, run)
        goals = [weighted_size(form, layout, run)]
        program = Unstored(source, goals[0].cost, np.zeros(layout.size), allowed * 1.0, goals[0].offset)
    return Compiled(analysis, layout, bans, program, goals, {}, refusal, run.memory)


def _has_extreme(form: NormalForm) -> bool:
    """Whether some `min` or `max` over a choice is left after the rewrites."""
    parts = [formula for rule in form.rules for formula, _ in rule.clauses]
    nodes = (node for part in (*parts, *(normalise_term(o.term) for o in form.objectives)) for node in part.walk())
    return any(isinstance(node, Aggregate) and node.op in ("min", "max") and is_over_choice(node) for node in nodes)
