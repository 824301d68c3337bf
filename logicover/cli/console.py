"""The process as a command sees it: its exit statuses and its two streams."""

from __future__ import annotations

import json
import logging
import os
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, redirect_stdout, suppress
from enum import IntEnum
from typing import Any, ClassVar, TextIO

from logicover.cli.spelling import encodable
from logicover.errors import UsageError

_pinned: dict[str, TextIO] = {}

answered = threading.Event()
"""Set once stdout has the command's result, or part of it. An error must not follow it there."""


class Exit(IntEnum):
    OK = 0
    FAULT = 1
    BAD_INPUT = 2
    INFEASIBLE = 3
    UNKNOWN = 4
    INTERRUPTED = 130


def pin_streams() -> None:
    """Take private copies of the process's streams, since work that is abandoned may leave them redirected."""
    for name in ("stdout", "stderr"):
        with suppress(AttributeError, OSError):  # it is closed
            stream = getattr(sys, name)
            _pinned[name] = open(os.dup(stream.fileno()), "w", encoding=stream.encoding, errors=stream.errors)  # noqa: SIM115


def stdout() -> TextIO | None:
    return _pinned.get("stdout", sys.stdout)


def stderr() -> TextIO | None:
    return _pinned.get("stderr", sys.stderr)


def show(fields: Any, as_json: bool, summary: Callable[[], str]) -> None:
    from logicover.results.words import printable

    text = json.dumps(fields, allow_nan=False) if as_json else printable(summary())
    answered.set()
    write(stdout(), text)
    results = fields if isinstance(fields, list) else [fields]
    for warning in dict.fromkeys(warning for result in results for warning in result.get("warnings", ())):
        if warning not in Complainer.told:
            complain("warning", warning)


def complain(level: str, message: str) -> None:
    from logicover.results.words import printable

    with suppress(UsageError):
        write(stderr(), f"{level}: {printable(message)}")


class Complainer(logging.Handler):
    """Prints what cannot wait for the result."""

    told: ClassVar[set[str]] = set()

    def emit(self, record: logging.LogRecord) -> None:
        self.told.add(record.getMessage())
        complain("note", record.getMessage())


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
    if len(_pinned) == 2:  # for good: an extern that is abandoned may go on printing, and so may a program that it runs
        os.dup2(_pinned["stderr"].fileno(), 1)
    return redirect_stdout(sys.stderr)
