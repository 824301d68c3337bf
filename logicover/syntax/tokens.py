"""From Lark's tokens to statements: checks names and brackets, and marks where each statement ends."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator

from lark import Token, UnexpectedCharacters

from logicover.errors import SourceText, Span, SpecError
from logicover.syntax import limits

OPENING = ("(", "[", "{")
CLOSING = (")", "]", "}")

_CHARACTER_HELP = {
    "“”„‘’«»'": 'write a text between straight double quotes, as in "text"',
    "&": "write `∧` or `and`",
    "!~": "write `¬` or `not`; `≠` is `!=`",
    ";": "a statement ends with its line; join formulas with `∧`",
    "\\": "the difference of sets is `∖` or `minus`; to continue a statement, indent its next line",
    "×⋅∗": "write `*`",
    "÷": "write `/`",
    "²³": "write a power with `^`, as in `a^2`",
    "–—‐‑": "write `-`",
    "⇒⟹⟶": "write `→` or `->`",
    "⇔⟺⟷": "write `↔` or `<->`",
    "⊂": "write `⊆` or `subset`",
    "⊇⊃": "swap the sides and write `⊆`",
    "⩽≦": "write `≤` or `<=`",
    "⩾≧": "write `≥` or `>=`",
    "∊": "write `∈` or `in`",
    "∅": "the empty set is `{}`",
    "∑": "write `sum(x ∈ X: e)`",
    "√": "write `sqrt(e)`",
    "∄": "write `¬∃`",
    "‖∥": "write `dist(a, b)`",
    "…": "the integers from a to b are `a..b`",
}


def token_span(token: Token, source: SourceText) -> Span:
    return Span(source, token.start_pos or 0, token.end_pos or 0)


def checked(tokens: Iterable[Token], source: SourceText) -> Iterator[Token]:
    """The same tokens, or a SpecError at the first character that is no part of the language."""
    try:
        for token in tokens:
            if token.type == "NAME" and not token.isidentifier():
                offset = next(i for i, c in enumerate(token) if not (f"_{c}" if i else c).isidentifier())
                raise _stray_character(source, token_span(token, source).start + offset)
            yield token
    except UnexpectedCharacters as error:
        raise _stray_character(source, error.pos_in_stream or 0) from None


def _stray_character(source: SourceText, position: int) -> SpecError:
    span = Span(source, position, position + 1)
    character = span.text
    if character == '"':
        return SpecError("this text is never closed", span, help='end it with `"` on the same line')
    if character == "`":
        return SpecError("this column name is never closed", span, help="end it with a backtick on the same line")
    code = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
    if not character.isprintable():
        return SpecError(f"unexpected invisible character {code}", span, help="delete it")
    help = next((text for characters, text in _CHARACTER_HELP.items() if character in characters), None)
    return SpecError(
        f"unexpected character `{character}`" + ("" if character.isascii() else f" ({code})"), span, help=help
    )


def statements(tokens: Iterable[Token], source: SourceText, *, layout: bool) -> Iterator[list[Token]]:
    """The tokens of each statement, with an END after them. Without layout, they all make one statement."""
    statement: list[Token] = []
    brackets = operands = 0
    for token in tokens:
        if layout and not statement and token.column != 1:
            raise SpecError("a statement starts in column 1", token_span(token, source), help="remove the indentation")
        if layout and statement and token.column == 1 and brackets <= 0:
            yield _ended(statement)
            statement, brackets, operands = [], 0, 0
        statement.append(token)
        # The limits are checked in full later. These two counts refuse the worst cases before the slow parse.
        brackets += (token in OPENING) - (token in CLOSING)
        operands += token.type in ("NAME", "NUMBER", "TEXT") or token in ("¬", "not", "-", "−")
        if brackets > limits.MAX_DEPTH:
            raise limits.too_deep(token_span(token, source))
        if operands > limits.MAX_NODES:
            raise limits.too_large(token_span(statement[0], source))
    if statement or not layout:
        yield _ended(statement)


def _ended(statement: list[Token]) -> list[Token]:
    end = statement[-1].end_pos if statement else 0
    return [*statement, Token("END", "", start_pos=end, end_pos=end)]
