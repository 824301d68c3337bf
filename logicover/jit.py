"""Loops with one source that run as plain Python on small inputs and as Numba kernels on large ones.

Importing Numba takes longer than solving a small problem, so nothing is compiled until a large input asks for it.
A kernel may call the other kernels of its own module only: Numba's cache notices no change in another file.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from types import FunctionType
from typing import Any

_lock = threading.Lock()
_compiled_modules: dict[str, dict[str, Any]] = {}


class Kernel:
    """Calling a kernel runs it as Python; `compiled` is the same function without the interpreter or the GIL."""

    def __init__(self, function: Any, inline: bool = False) -> None:
        self.function = function
        self.inline = inline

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


def inline(function: Callable[..., Any]) -> Kernel:
    """A small kernel that is merged into its callers, which spares the reference counts of array arguments."""
    return Kernel(function, inline=True)


def _compile_module(namespace: dict[str, Any]) -> dict[str, Any]:
    """A copy of a module's namespace in which every kernel is a Numba function that sees the others."""
    import numba

    compiled = dict(namespace)
    for name, member in namespace.items():
        if isinstance(member, Kernel):
            twin = FunctionType(member.function.__code__, compiled, name)
            options: Any = {"nogil": True, "error_model": "numpy", "inline": "always" if member.inline else "never"}
            try:
                compiled[name] = numba.njit(cache=True, **options)(twin)
            except RuntimeError:  # no folder to cache in
                compiled[name] = numba.njit(**options)(twin)
    return compiled
