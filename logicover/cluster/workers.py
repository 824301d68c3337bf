"""The client's side: which worker gets a call, what it has been sent, and what happens when it is lost.

Calls are pinned to workers, since Dask's own placement drops spare copies of data and would send them again.
Tasks hold only bytes and functions of the standard library, so the scheduler needs no logicover.
"""

from __future__ import annotations

import operator
import pickle
import sys
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakSet

from distributed import Client, Future, KilledWorker

from logicover.cluster import parcel
from logicover.cluster.packing import pack, pack_with_code, unpack
from logicover.errors import UsageError
from logicover.runtime.run import Affinity, ClusterLost, OutOfTime, Run, Shared, WorkerLost, in_background
from logicover.syntax.limits import deep_stack

Answer = TypeVar("Answer")

_POLL_SECONDS = 0.02
_ROLL_CALL_SECONDS = 0.5
_SECONDS_FOR_A_RESTART = 5.0
_MOST_TRIES = 3
_VERSION = sys.modules["logicover"].__version__  # importing the package would bring in the layers above
# As text, since a function would not unpickle on the very workers that this is to find.
_VERSIONS = "__import__('logicover').__version__, '%d.%d' % __import__('sys').version_info[:2]"


class _AttemptLost(Exception):
    pass


@dataclass
class _Shipment:
    packed: bytes = b""
    parcels: dict[str, Future] = field(default_factory=dict)  # by worker
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass(eq=False)
class _Call:
    run: Run
    abandoned: bool = False
    task: Future | None = None


