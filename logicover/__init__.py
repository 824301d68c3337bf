"""State in logic what a subset must achieve, and get the smallest one, verified, with a proved bound."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from logicover.errors import DataError, LimitError, LogicoverError, SpecError, UsageError

if TYPE_CHECKING:
    from logicover.api import Problem, Result, Spec, Verdict, load, parse, parse_formula, plot_sweep, relation, warm

__version__ = "0.1.0"

__all__ = [
    "DataError",
    "LimitError",
    "LogicoverError",
    "Problem",
    "Result",
    "Spec",
    "SpecError",
    "UsageError",
    "Verdict",
    "load",
    "parse",
    "parse_formula",
    "plot_sweep",
    "relation",
    "warm",
]


def __getattr__(name: str) -> Any:
    """The API loads on first use, so that `lcc --help` and a solver's child process do not wait for it."""
    if name in __all__:
        return getattr(import_module("logicover.api"), name)
    if name in ("estimators", "logic", "testing"):
        return import_module(f"logicover.{name}")
    raise AttributeError(f"module 'logicover' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
