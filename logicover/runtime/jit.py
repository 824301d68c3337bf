"""Loops with one source that run as plain Python on small inputs and as Numba kernels on large ones.

Importing Numba takes longer than solving a small problem, so nothing is compiled until a large input asks for it.
"""

from __future__ import annotations

import atexit
import os
import sys
import threading
import time
import traceback
import zlib
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

STILL_COMPILING = "the time ran out while kernels were being compiled, which is needed only once: run it again"

_lock = threading.RLock()
_compiled_modules: dict[str, dict[str, Any]] = {}


class Kernel:
    """Calling a kernel runs it as Python; `compiled` is the same function without the interpreter or the GIL."""

    def __init__(self, function: Any, **options: Any) -> None:
        self.function = function
        self.options = options

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    @property
    def compiled(self) -> Callable[..., Any]:
        module = self.function.__module__
        with _lock:
            if module not in _compiled_modules:
                _compiled_modules[module] = _compile_module(self.function.__globals__)
        return _compiled_modules[module][self.function.__name__]

    def sized(self, steps: float) -> Callable[..., Any]:
        """The faster form for about this many inner steps, counting the time to load Numba."""
        return self.compiled if steps > 300_000 else self.function


def kernel(function: Callable[..., Any]) -> Kernel:
    return Kernel(function)


def lean(function: Callable[..., Any]) -> Kernel:
    """A kernel that makes no array, so that passing arrays around costs no reference counts."""
    return Kernel(function, _nrt=False)


def subroutine(function: Callable[..., Any]) -> Kernel:
    """A lean kernel that only other kernels call. It needs no wrapper for Python, which is most of a compile's time."""
    return Kernel(function, _nrt=False, no_cpython_wrapper=True)


def inline(function: Callable[..., Any]) -> Kernel:
    """A small subroutine that is merged into its callers."""
    return Kernel(function, **subroutine(function).options, forceinline=True)


def pasted(function: Callable[..., Any]) -> Kernel:
    """A subroutine that is only compiled as part of its caller. All that it calls is then optimised once, not twice."""
    return Kernel(function, **subroutine(function).options, inline="always")


def is_compiling() -> bool:
    """Whether some thread is in Numba's compiler."""
    stacks = (traceback.walk_stack(frame) for frame in sys._current_frames().values())
    return any(frame.f_globals.get("__name__") == "numba.core.compiler" for stack in stacks for frame, _ in stack)


def _compile_module(namespace: dict[str, Any]) -> dict[str, Any]:
    """A copy of a module's namespace in which every kernel is a Numba function that sees the others."""
    import numba

    from logicover.runtime import kernel_cache

    _stop_compiling_at_exit()
    compiled = dict(namespace)
    kernels = {name: member for name, member in namespace.items() if isinstance(member, Kernel)}
    imported = {name: member for name, member in kernels.items() if member.function.__globals__ is not namespace}
    # Numba's cache notices no change in another file, so the cached name says which version of those was used.
    files = sorted({member.function.__code__.co_filename for member in imported.values()})
    version = zlib.crc32(repr([os.path.getmtime(file) for file in files]).encode())
    for name, member in kernels.items():
        if name in imported:
            compiled[name] = member.compiled
            continue
        twin = FunctionType(member.function.__code__, compiled, name)
        twin.__qualname__ = f"{name}_{version:x}"
        options: Any = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True} | member.options
        compiled[name] = numba.njit(**options)(twin)
        kernel_cache.enable(compiled[name])  # subroutines too, so that runs shorter than a compile still add up
    return compiled


@cache
def _stop_compiling_at_exit() -> None:
    """An abandoned search must not be inside LLVM when the process tears that down, so it is halted between passes."""
    from numba.core import event

    exiting = threading.Event()

    class Gate(event.Listener):
        def on_start(self, _: Any) -> None:
            if exiting.is_set() and threading.current_thread().daemon:
                raise SystemExit

        on_end = on_start

    def halt() -> None:
        exiting.set()
        while is_compiling():
            time.sleep(0.01)

    event.register("numba:run_pass", Gate())
    atexit.register(halt)
