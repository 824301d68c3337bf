"""A session in a child process, which can be killed when its solver will not stop.

The parent sends pickled pairs: ("open", (opener, model)), an edit's name with its arguments, ("solve", (request,
deadline, seed)) and ("cancel", ()). The child answers a solve with any number of (values, bound), then a Solution.
"""

from __future__ import annotations

import contextlib
import math
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import IO, Any

import numpy as np
import psutil
from scipy.sparse import csr_array

from logicover.backends.linear import LinearModel, Request, Solution, Status
from logicover.backends.session import Listener, Session
from logicover.runtime.leftovers import drafts
from logicover.runtime.run import Run, gigabytes

_GRACE_SECONDS = 0.2
_POLL_SECONDS = 0.02
_WEIGHING_SECONDS = 0.1
_BYTES_OF_THE_PARENT = 200e6
_PARENTS_BYTES_AN_ENTRY = 30
_LEAST_ROOM = 300e6
_BOOTSTRAP = "import sys; sys.path[:] = sys.argv[1:]; from logicover.backends.worker import serve; serve()"


class IsolatedSession(Session):
    """The child starts at the first solve, and again after one that killed it. `opener` must be picklable."""

    def __init__(self, model: LinearModel, opener: Callable[[LinearModel], Session], uses_files: bool = False) -> None:
        super().__init__(model)
        self._uses_files = uses_files
        self._opener = opener
        self._child: _Child | None = None

    @property
    def pid(self) -> int | None:
        return self._child.process.pid if self._child else None

    def load(self, model: LinearModel) -> None:
        super().load(model)
        self._send("load", model)

    def add_rows(self, A: csr_array, lower: np.ndarray, upper: np.ndarray) -> None:
        super().add_rows(A, lower, upper)
        self._send("add_rows", A, lower, upper)

    def add_columns(
        self, A: csr_array, cost: np.ndarray, lower: np.ndarray, upper: np.ndarray, integer: np.ndarray
    ) -> None:
        super().add_columns(A, cost, lower, upper, integer)
        self._send("add_columns", A, cost, lower, upper, integer)

    def set_costs(self, cost: np.ndarray) -> None:
        super().set_costs(cost)
        self._send("set_costs", cost)

    def set_bounds(self, lower: np.ndarray, upper: np.ndarray) -> None:
        super().set_bounds(lower, upper)
        self._send("set_bounds", lower, upper)

    def close(self) -> None:
        if self._child:
            self._child.kill()
            self._child = None

    def _send(self, command: str, *arguments: Any) -> None:
        if self._child:
            self._child.outbox.put(pickle.dumps((command, arguments), pickle.HIGHEST_PROTOCOL))

    def _solve(self, request: Request, run: Run, listener: Listener) -> Solution:
        if not self._child:
            try:
                self._child = _Child(self._uses_files)
            except OSError as error:
                return Solution(Status.FAILED, note=f"the solver's process could not start: {error}")
            self._send("open", self._opener, self.model)
        self._send("solve", request, run.deadline, run.seed)
        try:
            return self._follow(self._child, run, listener)
        except BaseException:  # the child is still solving, and its answer would be taken for the next one's
            self.close()
            raise

    def _follow(self, child: _Child, run: Run, listener: Listener) -> Solution:
        values, bound, kill_at = None, -math.inf, math.inf
        room = max(run.memory - _BYTES_OF_THE_PARENT - _PARENTS_BYTES_AN_ENTRY * self.model.A.nnz, _LEAST_ROOM)
        while time.monotonic() < kill_at:
            if child.resident_bytes() > room:
                self.close()
                run.failures.append(
                    note := f"the solver was stopped on taking over {gigabytes(room)}: raise `--memory`"
                )
                return Solution(Status.FAILED, values, bound=bound, note=note)
            if run.stopped and kill_at == math.inf:
                kill_at = time.monotonic() + _GRACE_SECONDS
                if run.cancel.is_set():
                    self._send("cancel")
            try:
                message = child.inbox.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            if message is None:
                self.close()
                run.failures.append(note := _obituary(child.process.returncode))
                return Solution(Status.FAILED, values, bound=bound, note=note)
            if isinstance(message, Solution):
                best = values if message.values is None else message.values
                return replace(message, values=best, bound=max(bound, message.bound))
            listener(*message)
            values, bound = values if message[0] is None else message[0], max(bound, message[1])
        self.close()
        return Solution(Status.of_stopped(run), values, bound=bound)


class _Child:
    """A process behind two queues, so that a full or silent pipe never holds the caller past its deadline."""

    def __init__(self, uses_files: bool) -> None:
        scratch = _scratch_folder() if uses_files else None
        self.process = subprocess.Popen(
            [sys.executable, "-c", _BOOTSTRAP, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is the parent's to handle
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"} | ({"TMPDIR": scratch} if scratch else {}),
        )
        self.outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self.inbox: SimpleQueue[Any] = SimpleQueue()  # ends with None
        threading.Thread(target=_write, args=(self.outbox, self.process.stdin), daemon=True).start()
        threading.Thread(target=_read, args=(self.process.stdout, self.inbox), daemon=True).start()
        self.kill = weakref.finalize(self, _kill, self.process, self.outbox, scratch)
        self._weighed_at, self._runs_programs = time.monotonic(), uses_files

    def resident_bytes(self) -> int:
        """With any solver that it runs as a program; or 0 if it has only just been weighed."""
        if time.monotonic() > self._weighed_at + _WEIGHING_SECONDS:
            self._weighed_at = time.monotonic()
            with contextlib.suppress(psutil.Error):
                own = psutil.Process(self.process.pid)
                family = [own, *(own.children(recursive=True) if self._runs_programs else ())]
                return sum(member.memory_info().rss for member in family)
        return 0


def _scratch_folder() -> str | None:
    """For the files through which Pyomo talks to a solver, which a child that is killed cannot remove."""
    try:
        folder = tempfile.mkdtemp(prefix="logicover-solver-")
    except OSError:
        return None
    drafts.add(folder)
    return folder


def _write(outbox: SimpleQueue[bytes | None], pipe: IO[bytes]) -> None:
    with contextlib.suppress(OSError), pipe:
        while (message := outbox.get()) is not None:
            pipe.write(message)
            pipe.flush()


def _read(pipe: IO[bytes], inbox: SimpleQueue[Any]) -> None:
    try:
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError), pipe:
            while True:
                inbox.put(pickle.load(pipe))
    finally:
        inbox.put(None)


def _kill(process: subprocess.Popen[bytes], outbox: SimpleQueue[bytes | None], scratch: str | None) -> None:
    if hasattr(os, "killpg"):  # the group holds any solver that Pyomo runs as a program
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
    outbox.put(None)
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)
        drafts.discard(scratch)


def _obituary(code: int) -> str:
    cause = f"signal {-code}" if code < 0 else f"exit code {code}"
    return f"the solver's process died ({cause}); it may have run out of memory"
