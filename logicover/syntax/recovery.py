"""Goes on past a faulty statement, so that one run can report the independent mistakes of a spec."""

from __future__ import annotations

import re
import unicodedata

from lark import Tree

from logicover.errors import LimitError, SourceText, SpecError
from logicover.syntax.trees import parse_tree

MOST_ERRORS = 20
_STATEMENT_START = re.compile(r"^[^\s#)\]}]", re.MULTILINE)
_DECLARATION = re.compile(
    r"^\s*(?:param|set|data|let|extern|choose(?:\s+mixture)?)\s+(\w+(?:\s*,\s*\w+)*)", re.MULTILINE
)


def parse_what_is_sound(source: SourceText) -> tuple[Tree | None, list[SpecError], set[str]]:
    """The tree without the statements that do not parse, their errors, and the names that they were to declare."""
    errors, lost, text = list[SpecError](), set[str](), source.text
    while len(errors) < MOST_ERRORS:
        try:
            return parse_tree(SourceText(source.name, text) if errors else source, "spec"), errors, lost
        except LimitError:
            if not errors:
                raise
            break
        except SpecError as error:
            error.__context__ = None  # Lark's, which holds its parser and does not pickle
            at = error.span.start if error.span else 0
            starts = [found.start() for found in _STATEMENT_START.finditer(text)]
            start = max((each for each in starts if each <= at), default=0)
            stop = min((each for each in starts if each > at), default=len(text))
            faulty = text[start:stop]
            if errors and errors[-1].span and start <= errors[-1].span.start:  # it is the same mistake, seen again
                break
            errors.append(error)
            for named in _DECLARATION.finditer(faulty):
                lost |= set(re.findall(r"\w+", unicodedata.normalize("NFC", named[1])))
            text = text[:start] + re.sub(r"[^\n]", " ", faulty) + text[stop:]  # every place stays where it is
    return None, errors, lost
