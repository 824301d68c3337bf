"""Hypothesis strategies for formulas and data, over `DECLARATIONS` or a spec of one's own."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, Literal

from hypothesis import strategies as st

from logicover.api import Spec
from logicover.errors import UsageError
from logicover.syntax.nodes import Node
from logicover.syntax.parser import parse_formula
from logicover.testing.drawing import random_formula
from logicover.testing.generator import Generator, Scope
from logicover.testing.random_worlds import Pick, random_world
from logicover.testing.templates import CONDITIONS, FORMULAS
from logicover.testing.vocabulary import Vocabulary, standard, vocabulary_of
from logicover.testing.world import World


@lru_cache(maxsize=16)
def vocabulary_in(spec: Spec | None) -> Vocabulary:
    if spec is not None and not isinstance(spec, Spec):
        raise UsageError(f"`spec` must be a Spec, not {type(spec).__name__}", help="make one with `parse` or `load`")
    return vocabulary_of(spec._analysis.module.as_written()) if spec else standard()


@cache
def _positions(size: int) -> st.SearchStrategy[int]:
    return st.integers(0, size - 1)


def _picker(draw: st.DrawFn) -> Pick:
    def pick(options: Sequence[Any]) -> Any:
        return options[draw(_positions(len(options))) if len(options) > 1 else 0]

    return pick


@st.composite
def worlds(draw: st.DrawFn, missing: bool = False, max_size: int = 4, spec: Spec | None = None) -> World:
    """Data and a selection for a spec, or else `DECLARATIONS`, with up to `max_size` elements in each set.

    Sets may be empty and params may be ∞. With `missing`, some entries of the tables and columns are None.
    """
    sizes = sorted([*range(max_size + 1), *range(2, max_size + 1)])
    return random_world(_picker(draw), sizes, missing=missing, vocabulary=vocabulary_in(spec))


def formulas(
    kind: Literal["any", "constant", "factoring"] = "any", spec: Spec | None = None
) -> st.SearchStrategy[Node]:
    """Closed, well-typed formulas over the names of a spec, or else of `DECLARATIONS`.

    `any` uses every construct that the vocabulary allows, linear in the choice or not, and `constant` mentions no
    chosen set. Both may look up an unknown id, and so be undefined. `factoring` is of class cover or monotone, and is
    defined wherever the data is, unless it names a member of a spec's family or third set by its id.
    """
    if kind not in FORMULAS:
        raise UsageError(f"unknown kind of formula `{kind}`", help=f"the kinds are {', '.join(FORMULAS)}")
    return _formulas(kind, vocabulary_in(spec))


@st.composite
def _formulas(draw: st.DrawFn, kind: str, vocabulary: Vocabulary) -> Node:
    return random_formula(_picker(draw), kind, vocabulary)


@st.composite
def conditions(draw: st.DrawFn) -> Node:
    """Formulas ψ(x, c), free of the choice, in the spellings that an index could answer.

    Their free variables are among `x` and `c`, both elements of X.
    """
    text = Generator(CONDITIONS, _picker(draw)).text("start", Scope().bind("c", "X").bind("x", "X"), 2)
    return parse_formula(f"∀ x, c ∈ X: {text}", standard().module).children[-1]
