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
from typing import NoReturn

from logicover.cli.console import Exit, answered, complain, pin_streams, stderr, stdout, write
from logicover.cli.signals import WATCHER, end_on_signals, ignore_signals
from logicover.errors import LimitError, LogicoverError, UsageError
from logicover.runtime import leftovers


def main() -> None:
    pin_streams()
    _end_on_signals("--json" in sys.argv[1:])
    # A command makes many objects as it imports, and next to no cycles: collecting them would only cost time.
    gc.set_threshold(100_000)
    # Beside a thread that is compiling, each system call of the one that is trying to finish costs this long.
    sys.setswitchinterval(5e-4)
    status = run(sys.argv[1:])
    ignore_signals()
    if _has_abandoned_work():
        _leave(status)  # the interpreter would wait for abandoned work, or trip over it
    gc.freeze()
    sys.exit(status)


def _has_abandoned_work() -> bool:
    """A thread that has just handed over its result gets a moment to end."""
    others = [thread for thread in threading.enumerate() if thread.name not in (WATCHER, "MainThread")]
    until = time.monotonic() + 0.02
    while not set(others).isdisjoint(threading.enumerate()):
        if time.monotonic() > until:
            return True
        time.sleep(0.001)
    return False


def _end_on_signals(as_json: bool) -> None:
    out, err = stdout(), stderr()
    ending, begun = threading.RLock(), threading.Event()

    def end() -> None:
        """It bypasses the streams' buffers, which the command may be in the middle of writing to."""
        ending.acquire()  # for good, so that the other thread waits for the exit
        if begun.is_set():
            return
        begun.set()
        with suppress(OSError):
            if as_json and not answered.is_set() and out:
                os.write(out.fileno(), json.dumps({"error": LogicoverError("interrupted").to_dict()}).encode() + b"\n")
        with suppress(OSError):
            if err:
                os.write(err.fileno(), b"error: interrupted\n")
        _leave(Exit.INTERRUPTED)

    end_on_signals(end)


def _leave(status: int) -> NoReturn:
    sys.setswitchinterval(1e-5)
    try:
        leftovers.remove_all()
    finally:
        os._exit(status)


def run(arguments: Sequence[str]) -> int:
    as_json, started = "--json" in arguments, time.monotonic()
    import click  # only now, so that a signal is already handled while it loads

    from logicover.cli.commands import lcc
    from logicover.cli.console import Complainer
    from logicover.runtime.log import FOREWARNINGS

    answered.clear()
    Complainer.told.clear()
    FOREWARNINGS.handlers[:] = [Complainer()]
    try:
        return int(lcc.main(list(arguments), "lcc", standalone_mode=False, obj=started) or 0)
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
    if as_json and not answered.is_set():
        with suppress(UsageError):
            write(stdout(), json.dumps({"error": error.to_dict()}))
    complain("error", str(error))
    return status
