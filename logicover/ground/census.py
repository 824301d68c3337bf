"""The size of each statement of a general spec. Helpers defy sampling, so each is grounded alone, and then let go."""

from __future__ import annotations

from dataclasses import replace

from logicover.ground.assembly import OBJECTIVE, Assembly
from logicover.ground.budget import Budget
from logicover.ground.columns import Layout
from logicover.ground.estimate import Estimate, estimate
from logicover.ground.lower import add_goal, add_rule
from logicover.logic.classify import NormalForm
from logicover.query.evaluator import Evaluator
from logicover.runtime.run import Run


def census(form: NormalForm, layout: Layout, run: Run) -> dict[str, Estimate]:
    """By rule, with the objectives' rows under `OBJECTIVE`. A rule that factors is only sampled."""
    sizes = {rule.name: size for rule, size in estimate(form, layout, run).items()}
    if form.factors:
        return sizes

    def fresh(part: NormalForm) -> Assembly:
        budget = Budget(run.memory, lambda: estimate(part, layout, run), dispensable=False)
        return Assembly(Evaluator(layout.store, layout.candidates, run), layout, budget, lists_all=False)

    for normal in form.rules:
        if not all(clause for _, clause in normal.clauses):
            add_rule(assembly := fresh(replace(form, rules=(normal,))), normal, factors=False)
            sizes[normal.rule.name] = _size_of(assembly)
    assembly = fresh(form)
    for objective, term in zip(form.objectives, form.terms, strict=True):
        add_goal(assembly, objective, term)
    return sizes | {OBJECTIVE: _size_of(assembly)}


def _size_of(assembly: Assembly) -> Estimate:
    helpers, nonzeros = len(assembly.lower) - assembly.layout.size, sum(part.nnz for part in assembly.patterns)
    return Estimate(assembly.height, helpers, nonzeros, list(dict.fromkeys(assembly.ev.joins_used)))
