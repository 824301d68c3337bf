"""What `check --explain` adds for each rule: its steps, its blocks, and what keeps it from a simpler class."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from logicover.ground.budget import Budget, TooLarge
from logicover.ground.columns import Layout
from logicover.ground.estimate import estimate
from logicover.ground.lower import ground, ground_bans
from logicover.logic.classify import NormalForm, NormalRule
from logicover.logic.pipeline import steps_of
from logicover.model.blocks import AtMostOne, Conflicts, Covers, ExactlyOne, Linear, Links
from logicover.model.concave import Concave
from logicover.model.minima import Minima
from logicover.model.nearest import Nearest
from logicover.model.reading import as_grounded
from logicover.model.tables import Tables
from logicover.model.thresholds import Thresholds
from logicover.runtime.run import Run
from logicover.syntax.nodes import Number

_NOUNS: dict[type, str] = {
    Covers: "cover row",
    Conflicts: "conflict",
    AtMostOne: "at-most-one row",
    ExactlyOne: "exactly-one row",
    Links: "link",
    Linear: "linear row",
    Thresholds: "threshold",
    Minima: "least-of value",
    Nearest: "nearest-member term",
    Tables: "tabulated count",
    Concave: "concave curve",
}
_GATES = "it joins hits by ∧ or ∀ where a row needs alternatives, and each such conjunction takes a helper variable"


def explanation(normal: NormalRule) -> dict[str, Any]:
    rule = normal.rule
    steps = [("as written", rule.written or rule.formula), *rule.steps, *steps_of(rule.formula)]
    gated = any(clause and clause.has_gates for _, clause in normal.clauses)
    return {
        "steps": [{"rewrite": name, "formula": str(formula)} for name, formula in steps],
        "class": "general" if normal.obstacles else "monotone" if gated else "cover",
        "why": list(dict.fromkeys(obstacle.reason for obstacle in normal.obstacles)) or [_GATES] * gated,
    }


def blocks_of(form: NormalForm, normal: NormalRule, layout: Layout, run: Run) -> dict[str, int] | None:
    """How many there are of each kind in a model of this rule alone, before presolve. None if it does not fit."""
    nothing = replace(form.objectives[0], term=Number(0.0))
    alone = replace(form, kind="general", rules=(normal,), objectives=(nothing,), terms=(nothing.term,))
    counts = Counter({"banned candidate": sum(int(mask.sum()) for mask in ground_bans(alone, layout, run).values())})
    if all(clause and not clause.has_gates for _, clause in normal.clauses):  # so its matrix need not be built
        counts[_NOUNS[Covers]] = round(sum(size.rows for size in estimate(alone, layout, run).values()))
        return dict(+counts)
    budget = Budget(run.memory, lambda: estimate(alone, layout, run), dispensable=False)
    try:
        program, _ = ground(alone, layout, np.ones(layout.size, bool), budget, run, lists_all=False)
    except TooLarge:
        return None
    counts[_NOUNS[Nearest]] = sum(terms.source.shape[0] for terms in program.unlisted)
    counts["connected graph"] = len(program.connected)
    if program.unlisted:
        counts[_NOUNS[Linear]] = sum(block.stop - block.start for block in program.blocks if block.defines is None)
        return dict(+counts)
    model = as_grounded(program).model
    for part, size in *((b, b.rows.size) for b in model.blocks), *((d, d.size) for d in model.definitions):
        counts[_NOUNS.get(type(part), "curve")] += size // 2 if isinstance(part, ExactlyOne) else size
    return dict(+counts)
