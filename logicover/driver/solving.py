"""Solves a compiled spec as the user wishes, and builds the result."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from logicover.data.instance import Instance
from logicover.driver.answer import Answer
from logicover.driver.compiling import Compiled
from logicover.driver.infeasibility import explain
from logicover.driver.ranking import Limits, Ranked, best_answer
from logicover.driver.record import Record
from logicover.driver.saved import Saved, Wishes, forced
from logicover.errors import InternalError, UsageError
from logicover.ground.columns import ColumnLabels, Layout
from logicover.outcome import Stop
from logicover.query.choices import fingerprints, ids_of
from logicover.query.evaluator import Evaluator
from logicover.query.store import tidy
from logicover.run import Run
from logicover.solve.settings import LP_METHODS, Settings
from logicover.verify.check import named_values


def solve_compiled(compiled: Compiled, settings: Settings, run: Run, wishes: Wishes | None = None) -> Record:
    wishes, started = wishes or Wishes(), time.monotonic()
    compiled.analysis.require_method(settings.method)
    if wishes.alternatives > 1 and settings.method in LP_METHODS:
        raise UsageError(f"`{settings.method}` cannot find alternatives", help="use `auto` or `exact`")
    limits, start = limits_of(compiled, wishes), start_of(compiled.layout, wishes)

    def checkpoint(answers: list[Ranked]) -> Record:
        own = compiled.apart()
        record = replace(record_of(own, answers[0], limits, settings, run), seconds=compiled.seconds)
        return with_alternatives(record, own.layout, cut_short(answers, wishes), wishes)

    run.report("solve")
    # Checking an answer asks much what grounding did, of far fewer candidates.
    searching = replace(run, deadline=run.deadline - 0.6 * compiled.seconds["compile"] - 0.02)
    answers = _answers(compiled, settings, searching.keeping(checkpoint), limits, start, wishes)
    solved = time.monotonic()
    run.report("verify")
    if answers[0].status != "unknown":
        run.keep(lambda: checkpoint(answers))
    record = with_alternatives(record_of(compiled, answers[0], limits, settings, run), compiled.layout, answers, wishes)
    if record.status == "infeasible":
        record = replace(record, violations=explain(compiled, limits, settings, run.keeping(None)))
    return replace(record, seconds={**compiled.seconds, "solve": solved - started, "verify": time.monotonic() - solved})


def limits_of(compiled: Compiled, wishes: Wishes) -> Limits:
    limits = wished_limits(compiled.layout, wishes)
    return replace(limits, allowed=limits.allowed & compiled.allowed)


def wished_limits(layout: Layout, wishes: Wishes) -> Limits:
    """Without the spec's own bans."""
    kept, dropped = forced(layout, wishes.keep, "keep"), forced(layout, wishes.drop, "drop")
    for column in np.flatnonzero(kept & dropped)[:1]:
        name, id = ColumnLabels(layout, 0)[int(column)] or ("", "")
        raise UsageError(f"{id!r} is both kept in `{name}` and dropped from it")
    return Limits(kept, ~dropped, differ=wishes.differ)


def start_of(layout: Layout, wishes: Wishes) -> np.ndarray | None:
    """It is only a hint, so a member that is no candidate any more is left out."""
    return None if wishes.start is None else Saved.of(wishes.start).mask(layout, lenient=True)


def _answers(
    compiled: Compiled, settings: Settings, run: Run, limits: Limits, start: np.ndarray | None, wishes: Wishes
) -> list[Ranked]:
    """The best answer, then each best that differs enough from those before it, up to one that is no answer."""
    answers: list[Ranked] = []
    signs = [goal.sign for goal in compiled.goals]
    while len(answers) < wishes.alternatives:
        share = sharing(run, signs, answers, wishes.alternatives)
        answers.append(best_answer(compiled, settings, share, limits, start))
        if (start := answers[-1].chosen) is None:
            break
        if any((start ^ earlier).sum() < limits.differ for earlier in limits.earlier):
            raise InternalError("an alternative does not differ enough from an earlier answer")
        limits = replace(limits, earlier=(*limits.earlier, start))
        start = None
    return best_first(signs, answers)


def sharing(run: Run, signs: list[int], answers: list[Ranked], count: int) -> Run:
    """The part of the run for the next of `count` answers. Its checkpoints are one answer, and the run's are lists."""
    share = run.within(run.remaining / min(count - len(answers), 20 if answers else 2))
    if not answers:
        return share.keeping(lambda first: [first])
    run.keep(partial(best_first, signs, list(answers)))
    aside = f"alternative {len(answers) + 1}"
    return share.keeping(None).translating(lambda news: replace(news, aside=aside))


