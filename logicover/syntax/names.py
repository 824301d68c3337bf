"""The declared names in scope, and the errors for using a name wrongly."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from logicover.errors import Span, SpecError, suggest
from logicover.syntax import statements as s
from logicover.syntax.words import BINDINGS, FUNCTIONS, KERNELS

_KINDS: dict[type, str] = {
    s.Param: "a param",
    s.Set: "a set",
    s.Data: "data",
    s.Let: "a `let`",
    s.Extern: "an extern",
    s.Choose: "a chosen set",
    s.Mixture: "a mixture",
}

_FOREIGN_NAMES = {
    **dict.fromkeys(("len", "size", "card"), "the size of a set is `|S|`"),
    **dict.fromkeys(("distance", "euclidean", "norm"), "did you mean `dist`?"),
    **dict.fromkeys(("avg", "average"), "did you mean `mean`?"),
    **dict.fromkeys(("infinity", "Infinity", "Inf"), "write `∞` or `inf`"),
    "any": "write `∃ x ∈ X: φ`",
    "all": "write `∀ x ∈ X: φ`",
    "range": "the integers from a to b are `a..b`",
    "pow": "the power is `^`",
    "minimise": "did you mean `minimize`?",
    "maximise": "did you mean `maximize`?",
}


@dataclass
class Names:
    declared: dict[str, s.Declaration] = field(default_factory=dict)
    places: dict[str, Span] = field(default_factory=dict)  # the first statement to declare each name, later ones too

    def declare(self, declaration: s.Declaration, span: Span) -> None:
        if earlier := self.declared.get(declaration.name):
            raise SpecError(
                f"`{declaration.name}` is already declared, on line {earlier.span.line}",
                span,
                help="rename one of them",
            )
        self.declared[declaration.name] = declaration

    def describe(self, name: str) -> str:
        return _KINDS[type(self.declared[name])]

    def unknown(self, name: str, span: Span, variables: Iterable[str] = ()) -> SpecError:
        """The error for a name that is neither bound nor declared, or is a built-in out of its place."""
        if place := self.places.get(name):
            if place.start <= span.start < place.end:
                return SpecError(
                    f"`{name}` is used in its own declaration",
                    span,
                    help="there is no recursion: use only earlier names",
                )
            return SpecError(
                f"`{name}` is used before its declaration on line {place.line}", span, help="move the declaration up"
            )
        if name in KERNELS:
            return SpecError(f"`{name}` is a kernel", span, help=f"write `choose mixture Q over X with {name}(h)`")
        if name in FUNCTIONS or name in BINDINGS:
            return needs_arguments(name, FUNCTIONS.get(name) or (BINDINGS[name],), span)
        own, built_in = (*self.declared, *variables), (*FUNCTIONS, *BINDINGS, "true", "false")
        help = _FOREIGN_NAMES.get(name) or suggest(name, own, built_in)
        return SpecError(
            f"unknown name `{name}`", span, help=help or "declare it above, or bind it with `∀`, `∃` or an aggregate"
        )


def needs_arguments(name: str, parameters: Sequence[str], span: Span) -> SpecError:
    return SpecError(
        f"`{name}` is a function and needs arguments", span, help=f"write `{name}({', '.join(parameters)})`"
    )


def check_arity(name: str, parameters: Sequence[str], given: int, span: Span) -> None:
    if given != len(parameters):
        wanted = "1 argument" if len(parameters) == 1 else f"{len(parameters)} arguments"
        raise SpecError(f"`{name}` takes {wanted}, not {given}", span, help=f"write `{name}({', '.join(parameters)})`")


def check_indices(name: str, ranges: Sequence[str], given: int, span: Span) -> None:
    if given != len(ranges):
        wanted = "1 index" if len(ranges) == 1 else f"{len(ranges)} indices"
        raise SpecError(
            f"`{name}` takes {wanted} in square brackets" + (f", not {given}" if given else ""),
            span,
            help=f"it is declared as `{name}[{', '.join(ranges)}]`",
        )
