"""The limits on a spec, which let every later pass recurse over it and expand its `let`s without care."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from logicover.errors import LimitError, Span

MAX_SPEC_BYTES = 1_000_000
MAX_DEPTH = 200
MAX_NODES = 100_000
MAX_SPEC_NODES = 1_000_000

# A pass may spend 30 frames on a level, and as many on the use of a `let` that leads to it.
_EXTRA_FRAMES = 2 * 30 * MAX_DEPTH

_lock = threading.Lock()
_outer_limits: list[int] = []


@contextmanager
def deep_stack() -> Iterator[None]:
    """Raise Python's recursion limit enough for a pass over any spec within the limits.

    The limit belongs to the process, so the first user to enter raises it and the last to leave restores it.
    """
    with _lock:
        _outer_limits.append(sys.getrecursionlimit())
        sys.setrecursionlimit(_outer_limits[0] + _EXTRA_FRAMES)
    try:
        yield
    finally:
        with _lock:
            sys.setrecursionlimit(_outer_limits.pop())


def too_long(name: str) -> LimitError:
    return LimitError(
        f"the spec is over the size limit of 1 MB ({MAX_SPEC_BYTES:,} bytes)",
        file=name,
        help="keep long lists of values in a data file",
    )


def too_deep(span: Span) -> LimitError:
    return LimitError(
        f"this is nested deeper than the limit of {MAX_DEPTH} levels, counting each `let` as expanded",
        span,
        help="write a long chain such as `a + b + …` as a `sum` over data",
    )


def too_large_in_all(span: Span) -> LimitError:
    return LimitError(
        f"by here the spec is larger than the limit of {MAX_SPEC_NODES:,} nodes, counting each `let` as expanded",
        span,
        help="use a quantifier or an aggregate over data in place of repeated text",
    )


def too_large(span: Span) -> LimitError:
    return LimitError(
        f"this statement is larger than the limit of {MAX_NODES:,} nodes, counting each `let` as expanded",
        span,
        help="use a quantifier or an aggregate over data in place of repeated text",
    )
