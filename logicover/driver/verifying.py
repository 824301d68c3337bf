"""Evaluates the spec on a saved answer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from logicover.data.sources import load
from logicover.driver.analysis import Analysis, Externs
from logicover.driver.saved import Saved
from logicover.errors import DataError
from logicover.query.evaluator import Evaluator
from logicover.query.store import tidy
from logicover.runtime.run import Run
from logicover.syntax.statements import Rule
from logicover.verify.check import broken_rules, named_values, objective_value
from logicover.verify.violations import violations


def verify_saved(
    analysis: Analysis, data: Any, saved: Saved, params: Mapping[str, Any], externs: Externs, run: Run
) -> dict[str, Any]:
    module = analysis.module
    layout = analysis.layout(load(module, data), {**saved.params_for(module), **params}, externs, run)
    chosen = saved.mask(layout)
    for name in layout.candidates:
        if name not in saved.selected:
            raise DataError(f"the answer does not say what `{name}` holds", file=saved.file)
    return verdict_of(analysis, Evaluator(layout.store, layout.selection(chosen), run))


def verdict_of(analysis: Analysis, ev: Evaluator) -> dict[str, Any]:
    module = analysis.module
    broken = broken_rules(ev, module.all(Rule))
    objectives = [tidy(objective_value(ev, objective)) for objective in analysis.form.objectives]
    return {
        "verified": not broken,
        "objective": objectives[0],
        "objectives": objectives,
        "violations": [violation for rule in broken for violation in violations(ev, rule)],
        "values": named_values(ev, module),
        "params": dict(ev.store.instance.params),
    }
