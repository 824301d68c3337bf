"""How values, counts and lists are put into words, in every summary alike."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

IDS_SHOWN = 12

Fields = Mapping[str, Any]


def printable(text: str) -> str:
    """With escapes for the characters that would steer a terminal."""
    return "".join(c if c.isprintable() or c in "\n\u00a0\u200c\u200d" else repr(c)[1:-1] for c in text)


def shown(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return repr(value) if not value or value != value.strip() or "," in value or "\n" in value else value
    return "undefined" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def in_full(value: Any) -> str:
    """For a value that may be typed back in: a smallest radius that is rounded down cannot be met."""
    return repr(value) if isinstance(value, float) and float(shown(value)) != value else shown(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], total: int) -> str:
    return ", ".join(items) + (f", … ({total - len(items):,} more)" if total > len(items) else "")


def aligned(lines: Sequence[tuple[str, str]]) -> list[str]:
    width = max((len(label) for label, _ in lines), default=0)
    return [f"  {label:<{width}}  {text}" for label, text in lines]


def assignments(values: Fields, show: Callable[[Any], str] = shown) -> str:
    return ", ".join(f"{name} = {show(value)}" for name, value in values.items())


def violation_line(violation: Fields) -> str:
    where = f" at {assignments(violation['where'])}" if violation["where"] else ""
    return f"{violation['rule']}{where}: {violation['reason']}"


def proof(objective: Any, bound: Any) -> str:
    """How far a value may be from the best. JSON spells an infinite one as a text."""
    if bound is None:
        return "no bound"
    if bound == objective:
        return "proved"
    value, limit = float(objective), float(bound)
    gap = abs(value - limit) / (abs(value) or 1e-9)
    side = "upper bound" if limit > value else "bound"
    return f"{side} {shown(bound)}" + (f", gap {gap:.2%}" if value and math.isfinite(gap) else "")


def objectives(values: Sequence[Any]) -> str:
    return f"objective{'s' * (len(values) > 1)} {' then '.join(map(shown, values))}"


def objectives_with_proof(answer: Fields) -> str:
    """Only the first of ranked objectives has its bound here."""
    values = answer["objectives"]
    about = "proved" if answer["status"] == "optimal" else proof(values[0], answer["bound"])
    if len(values) > 1 and answer["status"] != "optimal":
        about = "not all proved" if about == "proved" else f"the first with {about}"
    return f"{objectives(values)}, {about}"
