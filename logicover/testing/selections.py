"""The ways to fill the chosen sets in a world."""

from __future__ import annotations

import random
from collections.abc import Collection, Iterable, Iterator
from itertools import compress, product
from typing import Any

from logicover.syntax.nodes import Call, SetRef
from logicover.syntax.statements import Choose
from logicover.testing.interpreter import Interpreter, plain
from logicover.testing.world import World

Candidate = tuple[Choose, Any, Any]
"""A chosen set, its index if it is of a family, and a possible member."""


def candidates(choices: Iterable[Choose], world: World) -> Iterator[Candidate]:
    """Free centres are tried at the points of their set."""
    interpreter = Interpreter(world)
    for choose in choices:
        family, among = choose.index, choose.candidates
        if isinstance(among, Call) and among.name == "space":
            name = next((node.name for node in among.walk() if isinstance(node, SetRef)), "")
            yield from ((choose, None, point) for point in dict.fromkeys(map(tuple, world.points.get(name, ()))))
            continue
        for index, _ in interpreter.value(family.range, {}).possible() if family else [(None, True)]:
            for member, _ in interpreter.value(among, {family.name: index} if family else {}).possible():
                yield choose, plain(index), plain(member)


def selection(choices: Iterable[Choose], taken: Iterable[Candidate]) -> dict[str, Any]:
    selected: dict[str, Any] = {choose.name: {} if choose.index else set() for choose in choices}
    for choose, index, member in taken:
        members = selected[choose.name]
        (members.setdefault(index, set()) if choose.index else members).add(member)
    return selected


def selections(choices: Collection[Choose], world: World, most: int) -> Iterator[dict[str, Any]]:
    """All of them, or a fixed sample."""
    listed = list(candidates(choices, world))
    return (selection(choices, compress(listed, mask)) for mask in _masks(len(listed), most))


def _masks(size: int, most: int) -> Iterable[Iterable[bool]]:
    if 2**size <= most:
        return product((False, True), repeat=size)
    # From empty to full, since a formula often turns on a nearly empty or nearly full selection.
    generator = random.Random(0)
    densities = (step / (most - 1) for step in range(most))
    return ([generator.random() < density for _ in range(size)] for density in densities)
