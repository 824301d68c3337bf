"""`lcc solve`, `check`, `compile` and `verify`. Each imports the library only once it runs, so `--help` is quick."""

from __future__ import annotations

import time
from typing import Any

import click

from logicover import __version__
from logicover.cli.console import Exit, complain, interruptible, keeping_stdout_clean, show
from logicover.cli.inputs import Inputs, with_inputs
from logicover.errors import UsageError

_memory = click.option("--memory", metavar="SIZE", help="Memory to use, as in 2GB. Default: most of what is free.")
_STARTING_AND_ENDING = 0.2  # seconds that the process takes outside its command
_EXITS = {"infeasible": Exit.INFEASIBLE, "unknown": Exit.UNKNOWN}


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, message="logicover %(version)s")
def lcc() -> None:
    """State in logic what a subset must achieve, and get the smallest one, verified, with a proved bound."""


def _inputs(options: dict[str, Any]) -> Inputs:
    return Inputs(*(options.pop(name) for name in ("spec_file", "data", "format", "assignments", "plugin", "threads")))


@lcc.command(epilog="Example: lcc solve vq.lc --data points.npz -p eps=0.1 --time-limit 10 -o answer.json")
@with_inputs
@click.option("--method", default="auto", metavar="NAME", help="auto (the default), exact, l1, l0, colgen or greedy.")
@click.option("--time-limit", type=float, metavar="SECONDS", help="Wall clock for the whole command.")
@click.option("--keep", metavar="[S=]IDS", multiple=True, help="Force members in: a,b, a file of ids, or a result.")
@click.option("--drop", metavar="[S=]IDS", multiple=True, help="Force members out, likewise.")
@click.option("-o", "--output", metavar="FILE.json", help="Save the result.")
@click.option("--backend", metavar="NAME", help="Who solves the LPs and MIPs: highs (the default) or pyomo.")
@click.option("--solver", metavar="NAME", help="Any Pyomo solver. Implies --backend pyomo.")
@click.option(
    "--prune/--no-prune", default=True, help="Whether an LP method drops redundant members. Default: it does."
)
@click.option("--l0-epsilon", type=float, default=1e-3, metavar="E", help="The epsilon of l0. Default: 0.001.")
@click.option("--seed", type=int, default=0, metavar="N", help="Seeds the search. Default: 0.")
@_memory
@click.pass_obj
def solve(started: float, as_json: bool, output: str | None, time_limit: float | None, **options: Any) -> Exit:
    """Compile, solve and verify a spec."""
    from logicover.report import files, text

    inputs = _inputs(options)
    if output is not None:
        files.require_writable(output, files.RESULT_SUFFIXES, inputs.files)
    options.update(keep=inputs.members(options["keep"]), drop=inputs.members(options["drop"]))
    if time_limit is not None and time_limit > 0:
        time_limit = max(0.0, time_limit - (time.monotonic() - started) - _STARTING_AND_ENDING)
    with interruptible() as cancel:
        with keeping_stdout_clean():
            result = inputs.spec.solve(**inputs.keywords, **options, time_limit=time_limit, cancel=cancel)
        fields = result.to_dict()
        saved = output is None or _save(fields, output)
        show(fields, as_json, lambda: text.result_summary(fields))
    if not saved:
        return Exit.BAD_INPUT
    return Exit.INTERRUPTED if cancel.is_set() else _EXITS.get(result.status, Exit.OK)


def _save(fields: dict[str, Any], output: str) -> bool:
    """A failure is reported and not raised, so that the answer still reaches stdout."""
    from logicover.report.files import write_result

    if fields["status"] == "unknown":
        complain("warning", f"there is no answer to save, so {output} is left as it was")
        return True
    try:
        write_result(fields, output)
    except UsageError as error:
        complain("error", str(error))
        return False
    return True


@lcc.command(epilog="Example: lcc check vq.lc --data points.npz")
@with_inputs
def check(as_json: bool, **options: Any) -> Exit:
    """Print a spec's class and normal form. With data, also its joins and estimated size."""
    from logicover.report import text

    inputs = _inputs(options)
    with keeping_stdout_clean():
        report = inputs.spec.check(**inputs.keywords)
    obstacle = inputs.spec._analysis.form.obstacle if "obstacle" in report else None
    show(report, as_json, lambda: text.check_summary(report, obstacle.span.underlined() if obstacle else None))
    return Exit.OK


@lcc.command("compile", epilog="Example: lcc compile vq.lc --data points.npz -o model.mps")
@with_inputs
@click.option("-o", "--output", metavar="FILE", help="Write the program as .lp, .mps or .npz.")
@_memory
def compile_command(as_json: bool, output: str | None, memory: str | None, **options: Any) -> Exit:
    """Build the integer program, and perhaps export it."""
    from logicover.report import files, text

    inputs = _inputs(options)
    if output is not None:
        files.require_writable(output, files.PROGRAM_SUFFIXES, inputs.files)
    with keeping_stdout_clean():
        problem = inputs.spec.compile(**inputs.keywords, memory=memory)
    problem.A  # noqa: B018 (refuses a matrix that does not fit)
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
    from logicover.report import text

    inputs = _inputs(options)
    with keeping_stdout_clean():
        fields = inputs.spec.verify(**inputs.keywords, result=solution).to_dict()
    show(fields, as_json, lambda: text.verdict_summary(fields))
    return Exit.OK if fields["verified"] else Exit.INFEASIBLE
