"""Draws formulas over a vocabulary: from a grammar, or as variations of a spec's own rules."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from logicover.errors import UsageError
from logicover.syntax import nodes as n
from logicover.syntax.parser import parse_formula
from logicover.syntax.scope import fresh_name
from logicover.syntax.statements import Declaration, Rule
from logicover.testing.adapting import adapted
from logicover.testing.generator import NAMES, Generator, Scope
from logicover.testing.random_worlds import Pick
from logicover.testing.templates import FORMULAS, Grammar
from logicover.testing.vocabulary import Vocabulary, standard

_DEPTH = 4


def random_formula(pick: Pick, kind: str, vocabulary: Vocabulary) -> n.Node:
    module = vocabulary.module
    if vocabulary.tables is standard().tables:
        return parse_formula(Generator(FORMULAS[kind], pick).text("start", Scope(), _DEPTH), module)
    if kind == "any" and (rules := module.as_written().all(Rule)) and pick((False, False, False, True)):
        return varied(pick(rules).formula, pick)
    declared = {each.name for each in module.all(Declaration)}
    if not (grammars := _grammars(kind, vocabulary)):
        raise UsageError(f"no `{kind}` formula can be drawn for this spec", help="leave `kind` at `any`")
    names = {sort: [fresh_name(name, declared) for name in own] for sort, own in NAMES.items()}
    return parse_formula(Generator(pick(grammars), pick, names).text("start", Scope(), _DEPTH), module)


@lru_cache(maxsize=16)
def _grammars(kind: str, vocabulary: Vocabulary) -> list[Grammar]:
    """One for each pair of the spec's sets."""
    sets = list(vocabulary.dimensions)
    roles = [{"X": a, "Z": b} for a in sets for b in sets if a != b or len(sets) == 1] or [{}]
    grammars = (adapted(FORMULAS[kind], vocabulary, each, kind == "any") for each in roles)
    return [grammar for grammar in grammars if "start" in grammar]


def varied(formula: n.Node, pick: Pick) -> n.Node:
    """With a few of its comparisons, signs and numbers changed."""

    def vary(node: n.Node) -> n.Node:
        match node := node if isinstance(node, n.Connected) else node.map(vary):  # whose two ranges must stay one
            case n.Compare("<" | "≤" | ">" | "≥" as op):
                return replace(node, op=pick((op, op, op, op, "≤", "<", "≥", ">", "=")))
            case n.Arithmetic("+" | "-" as op):
                return replace(node, op=pick((op, op, "+", "-")))
            case n.Number(value):
                return replace(node, value=pick((value, value, value, 0.0, 1.0, 2.0)))
        return node

    return vary(formula)
