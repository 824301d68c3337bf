"""Limits on what a small file may claim to hold, checked before memory is set aside for it."""

from __future__ import annotations

from collections.abc import Sequence

from logicover.errors import LimitError

ALWAYS_UNPACKED = 250_000_000  # bytes
MOST_INFLATION = 100  # Tables shrink 3 to 30 times, and a run of one byte 1,000 times.
LONGEST_EMPTY_AXIS = 100_000_000


def most_unpacked(packed: int) -> int:
    return max(ALWAYS_UNPACKED, MOST_INFLATION * packed)


def inflated(file: str, help: str) -> LimitError:
    limit = f"{ALWAYS_UNPACKED // 10**6} MB or {MOST_INFLATION} times its size, whichever is more"
    return LimitError(f"the file unpacks to more than the limit of {limit}", file=file, help=help)


def require_room(size: int, what: str, file: str) -> None:
    """For formats that rightly pack far tighter than text, so that only the machine sets a limit."""
    if size <= ALWAYS_UNPACKED:
        return
    import psutil

    if size > (memory := psutil.virtual_memory().total):
        message = f"{what} would take {size / 1e9:,.1f} GB, and does not fit in memory ({memory / 1e9:,.1f} GB)"
        raise LimitError(message, file=file)


def require_backed(lengths: Sequence[int], stored: int, label: str) -> None:
    """An axis of a sparse or empty array costs nothing to claim, but each of its elements takes memory."""
    if (longest := max(lengths, default=0)) > stored + LONGEST_EMPTY_AXIS:
        raise LimitError(
            f"{label} has an axis of {longest:,} but stores {stored:,} values",
            help=f"the limit for an axis is {LONGEST_EMPTY_AXIS:,} more than the values stored",
        )
