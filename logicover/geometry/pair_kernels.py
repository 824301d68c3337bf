"""Sums over the coordinates of many pairs of dense points, in coordinate order, so to the last bit as NumPy's are."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np

from logicover.runtime.arrays import Array, Float64s, Int64s
from logicover.runtime.jit import inline, lean, pasted

PRODUCT, SQUARE, ABSOLUTE = range(3)

_Singles = Annotated[Any, Array(np.float32, 2, writable=False)]
_Doubles = Annotated[Any, Array(np.float64, 2, writable=False)]


@inline
def _term(kind: int, left: Any, right: Any) -> float:
    a, b = np.float64(left), np.float64(right)
    return a * b if kind == PRODUCT else (a - b) * (a - b) if kind == SQUARE else abs(a - b)


@pasted
def _sums(kind: int, a: Any, i: Any, b: Any, j: Any, sums: Any) -> None:
    """Four pairs at a time, since each sum must wait for its last addition."""
    last = len(i) - 1
    for first in range(0, len(i), 4):
        second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        a0, a1, a2, a3 = a[i[first]], a[i[second]], a[i[third]], a[i[fourth]]
        b0, b1, b2, b3 = b[j[first]], b[j[second]], b[j[third]], b[j[fourth]]
        s0 = s1 = s2 = s3 = -0.0
        for axis in range(np.uint64(a.shape[1])):
            s0 += _term(kind, a0[axis], b0[axis])
            s1 += _term(kind, a1[axis], b1[axis])
            s2 += _term(kind, a2[axis], b2[axis])
            s3 += _term(kind, a3[axis], b3[axis])
        sums[first], sums[second], sums[third], sums[fourth] = s0, s1, s2, s3


@lean
def pair_sums(kind: int, a: _Singles | _Doubles, i: Int64s, b: _Singles | _Doubles, j: Int64s, sums: Float64s) -> None:
    """Each kind gets a loop of its own."""
    if kind == PRODUCT:
        _sums(PRODUCT, a, i, b, j, sums)
    elif kind == SQUARE:
        _sums(SQUARE, a, i, b, j, sums)
    else:
        _sums(ABSOLUTE, a, i, b, j, sums)
