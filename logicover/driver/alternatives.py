"""The search for several answers that differ, and their part of the result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from logicover.driver.lexicographic import Limits, Verified, reconciled
from logicover.driver.record import Record
from logicover.errors import InternalError
from logicover.ground.columns import Layout
from logicover.query.store import tidy
from logicover.runtime.budget import FIRST_OF_ALTERNATIVES, LEAST_FOR_AN_ALTERNATIVE
from logicover.runtime.run import Run
from logicover.syntax.statements import Objective


def best_answers(
    best_within: Callable[[Run, Limits], Verified],
    objectives: Sequence[Objective],
    run: Run,
    limits: Limits,
    count: int,
) -> list[Verified]:
    """The best answer, then each best that differs enough from those before it, up to one that is no answer."""
    answers: list[Verified] = []
    signs = [-1 if objective.maximize else 1 for objective in objectives]
    while len(answers) < count:
        answers.append(best_within(_sharing(run, signs, answers, count), limits))
        if (chosen := answers[-1].chosen) is None:
            break
        if any((chosen ^ earlier).sum() < limits.differ for earlier in limits.earlier):
            raise InternalError("an alternative does not differ enough from an earlier answer")
        limits = replace(limits, earlier=(*limits.earlier, chosen))
    return _best_first(signs, answers)


def _sharing(run: Run, signs: list[int], answers: list[Verified], count: int) -> Run:
    """The part of the run for the next of `count` answers. Its checkpoints are one answer, and the run's are lists."""
    share = run.share(max(1 / (count - len(answers)), LEAST_FOR_AN_ALTERNATIVE if answers else FIRST_OF_ALTERNATIVES))
    if not answers:
        return share.keeping(lambda first: [first])
    run.keep(partial(_best_first, signs, list(answers)))
    aside = f"alternative {len(answers) + 1}"
    return share.keeping(None).translating(lambda news: replace(news, aside=aside))


def _best_first(signs: list[int], answers: list[Verified]) -> list[Verified]:
    """A later search may beat a first one that was cut short. The first one's bound on the first objective holds."""
    first, found = answers[0], [answer for answer in answers if answer.chosen is not None]
    if first.status != "feasible":
        return answers
    best = min(found, key=lambda answer: [sign * value for sign, value in zip(signs, answer.values, strict=True)])
    if best is first:
        return answers
    bounds = (first.bounds[0], *(None for _ in first.bounds[1:]))
    promoted = reconciled(replace(first, chosen=best.chosen, values=best.values, bounds=bounds), signs)
    return [
        promoted,
        *(replace(a, proved=False, bounds=promoted.bounds) if a in found else a for a in answers if a is not best),
    ]


def with_alternatives(record: Record, layout: Layout, answers: list[Verified], count: int) -> Record:
    """Fewer than `count` answers end with the search that found no further one, unless they are a checkpoint."""
    if count == 1 or record.selected is None:
        return record
    found = [(answer, answer.chosen) for answer in answers if answer.chosen is not None]
    alternatives = [
        {
            "objective": tidy(answer.values[0]),
            "objectives": [tidy(value) for value in answer.values],
            "bound": tidy(answer.bounds[0]),
            "status": answer.status,
            "selected": layout.ids(chosen),
        }
        for answer, chosen in found
    ]
    frequency: dict[str, list[dict[str, Any]]] = {}
    for name, span in layout.spans.items():
        counts = Counter(slot for _, chosen in found for slot in np.flatnonzero(chosen[span]).tolist())
        slots = sorted(counts, key=lambda slot: (-counts[slot], slot))
        for slot, (label, id) in zip(slots, layout.labels(name, np.array(slots, np.intp)), strict=True):
            frequency.setdefault(label, []).append({"id": id, "count": counts[slot]})
    exhausted = answers[-1].status == "infeasible"
    ending = "there is no further alternative" if exhausted else "no further alternative was found in the limits"
    warnings = [*record.warnings, ending] if len(found) < count else record.warnings
    return replace(record, alternatives=alternatives, frequency=frequency, warnings=warnings)
