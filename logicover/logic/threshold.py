"""Checks a param that is itself an objective, and finds the terms that it is compared with.

If every use passes, an answer that holds at one value holds at all looser ones, and has a tightest value at which it
holds. Directions are those of `linearity`; for a formula the larger value is true, and for a set the superset.
"""

from __future__ import annotations

from dataclasses import dataclass

from logicover.errors import SpecError
from logicover.logic.linearity import EITHER, LARGER, SMALLER
from logicover.logic.scopes import Scope, Site, mentions
from logicover.syntax import nodes as n
from logicover.syntax.scope import inline_lets
from logicover.syntax.shapes import MIRRORED, OPPOSITE, conjuncts, is_formula, is_set, literal_number, negation
from logicover.syntax.statements import Choose, Module, Objective, Rule


@dataclass(frozen=True)
class Threshold:
    """A *level* is `sign` times a value of the param, so that a lower level is always tighter and better."""

    name: str
    rank: int  # among the objectives
    sign: int  # 1 if minimised, −1 if maximised
    compared: tuple[Site, ...]  # an answer's verdict changes only at the values of these, and at ±∞
    weights: tuple[Site, ...]  # the param loosens the spec only if these are finite and not negative


def find_threshold(module: Module) -> Threshold | None:
    """None if no objective is a param."""
    objectives = module.all(Objective)
    terms = [inline_lets(objective.term) for objective in objectives]
    searched = [(rank, term.name) for rank, term in enumerate(terms) if isinstance(term, n.ParamRef)]
    if not searched:
        return None
    if len(searched) > 1:
        help = "give the other one a value, and try several with `lcc sweep`"
        raise SpecError("only one objective can be a param", objectives[searched[1][0]].term.span, help=help)
    rank, name = searched[0]
    uses = _Uses(name, objectives[rank].maximize)
    for choose in module.all(Choose):
        for members in choose.candidates, *([choose.index.range] if choose.index else []):
            if mentions(inline_lets(members), name):
                raise uses.refusal("the candidates cannot depend on it", members, "state the condition as a rule")
    for rule in module.all(Rule):
        uses.visit(inline_lets(rule.formula), LARGER, Scope(name))
    for objective, term in zip(objectives, terms, strict=True):
        if objective is not objectives[rank]:
            uses.visit(term, LARGER if objective.maximize else SMALLER, Scope(name))
    sign = -1 if uses.maximize else 1
    return Threshold(name, rank, sign, tuple(dict.fromkeys(uses.compared)), tuple(dict.fromkeys(uses.weights)))


