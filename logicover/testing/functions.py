"""Arithmetic and the built-in functions on plain floats, with IEEE results where Python would raise."""

from __future__ import annotations

import math
import operator
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import groupby

from logicover.testing.values import UNDEFINED, Undefined

Point = Sequence[float]


def total(terms: Iterable[float]) -> float:
    """Added in order: from Python 3.12, `sum` compensates for rounding."""
    return reduce(operator.add, terms, 0.0)


def divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def power(a: float, b: float) -> float:
    if -math.inf < a < 0 and math.isfinite(b) and not b.is_integer():
        return math.nan
    try:
        return math.pow(a, b)
    except (OverflowError, ValueError):  # too large, or zero to a negative power
        return math.copysign(math.inf, a) if b % 2 == 1 else math.inf


ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "%": lambda a, b: a % b if b else math.nan,
    "^": power,
}


def _exp(a: float) -> float:
    try:
        return math.exp(a)
    except OverflowError:
        return math.inf


def _rounded(function: Callable[[float], int]) -> Callable[[float], float]:
    return lambda a: math.copysign(function(a), a) if math.isfinite(a) else a


def without_nan(numbers: Iterable[float]) -> list[float]:
    return [number for number in numbers if number == number]


OF_NUMBERS: dict[str, Callable[..., float]] = {
    "abs": abs,
    "sqrt": lambda a: math.sqrt(a) if a >= 0 else math.nan,
    "exp": _exp,
    "log": lambda a: math.log(a) if a > 0 else -math.inf if a == 0 else math.nan,
    "floor": _rounded(math.floor),
    "ceil": _rounded(math.ceil),
    "min": lambda *numbers: min(without_nan(numbers), default=math.nan),
    "max": lambda *numbers: max(without_nan(numbers), default=math.nan),
}

AGGREGATES: dict[str, Callable[[list[float]], float]] = {
    "count": total,
    "sum": total,
    "mean": lambda numbers: divide(total(numbers), len(numbers)),
    "min": lambda numbers: min(without_nan(numbers), default=math.inf),
    "max": lambda numbers: max(without_nan(numbers), default=-math.inf),
}


def _gaps(a: Point, b: Point) -> list[float]:
    return [abs(p - q) for p, q in zip(a, b, strict=True)]


def _dot(a: Point, b: Point) -> float:
    return total(p * q for p, q in zip(a, b, strict=True))


def _cosine_dist(a: Point, b: Point) -> float | Undefined:
    if not (any(a) and any(b)):
        return UNDEFINED
    distance = 1 - divide(_dot(a, b), math.sqrt(_dot(a, a) * _dot(b, b)))
    return min(max(distance, 0.0), 2.0)


def _haversine(a: Point, b: Point) -> float | Undefined:
    if abs(a[0]) > 90 or abs(b[0]) > 90:
        return UNDEFINED
    north, east = (math.sin(math.radians(gap) / 2) for gap in _gaps(a, b))
    squared = north * north + math.cos(math.radians(a[0])) * math.cos(math.radians(b[0])) * east * east
    return 2 * 6371.0088 * math.asin(min(math.sqrt(squared), 1.0))


OF_POINTS: dict[str, Callable[[Point, Point], float | Undefined]] = {
    "dist": lambda a, b: math.sqrt(total(gap * gap for gap in _gaps(a, b))),
    "manhattan": lambda a, b: total(_gaps(a, b)),
    "chebyshev": lambda a, b: max(_gaps(a, b), key=lambda gap: (math.isnan(gap), gap)),
    "cosine_dist": _cosine_dist,
    "hamming": lambda a, b: total(p != q for p, q in zip(a, b, strict=True)),
    "dot": _dot,
    "haversine": _haversine,
}


def _words(text: str) -> list[str]:
    def in_word(character: str) -> bool:
        return unicodedata.category(character)[0] in "LM" or character.isdecimal()

    return ["".join(run) for is_word, run in groupby(text.lower(), in_word) if is_word]


def rouge_l(a: str, b: str) -> float:
    left, right = _words(a), _words(b)
    longest = [[0] * (len(right) + 1) for _ in range(len(left) + 1)]
    for i, p in enumerate(left):
        for j, q in enumerate(right):
            longest[i + 1][j + 1] = longest[i][j] + 1 if p == q else max(longest[i][j + 1], longest[i + 1][j])
    return 2 * longest[-1][-1] / (len(left) + len(right)) if left or right else 1.0
