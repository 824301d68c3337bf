"""What a picture says in words."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from typing import Any

from logicover.driver.record import Record
from logicover.results.plot.sheet import figures, short
from logicover.results.words import assignments, shown, violation_line


def title_of(record: Record) -> str:
    if record.status == "infeasible":
        return "Infeasible: no choice meets the rules"
    if record.objective is None:
        return "Unknown: no answer was found" + ("" if record.bound is None else f", bound {figures(record.bound)}")
    values = " then ".join(figures(value) for value in record.objectives[:4] if value is not None)
    bound = "no bound" if record.bound is None else f"bound {figures(record.bound)}"
    gap = record.gap if record.status != "optimal" and record.objective else None
    ending = f", gap {gap:.2%}" if gap and math.isfinite(gap) else ""
    return f"{record.status.capitalize()}: objective {values}, {bound}{ending}"


def goal_of(record: Record) -> str:
    """The first objective as the spec words it, if the record still has its spec."""
    answer = record.answer or record.all_allowed
    if answer is None or not answer.analysis.form.objectives:
        return ""
    objective = answer.analysis.form.objectives[0]
    return short(f"{'maximize' if objective.maximize else 'minimize'} {objective.term}", 70)


def value_of(value: Any) -> str:
    return short(shown(value)) if isinstance(value, bool | str | None) else figures(value)


def settings(params: Mapping[str, Any], without: Collection[str] = ()) -> str:
    return assignments({name: value for name, value in params.items() if name not in without}, value_of)


def joined(*parts: str) -> str:
    return "  ·  ".join(filter(None, parts))


def subtitle_of(record: Record) -> str:
    return joined(goal_of(record), settings(record.params), f"stopped: {record.stopped}" if record.stopped else "")


def reasons(record: Record, most: int) -> list[str]:
    lines = [violation_line(violation) for violation in record.violations[:most]]
    return lines + ([f"… and {len(record.violations) - most:,} more"] if len(record.violations) > most else [])
