"""A verified answer with the spec and data behind it, for the questions that are asked after solving."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from logicover.driver.analysis import Analysis
from logicover.query.domain import Selection
from logicover.query.evaluator import Evaluator
from logicover.query.store import Store
from logicover.runtime.run import Run


class Answer:
    """It holds the bound data, but nothing that was derived from it. It is never changed."""

    def __init__(
        self,
        analysis: Analysis,
        store: Store,
        selection: Selection,
        kept: Selection | None = None,
        banned: Selection | None = None,
    ) -> None:
        self.analysis = replace(analysis, module=analysis.module.as_written()) if analysis.module.rewrites else analysis
        self.store, self.selection = store.fresh(), selection
        self.kept, self.banned = kept or {}, banned or {}

    def evaluator(self, run: Run) -> Evaluator:
        """Its caches end with it."""
        return Evaluator(self.store.fresh(), self.selection, run)

    def __deepcopy__(self, memo: dict[int, Any]) -> Answer:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickles as None: a pickled result stays small, and externs and readers of columns are often lambdas."""
        return type(None), ()
