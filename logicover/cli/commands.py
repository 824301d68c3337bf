"""The commands of `lcc`. Each imports the library only once it runs, so `--help` is quick."""

from __future__ import annotations

import math
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import click

from logicover import __version__
from logicover.cli.console import Exit, complain, keeping_stdout_clean, show
from logicover.cli.inputs import (
    Inputs,
    with_cluster,
    with_inputs,
    with_json,
    with_memory,
    with_solving_options,
    with_threads,
)
from logicover.cli.signals import interruptible

if TYPE_CHECKING:
    from logicover.cli.outputs import Outputs
    from logicover.driver.guard import Clock

_STARTING_AND_ENDING = 0.2  # seconds that the process takes outside its command
_EXITS = {"infeasible": Exit.INFEASIBLE, "unknown": Exit.UNKNOWN}


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, message="logicover %(version)s")
def lcc() -> None:
    """State in logic what a subset must achieve, and get the smallest one, verified, with a proved bound."""


def _inputs(options: dict[str, Any], read_value: Callable[..., Any] | None = None) -> Inputs:
    names = ("spec_file", "data", "format", "encoding", "assignments", "plugin", "rewrites", "threads")
    return Inputs(**{name: options.pop(name) for name in names}, read_value=read_value)


def _outputs(inputs: Inputs, options: dict[str, Any]) -> Outputs:
    from logicover.cli.outputs import Outputs

    answers = [part for given in (*options["keep"], *options["drop"]) for part in (given, given.partition("=")[2])]
    layers = "assign" in options  # a sweep's table has no places
    files = options.pop("output"), options.pop("assign", None), options.pop("report", None), options.pop("plot")
    return Outputs(*files, inputs.files, answers, layers)


def _solving_keywords(inputs: Inputs, options: dict[str, Any], outputs: Outputs, started: float) -> dict[str, Any]:
    keywords = inputs.keywords | options | {name: inputs.members(options[name]) for name in ("keep", "drop")}
    if (limit := options["time_limit"]) is not None and limit > 0:
        spent = time.monotonic() - started + _STARTING_AND_ENDING + outputs.seconds_within(limit)
        keywords["time_limit"] = max(0.0, limit - spent)
    return keywords


def _clock(started: float, limit: float | None, cancel: threading.Event) -> Clock:
    from logicover.driver.guard import Clock
    from logicover.runtime.run import Run

    return Clock(Run(math.inf if limit is None else started + limit - _STARTING_AND_ENDING, cancel=cancel))


def _progress(time_limit: float | None) -> AbstractContextManager[Any]:
    """The value for the keyword `progress`."""
    from logicover.results.progress import progress_line

    is_watched = sys.stderr is not None and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    return progress_line(sys.stderr, time_limit) if is_watched else nullcontext(False)


@lcc.command(
    epilog="Example: lcc solve vq.lc --data points.csv -p eps=0.1 --time-limit 10 -o chosen.csv --plot map.png"
)
@with_inputs
@with_solving_options
@click.option("--assign", metavar="FILE", help="Save who serves whom as .csv, .parquet, .npz, .gpkg or .geojson.")
@click.option("--report", metavar="FILE", help="Save each rule's value, limit and slack as .csv, .parquet or .npz.")
@click.pass_obj
def solve(started: float, as_json: bool, **options: Any) -> Exit:
    """Compile, solve and verify a spec."""
    from logicover.results import text
    from logicover.runtime.run import Run

    inputs = _inputs(options)
    outputs = _outputs(inputs, options)
    keywords = _solving_keywords(inputs, options, outputs, started)
    with interruptible() as cancel:
        clock = _clock(started, options["time_limit"], cancel)
        with keeping_stdout_clean(), _progress(keywords["time_limit"]) as progress:
            result = inputs.spec.solve(**keywords, cancel=cancel, progress=progress, punctual=clock)
        fields = result.to_dict()
        with keeping_stdout_clean():
            saved = outputs.save_result(result)
            run = Run(started + (options["time_limit"] or math.inf), cancel=cancel)
            # The answer itself is worth waiting for, but these can be made again from it.
            derived = not outputs.extras or cancel.race(lambda: outputs.save_extras(result, run))
        show(fields, as_json, lambda: text.result_summary(fields))
    if derived is None:
        complain("warning", f"there was no time after the interrupt to finish {' and '.join(outputs.extras)}")
    if not saved or derived is False:
        return Exit.BAD_INPUT
    return Exit.INTERRUPTED if cancel.is_set() else _EXITS.get(result.status, Exit.OK)


