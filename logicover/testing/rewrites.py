"""A property test of a rewrite that spends its examples on formulas which the rewrite changes."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from logicover.api import Spec
from logicover.errors import DataError, LimitError, LogicoverError
from logicover.logic.custom import Rewrite, name_of
from logicover.syntax import nodes as n
from logicover.syntax.limits import deep_stack
from logicover.syntax.parser import parse_rule
from logicover.syntax.scope import unambiguous
from logicover.syntax.statements import Module
from logicover.testing.drawing import random_formula, varied
from logicover.testing.equivalence import difference
from logicover.testing.interpreter import Interpreter
from logicover.testing.random_worlds import random_world
from logicover.testing.strategies import vocabulary_in
from logicover.testing.world import World

_DRAWS_AN_EXAMPLE = 25
_SELECTIONS = 16
_SIZES = ([0, 1, 2], [2], [2, 3], [3])  # of the sets, in each of the worlds that a formula is tried in
_SMALL_SIZES = ([0], *[[1]] * 6, *[[1, 2]] * 6, *[[2]] * 6)
_CONSTANTS = (n.Truth(True), n.Truth(False), n.Number(1.0), n.Number(0.0))


def check_rewrite(rewrite: Rewrite, spec: Spec | None = None, examples: int = 200, seed: int = 0) -> int:
    """Raise an AssertionError with a small counterexample if it changes a meaning, and also if it changes nothing.

    Returns how many formulas it changed, which is `examples` unless those are rare.
    """
    __tracebackhide__ = True
    vocabulary, pick = vocabulary_in(spec), random.Random(seed).choice
    module, changed = vocabulary.module, list[n.Node]()

    def worlds(sizes: Sequence[Sequence[int]], missing: bool) -> list[World]:
        return [random_world(pick, each, missing=missing, vocabulary=vocabulary) for each in sizes]

    with deep_stack():
        for _ in range(_DRAWS_AN_EXAMPLE * examples):
            is_variation = pick(range(8)) == 0 and bool(changed)
            formula = varied(pick(changed), pick) if is_variation else random_formula(pick, "any", vocabulary)
            if formula in changed or _is_left_alone(rewrite, formula):
                continue
            trial = [*worlds(_SIZES, missing=False), *worlds(_SIZES[1:2], missing=True)]
            if _fault(rewrite, formula, module, trial):
                trial = [*worlds(_SMALL_SIZES, missing=False), *trial]
                raise AssertionError(f"`{name_of(rewrite)}` is wrong: {_shrunk(rewrite, formula, module, trial)}")
            changed.append(formula)
            if len(changed) == examples:
                break
    if not changed:
        hint = "pass a spec with a rule that it applies to"
        raise AssertionError(f"`{name_of(rewrite)}` changed no formula, so nothing was tested; {hint}")
    return len(changed)


def _is_left_alone(rewrite: Rewrite, formula: n.Node) -> bool:
    try:
        return rewrite(formula) == formula
    except Exception:
        return False


def _fault(rewrite: Rewrite, before: n.Node, module: Module, worlds: Sequence[World]) -> str | None:
    try:
        if (after := rewrite(before)) == before:
            return None
        if not after.free:
            parse_rule(str(unambiguous(after)), "<after>", module)
    except LimitError:
        return None
    except Exception as error:
        return f"it gives no formula for `{before}`: {type(error).__name__}: {error}"
    for world in worlds:
        try:
            if found := difference(before, after, [world], _SELECTIONS):
                return found
        except (DataError, LimitError) as error:
            if _has_a_value(before, world) and not _has_a_value(after, world):
                return f"it takes `{before}` to `{after}`, which has no value: {error.message}"
    return None


def _has_a_value(formula: n.Node, world: World) -> bool:
    """A drawn formula may ask what the data cannot give, such as a path along negative lengths."""
    try:
        Interpreter(world, exhaustive=True).truth(formula, {})
    except (DataError, LimitError):
        return False
    return True


def _shrunk(rewrite: Rewrite, formula: n.Node, module: Module, worlds: Sequence[World]) -> str | None:
    """The fault in a formula of which no smaller variant has one."""
    for text in sorted({str(each) for each in _smaller(formula) if not each.free}, key=lambda text: (len(text), text)):
        try:
            smaller, _ = parse_rule(text, "<before>", module)
        except LogicoverError:
            continue
        if len(text) < len(str(formula)) and _fault(rewrite, smaller, module, worlds):
            return _shrunk(rewrite, smaller, module, worlds)
    return _fault(rewrite, formula, module, worlds)


def _smaller(node: n.Node) -> Iterator[n.Node]:
    """With some part in the place of a part above it, or a constant, or without a `where`. Many are ill-typed."""
    if not isinstance(node, n.Binder):
        below = (part for child in node.children for part in (child, *child.children))
        yield from (*(part for part in below if not isinstance(part, n.Binder)), *_CONSTANTS)
    if isinstance(node, n.Binding) and node.where:
        yield replace(node, where=None)
    for child in node.children:
        for new in _smaller(child):
            yield node.map(lambda part: new if part is child else part)  # noqa: B023 (called at once)
