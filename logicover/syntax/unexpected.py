"""Words a syntax error: what the parser expected, and the likely fix."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Sequence

from lark import Token

from logicover.errors import SourceText, SpecError
from logicover.syntax.tokens import CLOSING, OPENING, token_span
from logicover.syntax.words import RESERVED, STATEMENT_WORDS, SYMBOLS, symbol

_PAIR_HELP = {
    ("*", "*"): "the power is `^`",
    ("=", ">"): "write `→` or `->` for an implication, and `≥` or `>=` for a comparison",
    ("=", "<"): "write `≤` or `<=`",
    ("<", ">"): "write `≠` or `!=`",
    ("<=", ">"): "write `↔` or `<->`",
    ("/", "/"): "write `floor(a / b)`; a comment starts with `#`",
    ("..", "."): "the integers from a to b are `a..b`",
}

_STATEMENT_HELP = {
    "param": "write `param name = 0.5`, with a plain value; `let` names a computed one",
    "set": "write `set X`, `set X key name` or `set X at(a, b)`; `let` names a computed set",
    "data": "write `data y[X]` or `data d[A, B]`, then perhaps `columns(…)`, `default 0` or `symmetric`",
    "let": "write `let name = …` or `let f(a, b) = …`",
    "extern": "write `extern f(a, b)`",
    "choose": "write `choose S ⊆ X` or `choose A[t ∈ T] ⊆ X`",
    "mixture": "write `choose mixture Q over X with gaussian(h)`",
}

_FOLLOWERS = (":", "then", "else", "with", ",", ")", "]", "}", "|")


def unexpected(tokens: Sequence[Token], accepted: Collection[str], source: SourceText) -> SpecError:
    """The error for the last of a statement's tokens. `accepted` has spellings, and names such as NUMBER and END."""
    *before, token = tokens
    span = token_span(token, source)
    ended = token.type == "END"
    if (bracket := _open_bracket(before)) and (ended or (token.column == 1 and token not in CLOSING)):
        closing = CLOSING[OPENING.index(bracket)]
        return SpecError(f"this `{bracket}` is never closed", token_span(bracket, source), help=f"add a `{closing}`")
    if token in CLOSING and not bracket:
        return SpecError(f"this `{token}` closes nothing", span, help="remove it, or add the opening bracket")
    if len(before) == 1 and before[0].type == "NAME" and (word := _statement_word_like(before[0])):
        return SpecError(
            f"`{before[0]}` does not start a statement", token_span(before[0], source), help=f"did you mean `{word}`?"
        )
    if not before:
        help = "to continue the statement above, indent this line" if (token.line or 1) > 1 else None
        return SpecError(
            f"a statement cannot start with `{token}`" if token else "expected an expression", span, help=help
        )
    if token in RESERVED and "NAME" in accepted and "NUMBER" not in accepted:
        return SpecError(
            f"`{token}` is a reserved word, so it cannot be a name", span, help=f"rename it, say to `{token}_`"
        )
    found = "the statement ends here" if ended else f"found `{token}`" if token.type != "QUOTED" else f"found {token}"
    help = _token_help(before, token, accepted, source) or _statement_help(before, token, accepted)
    return SpecError(f"expected {_describe(accepted)}, but {found}", span, help=help)


def _open_bracket(tokens: Sequence[Token]) -> Token | None:
    stack = []
    for token in tokens:
        if token in OPENING:
            stack.append(token)
        elif token in CLOSING:
            stack.pop()
    return stack[-1] if stack else None


def _statement_word_like(word: str) -> str | None:
    words = (*STATEMENT_WORDS, "forall", "exists")
    known = {"min": "minimize", "max": "maximize", "parameter": "param"}
    return known.get(word) or next(iter(difflib.get_close_matches(word.casefold(), words, n=1, cutoff=0.7)), None)