class Workers:
    """A `Cluster` on a Dask client."""

    def __init__(self, client: Client) -> None:
        self._client, self.closed = client, False
        self._threads: dict[str, int] = {}
        self._called_at = 0.0
        self._lock, self._calling = threading.Lock(), threading.Lock()
        self._busy: Counter[str] = Counter()
        self._pinned: Counter[str] = Counter()
        self._shipments: WeakKeyDictionary[Shared, _Shipment] = WeakKeyDictionary()
        self._calls: WeakSet[_Call] = WeakSet()
        if not self._present():
            address = client.scheduler.address
            raise UsageError(f"the cluster at {address} has no workers", help=f"start one with `dask worker {address}`")

    @property
    def slots(self) -> int:
        return max(1, sum(self._threads.values()))

    def close(self) -> None:
        """Cancels the tasks and frees the data. The client stays open."""
        with self._lock:
            self.closed = True
            futures = [call.task for call in self._calls if call.task]
            futures += [future for sent in self._shipments.values() for future in list(sent.parcels.values())]
            self._shipments.clear()
        for future in futures:
            future.release()

    def call(
        self,
        work: Callable[[], Answer],
        shared: Shared,
        run: Run,
        affinity: Affinity | None = None,
        overdue: Callable[[], bool] | None = None,
    ) -> Answer:
        # Any call to Dask may block for as long as the network does, so this thread makes none.
        call, ended = _Call(run), threading.Event()
        with self._lock:
            self._calls.add(call)
        pending = in_background(deep_stack()(self._until_done), work, shared, call, affinity)
        pending.add_done_callback(lambda _: ended.set())
        try:
            while not ended.wait(_POLL_SECONDS):
                if self.closed or (overdue() if overdue else run.stopped):
                    raise OutOfTime
        finally:
            call.abandoned = True
        return pending.result()

    def _until_done(self, work: Callable[[], Answer], shared: Shared, call: _Call, affinity: Affinity | None) -> Answer:
        packed = pack(work, shared.objects)
        for _ in range(_MOST_TRIES):
            worker = self._take(affinity)
            try:
                returned = self._try(worker, packed, shared, call)
            except _AttemptLost:
                self._called_at = 0.0
                continue
            finally:
                with self._lock:
                    self._busy[worker] -= 1
            answer, error = unpack(returned, shared.objects, call.run.unstoppable())
            if error is not None:
                raise error
            return answer
        raise ClusterLost(f"a task lost its worker {_MOST_TRIES} times", help="see whether workers run out of memory")

    def _take(self, affinity: Affinity | None) -> str:
        until = time.monotonic() + _SECONDS_FOR_A_RESTART
        while not (present := self._present()):
            if time.monotonic() > until:
                raise ClusterLost("the cluster has lost all its workers")
            time.sleep(_POLL_SECONDS)
        with self._lock:
            if affinity is None:
                worker = min(present, key=lambda address: self._busy[address] / present[address])
            elif affinity.worker is None:
                worker = affinity.worker = min(present, key=lambda address: self._pinned[address] / present[address])
                self._pinned[worker] += 1
            elif (worker := affinity.worker) not in present:
                raise WorkerLost
            self._busy[worker] += 1
        return worker

    def _try(self, worker: str, work: bytes, shared: Shared, call: _Call) -> bytes:
        try:
            held, run = self._parcel(shared, worker), call.run
            self._await(held, worker, call)
            limits = run.remaining, run.memory, run.threads, run.seed
            task = call.task = self._submit(worker, operator.call, held, work, *limits)
            try:
                self._await(task, worker, call)
                return task.result()
            finally:
                call.task = None
                task.release()
        except (CancelledError, KilledWorker, OSError) as error:
            time.sleep(_ROLL_CALL_SECONDS)  # for the scheduler to notice too
            raise _AttemptLost from error

    def _submit(self, worker: str, function: Callable[..., Any], *arguments: Any) -> Future:
        if self.closed:
            raise OutOfTime
        if self._client.status != "running":
            raise ClusterLost("the connection to the scheduler was lost")
        return self._client.submit(function, *arguments, key=f"logicover-{uuid.uuid4().hex}", workers=[worker])

    def _parcel(self, shared: Shared, worker: str) -> Future:
        with self._lock:
            shipment = self._shipments.setdefault(shared, _Shipment())
        with shipment.lock:
            if not shipment.packed:
                shipment.packed = pickle.dumps(parcel.Wrapped(pack_with_code(shared.objects, shared.modules)))
            if worker not in shipment.parcels:
                (sent,) = self._client.scatter([shipment.packed], workers=[worker], hash=False, direct=False, timeout=1)
                shipment.parcels[worker] = self._submit(worker, pickle.loads, sent)
            return shipment.parcels[worker]

    def _await(self, future: Future, worker: str, call: _Call) -> None:
        told = future is not call.task
        while not future.done():
            if call.abandoned or self.closed:
                raise OutOfTime
            if worker not in self._present():
                raise _AttemptLost
            if not told and call.run.cancel.is_set():
                self._client.run(parcel.stop, future.key, workers=[worker], on_error="ignore")
                told = True
            try:
                future.exception(timeout=2 * _POLL_SECONDS)
            except TimeoutError:
                continue

    def _present(self) -> dict[str, int]:
        """The threads of each worker. One that is new is first asked for its versions."""
        with self._calling:
            if time.monotonic() > self._called_at + _ROLL_CALL_SECONDS:
                try:
                    if self._client.status != "running":
                        raise ConnectionError
                    threads = self._client.nthreads()
                    new = [worker for worker in threads if worker not in self._threads]
                    replies = self._client.run(eval, _VERSIONS, {}, workers=new, on_error="return") if new else {}
                except (OSError, CancelledError) as error:
                    raise ClusterLost("the connection to the scheduler was lost") from error
                for worker, reply in replies.items():
                    if isinstance(reply, OSError):
                        del threads[worker]
                    else:
                        _require_same_versions(worker, reply)
                self._threads, self._called_at = threads, time.monotonic()
            return self._threads


def _require_same_versions(worker: str, reply: Any) -> None:
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    help = f'every worker needs Python {python} and `pip install "logicover[cluster]=={_VERSION}"`'
    if isinstance(reply, BaseException):
        raise UsageError(f"the worker at {worker} cannot import logicover: {reply}", help=help)
    for name, theirs, ours in zip(("logicover", "Python"), reply, (_VERSION, python), strict=True):
        if theirs != ours:
            raise UsageError(f"the worker at {worker} has {name} {theirs}, and this is {ours}", help=help)
