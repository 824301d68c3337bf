"""Holds an answer to the rules as they were before the user's own rewrites."""

from __future__ import annotations

from logicover.errors import SpecError
from logicover.query.evaluator import Evaluator
from logicover.syntax.statements import Module, Rule
from logicover.verify.check import holds
from logicover.verify.violations import violations


def require_written_rules(ev: Evaluator, module: Module) -> None:
    for rule in module.all(Rule):
        if rule.written and not holds(ev, rule.written):
            first = violations(ev, Rule(rule.span, rule.name, rule.written))[0]
            where = "".join(f"{name} = {id!r}: " for name, id in first["where"].items())
            names = " and ".join(f"`{name}`" for name, _ in rule.steps)
            raise SpecError(
                f"the answer to the rewritten spec breaks this rule as written: {where}{first['reason']}",
                rule.span,
                help=f"test {names} with `logicover.testing.check_rewrite`",
            )
