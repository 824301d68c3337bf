"""The types of expressions, and the errors for finding one where another is needed."""

from __future__ import annotations

from dataclasses import dataclass

from logicover.errors import SpecError
from logicover.syntax import nodes as n
from logicover.syntax.printer import show


@dataclass(frozen=True)
class Basic:
    description: str


@dataclass(frozen=True)
class Element:
    set: str  # the `set` declaration that it comes from


@dataclass(frozen=True)
class SetOf:
    item: Type


Type = Basic | Element | SetOf

NUMBER = Basic("a number")
TEXT = Basic("a text")
FORMULA = Basic("a formula")
VECTOR = Basic("a vector")
MIXTURE = Basic("a mixture")
DATA = Basic("a plain value")
"""One of the first four, as the data decides. It is never an element or a set."""
ANY = Basic("anything")
"""A parameter of a `let` that is checked on its own, or a member of `{}`."""


@dataclass(frozen=True)
class Need:
    """What a position in an expression accepts, besides ANY."""

    description: str
    basics: tuple[Basic, ...] = ()
    elements: bool = False
    sets: bool = False

    def accepts(self, found: Type) -> bool:
        match found:
            case Element():
                return self.elements
            case SetOf():
                return self.sets
        return found == ANY or found in self.basics


_SCALARS = (NUMBER, TEXT, FORMULA, DATA)
A_NUMBER = Need("a number", (NUMBER, FORMULA, DATA))
A_TEXT = Need("a text", (TEXT, DATA))
A_FORMULA = Need("a formula", (FORMULA, DATA))
A_SCALAR = Need("a number or a text", _SCALARS)
A_VALUE = Need("a number, a text or a vector", (*_SCALARS, VECTOR))
A_MEMBER = Need("an element, a number or a text", _SCALARS, elements=True)
AN_ARGUMENT = Need("an element or a value", (*_SCALARS, VECTOR), elements=True)
AN_ELEMENT = Need("an element of a `set`", elements=True)
A_VECTOR = Need("an element or a vector", (VECTOR, DATA), elements=True)
A_POINT = Need("a point", (NUMBER, VECTOR, DATA), elements=True)
A_SHAPE = Need("an element or a column of shapes", (TEXT, DATA), elements=True)
A_TEXT_OR_VECTOR = Need("a text or a vector", (TEXT, VECTOR, DATA), elements=True)
A_TEXT_OR_ELEMENT = Need("a text", (TEXT, DATA), elements=True)
A_CODE = Need("a whole number", (NUMBER, DATA), elements=True)
A_SET = Need("a set", sets=True)
A_MIXTURE = Need("a mixture", (MIXTURE,))
A_COMPARABLE = Need("an element, a number, a text or a set", _SCALARS, elements=True, sets=True)
AN_EXPRESSION = Need("an element, a value or a set", (*_SCALARS, VECTOR), elements=True, sets=True)


def describe(found: Type) -> str:
    match found:
        case Element(name):
            return f"an element of `{name}`"
        case SetOf(Element(name)):
            return f"a set of elements of `{name}`"
        case SetOf(Basic(description) as item) if item != ANY:
            return f"a set of {description.removeprefix('a ')}s"
        case SetOf():
            return "a set"
    return found.description


def join(a: Type, b: Type) -> Type | None:
    """The type that holds both, or None if they cannot be compared or mixed."""
    if a == b or b == ANY:
        return a
    if a == ANY:
        return b
    if isinstance(a, SetOf) and isinstance(b, SetOf):
        item = join(a.item, b.item)
        return item and SetOf(item)
    if DATA in (a, b) and A_VALUE.accepts(a) and A_VALUE.accepts(b):
        return DATA
    return NUMBER if {a, b} == {NUMBER, FORMULA} else None


def brief(node: n.Node) -> str:
    text = show(node)
    return text if len(text) <= 40 else text[:39] + "…"


def mismatch(node: n.Node, found: Type, need: Need) -> SpecError:
    message = f"expected {need.description}, but `{brief(node)}` is {describe(found)}"
    return SpecError(message, node.span, help=_mismatch_help(brief(node), found, need))


def _mismatch_help(text: str, found: Type, need: Need) -> str | None:
    if found == MIXTURE:
        return f"a mixture appears only in its objective, such as `maximize loglik({text}, X)`"
    if need is A_MIXTURE:
        return "declare one with `choose mixture Q over X with gaussian(h)`"
    if isinstance(found, SetOf):
        if need is A_FORMULA:
            return f"to ask that it is not empty, write `|{text}| ≥ 1`"
        if need in (A_NUMBER, A_SCALAR):
            return f"its size is `|{text}|`; sets combine with `∪`, `∩` and `∖`, and compare with `⊆`"
        return f"take its members one at a time, as in `∀ x ∈ {text}: …`"
    if need is A_SET:
        return f"the set that holds just this is `{{{text}}}`" + ("; integers are `a..b`" if found == NUMBER else "")
    if isinstance(found, Element):
        if need is A_FORMULA:
            return f"to ask whether it is chosen, write `{text} ∈ S`"
        return f"an element is an identity: use `id({text})`, `{text}[0]`, a column, or `dist`"
    if found == VECTOR:
        return f"take a component, as in `{text}[0]`, or use `dist`"
    if need is A_FORMULA:
        return f"compare it with something, as in `{text} {'=' if found == TEXT else '≥'} …`"
    return None


def clash(place: n.Node, verb: str, left: Type, right: Type) -> SpecError:
    """The error for two types that do not `join`."""
    message = f"cannot {verb} {describe(left)} with {describe(right)}"
    if isinstance(left, SetOf) and isinstance(right, SetOf):
        left, right = left.item, right.item
    help = None
    if isinstance(left, SetOf) or isinstance(right, SetOf):
        help = "the size of a set is `|S|`, and membership is `x ∈ S`"
    elif isinstance(left, Element) and isinstance(right, Element):
        help = "elements of unrelated sets are never the same: compare `id(x)`, `x[0]`, or use `dist`"
    elif isinstance(left, Element) or isinstance(right, Element):
        help = "an element is an identity: use `id(x)`, `x[0]` or `dist`"
    elif TEXT in (left, right):
        help = "a text is written in quotes, and a number without"
    return SpecError(message, place.span, help=help)