def _describe(accepted: Collection[str]) -> str:
    if "NUMBER" in accepted:
        return (
            "an expression"
            if "(" in accepted
            else "a number, a text, `true` or `false`"
            if "TEXT" in accepted
            else "a number"
        )
    if "QUOTED" in accepted:
        return "a column name"
    if "NAME" in accepted:
        return "a name"
    if "+" in accepted:
        options = ["an operator", *(f"`{text}`" for text in _FOLLOWERS if text in accepted)]
    else:
        options = sorted(f"`{text}`" for text in accepted if text != "END" and SYMBOLS.get(text) not in accepted)
    if "END" in accepted:
        options.append("the end of the statement")
    return " or ".join(filter(None, (", ".join(options[:-1]), options[-1])))


def _token_help(before: Sequence[Token], token: Token, accepted: Collection[str], source: SourceText) -> str | None:
    previous = before[-1]
    span = token_span(token, source)
    touching = previous.end_pos == token.start_pos
    if touching and (previous, token) in _PAIR_HELP:
        return _PAIR_HELP[previous, token]
    if source.text.startswith("||", span.start):
        return "write `∨` or `or`"
    if (token == "." and source.text[span.end : span.end + 1].isdigit()) or (
        previous == "." and before[-2].type == "NUMBER"
    ):
        return "a decimal point has a digit on each side, as in `0.5` and `1.0`"
    if "QUOTED" in accepted and token.type in ("NUMBER", "TEXT"):
        return "put a column name that is not a word between backticks"
    if token.type == "QUOTED":
        return 'backticks are for a column name after a dot; a text is written "text"'
    if token in STATEMENT_WORDS and previous.line != token.line:
        return "a statement starts in column 1; an indented line continues the one above"
    if "NUMBER" in accepted and symbol(token) in ("∀", "∃", "if", "¬"):
        return f"inside arithmetic or a comparison, put brackets around the `{token} …`"
    if "NUMBER" in accepted and token in RESERVED:
        return f"`{token}` is a reserved word"
    if "+" in accepted and "NUMBER" not in accepted:
        return _operator_help(before, token, accepted)
    return None


def _operator_help(before: Sequence[Token], token: Token, accepted: Collection[str]) -> str | None:
    """Help where an expression is complete, and the token neither continues nor ends it."""
    if token in CLOSING and "|" not in accepted and token not in accepted and ":" not in accepted:
        return f"the open bracket is `{_open_bracket(before)}`"
    if "|" in accepted:
        return "a size or an absolute value has a bar on each side, as in `|S|`"
    if "else" in accepted:
        return "an `if` needs an `else`; `φ → ψ` asks for ψ only when φ holds"
    if token == "|":
        return (
            "write `:` before a condition, and `∨` or `or` between formulas" if ":" in accepted else "write `∨` or `or`"
        )
    if before[-1].type == "NUMBER" and (token.type == "NAME" or token == "("):
        return "write `*` to multiply"
    if token == "for":
        return "the variables come first, as in `sum(x ∈ X: e)`"
    if token == ":" and len(before) == 1:
        return f"a named rule is written `require {before[0]}: …`"
    if token == "where":
        return "`where` follows the variables, as in `∀ x ∈ X where φ: ψ`"
    if ":" in accepted and ")" not in accepted and "}" not in accepted and len(before) > 2:
        return "a colon follows the variables, as in `∀ x ∈ X: φ`"
    if token.type != "END" and before[-1].line != token.line:
        return "an indented line continues the one above; a new statement starts in column 1"
    return None


def _statement_help(before: Sequence[Token], token: Token, accepted: Collection[str]) -> str | None:
    if "∈" in accepted and "," in accepted and "+" not in accepted:
        return "variables are written `x ∈ X` or `a, b ∈ X`, and a colon follows them"
    if token.type == "END" and "(" in accepted and "NUMBER" in accepted:
        return "to continue a statement on the next line, indent that line"
    if before[0] == "let" and "=" in before:
        return None
    return _STATEMENT_HELP.get("mixture" if before[:2] == ["choose", "mixture"] else before[0])