class _Uses:
    def __init__(self, name: str, maximize: bool) -> None:
        self.name, self.maximize = name, maximize
        self.compared: list[Site] = []
        self.weights: list[Site] = []

    def refusal(self, what: str, place: n.Node, help: str | None = None) -> SpecError:
        return SpecError(
            f"`{self.name}` is {'max' if self.maximize else 'min'}imised, so {what}", place.span, help=help
        )

    def visit(self, node: n.Node, direction: int, scope: Scope) -> None:
        if not mentions(node, self.name):
            return
        if isinstance(node, n.ParamRef):
            help = (
                f"move the rest to the other side, as in `dist(x, c) / 2 {'≥' if self.maximize else '≤'} {self.name}`"
            )
            raise self.refusal("it can only stand as one whole side of a comparison", node, help)
        if isinstance(node, n.Compare) and n.ParamRef(self.name) in node.children:
            self._comparison(node, direction, scope)
        elif isinstance(node, n.Binding):
            self._binding(node, direction, scope)
        else:
            for part, its_direction, guards in self._parts(node, direction, scope):
                self.visit(part, its_direction, scope.given(*guards))

    def _parts(self, node: n.Node, direction: int, scope: Scope) -> list[tuple[n.Node, int, list[n.Node]]]:
        """Each with its direction, and with what must hold for it to matter."""
        match node:
            case n.And(parts):
                return [(part, direction, list(parts)) for part in parts]
            case n.Or(parts):
                return [(part, direction, list(map(negation, parts))) for part in parts]
            case n.Implies(left, right):
                return [(left, -direction, [negation(right)]), (right, direction, [left])]
            case n.If(condition, then, otherwise):
                switch = EITHER
                if mentions(condition, self.name) and not is_set(then):
                    gain = n.Arithmetic("-", then, otherwise, span=node.span)
                    numbers = literal_number(then), literal_number(otherwise)
                    falls = numbers[0] == 0 and numbers[1] != 0
                    switch = direction * (-self._sign(otherwise, scope) if falls else self._sign(gain, scope))
                branches = [(then, direction, [condition]), (otherwise, direction, [negation(condition)])]
                return [(condition, switch, []), *branches]
        signs = self._signs(node, scope) or [EITHER] * len(node.children)
        return [(part, sign * direction, []) for part, sign in zip(node.children, signs, strict=True)]

    def _signs(self, node: n.Node, scope: Scope) -> list[int] | None:
        """Whether a node rises or falls with each of its children."""
        match node:
            case n.Not() | n.Negate():
                return [-1]
            case n.Compare("=" | "≠" as op, left, right):
                if _is_least(left, right) or _is_least(right, left):
                    return [-1, -1] if op == "=" else [1, 1]
            case n.Compare("≥" | ">") | n.SetOperation("∖") | n.Arithmetic("-"):
                return [1, -1]
            case n.Compare() | n.Subset():
                return [-1, 1]
            case n.SetOperation() | n.Arithmetic("+") | n.Call("min" | "max"):
                return [1, 1]
            case n.Member():
                return [EITHER, 1]
            case n.Bars(operand) if is_set(operand):
                return [1]
            case n.Arithmetic("*", left, right):
                pairs = (left, right), (right, left)
                return [self._sign(other, scope) if mentions(part, self.name) else EITHER for part, other in pairs]
            case n.Arithmetic("/", _, right):
                return [self._sign(n.Arithmetic("/", n.Number(1.0), right, span=right.span), scope), EITHER]
        return None

    def _sign(self, factor: n.Node, scope: Scope) -> int:
        """One that comes from the data is taken to be positive, and noted for a check."""
        if isinstance(factor, n.Negate):
            return -self._sign(factor.operand, scope)
        if is_formula(factor) or _is_count(factor):
            return 1
        if not (factor.mentions_choice or mentions(factor, self.name)):
            self.weights.append(scope.site(factor))
            return 1
        if isinstance(factor, n.Arithmetic) and factor.op == "*":
            return self._sign(factor.left, scope) * self._sign(factor.right, scope)
        return EITHER

    def _binding(self, node: n.Binding, direction: int, scope: Scope) -> None:
        op = node.op if isinstance(node, n.Aggregate) else None
        body = EITHER if op == "values" or isinstance(node, n.ArgExtreme) else direction
        more = -direction if isinstance(node, n.Forall) or op == "min" else EITHER if op == "mean" else body
        scopes = [scope]
        for binder in node.binders:
            scopes.append(scopes[-1].binding(binder, witness=more == LARGER))
        inner = scopes[-1].given(*conjuncts(node.where))
        if op == "sum" and any(mentions(part, self.name) for part in (*node.binders, node.where) if part):
            more *= self._sign(node.body, inner)
        for binder, outer in zip(node.binders, scopes, strict=False):
            self.visit(binder.range, EITHER if isinstance(node, n.Connected) else more, outer)
        if node.where:
            self.visit(node.where, more, scopes[-1])
        self.visit(node.body, body, inner)

    def _comparison(self, node: n.Compare, direction: int, scope: Scope) -> None:
        on_the_right = node.right == n.ParamRef(self.name)
        op, term = (node.op, node.left) if on_the_right else (MIRRORED[node.op], node.right)
        if mentions(term, self.name):
            raise self.refusal("it can stand on only one side of a comparison", node)
        wanted, strict, way = ("≥", ">", "falls") if self.maximize else ("≤", "<", "grows")
        if op in "=≠" or direction == EITHER:
            raise self.refusal(f"it must only loosen the spec as it {way}, and here it may tighten it too", node)
        meant = op if direction == LARGER else OPPOSITE[op]
        if meant == strict:
            why = "this one is strict" if direction == LARGER else "this one is negated, which makes it strict"
            fix = {"<": "≤", "≤": "<", ">": "≥", "≥": ">"}[node.op]
            raise self.refusal(f"its comparisons must allow equality, and {why}", node, f"write `{fix}`")
        if meant != wanted:
            raise self.refusal(f"it must only loosen the spec as it {way}, and here it tightens it", node)
        self._note(term, scope)

    def _note(self, term: n.Node, scope: Scope) -> None:
        """An extreme over a choice is one of its terms, whose values can be listed without knowing the choice."""
        match term:
            case n.Aggregate(binders, where, body, "min" | "max" as op) if term.mentions_choice:
                for binder in binders:
                    scope = scope.binding(binder, witness=(op == "max") == self.maximize)
                self._note(body, scope.given(*conjuncts(where)))
            case n.Call("min" | "max", arguments) if term.mentions_choice:
                for argument in arguments:
                    self._note(argument, scope)
            case n.If(condition, then, otherwise) if term.mentions_choice:
                self._note(then, scope.given(condition))
                self._note(otherwise, scope.given(negation(condition)))
            case _:
                self.compared.append(scope.site(term))


def _is_count(term: n.Node) -> bool:
    return (isinstance(term, n.Aggregate) and term.op == "count") or (isinstance(term, n.Bars) and is_set(term.operand))


def _is_least(constant: n.Node, other: n.Node) -> bool:
    """Whether the other side of an equation can never be below a constant."""
    return constant == n.SetLiteral(()) or (literal_number(constant) == 0 and _is_count(other))
