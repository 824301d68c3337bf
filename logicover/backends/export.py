"""A program as a file that other solvers read."""

from __future__ import annotations

import logging
import os
from pathlib import Path

from logicover.errors import UsageError
from logicover.model.program import Program

# Pyomo's newer LP writer leaves out the columns that are in no row and cost nothing.
_WRITERS = {".lp": "lp_v1", ".mps": "mps"}


def write_model(program: Program, path: str | os.PathLike[str]) -> None:
    """Write `.lp` or `.mps`. Column j is named `w(j)`, and row i `c_l_rows(i)_`."""
    path = Path(path)
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None:
        raise UsageError("a model is written as `.lp` or `.mps`", file=str(path))
    from logicover.backends.model import to_pyomo

    options = {"symbolic_solver_labels": True, "include_all_variable_bounds": True}
    if writer == "mps":  # the default sense is to minimise, and GLPK refuses a section that says so
        options["skip_objective_sense"] = True
    logger = logging.getLogger("pyomo")
    level = logger.level
    logger.setLevel(logging.ERROR)  # a constant objective draws a warning
    try:
        to_pyomo(program).write(str(path), format=writer, io_options=options)
    except OSError as error:
        raise UsageError(f"cannot write the model: {error.strerror}", file=str(path)) from error
    finally:
        logger.setLevel(level)
