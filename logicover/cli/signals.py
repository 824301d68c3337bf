"""Ctrl-C and SIGTERM. They end the process at once, except where a command has asked to be told of them."""

from __future__ import annotations

import _socket
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

WATCHER = "signals"
"""The name of the thread that waits for them."""

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SAME_REQUEST_SECONDS = 1.0  # `timeout` signals both the process and its group, and a hurried hand presses twice

_told: list[threading.Event] = []


def end_on_signals(end: Callable[[], None]) -> None:
    """`end` may be called from two threads at once, and again while it runs.

    Python runs a handler only once the main thread is out of a library call, so a thread watches for signals too.
    """

    def handle(_number: int, _frame: Any) -> None:
        end()

    def watch(reader: _socket.socket, _writer: _socket.socket) -> None:
        while numbers := reader.recv(1):
            if numbers[0] in _SIGNALS and not _told:
                end()

    for number in _SIGNALS:
        signal.signal(number, handle)
    if not hasattr(_socket, "socketpair"):
        return
    reader, writer = _socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
    threading.Thread(target=watch, args=(reader, writer), name=WATCHER, daemon=True).start()
    os.register_at_fork(after_in_child=_as_usual)


def ignore_signals() -> None:
    """For a command that has done all its work, whose exit status must stand."""
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _as_usual() -> None:
    """A plugin's pool of processes ends its workers by SIGTERM, which is not meant for the command."""
    signal.set_wakeup_fd(-1)
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def interruptible() -> Iterator[threading.Event]:
    """A signal sets the event, so that a search ends with its best. Another, a second or more later, stops at once."""
    cancel, first = threading.Event(), 0.0

    def handle(_number: int, _frame: Any) -> None:
        nonlocal first
        if not first:
            first = time.monotonic()
            cancel.set()
        elif time.monotonic() > first + _SAME_REQUEST_SECONDS:
            raise KeyboardInterrupt

    _told.append(cancel)
    earlier = {number: signal.signal(number, handle) for number in _SIGNALS}
    try:
        yield cancel
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        _told.remove(cancel)
