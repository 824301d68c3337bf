"""The summaries that the commands print. Each is made from the same fields as the command's JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from logicover.results.alternatives import alternatives_summary
from logicover.results.words import (
    IDS_SHOWN,
    Fields,
    aligned,
    assignments,
    counted,
    in_full,
    listed,
    objectives,
    objectives_with_proof,
    proof,
    shown,
    violation_line,
)

_VIOLATIONS_SHOWN = 10
_COORDINATES_SHOWN = 4


def _size(model: Fields) -> str:
    return ", ".join(counted(model[f"{noun}s"], noun) for noun in ("row", "column", "nonzero"))


def _bytes(count: float) -> str:
    return f"{count / 1e9:.3g} GB" if count >= 1e9 else f"{count / 1e6:.3g} MB" if count >= 1e6 else "under 1 MB"


def _sets(fields: Fields) -> Iterator[tuple[str, str]]:
    for name, about in fields.get("sets", {}).items():
        point = f", at ({listed(about['point'][:6], len(about['point']))})" if about["point"] else ""
        source = about["source"] if about["source"].startswith("inferred") else f"from {about['source']}"
        yield name, f"{counted(about['size'], 'element')} {source}{point}"
    for name, about in fields.get("data", {}).items():
        columns = f" ({', '.join(about['columns'])})" if about["columns"] else ""
        counts = ", ".join(f"{about[state]:,} {state}" for state in ("present", "missing", "absent"))
        yield name, f"{about['layout']} from {about['source']}{columns}: {counts}"


def _point(coordinates: Sequence[float]) -> str:
    some = coordinates if len(coordinates) <= _COORDINATES_SHOWN else coordinates[: _COORDINATES_SHOWN - 1]
    return f"[{listed([f'{coordinate:.8g}' for coordinate in some], len(coordinates))}]"


def _members(name: str, ids: Any) -> Iterator[tuple[str, str]]:
    if isinstance(ids, list) and ids and isinstance(ids[0], list):
        points = [_point(point) for point in ids[: max(2, IDS_SHOWN // len(ids[0]))]]
        yield name, f"{counted(len(ids), 'member')}: {listed(points, len(ids))}"
        return
    if isinstance(ids, list):
        listing = listed([shown(id) for id in ids[:IDS_SHOWN]], len(ids))
        yield name, counted(len(ids), "member") + (f": {listing}" if ids else "")
        return
    filled = [owner for owner in ids if ids[owner]]
    for owner in filled[:IDS_SHOWN]:
        yield from _members(f"{name}[{owner}]", ids[owner])
    rest = (("more set", len(filled) - IDS_SHOWN), ("empty set", len(ids) - len(filled)))
    if left_out := [counted(count, noun) for noun, count in rest if count > 0]:
        yield f"{name}[…]", " and ".join(left_out)


def _violations(violations: Sequence[Fields]) -> Iterator[str]:
    for violation in violations[:_VIOLATIONS_SHOWN]:
        yield f"  {violation_line(violation)}"
    if len(violations) > _VIOLATIONS_SHOWN:
        yield f"  … and {len(violations) - _VIOLATIONS_SHOWN:,} more; --json lists them all"
    needs = [float(violation["needs"]) for violation in violations if violation.get("needs") is not None]
    rules = {violation["rule"] for violation in violations}
    if len(needs) == len(violations) > _VIOLATIONS_SHOWN and len(rules) == 1:
        yield f"  in all, the nearest are at {min(needs):.10g} to {max(needs):.10g}"


def _why_infeasible(violations: Sequence[Fields]) -> str:
    if not violations:
        return "no choice meets every rule"
    if not all(violation.get("clash") for violation in violations):
        return f"{counted(len(violations), 'row')} cannot be met"
    return f"{len(violations)} rules cannot hold together" if len(violations) > 1 else "1 rule cannot hold as a whole"


def _headline(result: Fields) -> str:
    status, stopped = result["status"], f" ({result['stopped']})" if result["stopped"] else ""
    claim = f"{status} as rewritten" if result.get("rewrites") else status
    if status == "infeasible":
        return f"{claim}: {_why_infeasible(result['violations'])}"
    if status == "unknown":
        return f"unknown: no answer and no proof{stopped}"
    return f"{claim}: {objectives_with_proof(result)}, verified{' as written' * (claim != status)}{stopped}"


def _ranks(result: Fields) -> Iterator[tuple[str, str]]:
    """What the headline cannot say of the objectives."""
    values = result["objectives"] if result["selected"] is not None else []
    if len(values) > 1:
        for rank, (value, bound) in enumerate(zip(values, result["bounds"], strict=True), 1):
            yield f"objective {rank}", f"{shown(value)}, {proof(value, bound)}"
    if "inf" in values or "-inf" in values:
        yield "note", "an objective is infinite, as when a `min` or `max` has no member to range over"


def result_summary(result: Fields) -> str:
    lines = list(_ranks(result))
    lines += [line for name, ids in (result["selected"] or {}).items() for line in _members(name, ids)]
    for mixture in result.get("mixture", {}).values():
        weights = mixture["weights"]
        lines.append(("weights", listed([f"{weight:.3g}" for weight in weights[:IDS_SHOWN]], len(weights))))
    lines += _sets(result)
    lines += [
        (key, assignments(result[key], show)) for key, show in (("params", in_full), ("values", shown)) if result[key]
    ]
    size = "matrix never built" if result["model"]["rows"] is None else _size(result["model"])
    lines.append(("model", "mixture" if result["class"] == "mixture" else f"{result['class']}, {size}"))
    relaxation = "" if result.get("lp") is None else f", relaxation {result['lp']:.10g}"
    lines.append(("method", f"{result['method']}{relaxation}, {sum(result['seconds'].values()):.2f} s"))
    violations = [*_violations(result["violations"]), ""] if result["status"] == "infeasible" else []
    return "\n".join([_headline(result), *violations, *aligned(lines), *alternatives_summary(result)])


def verdict_summary(verdict: Fields) -> str:
    objective = objectives(verdict["objectives"])
    if verdict["verified"]:
        return f"verified: every rule holds, {objective}"
    headline = f"not verified: {counted(len(verdict['violations']), 'violation')}, {objective}"
    return "\n".join([headline, *_violations(verdict["violations"])])


def program_summary(fields: Fields) -> str:
    written = (f"wrote {file}" for file in fields["files"])
    return "\n".join(
        [f"{fields['class']}: {_size(fields['model'])}, in {fields['seconds']['compile']:.2f} s", *written]
    )


_CLASSES = {
    "cover": "it factors over the candidates",
    "monotone": "it factors over the candidates with helper variables",
    "general": "it is linear in the choice, but does not factor over the candidates",
    "mixture": "it chooses weights on centres",
}


def _explained(rule: Fields) -> Iterator[str]:
    if "class" in rule:
        yield f"  class {rule['class']}" + (f": {'; '.join(rule['why'])}" if rule["why"] else "")
    if "blocks" in rule:
        blocks = ", ".join(counted(count, noun) for noun, count in (rule["blocks"] or {}).items())
        yield f"  blocks: {blocks or ('too many to list' if rule['blocks'] is None else 'none, as it always holds')}"


def check_summary(report: Fields, underlined_obstacle: str | None) -> str:
    lines = [f"class {report['class']}: {_CLASSES[report['class']]}"]
    if report.get("free_centres"):
        lines = ["class cover: its centres may lie anywhere, and the methods auto and exact place them"]
    if report.get("rewrites"):
        lines.append(f"as rewritten by {', '.join(report['rewrites'])}")
    if underlined_obstacle:
        lines += [underlined_obstacle, f"why: {report['obstacle']['reason']}"]
    if report["class"] == "general":
        lines.append("so the LP methods l1, l0 and colgen do not apply; the default, auto, does")
    lines += ["", *report["choices"]]
    for rule in report["rules"]:
        steps = [(step["rewrite"], step["formula"]) for step in rule.get("steps", ())]
        clauses = [(clause["kind"], clause["formula"]) for clause in rule["clauses"]]
        lines += [f"{rule['name']}:", *aligned([*steps, *clauses]), *_explained(rule)]
        if rule.get("rows") or rule.get("joins"):
            size = f"about {counted(rule['rows'], 'row')}, {counted(rule['nonzeros'], 'nonzero')}"
            lines.append(f"  join: {', '.join(rule['joins']) or 'none needed'}; {size}, {_bytes(rule['bytes'])}")
    lines += [*report["objectives"], *(f"  class general: {reason}" for reason in report.get("why", ()))]
    if "why" in report and report["rules"] and "blocks" not in report["rules"][0]:
        lines += ["", "blocks and joins need the data, listed candidates, and a value for each param"]
    if "sets" in report:
        total = report.get("estimate")
        size_line = [("model", f"about {_size(total)}, {_bytes(total['bytes'])}")] if total else []
        if total and not total["fits"]:
            size_line.append(("memory", "it does not fit, so `solve` would refuse it; raise `--memory`"))
        if space := report.get("space"):
            size_line = [("model", f"{counted(space['rows'], 'row')} in {counted(space['dimension'], 'dimension')}")]
        lines += ["", *aligned([*_sets(report), *size_line])]
    return "\n".join(lines)
