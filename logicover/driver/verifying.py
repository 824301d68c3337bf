"""Evaluates the spec on a saved answer of any kind."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from logicover.data.sources import load
from logicover.driver.analysis import Analysis, Externs
from logicover.driver.answer import Answer
from logicover.driver.free.space import Space
from logicover.driver.mixture.answer import MixtureAnswer
from logicover.driver.mixture.problem import MixtureProblem
from logicover.driver.mixture.saved import saved_mixture
from logicover.driver.mixture.validity import judged
from logicover.driver.saved import Saved
from logicover.errors import DataError
from logicover.query.choices import slots_of
from logicover.query.domain import Members
from logicover.query.evaluator import Evaluator
from logicover.query.store import tidy
from logicover.runtime.run import Run
from logicover.syntax.statements import Rule
from logicover.verify.check import broken_rules, named_values, objective_value
from logicover.verify.violations import violations


def verify(
    analysis: Analysis, data: Any, saved: Saved, params: Mapping[str, Any], externs: Externs, run: Run
) -> dict[str, Any]:
    """The fields of a `Verdict`."""
    module, params = analysis.module.as_written(), {**saved.params_for(analysis.module), **params}
    if analysis.form.kind == "mixture":
        problem = MixtureProblem.of(analysis, data, params, externs, run)
        value, faults = judged(problem, *saved_mixture(problem, saved), run)
        ev, values, verified = Evaluator(problem.store, {}, run), [value], not faults
    else:
        ev = _evaluator(analysis, data, saved, params, externs, run)
        broken = broken_rules(ev, module.all(Rule))
        values, verified = [objective_value(ev, objective) for objective in analysis.form.objectives], not broken
        faults = [violation for rule in broken for violation in violations(ev, rule)]
    return {
        "verified": verified,
        "objective": tidy(values[0]),
        "objectives": [tidy(value) for value in values],
        "violations": faults,
        "values": named_values(ev, module),
        "params": dict(ev.store.instance.params),
        "warnings": ev.store.instance.warnings,
    }


def answer_on(analysis: Analysis, data: Any, saved: Saved, externs: Externs, run: Run) -> Answer:
    """A saved answer that is tied to its data again."""
    params, loaded = saved.params_for(analysis.module), load(analysis.module, data)
    if faults := verify(analysis, loaded, saved, {}, externs, run)["violations"]:
        raise DataError(
            f"on this data the answer breaks `{faults[0]['rule']}`", help="give the data that it was found on"
        )
    if analysis.form.kind != "mixture":
        ev = _evaluator(analysis, loaded, saved, params, externs, run)
        return Answer(analysis, ev.store, ev.selection)
    problem = MixtureProblem.of(analysis, loaded, params, externs, run)
    name, keys = problem.statement.name, None
    if not problem.is_free:
        domain = problem.over.domain
        keys = slots_of(problem.store, name, Members(None, domain, np.arange(domain.size)), saved.selected[name])
    return MixtureAnswer(problem, keys, *saved_mixture(problem, saved))


def _evaluator(
    analysis: Analysis, data: Any, saved: Saved, params: Mapping[str, Any], externs: Externs, run: Run
) -> Evaluator:
    """With the saved members, or free centres, as its chosen sets."""
    loaded = load(analysis.module, data)
    if analysis.form.free_cover:
        space = Space.of(analysis, loaded, params, externs, run)
        return space.evaluator(space.saved_centres(saved, space.dimension), run)
    layout = analysis.layout(loaded, params, externs, run)
    chosen = saved.mask(layout)
    for name in layout.candidates:
        if name not in saved.selected:
            raise DataError(f"the answer does not say what `{name}` holds", file=saved.file)
    return Evaluator(layout.store, layout.selection(chosen), run)
