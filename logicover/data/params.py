"""The values of params: from the caller, the spec's defaults or the data."""

from __future__ import annotations

import json
import math
import numbers
import re
import unicodedata
from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from logicover.data.columns import BaseColumn, is_numeral
from logicover.data.ids import are_exact_integers, is_long
from logicover.data.origin import listed, quoted
from logicover.data.values import Array, Single, Value, describe
from logicover.errors import DataError, UsageError, suggest
from logicover.syntax.statements import Module, Param, Scalar

_TRUTHS = {"true": True, "false": False}


def parse_value(param: Param | None, text: str) -> Scalar:
    """The value in `-p NAME=VALUE`. The param's default, if it has one, decides between a number and a text."""
    default = param.default if param else None
    subject = f"`{param.name}`" if param else "a param"
    unquoted, word = _unquote(text), text.strip().lower()
    if isinstance(default, str):
        return text if unquoted is None else unquoted
    if word in _TRUTHS and (default is None or isinstance(default, bool)):
        return _TRUTHS[word]
    # Leading zeros mark a code, unless only a number will do.
    if is_numeral(word) and (default is not None or not re.match(r"[+\-−]?0[0-9]", word)):
        number = _number(word)
        if not isinstance(default, bool):
            return number
        if number in (0, 1):
            return bool(number)
    if default is not None:
        wanted = "true or false" if isinstance(default, bool) else "a number"
        raise UsageError(f"{subject} takes {wanted}, not {quoted(text)}")
    if word == "nan":
        raise UsageError(f"{subject} cannot be NaN", help=f"for a text, put it in quotes: '\"{text}\"'")
    return text if unquoted is None else unquoted


def _unquote(text: str) -> str | None:
    if len(text) < 2 or text[0] != text[-1] or text[0] not in "\"'":
        return None
    try:
        return json.loads(text)
    except ValueError:
        return text[1:-1]


def _number(word: str) -> int | float:
    word = word.replace("−", "-").replace("∞", "inf")
    is_whole = re.fullmatch(r"[+-]?[0-9]{1,300}", word) or is_long(float(word))
    return int(Decimal(word)) if is_whole else float(word)


def resolve_params(
    module: Module, given: Mapping[str, Any], data: Mapping[str, Value], unset: Collection[str]
) -> dict[str, Scalar]:
    declared = {param.name: param for param in module.all(Param)}
    given = {unicodedata.normalize("NFC", str(name)): value for name, value in given.items()}
    for name in given:
        if name not in declared:
            known = f"its params are {listed(declared)}" if declared else f"declare it with `param {name}`"
            raise UsageError(f"the spec has no param `{name}`", help=suggest(name, declared) or known)
    values: dict[str, Scalar] = {}
    for name, param in declared.items():
        if name in given:
            values[name] = _from_caller(param, given[name])
        elif param.default is not None:
            values[name] = param.default
        elif name in data:
            values[name] = _from_data(param, data[name])
        elif name not in unset:
            hint = f"give it with `-p {name}=VALUE`, or a default with `param {name} = …`"
            raise DataError(f"the param `{name}` has no value", param.span, help=hint)
    return values


def _from_caller(param: Param, given: Any) -> Scalar:
    value = _scalar(given)
    if value is None:
        raise UsageError(f"`{param.name}` takes a number, a text or a truth value, not {given!r:.60}")
    if isinstance(value, str) and isinstance(param.default, int | float):
        wanted = "true or false" if isinstance(param.default, bool) else "a number"
        raise UsageError(f"`{param.name}` takes {wanted}, not the text {quoted(value)}")
    return value


def _from_data(param: Param, found: Value) -> Scalar:
    if isinstance(found, Array) and found.saved_shape and found.shape == (1,):
        only = found.entries
        found = Single(found.origin, only.texts.words[0] if only.kind == "text" else _as_written(only))
    value = _scalar(found.value) if isinstance(found, Single) else None
    if value is None:
        actual = "missing or NaN" if isinstance(found, Single) else describe(found)
        raise DataError(f"the param `{param.name}` takes one value, but {found.origin.label} is {actual}", param.span)
    return value


def _as_written(only: BaseColumn) -> int | float:
    number = only.numbers[0]
    if only.rests is not None:
        return int(number) + int(only.rests[0])
    return int(number) if are_exact_integers(np.asarray(number)) else number


def _scalar(given: Any) -> Scalar | None:
    """The plain Python value, or None for NaN and for what is no scalar."""
    if isinstance(given, np.generic | np.ndarray) and given.ndim == 0:
        given = given.item()
    if isinstance(given, bool | str):
        return given
    if not isinstance(given, numbers.Real | Decimal):
        return None
    try:
        number = float(given)
    except OverflowError:
        return None
    if math.isnan(number):
        return None
    return int(given) if isinstance(given, numbers.Integral) else number
