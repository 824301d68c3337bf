"""Evaluates the spec on saved centres."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from logicover.data.sources import load
from logicover.driver.analysis import Analysis, Externs
from logicover.driver.free.space import Space
from logicover.driver.saved import Saved
from logicover.driver.verifying import verdict_of
from logicover.runtime.run import Run


def verify_centres(
    analysis: Analysis, data: Any, saved: Saved, params: Mapping[str, Any], externs: Externs, run: Run
) -> dict[str, Any]:
    module = analysis.module
    space = Space.of(analysis, load(module, data), {**saved.params_for(module), **params}, externs, run)
    return verdict_of(analysis, space.evaluator(space.saved_centres(saved, space.dimension), run))
