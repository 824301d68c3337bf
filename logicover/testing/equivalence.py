"""Compares two formulas by brute force."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from logicover.errors import UsageError
from logicover.syntax.limits import deep_stack
from logicover.syntax.nodes import Node
from logicover.testing.counterexample import counterexample
from logicover.testing.environment import chosen_sets
from logicover.testing.interpreter import Interpreter
from logicover.testing.random_worlds import fixed_worlds
from logicover.testing.selections import selections
from logicover.testing.values import UNDEFINED
from logicover.testing.vocabulary import module_of, vocabulary_of
from logicover.testing.world import World

_MOST_SELECTIONS = 256


def assert_equivalent(before: Node, after: Node, world: World | None = None) -> None:
    """Raise an AssertionError, with a counterexample, unless a rewrite kept the meaning of a closed formula.

    `after` must be true exactly when `before` is. It must also be false when `before` is, unless `before` reads
    something undefined. This is checked under every selection of the chosen sets, or a fixed sample if there are over
    256. Without a `world`, a fixed handful is used, over the declarations of the spec that `before` was parsed in.
    """
    __tracebackhide__ = True
    with deep_stack():
        if before.free:
            raise UsageError(f"`{before}` is not closed", help=f"bind `{min(before.free)}` with a quantifier")
        worlds = [world] if world else fixed_worlds(vocabulary_of(module_of(before), [before]))
        if found := difference(before, after, worlds):
            raise AssertionError(found)


def difference(before: Node, after: Node, worlds: Iterable[World], most: int = _MOST_SELECTIONS) -> str | None:
    """The first, in words."""
    if after.free:
        return f"the rewrite left `{min(after.free)}` unbound\nbefore: {before}\nafter:  {after}"
    choices = {node.name: node.declaration for formula in (before, after) for node in chosen_sets(formula, {})}
    for base in worlds:
        for selected in selections(choices.values(), base, most):
            world = replace(base, selected={**base.selected, **selected})
            old, new = (Interpreter(world).truth(formula, {}) for formula in (before, after))
            if old is new or (old is UNDEFINED and new is False):
                continue
            if old is not False or new is not UNDEFINED or not _reads_undefined(before, world):
                shown = counterexample(module_of(before), before, after, world)
                return f"the formulas differ: before is {old!r} and after is {new!r}\n\n{shown}"
    return None


def _reads_undefined(formula: Node, world: World) -> bool:
    exhaustive = Interpreter(world, exhaustive=True)
    exhaustive.truth(formula, {})
    return exhaustive.met_undefined
