"""The interpreter's values, and Kleene's logic over them.

A value is a bool, a float, a str, a tuple of coordinates, an `Element`, a `PartialSet` or `UNDEFINED`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Any

from logicover.errors import DataError


class Undefined(Enum):
    UNDEFINED = "UNDEFINED"

    def __repr__(self) -> str:
        return "UNDEFINED"

    def __bool__(self) -> bool:
        raise TypeError("UNDEFINED is neither true nor false: test a result with `is True` or `is False`")


UNDEFINED = Undefined.UNDEFINED
"""The value of a missing number, an unknown id or coordinate, a distance at a point that has none (a zero vector under
`cosine_dist`, a latitude beyond 90), and whatever depends on one. It is an error unless a guard excludes it."""

Kleene = bool | Undefined


@dataclass(frozen=True, order=True)
class Element:
    """The element at a position of a declared `set`."""

    set: str
    position: int


def truth(value: Any) -> Kleene:
    if value is UNDEFINED:
        return UNDEFINED
    if value not in (0, 1):
        raise DataError(f"{value!r} stands as a formula, but is not 0 or 1")
    return bool(value)


def negate(value: Kleene) -> Kleene:
    return value if value is UNDEFINED else not value


def all_true(values: Iterable[Kleene]) -> Kleene:
    result: Kleene = True
    for value in values:
        if value is False:
            return False
        if value is UNDEFINED:
            result = UNDEFINED
    return result


def any_true(values: Iterable[Kleene]) -> Kleene:
    return negate(all_true(map(negate, values)))


def iff(a: Kleene, b: Kleene) -> Kleene:
    return UNDEFINED if a is UNDEFINED or b is UNDEFINED else a == b


def agreed(a: Any, b: Any) -> Any:
    """The value of an `if` whose condition is undefined."""
    return a if a == b else UNDEFINED


@dataclass(frozen=True)
class PartialSet:
    """A set in which membership may be undefined."""

    members: dict[Any, Kleene]
    others: Kleene = False  # the membership of all that is not listed: undefined in `1..n` when n is

    def __getitem__(self, item: Any) -> Kleene:
        return UNDEFINED if item is UNDEFINED else self.members.get(item, self.others)

    def possible(self) -> list[tuple[Any, Kleene]]:
        """The listed items that may be members, in the set's order."""
        return [(item, self.members[item]) for item in sorted(self.members) if self.members[item] is not False]

    def memberships(self) -> list[Kleene]:
        return [*self.members.values(), self.others]

    def combine(self, other: PartialSet, rule: Callable[[Kleene, Kleene], Kleene]) -> PartialSet:
        members = {item: rule(self[item], other[item]) for item in self.members | other.members}
        return PartialSet(members, rule(self.others, other.others))

    def exactly(self) -> frozenset[Any] | Undefined:
        if UNDEFINED in self.memberships():
            return UNDEFINED
        return frozenset(item for item, member in self.members.items() if member)


UNKNOWN_SET = PartialSet({}, UNDEFINED)
