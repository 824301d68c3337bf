"""The child's side of an isolated session; isolated.py describes the messages."""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
import time
from queue import SimpleQueue
from typing import IO, Any

from logicover.backends.linear import Solution, Status
from logicover.runtime.run import Run


def serve() -> None:
    """Obey the parent until it goes."""
    requests, replies = _take_standard_streams()
    commands: SimpleQueue[tuple[str, tuple[Any, ...], threading.Event]] = SimpleQueue()
    threading.Thread(target=_receive, args=(requests, commands), daemon=True).start()
    threading.Thread(target=_outlive_no_parent, args=(os.getppid(),), daemon=True).start()

    def reply(message: object) -> None:
        pickle.dump(message, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()

    _, (opener, model), _ = commands.get()
    session = opener(model)
    while True:
        command, arguments, cancel = commands.get()
        if command != "solve":
            getattr(session, command)(*arguments)
            continue
        request, deadline, seed = arguments  # all processes share the monotonic clock
        run = Run(deadline, threads=1, seed=seed, cancel=cancel)
        try:
            solution = session.solve(request, run, lambda values, bound: reply((values, bound)))
        except Exception as error:
            solution = Solution(Status.FAILED, note=f"the solver failed: {error!r}")
        reply(solution)


def _take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes out of the way of whatever a solver reads or prints."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    return requests, replies


def _receive(requests: IO[bytes], commands: SimpleQueue[tuple[str, tuple[Any, ...], threading.Event]]) -> None:
    cancel = threading.Event()
    try:
        while True:
            command, arguments = pickle.load(requests)
            if command == "cancel":
                cancel.set()
            else:
                cancel = threading.Event()
                commands.put((command, arguments, cancel))
    finally:
        _die()


def _outlive_no_parent(parent: int) -> None:
    """The end of the pipe is no proof against a fork of the parent that holds it open."""
    while os.getppid() == parent:
        time.sleep(0.5)
    _die()


def _die() -> None:
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)
