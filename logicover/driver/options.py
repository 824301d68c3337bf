"""Checks the options that every command shares, and makes the `Run` from them."""

from __future__ import annotations

import math
import os
import re
import runpy
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from logicover.backends.backend import Backend
from logicover.driver.analysis import Externs
from logicover.driver.memory import free_memory
from logicover.errors import UsageError, suggest
from logicover.runtime.run import Run, available_threads
from logicover.solve.settings import Settings
from logicover.syntax.statements import Extern, Module

_SHARE_OF_FREE_MEMORY = 0.8


def make_run(
    time_limit: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    memory: float | str | None = None,
    cancel: threading.Event | None = None,
) -> Run:
    if time_limit is not None and not (_is(time_limit, Real) and time_limit >= 0):
        raise UsageError(f"the time limit must be a number of seconds, not {time_limit!r}")
    if not (_is(seed, Integral) and seed >= 0):
        raise UsageError(f"the seed must be a whole number from 0, not {seed!r}")
    if threads is not None and not (_is(threads, Integral) and threads >= 1):
        raise UsageError(f"the number of threads must be a whole number from 1, not {threads!r}")
    if cancel is not None and not hasattr(cancel, "is_set"):
        raise UsageError(f"`cancel` must be a threading.Event, not {cancel!r}")
    return Run(
        deadline=math.inf if time_limit is None else time.monotonic() + float(time_limit),
        memory=_SHARE_OF_FREE_MEMORY * free_memory() if memory is None else _bytes(memory),
        threads=available_threads() if threads is None else int(threads),
        seed=int(seed),
        cancel=cancel or threading.Event(),
    )


def make_settings(method: str, backend: str | None, solver: str | None, prune: bool, l0_epsilon: float) -> Settings:
    if backend == "highs" and solver is not None:
        raise UsageError("a solver is reached through Pyomo, so the backend cannot be `highs`")
    return Settings(method, Backend("highs" if backend is None else backend, solver), prune, l0_epsilon)


def _is(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _bytes(size: float | str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*(?:e\+?\d+)?) *(?:([kmgt])(i?))?b?", str(size).strip().lower())
    if not match or float(match[1]) == 0:
        raise UsageError(f"{size!r} is not a size of memory", help="write it as in `2GB` or `500MiB`")
    return float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " ")


def file_name(path: Any) -> str:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"a file's name must be a text or a path, not {path!r:.60}")
    return os.fspath(path)


def mapping(given: Mapping[str, Any] | None, what: str) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise UsageError(f"{what} must be a dict by name, not {given!r}")
    return dict(given or {})


def functions(given: Any, what: str) -> list[Callable[..., Any]]:
    listed: list[Any] = list(given) if isinstance(given, Iterable) else [None]
    if not all(map(callable, listed)):
        raise UsageError(f"{what} must be a list of functions, not {given!r:.60}")
    return listed


def function_in(reference: str) -> Callable[..., Any]:
    """What `FILE.py:NAME` names."""
    file, _, name = reference.rpartition(":")
    if not file or not name.isidentifier():
        raise UsageError(f"`{reference}` names no function", help="write `FILE.py:NAME`")
    defined = {known: value for known, value in _run_plugin(file).items() if callable(value)}
    if name not in defined:
        raise UsageError(f"there is no function `{name}`", file=file, help=suggest(name, defined))
    return defined[name]


def gather_externs(module: Module, externs: Externs | None, plugin: str | os.PathLike[str] | None) -> Externs:
    """The functions that were given, and the declared ones that a plugin defines."""
    if plugin is None:
        return mapping(externs, "`externs`")
    defined = _run_plugin(file_name(plugin))
    declared = {extern.name: defined[extern.name] for extern in module.all(Extern) if extern.name in defined}
    return declared | mapping(externs, "`externs`")


def _run_plugin(file: str) -> dict[str, Any]:
    """As when Python runs a script, it may import the modules beside it."""
    if not os.path.isfile(file):
        raise UsageError("the plugin is a folder" if os.path.isdir(file) else "no such plugin", file=file)
    folder = os.path.dirname(os.path.abspath(file))
    sys.path.append(folder)
    try:
        return runpy.run_path(file, run_name="logicover_plugin")
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        line = lines[-1] if lines else error.lineno if isinstance(error, SyntaxError) else None
        raise UsageError(f"the plugin does not load: {type(error).__name__}: {error}", file=file, line=line) from error
    finally:
        sys.path.remove(folder)
