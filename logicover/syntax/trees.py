"""From text to Lark's parse tree, and the reading of that tree's leaves."""

from __future__ import annotations

import json
import math
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from lark import Lark, Token, Tree, UnexpectedToken

from logicover.errors import SourceText, Span, SpecError
from logicover.syntax import limits, tokens
from logicover.syntax.lalr import load_parser
from logicover.syntax.statements import Scalar
from logicover.syntax.unexpected import unexpected
from logicover.syntax.words import symbol
from logicover.tolerance import LARGEST_EXACT


def source_text(text: str, name: str) -> SourceText:
    if len(text) > limits.MAX_SPEC_BYTES or len(text.encode(errors="replace")) > limits.MAX_SPEC_BYTES:
        raise limits.too_long(name)
    return SourceText(name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def parse_tree(source: SourceText, start: str) -> Tree:
    """The tree of a `spec` or of a `formula`."""
    lark = load_parser()
    parser = lark.parse_interactive(source.text, start=start)
    stream = tokens.checked(parser.lexer_thread.lex(parser.parser_state), source)
    for statement in tokens.statements(stream, source, layout=start == "spec"):
        for position, token in enumerate(statement):
            try:
                parser.feed_token(token)
            except UnexpectedToken:
                accepted = _accepted_after(lark, statement[:position], start)
                raise unexpected(statement[: position + 1], accepted, source) from None
    return parser.feed_eof()


def _accepted_after(lark: Lark, prefix: list[Token], start: str) -> set[str]:
    """The prefix is parsed afresh: LALR may reduce on a bad token before it refuses it, and so lose options."""
    parser = lark.parse_interactive("", start=start)
    for token in prefix:
        parser.feed_token(token)
    return {_spelling(lark, terminal) for terminal in parser.accepts()}


def _spelling(lark: Lark, terminal: str) -> str:
    fixed = (known.pattern.value for known in lark.terminals if known.name == terminal and known.pattern.type == "str")
    return next(fixed, terminal)


def span_of(tree: Tree, source: SourceText) -> Span:
    return Span(source, tree.meta.start_pos, tree.meta.end_pos)


def subtrees(tree: Tree, kind: str | None = None) -> list[Tree]:
    return [child for child in tree.children if isinstance(child, Tree) and kind in (None, child.data)]


def subtree(tree: Tree, kind: str) -> Tree | None:
    return next(iter(subtrees(tree, kind)), None)


def _leaves(tree: Tree) -> Iterator[Token]:
    return (child for child in tree.children if isinstance(child, Token))


def operator(tree: Tree) -> str:
    """The tree's own tokens, as a symbol."""
    return symbol(" ".join(_leaves(tree)))


def first_word(tree: Tree) -> str:
    return symbol(next(_leaves(tree)).value)


def word(tree: Tree) -> str:
    """The text of a `name` or `column`. Between backticks it is kept exactly."""
    token = next(_leaves(tree))
    return token[1:-1].replace("``", "`") if token.type == "QUOTED" else unicodedata.normalize("NFC", token.value)


def scalar(tree: Tree, source: SourceText) -> Scalar:
    """The value of a `literal` or `constant`."""
    *sign, token = _leaves(tree)
    if token.type == "TEXT":
        return _text(tokens.token_span(token, source))
    if token in ("true", "false"):
        return token == "true"
    number = float(token) if token.type == "NUMBER" else math.inf
    if token.isdigit() and math.isfinite(number):
        number = int(token.lstrip("0") or "0")
    elif LARGEST_EXACT <= number <= 2**64:  # as in 1.7e18
        number = int(Decimal(token))
    return -number if sign and sign[0] != "+" else number


def _text(span: Span) -> str:
    try:
        text: str = json.loads(span.text, strict=False)
        text.encode()  # refuses half of a surrogate pair
    except ValueError:
        raise SpecError(
            "this text has an invalid escape", span, help=r"texts escape as in JSON: `\\`, `\"`, `\n`, `\u00e9`"
        ) from None
    return text
