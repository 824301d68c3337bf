"""Ctrl-C and SIGTERM. They end the process at once, except where a command has asked to be told of them."""

from __future__ import annotations

import _socket
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

Answer = TypeVar("Answer")

WATCHER = "signals"
"""The name of the thread that waits for them."""

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SAME_REQUEST_SECONDS = 1.0  # `timeout` signals both the process and its group, and a hurried hand presses twice
_ENDING_SECONDS = 2.5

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


class Interrupt(threading.Event):
    at = math.inf  # when the first signal came

    def race(self, work: Callable[[], Answer]) -> Answer | None:
        """None if the work is given up, because the command is due to end after a signal."""
        from concurrent.futures import wait

        from logicover.runtime.run import in_background

        if time.monotonic() > self.at + _ENDING_SECONDS:
            return None
        pending = in_background(work)
        while not wait([pending], 0.02).done:
            if time.monotonic() > self.at + _ENDING_SECONDS:
                return None
        return pending.result()


@contextmanager
def interruptible() -> Iterator[Interrupt]:
    """A signal sets the event, so that a search ends with its best. Another, a second or more later, stops at once."""
    cancel = Interrupt()

    def handle(_number: int, _frame: Any) -> None:
        if cancel.at == math.inf:
            cancel.at = time.monotonic()
            cancel.set()
        elif time.monotonic() > cancel.at + _SAME_REQUEST_SECONDS:
            raise KeyboardInterrupt

    _told.append(cancel)
    earlier = {number: signal.signal(number, handle) for number in _SIGNALS}
    try:
        yield cancel
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        _told.remove(cancel)
