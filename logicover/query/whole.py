"""The arithmetic in which whole numbers of up to 64 bits stay exact: signs, offsets, differences and extremes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from logicover.data.ids import is_long, rests_of
from logicover.query.values import Value, either, number
from logicover.tolerance import LARGEST_EXACT


def exactly(numbers: Any) -> Value:
    """A Python number, or an array of any real type."""
    if isinstance(numbers, int):
        return number(complex(numbers, numbers - int(float(numbers))) if is_long(numbers) else float(numbers))
    rest = rests_of(np.asarray(numbers))
    return number(numbers if rest is None else numbers + 1j * rest)


def negated(value: Value) -> Value:
    return number(-value.keys, value.undefined)


def absolute(value: Value) -> Value:
    keys = np.abs(value.data) if value.rest is None else np.where(value.data < 0, -value.keys, value.keys)
    return number(keys, value.undefined)


def added(a: Value, b: Value, sign: int = 1) -> Value:
    """`a + sign × b`. A long number stays exact under an offset, and the difference of two is a float."""
    undefined, first, second = either(a.undefined, b.undefined), a.data, b.data if sign > 0 else -b.data
    total = first + second
    if a.rest is None and b.rest is None:
        return number(total, undefined)
    part = total - first
    error = (first - (total - part)) + (second - part)  # what the addition rounded off
    error = error + (0 if a.rest is None else a.rest) + sign * (0 if b.rest is None else b.rest)
    rounded = [np.abs(value.data) >= LARGEST_EXACT for value in (a, b) if value.rest is None]
    error = np.where(np.isfinite(total) & ~np.any(rounded, axis=0), error, 0.0)
    nearest = total + error
    if not rounded:
        return number(nearest, undefined)
    has_rest = np.isfinite(nearest) & (np.abs(nearest) >= LARGEST_EXACT)
    return number(nearest + 1j * np.where(has_rest, error - (nearest - total), 0.0), undefined)


def extreme(better: Any, values: Sequence[Value]) -> Value:
    """`better` is `np.fmin` or `np.fmax`."""
    return number(reduce(better, (value.keys for value in values)), either(*(value.undefined for value in values)))


def as_integers(value: Value) -> np.ndarray:
    """Signed unless one is too large for that. Floats if one is not whole."""
    assert value.rest is not None
    if not (np.isfinite(value.data) & (value.data % 1 == 0) & (value.rest % 1 == 0)).all():
        return value.data.copy()
    integers = [int(a) + int(b) for a, b in zip(value.data.tolist(), value.rest.tolist(), strict=True)]
    return np.array(integers, np.uint64 if max(integers) >= 2**63 and min(integers) >= 0 else None)
