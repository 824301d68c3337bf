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
    return float(a) / b if b else a * math.copysign(math.inf, b)


def power(a: float, b: float) -> float:
    if -math.inf < a < 0 and math.isfinite(b) and b % 1 != 0:
        return math.nan
    try:
        return math.pow(a, b)
    except (OverflowError, ValueError):  # too large, or zero to a negative power
        return math.copysign(math.inf, a) if b % 2 == 1 else math.inf


def is_long(number: object) -> bool:
    """Whether it is one of the whole numbers that stay ints, since a float may not hold them."""
    return isinstance(number, int) and 2**53 <= abs(number) <= 2**64


def add(a: float, b: float) -> float:
    """Exact for a long whole number and an offset. That of two long ones is rounded once."""
    if is_long(a) and is_long(b):
        return float(a + b)
    if (is_long(a) or is_long(b)) and min(abs(a), abs(b)) < 2**53 and a % 1 == b % 1 == 0:
        return exact if is_long(exact := int(a) + int(b)) else float(exact)
    return float(a) + float(b)


ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": add,
    "-": lambda a, b: add(a, -b),
    "*": lambda a, b: float(a) * b,
    "/": divide,
    "%": lambda a, b: float(a) % b if b else math.nan,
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


def _near_one(point: Point) -> Point:
    return [math.ldexp(entry, -math.frexp(max(map(abs, point)))[1]) for entry in point]


def _cosine_dist(a: Point, b: Point) -> float | Undefined:
    if not (any(a) and any(b)):
        return UNDEFINED
    a, b = _near_one(a), _near_one(b)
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


def _jaccard(a: str | Point, b: str | Point) -> float:
    left, right = ({*_words(v)} if isinstance(v, str) else {k for k, entry in enumerate(v) if entry} for v in (a, b))
    return len(left & right) / len(left | right) if left or right else 1.0


def _levenshtein(a: str, b: str) -> float:
    edits = list(range(len(b) + 1))
    for i, p in enumerate(a):
        before, edits = edits, [i + 1]
        for j, q in enumerate(b):
            edits.append(min(before[j] + (p != q), before[j + 1] + 1, edits[j] + 1))
    return float(edits[-1])


def _bit_hamming(a: float, b: float) -> float | Undefined:
    if not all(-(2**63) <= code < 2**64 and code % 1 == 0 for code in (a, b)):
        return UNDEFINED
    return float(((int(a) ^ int(b)) % 2**64).bit_count())


OF_TEXTS: dict[str, Callable[..., float | Undefined]] = {
    "rouge_l": rouge_l,
    "jaccard": _jaccard,
    "levenshtein": _levenshtein,
    "bit_hamming": _bit_hamming,
}


def of_shapes(name: str, texts: Sequence[str | None]) -> bool | float | Undefined:
    """Of WKT in longitude and latitude."""
    import shapely
    from pyproj import Geod

    shapes = [shapely.from_wkt(text or None, on_invalid="ignore") for text in texts]
    if any(shape is None or shape.is_empty or not shape.is_valid for shape in shapes):
        return UNDEFINED
    if hasattr(shapely, name) and len(shapes) == 2:
        return bool(getattr(shapely, name)(*shapes))
    if name == "shared_border":
        shapes = [shape.boundary if shape.area else shape for shape in shapes]
    ground, parts = Geod(ellps="WGS84"), shapely.get_parts(reduce(shapely.intersection, shapes))
    if name in ("area", "overlap"):
        return total(abs(ground.geometry_area_perimeter(part.normalize())[0]) for part in parts if part.area) / 1e6
    return total(ground.geometry_length(part.boundary if part.area else part) for part in parts if part.length) / 1e3
