"""Explains why there is no answer: by the rows that no choice can meet, or else by an IIS of the rules."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from logicover.driver.compiling import Compiled
from logicover.driver.lexicographic import Limits, Verifier, any_answer, limited
from logicover.errors import InternalError
from logicover.ground.reach import unreachable_rows
from logicover.model.program import Program, RowBlock
from logicover.model.reading import model_of
from logicover.outcome import Outcome
from logicover.query.evaluator import Evaluator
from logicover.query.store import tidy
from logicover.runtime.run import Run
from logicover.solve.settings import Settings
from logicover.syntax.statements import Rule
from logicover.verify.check import broken_rules
from logicover.verify.violations import violations

Violation = dict[str, Any]

_KEEP, _DROP = "--keep", "--drop"  # they can clash as rules do


def explain(compiled: Compiled, limits: Limits, settings: Settings, run: Run) -> list[Violation]:
    form = compiled.analysis.form
    factoring = [normal.rule for normal in form.rules if all(clause for _, clause in normal.clauses)]
    found = _failing_with_all(compiled, factoring, limits, run.unstoppable())
    if form.factors and not found:
        raise InternalError("the program is infeasible, but the spec holds with every allowed candidate")
    if not form.factors and not (limits.kept & ~limits.allowed).any():
        found += _out_of_range(compiled, {rule.name for rule in factoring}, limits, settings)
        found = found or list(_cut_off(compiled, limits, settings))
    return found or _iis(compiled, limits, settings, run)


def _dropped(compiled: Compiled, limits: Limits) -> np.ndarray:
    return compiled.allowed & ~limits.allowed


def _failing_with_all(compiled: Compiled, rules: list[Rule], limits: Limits, run: Run) -> list[Violation]:
    """A rule that factors only gains from more members. So what fails with all that are allowed fails with any."""
    layout, most = compiled.layout, limits.allowed | limits.kept
    ev, unrestricted = (Evaluator(layout.store, s, run) for s in (layout.selection(most), layout.candidates))
    barring = [f"`{rule}`" for rule, banned in compiled.bans.items() if banned.any()]
    barred = " or ".join([*barring, *(["`drop`"] if _dropped(compiled, limits).any() else [])])
    found = [violation for rule in broken_rules(ev, rules) for violation in violations(ev, rule, unrestricted, barred)]
    clashing = {rule for rule, banned in compiled.bans.items() if (banned & limits.kept).any()}
    return [
        {**violation, "reason": f"{violation['reason']}; this rule bans a member that `keep` forces in"}
        if violation["rule"] in clashing
        else violation
        for violation in found
    ]


def _out_of_range(
    compiled: Compiled, explained: Collection[str], limits: Limits, settings: Settings
) -> list[Violation]:
    program = limited(compiled, limits, settings)
    assert isinstance(program, Program)
    found: dict[str, Violation] = {}
    for block, offsets, totals in unreachable_rows(program):
        if block.rule not in explained:
            for violation in _described(block, offsets, totals):
                found.setdefault(repr((block.rule, violation["where"])), violation)
    return list(found.values())


def _cut_off(compiled: Compiled, limits: Limits, settings: Settings) -> Iterator[Violation]:
    """Two members that the other rules force into one group, and that no chain of allowed ones joins."""
    program = limited(compiled, limits, settings)
    assert isinstance(program, Program)
    if not program.connected or program.unlisted:
        return
    forced = model_of(replace(program, connected=()))
    least = np.append(forced.taken, program.lower[program.candidates :])
    for required in () if forced.model.is_contradictory else program.connected:
        graph = required.graph
        low, high = (graph.members.at(bound) > 0 for bound in (least, program.upper))
        roots = graph.cut_off(low & high, low | high)
        apart = np.flatnonzero(low & high & (roots >= 0))
        for node in apart[np.unique(roots[apart], return_index=True)[1]]:
            *outer, (_, members) = required.bindings(np.array([roots[node], node])).items()
            reason = f"{members[0]} and {members[1]} must both be in it, and no chain of allowed members joins them"
            where = {name: ids[0] for name, ids in outer}
            yield {"rule": required.rule, "where": where, "reason": reason, "members": members}


def _described(block: RowBlock, offsets: np.ndarray, totals: np.ndarray | None) -> Iterator[Violation]:
    ids = block.bindings(offsets)
    for position in range(len(offsets)):
        violation = {"rule": block.rule, "where": {name: values[position] for name, values in ids.items()}}
        if totals is None:
            yield {**violation, "reason": "no choice can meet it"}
        else:
            total, needed = (totals[position] + 0.0).tolist()  # which turns −0 into 0
            extreme, limit = ("at most", "at least") if total < needed else ("at least", "at most")
            reason = f"its total is {extreme} {total:.8g} in any allowed choice, and must be {limit} {needed:.8g}"
            yield {**violation, "reason": reason, "reachable": tidy(total)}


def _iis(compiled: Compiled, limits: Limits, settings: Settings, run: Run) -> list[Violation]:
    """An irreducible infeasible subset, which messages call a clash, by the deletion filter.

    Each rule is left out in turn, and for good if the rest still have no answer.
    """
    names = [rule.name for rule in compiled.analysis.module.all(Rule)]
    names += [name for name, used in ((_KEEP, limits.kept), (_DROP, _dropped(compiled, limits))) if used.any()]
    clashing, minimal = list(names), True
    for position, name in enumerate(names):
        rest = [other for other in clashing if other != name]
        status = _solved_with(compiled, rest, limits, settings, run.share(1 / (len(names) - position))).status
        clashing, minimal = rest if status == "infeasible" else clashing, minimal and status != "unknown"
    doubt = "" if minimal else "; the limits did not allow a check that each of these is needed"
    return [{"rule": name, "where": {}, "reason": _why(name, clashing) + doubt, "clash": True} for name in clashing]


def _why(name: str, clashing: list[str]) -> str:
    others = [f"`{other}`" for other in clashing if other != name]
    return f"no choice meets it together with {' and '.join(others)}" if others else "no choice meets all of it at once"


def _solved_with(compiled: Compiled, names: Collection[str], limits: Limits, settings: Settings, run: Run) -> Outcome:
    barred = [banned for rule, banned in compiled.bans.items() if rule in names]
    allowed = ~np.logical_or.reduce([_dropped(compiled, limits) & (_DROP in names), *barred])
    kept = limits.kept & (_KEEP in names)
    if (kept & ~allowed).any():
        return Outcome(bound=math.inf)
    program = limited(compiled, Limits(kept, allowed), settings)
    assert isinstance(program, Program)
    rules = [rule for rule in compiled.analysis.module.all(Rule) if rule.name in names]
    return any_answer(_only(program, names), settings, run, Verifier(compiled, (), run, rules))


def _only(program: Program, names: Collection[str]) -> Program:
    blocks, rows = [], [np.zeros(0, np.intp)]
    for block in program.blocks:
        if block.rule in names:
            start = sum(map(len, rows))
            blocks.append(replace(block, start=start, stop=start + block.stop - block.start))
            rows.append(np.arange(block.start, block.stop))
    kept, connected = np.concatenate(rows), tuple(each for each in program.connected if each.rule in names)
    return replace(program, A=program.A[kept], nu=program.nu[kept], blocks=tuple(blocks), connected=connected)
