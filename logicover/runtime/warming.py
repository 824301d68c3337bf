"""Compiles kernels before they are needed, in other processes, since Numba itself uses only one core.

The work is passed on through the cache, so such a process can be killed at any time.
"""

from __future__ import annotations

import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from itertools import groupby
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from logicover.errors import UsageError
from logicover.runtime import compiler
from logicover.runtime.jit import Kernel
from logicover.runtime.run import Run


class Form(NamedTuple):
    """A kernel with one of its signatures."""

    module: str
    name: str
    number: int

    @property
    def kernel(self) -> Kernel:
        return getattr(import_module(self.module), self.name)

    @property
    def is_cached(self) -> bool:
        return self.kernel.is_cached(self.kernel.signatures[self.number])

    def compile(self) -> None:
        self.kernel.compiled.compile(self.kernel.signatures[self.number])


def forms_of(kernels: Iterable[Kernel]) -> list[Form]:
    return [
        Form(kernel.function.__module__, kernel.function.__name__, number)
        for kernel in kernels
        for number in range(len(kernel.signatures))
    ]


def missing(forms: Iterable[Form]) -> list[Form]:
    return [form for form in forms if not form.is_cached]


def kernels_in(*modules: ModuleType) -> list[Kernel]:
    members = ((module.__name__, member) for module in modules for member in vars(module).values())
    return [one for module, one in members if isinstance(one, Kernel) and one.function.__module__ == module]


def every_form() -> list[Form]:
    package = Path(__file__).parent.parent
    files = [file for file in sorted(package.rglob("*.py")) if b"runtime.jit import" in file.read_bytes()]
    names = (".".join(file.relative_to(package.parent).with_suffix("").parts) for file in files)
    return forms_of(kernels_in(*map(import_module, names)))


def compile_all(forms: list[Form], run: Run, on_each: Callable[[Form], None]) -> None:
    """A process takes a folder's kernels in one variant at a time, since those share their subroutines."""

    def family(form: Form) -> tuple[str, int]:
        return form.module.rpartition(".")[0], form.number

    waiting = deque(list(some) for _, some in groupby(sorted(forms, key=family, reverse=True), family))

    def feed(helper: subprocess.Popen[str]) -> None:
        assert helper.stdin and helper.stdout
        with suppress(IndexError):
            for form in (form for some in iter(waiting.popleft, None) for form in some):
                with suppress(OSError):  # it has ended
                    os.write(helper.stdin.fileno(), f"{form.module} {form.name} {form.number}\n".encode())
                if not helper.stdout.readline():
                    raise UsageError(f"the process that was compiling {form.module}.{form.name} has ended")
                if not form.is_cached:
                    help = "set NUMBA_CACHE_DIR to a folder that you can write, on a disk with room"
                    raise UsageError("the compiled kernels cannot be saved", help=help)
                on_each(form)

    with ExitStack() as stack:
        run.map(feed, [stack.enter_context(_helper("warming.serve()")) for _ in range(min(run.threads, len(waiting)))])


@contextmanager
def compiling_ahead(forecast: Callable[[], list[Form]] | None, run: Run) -> Iterator[None]:
    """Once anything in the block has to be compiled, a spare core sets to work on the forecast, until the block ends.

    The forecast is a module's own function, which only the other process calls.
    """
    once, started = threading.Lock(), threading.Event()

    def start() -> None:
        with suppress(OSError):  # it is only ever a help
            if forecast and run.threads > 1 and once.acquire(blocking=False):
                try:
                    call = f"from {forecast.__module__} import {forecast.__name__} as forms; warming.anticipate(forms)"
                    stack.enter_context(_helper(call))
                finally:
                    started.set()

    with ExitStack() as stack:
        compiler.LISTENERS.add(start)
        try:
            yield
        finally:
            compiler.LISTENERS.discard(start)
            if not once.acquire(blocking=False):
                started.wait()


@contextmanager
def _helper(call: str) -> Iterator[subprocess.Popen[str]]:
    script = f"import sys; sys.path[:] = sys.argv[1:]; from logicover.runtime import warming; {call}"
    command, pipe = [sys.executable, "-c", script, *map(str, sys.path)], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True) as helper:
        try:
            yield helper
        finally:
            helper.kill()


def serve() -> None:
    _compile_each(Form(module, name, int(number)) for module, name, number in map(str.split, sys.stdin))


def anticipate(forecast: Callable[[], list[Form]]) -> None:
    if hasattr(os, "nice"):
        os.nice(19)
    _compile_each(forecast())


def _compile_each(forms: Iterable[Form]) -> None:
    """It writes a line after each. If the parent has gone, that ends this process."""
    for form in forms:
        if not form.is_cached:
            form.compile()
        print(flush=True)