def cut_short(answers: list[Ranked], wishes: Wishes) -> list[Ranked]:
    """The answers so far, as if the search for the next had found none."""
    return answers if answers[-1].chosen is None else [*answers, Ranked("unknown")][: wishes.alternatives]


def best_first(signs: list[int], answers: list[Ranked]) -> list[Ranked]:
    """A later search may beat a first one that was cut short. The first one's bound on the first objective holds."""
    first, found = answers[0], [answer for answer in answers if answer.chosen is not None]
    if first.status != "feasible":
        return answers
    best = min(found, key=lambda answer: [sign * value for sign, value in zip(signs, answer.values, strict=True)])
    if best is first:
        return answers
    bounds = (first.bounds[0], *(None for _ in first.bounds[1:]))
    promoted = replace(first, chosen=best.chosen, values=best.values, bounds=bounds)
    return [
        promoted,
        *(replace(a, status="feasible", bounds=bounds) if a in found else a for a in answers if a is not best),
    ]


def describe_sets(instance: Instance) -> dict[str, dict[str, Any]]:
    sets = instance.sets.items()
    return {name: {"size": s.size, "source": s.source, "point": list(s.point_columns)} for name, s in sets}


def _selected(layout: Layout, chosen: np.ndarray) -> dict[str, Any]:
    return {name: ids_of(layout.store, members) for name, members in layout.selection(chosen).items()}


def record_of(compiled: Compiled, ranked: Ranked, limits: Limits, settings: Settings, run: Run) -> Record:
    layout, chosen = compiled.layout, ranked.chosen
    record = Record(
        status=ranked.status,
        kind=compiled.analysis.form.kind,
        method=settings.method,
        params=dict(layout.store.instance.params),
        objectives=[None] * len(compiled.goals),
        bounds=[None] * len(compiled.goals),
        model=compiled.model,
        sets=describe_sets(layout.store.instance),
        fingerprints=fingerprints(layout.candidates),
        warnings=[*compiled.warnings, *ranked.notes],
        stopped=None if ranked.stop is Stop.FINISHED or ranked.status == "optimal" else ranked.stop.value,
    )
    if ranked.status == "infeasible":
        utmost = layout.selection(limits.allowed | limits.kept)
        return replace(record, utmost=Answer(compiled.analysis, layout.store, utmost))
    if chosen is None:
        return record
    if (limits.kept & ~chosen).any() or (chosen & ~limits.allowed).any():
        raise InternalError("the answer ignores a kept or dropped member")
    selected, selection = _selected(layout, chosen), layout.selection(chosen)
    record = replace(
        record,
        objectives=list(ranked.values),
        bounds=list(ranked.bounds),
        selected=selected,
        values=named_values(Evaluator(layout.store, selection, run.unstoppable()), compiled.analysis.module),
        answer=Answer(compiled.analysis, layout.store, selection),
    )
    if record.method not in LP_METHODS:
        return record
    weights = chosen.astype(float) if ranked.weights is None else ranked.weights[: layout.size]
    spans = layout.spans.items()
    shaped = {name: _shaped_like(selected[name], weights[span][chosen[span]].tolist()) for name, span in spans}
    return replace(record, lp=ranked.lp, weights=shaped)


def _shaped_like(ids: Any, weights: list[float]) -> Any:
    if isinstance(ids, list):
        return weights
    remaining = iter(weights)
    return {owner: [next(remaining) for _ in members] for owner, members in ids.items()}


def with_alternatives(record: Record, layout: Layout, answers: list[Ranked], wishes: Wishes) -> Record:
    """The last of the answers may be the search that found no further one."""
    if wishes.alternatives == 1 or record.selected is None:
        return record
    found = [(answer, answer.chosen) for answer in answers if answer.chosen is not None]
    alternatives = [
        {
            "objective": tidy(answer.values[0]),
            "objectives": [tidy(value) for value in answer.values],
            "bound": tidy(answer.bounds[0]),
            "status": answer.status,
            "selected": _selected(layout, chosen),
        }
        for answer, chosen in found
    ]
    frequency: dict[str, list[dict[str, Any]]] = {}
    for name, span in layout.spans.items():
        counts = Counter(slot for _, chosen in found for slot in np.flatnonzero(chosen[span]).tolist())
        slots = sorted(counts, key=lambda slot: (-counts[slot], slot))
        for slot, (label, id) in zip(slots, layout.labels(name, np.array(slots, np.intp)), strict=True):
            frequency.setdefault(label, []).append({"id": id, "count": counts[slot]})
    ending = {
        "infeasible": "there is no further alternative",
        "unknown": "no further alternative was found in the limits",
    }
    warnings = [*record.warnings, *([ending[answers[-1].status]] if answers[-1].chosen is None else [])]
    return replace(record, alternatives=alternatives, frequency=frequency, warnings=warnings)
