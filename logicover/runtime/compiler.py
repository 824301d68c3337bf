"""Numba's compiler as the rest of the process sees it: when it works, for how long, and how a fork or an exit waits."""

from __future__ import annotations

import atexit
import logging  # noqa: F401 (a fork must take its lock after ours, since a compile needs it; hooks run newest first)
import os
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any

LOADING = threading.RLock()
"""Held while Numba is imported, and a module's kernels are handed to it."""

LISTENERS: set[Callable[[], None]] = set()
"""Called as each compile begins."""

_starts: list[float] = []  # of the compiles under way, which are nested, since Numba has one lock
_spent = 0.0
_locks: list[Any] = [LOADING]


def is_compiling() -> bool:
    return bool(_starts)


def seconds_compiling() -> float:
    """So far in this process. Loading from the cache does not count."""
    return _spent + sum(time.monotonic() - start for start in _starts[:1])


@cache
def watch() -> None:
    """Call it with `LOADING` held, before the first compile."""
    from numba.core import event
    from numba.core.compiler_lock import global_compiler_lock

    exiting = threading.Event()

    class Stopwatch(event.Listener):
        def on_start(self, _: Any) -> None:
            _starts.append(time.monotonic())
            for listener in LISTENERS.copy():
                listener()

        def on_end(self, _: Any) -> None:
            global _spent
            _spent += time.monotonic() - _starts[0] if len(_starts) == 1 else 0.0
            del _starts[-1:]

    class Gate(event.Listener):
        """An abandoned search must not be inside LLVM when the process tears that down. It is halted between passes."""

        def on_start(self, _: Any) -> None:
            if exiting.is_set() and threading.current_thread().daemon:
                raise SystemExit

        on_end = on_start

    def halt() -> None:
        exiting.set()
        while is_compiling():
            time.sleep(0.01)

    event.register("numba:compile", Stopwatch())
    event.register("numba:run_pass", Gate())
    atexit.register(halt)
    _locks.append(global_compiler_lock)


def _hold() -> None:
    """A fork waits for the kernel in hand. Or the child would get a lock that nobody frees, and LLVM half changed."""
    for lock in _locks:
        lock.acquire()


def _release() -> None:
    for lock in reversed(_locks):
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_hold, after_in_parent=_release, after_in_child=_release)
