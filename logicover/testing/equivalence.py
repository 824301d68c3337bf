"""Compares two formulas by brute force."""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import compress, product
from typing import Any

from logicover.errors import UsageError
from logicover.syntax.limits import deep_stack
from logicover.syntax.nodes import Node
from logicover.syntax.statements import Choose
from logicover.testing.environment import chosen_sets
from logicover.testing.interpreter import Interpreter, plain
from logicover.testing.values import UNDEFINED
from logicover.testing.vocabulary import random_world
from logicover.testing.world import World

_MOST_SELECTIONS = 256

Candidate = tuple[Choose, Any, Any]
"""A chosen set, its index if it is of a family, and a possible member."""


def assert_equivalent(before: Node, after: Node, world: World | None = None) -> None:
    """Raise an AssertionError, with a counterexample, unless a rewrite kept the meaning of a closed formula.

    `after` must be true exactly when `before` is. It must also be false when `before` is, unless `before` reads
    something undefined. This is checked under every selection of the chosen sets, or a fixed sample if there are over
    256. Without a `world`, a fixed handful is used, which fits formulas over `DECLARATIONS`.
    """
    __tracebackhide__ = True
    with deep_stack():
        if before.free:
            raise UsageError(f"`{before}` is not closed", help=f"bind `{min(before.free)}` with a quantifier")
        if after.free:
            raise AssertionError(f"the rewrite left `{min(after.free)}` unbound\nbefore: {before}\nafter:  {after}")
        choices = {node.name: node.declaration for formula in (before, after) for node in chosen_sets(formula, {})}
        for base in _default_worlds() if world is None else [world]:
            for selected in _selections(choices.values(), base):
                _compare(before, after, replace(base, selected=selected))


def _compare(before: Node, after: Node, world: World) -> None:
    __tracebackhide__ = True
    old, new = (Interpreter(world).truth(formula, {}) for formula in (before, after))
    if old is new or (old is UNDEFINED and new is False):
        return
    if old is False and new is UNDEFINED:
        exhaustive = Interpreter(world, exhaustive=True)
        exhaustive.truth(before, {})
        if exhaustive.met_undefined:
            return
    raise AssertionError(
        f"the formulas differ: before is {old!r} and after is {new!r}\nbefore: {before}\nafter:  {after}\nin {world}"
    )


@cache
def _default_worlds() -> list[World]:
    pick = random.Random(0).choice
    complete = [random_world(pick, sizes, missing=False) for sizes in ([0], [1], [2], [2, 3], [0, 3], [3], [3])]
    patchy = [random_world(pick, [2, 3], missing=True) for _ in range(2)]
    # None is the last option for an entry, so this world's tables hold nothing else.
    return [*complete, *patchy, random_world(lambda options: options[-1], [2], missing=True)]


def _candidates(choose: Choose, world: World) -> Iterator[Candidate]:
    interpreter = Interpreter(world)
    family = choose.index
    for index, _ in interpreter.value(family.range, {}).possible() if family else [(None, True)]:
        for member, _ in interpreter.value(choose.candidates, {family.name: index} if family else {}).possible():
            yield choose, plain(index), plain(member)


def _selections(choices: Iterable[Choose], world: World) -> Iterator[dict[str, Any]]:
    candidates = [candidate for choose in choices for candidate in _candidates(choose, world)]
    for mask in _masks(len(candidates)):
        selected: dict[str, Any] = {choose.name: {} if choose.index else set() for choose in choices}
        for choose, index, member in compress(candidates, mask):
            members = selected[choose.name]
            (members.setdefault(index, set()) if choose.index else members).add(member)
        yield selected


def _masks(size: int) -> Iterable[Iterable[bool]]:
    if 2**size <= _MOST_SELECTIONS:
        return product((False, True), repeat=size)
    # From empty to full, since a formula often turns on a nearly empty or nearly full selection.
    generator = random.Random(0)
    densities = (step / (_MOST_SELECTIONS - 1) for step in range(_MOST_SELECTIONS))
    return ([generator.random() < density for _ in range(size)] for density in densities)
