"""`warm`: all the compiling that any solve could need, done ahead of time."""

from __future__ import annotations

import sys
import time
from contextlib import nullcontext
from typing import Any

from logicover.driver.options import make_run
from logicover.results.progress import progress_bar
from logicover.runtime.warming import compile_all, every_form, missing
from logicover.syntax.lalr import load_parser


def warm(*, progress: bool = True, threads: int | None = None) -> dict[str, Any]:
    """Compile and save every kernel that is not in the cache. Returns how many there are, and how many were new."""
    run, started = make_run(threads=threads), time.monotonic()
    load_parser()
    forms = every_form()
    new = missing(forms)
    bar = progress_bar(sys.stderr, "compiling kernels", len(new))
    with bar if progress and new else nullcontext(lambda: None) as advance:
        compile_all(new, run, lambda _: advance())
    return {"kernels": len(forms), "compiled": len(new), "seconds": round(time.monotonic() - started, 2)}
