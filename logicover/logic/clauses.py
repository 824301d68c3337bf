"""Reads a formula in CNF as the hits, demands and bans that factor over the candidate set."""

from __future__ import annotations

from dataclasses import dataclass, replace

from logicover.errors import Span
from logicover.logic.cnf import Disjunction, clauses_of, to_cnf
from logicover.syntax import nodes as n
from logicover.syntax.shapes import MIRRORED, all_of, is_pick, literal_number, negation


class DoesNotFactor(Exception):
    def __init__(self, reason: str, span: Span | None) -> None:
        super().__init__(reason)
        self.reason, self.span = reason, span


@dataclass(frozen=True)
class Pick:
    """`item ∈ chosen`: one column for each binding."""

    item: n.Node
    chosen: n.Chosen


@dataclass(frozen=True)
class Gate:
    """A conjunction of clauses: one helper for each binding of its free variables."""

    clauses: tuple[Clause, ...]
    free: frozenset[str]


@dataclass(frozen=True)
class Hit:
    """`∃ binders: conditions ∧ target`. A chosen set as a range stands for its candidates."""

    binders: tuple[n.Binder, ...]
    conditions: tuple[n.Node, ...]
    target: Pick | Gate


@dataclass(frozen=True)
class Clause:
    """`∀ binders: constants ∨ …`: any hit; or `demand` of the one hit (more if `strict`); or none, if a `ban`."""

    binders: tuple[n.Binder, ...]
    constants: tuple[n.Node, ...]
    hits: tuple[Hit, ...]
    demand: n.Node | None = None
    strict: bool = False
    ban: bool = False

    @property
    def has_gates(self) -> bool:
        return any(isinstance(hit.target, Gate) for hit in self.hits)

    @property
    def kind(self) -> str:
        if self.ban or self.demand:
            return "ban" if self.ban else "demand"
        return "hits with helpers" if self.has_gates else "hit" if self.hits else "constant"


def read_clause(disjunction: Disjunction) -> Clause:
    binders, literals = disjunction
    constants = tuple(literal for literal in literals if not literal.mentions_choice)
    chosen = list(dict.fromkeys(literal for literal in literals if literal.mentions_choice))
    if len(chosen) == 1:
        if banned := _as_ban(chosen[0]):
            return Clause(binders, constants, (banned,), ban=True)
        if demand := _as_demand(chosen[0]):
            return replace(demand, binders=binders, constants=constants + demand.constants)
    return _hits_only(disjunction)


def _hits_only(disjunction: Disjunction) -> Clause:
    found = [hit for literal in disjunction.literals for hit in hits_in(literal)]
    constants = tuple(hit for hit in found if not isinstance(hit, Hit))
    return Clause(disjunction.binders, constants, tuple(hit for hit in found if isinstance(hit, Hit)))


def hits_in(node: n.Node) -> list[Hit | n.Node]:
    """A formula as a disjunction of hits and constants."""
    if not node.mentions_choice:
        return [node]
    match node:
        case n.Member(item, n.Chosen() as chosen) if is_pick(node):
            return [Hit((), (), Pick(item, chosen))]
        case n.Or(parts):
            return [hit for part in parts for hit in hits_in(part)]
        case n.Exists(binders, where, body):
            inner = hits_in(all_of([*memberships(binders), where, body], node.span))
            return [_under(binders, (), hit) for hit in inner]
        case n.And(parts) if len(chosen_parts := [part for part in parts if part.mentions_choice]) == 1:
            guards = tuple(part for part in parts if not part.mentions_choice)
            return [_under((), guards, hit) for hit in hits_in(chosen_parts[0])]
        case n.And(parts):
            guards = tuple(part for part in parts if not part.mentions_choice)
            return [Hit((), guards, _gate(all_of((part for part in parts if part.mentions_choice), node.span)))]
        case n.Forall(binders) if not any(binder.mentions_choice for binder in binders):
            return [Hit((), (), _gate(node))]
    raise DoesNotFactor(_why_not(node), node.span)


def memberships(binders: tuple[n.Binder, ...]) -> list[n.Node]:
    """What the binders over chosen sets say of their variables."""
    return [n.Member(n.Var(b.name, span=b.span), b.range, span=b.span) for b in binders if b.mentions_choice]


def _under(binders: tuple[n.Binder, ...], guards: tuple[n.Node, ...], hit: Hit | n.Node) -> Hit | n.Node:
    if isinstance(hit, Hit):
        return Hit(binders + hit.binders, guards + hit.conditions, hit.target)
    body = all_of([*guards, hit], hit.span)
    return n.Exists(binders, None, body, span=hit.span) if binders else body


def _gate(node: n.Node) -> Gate:
    return Gate(tuple(map(_hits_only, clauses_of(to_cnf(node)))), node.free)


def _why_not(node: n.Node) -> str:
    if isinstance(node, n.Connected):
        return "one more member can break this"
    if _as_ban(node):
        return "this rules members out, which factors only when nothing else in its clause depends on the choice"
    if isinstance(node, n.Forall):
        return "this holds members to a condition that depends on the other members"
    if _as_demand(node):
        return "a demand factors only when nothing else in its clause depends on the choice"
    return "this is neither a hit nor a lower bound on a plain count, so the support of an LP solution can break it"


def _single_pick(node: n.Node) -> Hit | None:
    try:
        found = hits_in(node)
    except DoesNotFactor:
        return None
    hit = found[0]
    return hit if len(found) == 1 and isinstance(hit, Hit) and isinstance(hit.target, Pick) else None


def _as_ban(literal: n.Node) -> Hit | None:
    match literal:
        case n.Not(n.Member() as member):
            return _single_pick(member)
        case n.Forall(binders, None, body) if not body.mentions_choice:
            return _single_pick(n.Exists(binders, None, negation(body), span=literal.span))
    return None


def _as_demand(literal: n.Node) -> Clause | None:
    negated = isinstance(literal, n.Not)
    test = literal.operand if isinstance(literal, n.Not) else literal
    if not isinstance(test, n.Compare) or test.op in "=≠":
        return None
    op, count, least = test.op, test.left, test.right
    if least.mentions_choice:
        op, count, least = MIRRORED[op], least, count
    if least.mentions_choice or (op in "<≤") != negated or not (hit := counted(count)):
        return None
    # A comparison with NaN is false, so its negation holds.
    when_nan = (n.Compare("≠", least, least, span=least.span),) if negated and literal_number(least) is None else ()
    return Clause((), when_nan, (hit,), least, strict=op in ">≤")


def counted(term: n.Node) -> Hit | None:
    """The hit whose columns a count counts, each once."""
    if not isinstance(term, n.Aggregate) or term.op != "count":
        return None
    hit = _single_pick(n.Exists(term.binders, term.where, term.body, span=term.span))
    if hit is None or not isinstance(hit.target, Pick) or hit.binders != term.binders:
        return None
    names_a_column = hit.target.item, hit.target.chosen.index
    return hit if all(n.Var(binder.name) in names_a_column for binder in hit.binders) else None
