"""The one rule for how close two numbers must be to count as equal. Whole numbers that differ never do."""

from __future__ import annotations

from typing import Any

import numpy as np

TOLERANCE = 1e-9
"""The language's relative tolerance for a sum or count over a choice."""

LARGEST_EXACT = 2**53
"""Up to here a float holds every whole number."""

ROUNDING = 2.0**-49
"""Of a sum of floats, relative to the total size of its terms."""


def is_whole(numbers: Any) -> Any:
    return np.isfinite(numbers) & (numbers == np.rint(numbers))


def allowance(size: Any, largest_term: Any = 1.0, exact: Any = False) -> Any:
    """By how much a sum may miss its limit, where `size` is the larger of the two."""
    return np.where(exact, 0.0, TOLERANCE * np.maximum(np.abs(size), np.minimum(1.0, largest_term)))


def as_count(limit: Any) -> Any:
    """A limit on a count, as the whole number that it is within the allowance of, if there is one."""
    nearest = np.rint(limit)
    return np.where(np.abs(limit - nearest) <= allowance(limit, np.abs(nearest)), nearest, limit)


def meets(bound: float, cost: float) -> bool:
    """Whether a bound proves a cost optimal. The slack is relative, but under 1 where the cost may be whole."""
    return bound >= cost - min(TOLERANCE * abs(cost), 0.5 if abs(cost) < LARGEST_EXACT else np.inf)


def widest_allowance(size: Any, least: Any, low: Any, high: Any, largest: Any, whole: Any) -> Any:
    """At least the allowance of any answer that nearly meets `sum ≥ least`, and the rounding of that sum.

    The sum runs from `low` to `high`, with no term above `largest`. Where it meets its limit, the sides are at most
    `size`. Terms too large to be in such an answer do not count.
    """
    swing = np.abs(least) + 2 * np.minimum(np.abs(low), np.abs(high))  # the most that its terms can then total
    exact = whole & (np.maximum(swing, size) < LARGEST_EXACT)
    return np.where(exact, 0.0, allowance(size, np.minimum(largest, swing)) + ROUNDING * swing)
