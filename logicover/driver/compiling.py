"""From data in memory to the program."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from logicover.data.sources import load
from logicover.driver.analysis import Analysis, Externs
from logicover.ground.columns import Layout
from logicover.ground.lower import Columns, ground, ground_columns
from logicover.program import Program
from logicover.query.store import Tuning
from logicover.run import Run


@dataclass(frozen=True, eq=False)
class Compiled:
    analysis: Analysis
    layout: Layout
    columns: Columns
    program: Program
    seconds: dict[str, float]

    @property
    def model(self) -> dict[str, int | None]:
        matrix = self.program.A
        return {"rows": matrix.shape[0], "columns": matrix.shape[1], "nonzeros": int(matrix.nnz)}

    @property
    def warnings(self) -> list[str]:
        return [
            f"the rule `{rule}` bans every candidate of `{name}`; if it speaks of pairs, is `a ≠ b` missing?"
            for rule, banned in self.columns.bans.items()
            for name, span in self.layout.spans.items()
            if span.stop > span.start and banned[span].all()
        ]


def compile_spec(
    analysis: Analysis, data: Any, params: Mapping[str, Any], externs: Externs, run: Run, tuning: Tuning | None = None
) -> Compiled:
    analysis.require_solvable(params)
    started = time.monotonic()
    run.report("load")
    loaded = load(analysis.module, data)
    in_memory = time.monotonic()
    run.report("compile")
    layout = analysis.layout(loaded, params, externs, run, tuning)
    columns = ground_columns(analysis.form, layout, run)
    program = ground(analysis.form, layout, columns, run)
    seconds = {"load": in_memory - started, "compile": time.monotonic() - in_memory}
    return Compiled(analysis, layout, columns, program, seconds)
