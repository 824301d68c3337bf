"""The process as a command sees it: its clock, its signals, its exit statuses and its two streams."""

from __future__ import annotations

import json
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stdout, suppress
from enum import IntEnum
from typing import Any, TextIO

from logicover.cli.spelling import encodable
from logicover.errors import UsageError


class Exit(IntEnum):
    OK = 0
    FAULT = 1
    BAD_INPUT = 2
    INFEASIBLE = 3
    UNKNOWN = 4
    INTERRUPTED = 130


def show(fields: Any, as_json: bool, summary: Callable[[], str]) -> None:
    from logicover.report.words import printable

    write(sys.stdout, json.dumps(fields, allow_nan=False) if as_json else printable(summary()))
    results = fields if isinstance(fields, list) else [fields]
    for warning in dict.fromkeys(warning for result in results for warning in result.get("warnings", ())):
        complain("warning", warning)


def complain(level: str, message: str) -> None:
    from logicover.report.words import printable

    with suppress(UsageError):
        write(sys.stderr, f"{level}: {printable(message)}")


def write(stream: TextIO | None, text: str) -> None:
    """A reader that has left, as `head` does, is no failure: the exit status still tells the outcome."""
    if stream is None:
        return
    try:
        print(encodable(text, stream.encoding or "utf-8"), file=stream, flush=True)
    except OSError as error:
        # Python flushes the stream again as it exits, and would fail again.
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        if not isinstance(error, BrokenPipeError):
            raise UsageError(f"cannot write the output: {error.strerror}") from error


def keeping_stdout_clean() -> AbstractContextManager[Any]:
    """What a plugin prints goes to stderr, so that stdout holds the result alone."""
    return redirect_stdout(sys.stderr)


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
