"""What `check` says of a spec: its class and clauses, and with data, its size."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from logicover.data.bind import bind
from logicover.data.instance import Instance
from logicover.data.sources import load
from logicover.driver import footprint
from logicover.driver.analysis import Analysis, Externs
from logicover.driver.compiling import compile_layout
from logicover.driver.explaining import blocks_of, explanation
from logicover.driver.free.problem import FreeCentres
from logicover.driver.mixture.problem import MixtureProblem
from logicover.driver.priced.driver import foreseen_layout
from logicover.driver.priced.family import PricedFamily
from logicover.driver.record import describe_inputs
from logicover.ground.budget import TooLarge, room_in
from logicover.ground.census import census
from logicover.ground.estimate import Estimate
from logicover.query.choices import BYTES_A_SHARED_CANDIDATE
from logicover.runtime.run import Run
from logicover.syntax.statements import Choose, Mixture


def describe(analysis: Analysis, explain: bool) -> dict[str, Any]:
    form, obstacle = analysis.form, analysis.form.obstacle
    rules = [
        {
            "name": rule.rule.name,
            "clauses": [
                {"formula": str(f), "kind": clause.kind if clause else "general"} for f, clause in rule.clauses
            ],
        }
        | (explanation(rule) if explain else {})
        for rule in form.rules
    ]
    report: dict[str, Any] = {
        "class": form.kind,
        "factors": form.factors,
        "solvable": True,
        "choices": [
            " ".join(s.span.text.split()) for s in analysis.module.statements if isinstance(s, Choose | Mixture)
        ],
        "rules": rules,
        "objectives": [f"{'maximize' if o.maximize else 'minimize'} {o.term}" for o in form.objectives],
    }
    if explain:
        report["why"] = list(dict.fromkeys(obstacle.reason for obstacle in form.objective_obstacles))
    if rewrites := analysis.module.rewrites:
        report["rewrites"] = list(rewrites)
    if form.free_cover:
        report["free_centres"] = True
    if obstacle and form.kind == "general":
        span = obstacle.span
        report["obstacle"] = {"reason": obstacle.reason, "line": span.line, "column": span.column, "text": span.text}
    return report


def _inputs(instance: Instance) -> dict[str, Any]:
    return describe_inputs(instance) | {"warnings": instance.warnings}


def describe_with_data(
    analysis: Analysis, data: Any, params: Mapping[str, Any], externs: Externs, run: Run, explain: bool
) -> dict[str, Any]:
    """A spec that has no one program has only its data checked."""
    report, loaded, form = describe(analysis, explain), load(analysis.module, data), analysis.form
    if form.kind == "mixture":
        mixture = MixtureProblem.of(analysis, loaded, params, externs, run)
        extent = dict(zip(("rows", "dimension"), mixture.points.coordinates.shape, strict=True))
        return report | _inputs(mixture.store.instance) | {"space": extent}
    if form.free_cover:
        problem = FreeCentres.of(analysis, loaded, params, externs, run)
        extent = {"rows": problem.grounded.rows, "dimension": len(problem.grounded.axes.rest)}
        return report | _inputs(problem.store.instance) | {"space": extent}
    if form.threshold:
        instance = bind(analysis.module, loaded, params, externs, unset=form.searched_params)
        return report | _inputs(instance)
    layout = analysis.layout(loaded, params, externs, run)
    family = PricedFamily.of(analysis, layout, run)
    held = foreseen_layout(family, run) if family else layout
    sizes = census(form, held, run)
    for rule, normal in zip(report["rules"], form.rules, strict=True):
        if explain:
            rule["blocks"] = blocks_of(form, normal, held, run)
        if size := sizes.get(rule["name"]):
            rule.update(joins=size.joins, rows=round(size.rows), nonzeros=round(size.nonzeros), bytes=round(size.bytes))
    total = Estimate.total(sizes.values())
    if form.kind == "cover":
        peak, fits = footprint.of_cover(total, run)
    else:
        peak, fits = (
            footprint.of_general(total, held.size + total.helpers),
            form.factors and total.bytes <= room_in(run.memory),
        )
        if not form.factors:  # helpers defy sampling, so only grounding can tell
            with suppress(TooLarge):
                peak, fits = footprint.of_compiled(compile_layout(analysis, held, run, needs_matrix=False), run), True
    peak += BYTES_A_SHARED_CANDIDATE * (layout.size - held.size)
    counts = {"columns": held.size + total.helpers, "rows": total.rows, "nonzeros": total.nonzeros, "bytes": peak}
    estimate = {key: round(count) for key, count in counts.items()} | {"fits": bool(fits)}
    return report | _inputs(layout.store.instance) | {"estimate": estimate}
