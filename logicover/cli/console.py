"""The process as a command sees it: its clock, its signals, its exit statuses and its two streams."""

from __future__ import annotations

import json
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any

STARTED = time.monotonic()


class Exit(IntEnum):
    OK = 0
    FAULT = 1
    BAD_INPUT = 2
    INFEASIBLE = 3
    UNKNOWN = 4
    INTERRUPTED = 130


def show(fields: Any, as_json: bool, summary: Callable[[], str]) -> None:
    from logicover.report.text import printable

    print(json.dumps(fields, allow_nan=False) if as_json else printable(summary()), flush=True)
    for warning in fields.get("warnings", ()):
        complain("warning", warning)


def complain(level: str, message: str) -> None:
    from logicover.report.text import printable

    print(f"{level}: {printable(message)}", file=sys.stderr)


@contextmanager
def interruptible() -> Iterator[threading.Event]:
    """Ctrl-C and SIGTERM set the event, so that a search ends with its best. A second one stops at once."""
    cancel = threading.Event()

    def handle(_number: int, _frame: Any) -> None:
        if cancel.is_set():
            raise KeyboardInterrupt
        cancel.set()

    earlier = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield cancel
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
