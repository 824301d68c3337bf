"""Fits text to a terminal that lacks the language's symbols."""

from __future__ import annotations

import re
from itertools import zip_longest

_WORDS = {
    "∀": "forall",
    "∃": "exists",
    "¬": "not ",
    "∧": "and",
    "∨": "or",
    "→": "->",
    "↔": "<->",
    "∈": "in",
    "∉": "not in",
    "⊆": "subset",
    "∪": "union",
    "∩": "inter",
    "∖": "minus",
    "≠": "!=",
    "≤": "<=",
    "≥": ">=",
    "−": "-",
    "∞": "inf",
    "…": "...",
}
_UNDERLINE = re.compile(r" +\| +\^+")


def encodable(text: str, encoding: str) -> str:
    """With the ASCII spelling of each symbol that the encoding lacks, and with carets still under their text."""
    spelt = {character: _spelt(character, encoding) for character in set(text)}
    if all(character == word for character, word in spelt.items()):
        return text
    lines = text.split("\n")
    fitted = []
    for above, line in zip(["", *lines], lines, strict=False):
        if _UNDERLINE.fullmatch(line):
            marks = zip_longest(line, above[: len(line)], fillvalue=" ")
            fitted.append("".join(mark * len(spelt[character]) for mark, character in marks))
        else:
            fitted.append("".join(spelt[character] for character in line))
    return "\n".join(fitted)


def _spelt(character: str, encoding: str) -> str:
    escaped = character.encode(encoding, "backslashreplace").decode(encoding)
    return character if escaped == character else _WORDS.get(character, escaped)
