"""A spec with its normal form, and what may be done with its class."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from logicover.data.bind import bind
from logicover.data.params import resolve_params
from logicover.data.sources import Loaded
from logicover.errors import SpecError, UsageError
from logicover.ground.columns import Layout
from logicover.logic.classify import NormalForm
from logicover.query.choices import candidates
from logicover.query.store import Store, Tuning
from logicover.runtime.run import Run
from logicover.solve.settings import LP_METHODS
from logicover.syntax.limits import deep_stack
from logicover.syntax.statements import Module, Param

Externs = Mapping[str, Callable[..., Any]]


@contextmanager
def evaluating() -> Iterator[None]:
    """Arithmetic is IEEE's, without warnings, and a pass may recurse as deep as a spec is nested."""
    with deep_stack(), np.errstate(all="ignore"):
        yield


@dataclass(frozen=True)
class Analysis:
    module: Module
    form: NormalForm

    def params_without_data(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The given params, checked, and the defaults. One that waits for the data is left out."""
        return resolve_params(self.module, given, {}, unset=[param.name for param in self.module.all(Param)])

    def require_solvable(self, params: Mapping[str, Any], method: str = "auto") -> None:
        for name in self.form.searched_params:
            if name in params:
                raise UsageError(f"`{name}` is the objective, so it cannot be given a value")
        self.require_method(method)

    def require_method(self, method: str) -> None:
        if method in LP_METHODS and (obstacle := self.form.obstacle):
            message = f"the spec does not factor over its candidates: {obstacle.reason}"
            raise SpecError(message, obstacle.span, help=f"`{method}` needs a spec that factors; use `auto` or `exact`")

    def layout(
        self, loaded: Loaded, params: Mapping[str, Any], externs: Externs, run: Run, tuning: Tuning | None = None
    ) -> Layout:
        """Bind the data, and list the candidates."""
        store = Store(bind(self.module, loaded, params, externs), tuning)
        return Layout(store, candidates(store, self.module, run))
