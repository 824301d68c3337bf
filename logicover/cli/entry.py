"""Runs a command, and turns whatever ends it into a message and an exit status."""

from __future__ import annotations

import gc
import json
import os
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

import click

from logicover.cli.commands import lcc
from logicover.cli.console import Exit, complain, write
from logicover.errors import LimitError, LogicoverError, UsageError


def main() -> None:
    # A command makes many objects as it imports, and next to no cycles: collecting them would only cost time.
    gc.set_threshold(100_000)
    status = run(sys.argv[1:])
    if threading.active_count() > 1:  # an abandoned search, which the interpreter would wait for or trip over
        os._exit(status)
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    as_json = "--json" in arguments
    try:
        return int(lcc.main(list(arguments), "lcc", standalone_mode=False, obj=time.monotonic()) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        write(sys.stderr, error.format_message())
        return Exit.BAD_INPUT
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "lcc"
        return _fail(UsageError(error.format_message(), help=f"see `{command} --help`"), Exit.BAD_INPUT, as_json)
    except LogicoverError as error:
        return _fail(error, Exit.BAD_INPUT, as_json)
    except MemoryError:
        return _fail(LimitError("the machine ran out of memory"), Exit.BAD_INPUT, as_json)
    except (click.Abort, KeyboardInterrupt):
        return _fail(LogicoverError("interrupted"), Exit.INTERRUPTED, as_json)
    except Exception as error:
        if os.environ.get("LCC_DEBUG"):
            raise
        help = "this is a fault of logicover; LCC_DEBUG=1 shows where"
        return _fail(LogicoverError(f"{type(error).__name__}: {error}", help=help), Exit.FAULT, as_json)


def _fail(error: LogicoverError, status: Exit, as_json: bool) -> int:
    if as_json:
        with suppress(UsageError):
            write(sys.stdout, json.dumps({"error": error.to_dict()}))
    complain("error", str(error))
    return status
