"""The options that name a command's inputs, and their passage from text to the API's arguments."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from logicover.cli.console import keeping_stdout_clean
from logicover.errors import UsageError, suggest

if TYPE_CHECKING:
    from logicover.api import Spec
    from logicover.syntax.statements import Param

Command = TypeVar("Command", bound=Callable[..., Any])

_NAMED = re.compile(r"([^\[=]+)(?:\[(.*?)\])?=(.*)")

with_threads = click.option("--threads", type=int, metavar="N", help="Threads to use. Default: one a core.")
with_json = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the summary.")

_SHARED = (
    click.argument("spec_file", metavar="SPEC"),
    click.option("--data", metavar="[NAME=]FILE", multiple=True, help="A file or folder of data. Repeatable."),
    click.option(
        "--format", metavar="NAME", help="Read a covering instance: orlib, rail, steiner, pace, dimacs or lists."
    ),
    click.option("--encoding", metavar="NAME", help="Of the text files of data, as in cp1252. Default: UTF-8."),
    click.option("-p", "--param", "assignments", metavar="NAME=VALUE", multiple=True, help="Set a param. Repeatable."),
    click.option("--plugin", metavar="FILE.py", help="A Python file that defines the extern functions."),
    click.option(
        "--rewrite", "rewrites", metavar="FILE.py:NAME", multiple=True, help="A rewrite of your own. Repeatable."
    ),
    with_threads,
    with_json,
)


with_memory = click.option("--memory", metavar="SIZE", help="Memory to use, as in 2GB. Default: most of what is free.")
with_cluster = click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler whose workers share the work.")

_SOLVING = (
    click.option(
        "--method", default="auto", metavar="NAME", help="auto (the default), exact, l1, l0, colgen or greedy."
    ),
    click.option("--time-limit", type=float, metavar="SECONDS", help="Wall clock for the whole command."),
    click.option("--keep", metavar="[S=]IDS", multiple=True, help="Force members in: a,b, a file of ids, or a result."),
    click.option("--drop", metavar="[S=]IDS", multiple=True, help="Force members out, likewise."),
    click.option("--start", metavar="FILE.json", help="Begin the search from a saved answer."),
    click.option("--prefer", metavar="FILE.json", help="Of equally good answers, take the nearest to a saved one."),
    click.option("--alternatives", type=int, default=1, metavar="N", help="Find up to N answers in all. Default: 1."),
    click.option(
        "--differ", type=int, default=1, metavar="K", help="Members in which any two answers must differ. Default: 1."
    ),
    click.option(
        "-o",
        "--output",
        metavar="FILE",
        multiple=True,
        help="Save the result as .json, or its table as .csv, .parquet, .npz, .gpkg or .geojson. Repeatable.",
    ),
    click.option("--plot", metavar="FILE", help="Draw the result as .png, .svg or .pdf."),
    click.option("--backend", metavar="NAME", help="Who solves the LPs and MIPs: highs (the default) or pyomo."),
    click.option("--solver", metavar="NAME", help="Any Pyomo solver. Implies --backend pyomo."),
    click.option(
        "--prune/--no-prune", default=True, help="Whether an LP method drops redundant members. Default: it does."
    ),
    click.option("--l0-epsilon", type=float, default=1e-3, metavar="E", help="The epsilon of l0. Default: 0.001."),
    click.option("--seed", type=int, default=0, metavar="N", help="Seeds the search. Default: 0."),
    with_memory,
    with_cluster,
)


def with_inputs(command: Command) -> Command:
    return _decorated(command, _SHARED)


def with_solving_options(command: Command) -> Command:
    return _decorated(command, _SOLVING)


def _decorated(command: Command, decorators: Sequence[Callable[[Command], Command]]) -> Command:
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


class Inputs:
    def __init__(
        self,
        spec_file: str,
        data: Sequence[str],
        format: str | None,
        encoding: str | None,
        assignments: Sequence[str],
        plugin: str | None,
        rewrites: Sequence[str],
        threads: int | None,
        read_value: Callable[[Param, str], Any] | None = None,
    ) -> None:
        from logicover.api import load
        from logicover.data.params import parse_value
        from logicover.data.sources import files_behind, parse_argument
        from logicover.driver.options import function_in

        with keeping_stdout_clean():
            self.spec: Spec = load(spec_file, rewrites=map(function_in, rewrites))
        sources = [parse_argument(argument) for argument in data]
        paths = [source if isinstance(source, str) else source[1] for source in sources]
        self.files = [spec_file, *(file for path in paths for file in files_behind(self.spec._analysis.module, path))]
        self.files += [*filter(None, [plugin]), *(reference.rpartition(":")[0] for reference in rewrites)]
        self.keywords: dict[str, Any] = {
            "data": sources or None,
            "format": format,
            "encoding": encoding,
            "params": self._params(assignments, read_value or parse_value),
            "plugin": plugin,
            "threads": threads,
        }

    def _params(self, assignments: Sequence[str], read_value: Callable[[Param, str], Any]) -> dict[str, Any]:
        from logicover.syntax.statements import Param

        declared = {param.name: param for param in self.spec._analysis.module.all(Param)}
        params = {}
        for assignment in assignments:
            name, equals, text = assignment.partition("=")
            name = unicodedata.normalize("NFC", name.strip())
            if not equals:
                raise UsageError(f"`-p {assignment}` gives no value", help=f"write `-p {name}=VALUE`")
            if name not in declared:
                raise UsageError(f"the spec has no param `{name}`", help=suggest(name, declared))
            params[name] = read_value(declared[name], text)
        return params

    def members(self, arguments: Sequence[str]) -> Any:
        """The values of `--keep` or `--drop`: `[S=]a,b`, `[S=]FILE`, or `A[t]=a,b` for one set of a family."""
        from logicover.data.text import Encoded
        from logicover.driver.solve_options import Several
        from logicover.syntax.statements import Choose

        chosen = {choose.name: choose for choose in self.spec._analysis.module.all(Choose)}
        items: list[tuple[str | None, Any]] = []
        for argument in arguments:
            named = _NAMED.fullmatch(argument)
            name, index, text = named.groups() if named and named[1] in chosen else (None, None, argument)
            is_file = os.path.isfile(text)
            own = text if text.lower().endswith((".json", ".json.gz")) else Encoded.of(text, self.keywords["encoding"])
            ids = own if is_file else [id.strip() for id in text.split(",") if id.strip()]
            if index is not None and not chosen[str(name)].index:
                raise UsageError(f"`{name}` is one set and not a family", help=f"write `{name}={text}`")
            items.append((name, ids if index is None else {index: ids}))
        return Several(tuple(items))
