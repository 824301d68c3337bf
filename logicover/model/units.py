"""The common unit of some costs, which lets a bound be rounded up."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

_MOST_UNITS = 2.0**44  # in one cost; beyond this a rounding error could pass for a unit
_ROUNDING = 2.0**-51  # relative: 0.3 is three times 0.1 only to within this
_LARGEST_DENOMINATOR = 10**6


def common_unit(costs: np.ndarray) -> float | None:
    """A number of which all these positive costs are whole multiples, if there is one."""
    if not len(costs):
        return 1.0
    largest = float(costs.max())
    if largest < 2.0**53 and np.array_equal(costs, np.rint(costs)):
        return float(np.gcd.reduce(costs.astype(np.int64)))
    smallest, parts = float(costs.min()), 1
    while largest / smallest * parts <= _MOST_UNITS:
        multiples = costs / smallest * parts
        inexact = np.abs(multiples - np.rint(multiples)) > _ROUNDING * multiples
        if not inexact.any():
            return smallest / parts
        finer = Fraction(float(multiples[inexact.argmax()])).limit_denominator(_LARGEST_DENOMINATOR).denominator
        if finer == 1:
            return None
        parts *= finer
    return None
