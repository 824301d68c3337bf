"""Solves a compiled spec, and has every claim checked before it becomes a result."""

from __future__ import annotations

import math
import time
from dataclasses import replace
from typing import Any

import numpy as np

from logicover.data.instance import Instance
from logicover.driver.compiling import Compiled
from logicover.driver.record import Record
from logicover.driver.saved import forced
from logicover.errors import InternalError, UsageError
from logicover.ground.columns import ColumnLabels
from logicover.outcome import Outcome, Stop
from logicover.query.choices import fingerprints, ids_of
from logicover.query.evaluator import Evaluator
from logicover.run import Run
from logicover.solve.methods import solve
from logicover.solve.settings import LP_METHODS, METHODS_WITHOUT_MATRIX, Settings
from logicover.verify.check import broken_rules, named_values, objective_value
from logicover.verify.violations import violations


def solve_compiled(compiled: Compiled, settings: Settings, run: Run, keep: Any = None, drop: Any = None) -> Record:
    layout, started = compiled.layout, time.monotonic()
    kept, dropped = forced(layout, keep, "keep"), forced(layout, drop, "drop")
    for column in np.flatnonzero(kept & dropped)[:1]:
        name, id = ColumnLabels(layout, 0)[int(column)] or ("", "")
        raise UsageError(f"{id!r} is both kept in `{name}` and dropped from it")
    allowed = compiled.columns.allowed & ~dropped
    digests = fingerprints(layout.candidates)
    run.report("solve")
    if (kept & ~allowed).any():
        outcome = Outcome(bound=math.inf)
    else:
        # Checking an answer asks much what grounding did, of far fewer candidates.
        searching = replace(run, deadline=run.deadline - 0.6 * compiled.seconds["compile"] - 0.02)
        outcome = _search(compiled, settings, searching, kept, allowed)
    solved = time.monotonic()
    run.report("verify")
    record = Record(
        status=outcome.status,
        kind=compiled.analysis.form.kind,
        method=settings.method,
        params=dict(layout.store.instance.params),
        model=compiled.model,
        sets=describe_sets(layout.store.instance),
        fingerprints=digests,
        warnings=[*compiled.warnings, *outcome.notes],
        stopped=None if outcome.stop is Stop.FINISHED or outcome.status == "optimal" else outcome.stop.value,
    )
    if outcome.chosen is not None:
        chosen = outcome.chosen[: layout.size]
        if (kept & ~chosen).any() or (dropped & chosen).any():
            raise InternalError("the answer ignores a kept or dropped member")
        record = _with_answer(record, compiled, outcome, chosen, run.unstoppable())
    elif outcome.status == "infeasible":
        record = replace(record, violations=_explain(compiled, allowed | kept, kept, dropped, run.unstoppable()))
    return replace(record, seconds={**compiled.seconds, "solve": solved - started, "verify": time.monotonic() - solved})


def _search(compiled: Compiled, settings: Settings, run: Run, kept: np.ndarray, allowed: np.ndarray) -> Outcome:
    program = compiled.program if settings.method in METHODS_WITHOUT_MATRIX else compiled.stored
    lower, upper = np.append(kept, np.zeros(program.helpers)), np.append(allowed, np.ones(program.helpers))
    return solve(replace(program, lower=lower, upper=upper), settings, run)


def describe_sets(instance: Instance) -> dict[str, dict[str, Any]]:
    sets = instance.sets.items()
    return {name: {"size": s.size, "source": s.source, "point": list(s.point_columns)} for name, s in sets}


def _with_answer(record: Record, compiled: Compiled, outcome: Outcome, chosen: np.ndarray, run: Run) -> Record:
    layout, module, columns = compiled.layout, compiled.analysis.module, compiled.columns
    selection = layout.selection(chosen)
    ev = Evaluator(layout.store, selection, run)
    if broken := broken_rules(ev, module):
        raise InternalError(f"the answer of `{record.method}` fails its verification at the rule `{broken[0].name}`")
    objective = objective_value(ev, compiled.analysis.form.objectives[0])
    scale = np.abs(columns.cost[chosen]).sum() + abs(columns.offset)
    if not abs(objective - (outcome.cost + columns.offset)) <= 1e-7 * max(scale, 1):
        raise InternalError(f"the objective is {objective}, but the solver saw {outcome.cost + columns.offset}")
    bound = objective if outcome.status == "optimal" else min(outcome.bound + columns.offset, objective)
    selected = {name: ids_of(layout.store, members) for name, members in selection.items()}
    record = replace(
        record,
        objective=objective,
        bound=bound if math.isfinite(bound) else None,
        selected=selected,
        values=named_values(ev, module),
    )
    if record.method not in LP_METHODS:
        return record
    weights = chosen.astype(float) if outcome.weights is None else outcome.weights[: layout.size]
    lp = None if outcome.lp is None else outcome.lp + columns.offset
    spans = layout.spans.items()
    shaped = {name: _shaped_like(selected[name], weights[span][chosen[span]].tolist()) for name, span in spans}
    return replace(record, lp=lp, weights=shaped)


def _shaped_like(ids: Any, weights: list[float]) -> Any:
    if isinstance(ids, list):
        return weights
    remaining = iter(weights)
    return {owner: [next(remaining) for _ in members] for owner, members in ids.items()}


def _explain(
    compiled: Compiled, most: np.ndarray, kept: np.ndarray, dropped: np.ndarray, run: Run
) -> list[dict[str, Any]]:
    """A spec that factors only gains from more members. So what fails with all that are allowed fails with any."""
    layout = compiled.layout
    ev, unrestricted = (Evaluator(layout.store, s, run) for s in (layout.selection(most), layout.candidates))
    barring = [f"`{rule}`" for rule, banned in compiled.columns.bans.items() if banned.any()]
    barred = " or ".join([*barring, *(["`drop`"] if dropped.any() else [])])
    broken = broken_rules(ev, compiled.analysis.module)
    if not broken:
        raise InternalError("the program is infeasible, but the spec holds with every allowed candidate")
    found = [violation for rule in broken for violation in violations(ev, rule, unrestricted, barred)]
    clashing = {rule for rule, banned in compiled.columns.bans.items() if (banned & kept).any()}
    return [
        {**violation, "reason": f"{violation['reason']}; this rule bans a member that `keep` forces in"}
        if violation["rule"] in clashing
        else violation
        for violation in found
    ]
