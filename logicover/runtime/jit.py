"""Loops with one source that run as plain Python on small inputs and as Numba kernels on large ones.

Importing Numba takes longer than solving a small problem, so nothing is compiled until a large input asks for it.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import Any

from logicover.runtime import compiler

# Without a word on `forceinline`, a function would inherit it from whichever caller was compiled first.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "forceinline": False}

_compiled_modules: dict[str, dict[str, Any]] = {}
_versions: dict[str, bytes] = {}


class Kernel:
    """Calling a kernel runs it as Python; `compiled` is the same function without the interpreter or the GIL."""

    def __init__(self, function: Any, **options: Any) -> None:
        self.function = function
        self.options = options

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    @property
    def compiled(self) -> Any:
        module = self.function.__module__
        with compiler.LOADING:
            if module not in _compiled_modules:
                _compiled_modules[module] = _compile_module(self.function.__globals__)
        return _compiled_modules[module][self.function.__name__]

    def sized(self, steps: float) -> Callable[..., Any]:
        """The faster form for about this many inner steps, counting the time to load Numba."""
        return self.compiled if steps > 300_000 else self.function

    @cached_property
    def signatures(self) -> list[tuple[Any, ...]]:
        """All that Python calls it with, by its annotations. There are none for a subroutine, or with Numba off."""
        from logicover.runtime.signatures import signatures_of

        is_called = hasattr(self.compiled, "compile") and not self.options.get("no_cpython_wrapper")
        return signatures_of(self.function) if is_called else []

    def is_cached(self, signature: tuple[Any, ...]) -> bool:
        return signature in self.compiled.overloads or self.compiled._cache.holds(signature)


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


def _compile_module(namespace: dict[str, Any]) -> dict[str, Any]:
    """A copy of a module's namespace in which every kernel is a Numba function that sees the others."""
    import numba

    from logicover.runtime.kernel_cache import KernelCache

    compiler.watch()
    compiled, version = dict(namespace), hashlib.sha256(Path(namespace["__file__"]).read_bytes())
    kernels = {name: member for name, member in namespace.items() if isinstance(member, Kernel)}
    own = {name: member for name, member in kernels.items() if member.function.__globals__ is namespace}
    # Machine code also holds the constants and the kernels that were imported.
    numbers = {name: member for name, member in namespace.items() if isinstance(member, int | float)}
    version.update(repr((_OPTIONS, numbers, [member.options for member in own.values()])).encode())
    for name in sorted(kernels.keys() - own.keys()):
        compiled[name] = kernels[name].compiled
        version.update(_versions[kernels[name].function.__module__])
    _versions[namespace["__name__"]] = version.digest()
    for name, member in own.items():
        options: Any = _OPTIONS | member.options
        compiled[name] = numba.njit(**options)(FunctionType(member.function.__code__, compiled, name))
        # Subroutines are kept too, so that runs shorter than a compile still add up.
        compiled[name]._cache = KernelCache(member.function, version.digest())
    return compiled
