"""Errors as values: a message, the place it is about, and a suggested fix."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class SourceText:
    """The text of a spec, with `\\n` line ends, and the name that messages give it."""

    name: str
    text: str = field(repr=False)
    scope: SourceText | None = field(default=None, repr=False)  # for a formula, the spec that declares its names


@dataclass(frozen=True)
class Span:
    """The characters `start` up to `end` of a source."""

    source: SourceText
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def underlined(self) -> str:
        """The span's first line, numbered, with carets under the span."""
        before = self.source.text[self.start - self.column + 1 : self.start]
        rest = self.source.text[self.start :].partition("\n")[0]
        carets = "^" * max(1, _width(rest[: self.end - self.start]))
        number = str(self.line)
        shown = (before + rest).replace("\t", " ")
        return f"{number} | {shown}\n{' ' * len(number)} | {' ' * _width(before)}{carets}"


def _width(text: str) -> int:
    """The terminal cells that a text takes."""
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


class LogicoverError(Exception):
    """Bad usage, spec or data. The place is a span of the spec, or else a file and perhaps a line of it."""

    def __init__(
        self,
        message: str,
        span: Span | None = None,
        *,
        help: str | None = None,
        file: str | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.help = help
        self.file = span.source.name if span else file
        self.line = span.line if span else line
        self.column = span.column if span else None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)
        lines = [f"{place}: {self.message}" if place else self.message]
        if self.span:
            lines.append(self.span.underlined())
        if self.help:
            lines.append(f"help: {self.help}")
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        return {"message": self.message, "file": self.file, "line": self.line, "column": self.column, "help": self.help}


class SpecError(LogicoverError):
    """The spec is malformed, or asks for something that cannot be solved."""

    _others: tuple[SpecError, ...] = ()

    @property
    def errors(self) -> list[SpecError]:
        """Each independent mistake that was found, in the order of the spec. This error's own is among them."""
        if not self._others:
            return [self]
        own = SpecError(self.message, self.span, help=self.help, file=self.file, line=self.line)
        return sorted([own, *self._others], key=lambda error: (error.line or 0, error.column or 0))

    def beside(self, others: Iterable[SpecError]) -> SpecError:
        self._others = tuple(others)
        return self

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.errors)) if self._others else super().__str__()

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | ({"errors": [each.to_dict() for each in self.errors]} if self._others else {})


class DataError(LogicoverError):
    """The data is unreadable, or does not fit the spec."""


class UsageError(LogicoverError):
    """An option or argument is wrong."""


class LimitError(LogicoverError):
    """The input is past a stated limit."""


class InternalError(Exception):
    """A fault of ours, such as an answer that fails its own verification."""


@contextmanager
def missing_extra(extra: str, feature: str, file: str | None = None) -> Iterator[None]:
    """Around the imports of an optional feature."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"{feature} needs `{str(error.name).partition('.')[0]}`, which is not installed"
        raise UsageError(message, file=file, help=f'install it with `pip install "logicover[{extra}]"`') from error


def suggest(name: str, known: Iterable[str], less_likely: Iterable[str] = ()) -> str | None:
    """A `help` that offers the known name nearest to a misspelt one. A `less_likely` one must be nearer."""

    def likeness(other: str) -> float:
        return difflib.SequenceMatcher(None, other.casefold(), name.casefold()).ratio()

    scored = [(likeness(other), bonus, other) for names, bonus in ((known, 0.15), (less_likely, 0)) for other in names]
    nearest = max(((score + bonus, other) for score, bonus, other in scored if score >= 0.6), default=None)
    return f"did you mean `{nearest[1]}`?" if nearest else None