@lcc.command(epilog="Example: lcc sweep sites.lc --data towns.csv -p reach=10,20,40 -p k=1..3 --plot curve.png")
@with_inputs
@with_solving_options
@click.pass_obj
def sweep(started: float, as_json: bool, **options: Any) -> Exit:
    """Solve a grid of params, and print one table.

    Each -p takes a list (0.1,0.2), a range of whole numbers (1..3) or a mix. The first -p varies slowest.
    """
    from logicover.cli.grid import parse_values
    from logicover.results.sweep import sweep_table

    inputs = _inputs(options, parse_values)
    outputs = _outputs(inputs, options)
    keywords = _solving_keywords(inputs, options, outputs, started)
    grid = keywords.pop("params")
    with interruptible() as cancel:
        clock = _clock(started, options["time_limit"], cancel)
        with keeping_stdout_clean(), _progress(keywords["time_limit"]) as progress:
            results = inputs.spec.sweep(**keywords, grid=grid, cancel=cancel, progress=progress, punctual=clock)
        fields = [result.to_dict() for result in results]
        saved = outputs.save_sweep(results, list(grid))
        show(fields, as_json, lambda: sweep_table(fields, list(grid)))
    if not saved:
        return Exit.BAD_INPUT
    is_unknown = any(result.status == "unknown" for result in results)
    return Exit.INTERRUPTED if cancel.is_set() else Exit.UNKNOWN if is_unknown else Exit.OK


@lcc.command(epilog="Example: lcc check vq.lc --data points.npz")
@with_inputs
@with_memory
@click.option("--explain", is_flag=True, help="Show each rule step by step, with its blocks and its class.")
def check(as_json: bool, memory: str | None, explain: bool, **options: Any) -> Exit:
    """Print a spec's class and normal form. With data, also its joins and estimated size."""
    from logicover.results import text

    inputs = _inputs(options)
    with keeping_stdout_clean():
        report = inputs.spec.check(**inputs.keywords, memory=memory, explain=explain)
    obstacle = inputs.spec._analysis.form.obstacle if "obstacle" in report else None
    show(report, as_json, lambda: text.check_summary(report, obstacle.span.underlined() if obstacle else None))
    return Exit.OK


@lcc.command("compile", epilog="Example: lcc compile vq.lc --data points.npz -o model.mps")
@with_inputs
@click.option("-o", "--output", metavar="FILE", help="Write the program as .lp, .mps or .npz.")
@with_memory
@with_cluster
def compile_command(as_json: bool, output: str | None, memory: str | None, cluster: str | None, **options: Any) -> Exit:
    """Build the integer program, and perhaps export it."""
    from logicover.results import export, files, text

    inputs = _inputs(options)
    if output is not None:
        files.require_writable(output, export.PROGRAM_SUFFIXES, inputs.files)
    with keeping_stdout_clean():
        problem = inputs.spec.compile(**inputs.keywords, memory=memory, cluster=cluster)
    problem.A  # noqa: B018 (refuses a matrix that does not fit)
    if output and not output.lower().endswith(".npz"):
        problem._compiled.require_room_for_pyomo()
    fields = {**problem.to_dict(), "files": problem.save(output) if output else []}
    show(fields, as_json, lambda: text.program_summary(fields))
    return Exit.OK


@lcc.command(epilog="Example: lcc verify vq.lc --data points.npz --solution answer.json")
@with_inputs
@click.option(
    "--solution", metavar="FILE.json", required=True, help="A saved result. Its params apply unless -p is given."
)
def verify(as_json: bool, solution: str, **options: Any) -> Exit:
    """Evaluate a spec on a saved answer, and list what fails."""
    from logicover.results import text

    inputs = _inputs(options)
    with keeping_stdout_clean():
        fields = inputs.spec.verify(**inputs.keywords, result=solution).to_dict()
    show(fields, as_json, lambda: text.verdict_summary(fields))
    return Exit.OK if fields["verified"] else Exit.INFEASIBLE


@lcc.command(epilog="Example: lcc warm --threads 4")
@with_threads
@with_json
def warm(threads: int | None, as_json: bool) -> Exit:
    """Compile every kernel now, so that no solve loses time to it."""
    from logicover import api

    fields = api.warm(threads=threads)
    new = f"{fields['compiled']} compiled in {fields['seconds']:.0f} s" if fields["compiled"] else "none to compile"
    show(fields, as_json, lambda: f"ready: {fields['kernels']} kernels, {new}")
    return Exit.OK
