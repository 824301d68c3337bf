"""The worker's side: shared objects, and the calls that are made on them."""

from __future__ import annotations

import threading
import time
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from distributed import get_worker

from logicover.cluster.packing import pack, unpack
from logicover.errors import InternalError, UsageError
from logicover.runtime.run import Run
from logicover.syntax.limits import deep_stack

_asked_to_stop: deque[str] = deque(maxlen=4096)  # the keys of tasks, which may not have begun yet


class Wrapped(NamedTuple):
    """Unpickles as a `Parcel`."""

    packed: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self.packed,)


class Parcel:
    """Dask holds it as the result of a task, and so frees it when the client lets go or dies."""

    def __init__(self, packed: bytes) -> None:
        self._packed, self._lock = packed, threading.Lock()
        self._held: tuple[Any, ...] = ()

    def __call__(self, work: bytes, seconds: float, memory: float, threads: int, seed: int) -> bytes:
        """The packed answer and error. An error is returned, so that Dask neither logs nor rewraps it.

        The deadline comes as a span, since no two machines share a clock.
        """
        run = Run(time.monotonic() + seconds, memory, threads, seed, _Cancel())
        with deep_stack(), np.errstate(all="ignore"):
            try:
                held = self._open()
                return pack((unpack(work, held, run)(), None), held)
            except BaseException as error:
                return _packed_error(error)

    def _open(self) -> tuple[Any, ...]:
        with self._lock:
            if self._packed:
                try:
                    self._held, self._packed = unpack(self._packed, (), Run()), b""
                except ImportError as error:
                    help = "install what the data and the externs need on every worker"
                    raise UsageError(f"a worker of the cluster cannot import `{error.name}`", help=help) from None
            return self._held


def _packed_error(error: BaseException) -> bytes:
    try:
        unpack(packed := pack((None, error)), (), Run())
    except Exception:
        return pack((None, InternalError(f"{type(error).__name__}: {error}")))
    return packed


def stop(key: str) -> None:
    """Have a task end with its best so far."""
    _asked_to_stop.append(key)


class _Cancel(threading.Event):
    """Dask cannot stop a thread. It only marks a task that nobody waits for, as when the client has gone."""

    def __init__(self) -> None:
        super().__init__()
        worker = get_worker()
        self._key = worker.get_current_task()
        self._task = worker.state.tasks[self._key]

    def is_set(self) -> bool:
        return super().is_set() or self._task.state == "cancelled" or self._key in _asked_to_stop
