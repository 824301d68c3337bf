"""From the option `cluster` to a run that has one."""

from __future__ import annotations

import logging
import re
import sys
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from logicover.errors import LogicoverError, UsageError, missing_extra
from logicover.runtime.run import Run, in_background

_ADDRESS = re.compile(r"(?:(?:tcp|tls|wss?)://)?(?:[\w.-]+|\[[0-9a-fA-F:.]+\]):([0-9]{1,5})")
_SECONDS_TO_CONNECT = 3.0
_SECONDS_TO_GREET = 10.0  # the workers may be busy
_SECONDS_PAST_THE_LIMIT = 1.0
_SECONDS_TO_CLOSE = 0.2
_HELP = "give the address that `dask scheduler` prints, as in `tcp://10.0.0.5:8786`"


@contextmanager
def connected(run: Run, cluster: Any) -> Iterator[Run]:
    """`cluster` is None, a scheduler's address, or a `distributed.Client`, which is left open."""
    if cluster is None:
        yield run
        return
    address = _address_of(cluster)
    with missing_extra("cluster", "a cluster"):
        from logicover.cluster.workers import Workers
    with ExitStack() as stack:
        client = stack.enter_context(_own_client(address, run)) if isinstance(cluster, str) else cluster
        workers = client and _awaited(in_background(Workers, client), address, _SECONDS_TO_GREET, run)
        if workers:
            stack.callback(workers.close)
        yield replace(run, cluster=workers)


def _address_of(cluster: Any) -> str:
    if isinstance(cluster, str):
        if not (match := _ADDRESS.fullmatch(cluster)) or not 0 < int(match[1]) < 1 << 16:
            raise UsageError(f"{cluster!r} is not the address of a scheduler", help=_HELP)
        return cluster
    if not isinstance(cluster, getattr(sys.modules.get("distributed"), "Client", ())):
        raise UsageError(f"`cluster` must be an address or a distributed.Client, not {cluster!r:.60}")
    client: Any = cluster
    if client.status != "running" or client.asynchronous:
        raise UsageError("the client given as `cluster` must be open, and not asynchronous")
    return client.scheduler.address


@contextmanager
def _own_client(address: str, run: Run) -> Iterator[Any]:
    from distributed import Client
    from distributed.versions import VersionMismatchWarning

    # What matters of Dask's logging reaches the user as an error of ours.
    names = [name for name in list(logging.root.manager.loggerDict) if name.partition(".")[0] == "distributed"]
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)

    def close() -> None:
        try:
            if not opening.exception():
                opening.result().close()
        finally:
            for logger, level in levels.items():
                logger.setLevel(level)

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", VersionMismatchWarning)
            opening = in_background(lambda: Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False))
            client = _awaited(opening, address, _SECONDS_TO_CONNECT + 0.5, run)
        yield client
    finally:
        wait([in_background(close)], _SECONDS_TO_CLOSE)


def _awaited(pending: Future[Any], address: str, seconds: float, run: Run) -> Any:
    """None if the run is cancelled first. It then ends at once, as any other does."""
    until = time.monotonic() + min(seconds, run.remaining + _SECONDS_PAST_THE_LIMIT)
    while not wait([pending], 0.02).done:
        if run.cancel.is_set():
            return None
        if time.monotonic() > until:
            raise UsageError(f"no scheduler answers at {address}", help=_HELP)
    try:
        return pending.result()
    except LogicoverError:
        raise
    except Exception as error:
        reason = "" if isinstance(error, OSError) else f": {error}"
        raise UsageError(f"no scheduler answers at {address}{reason}", help=_HELP) from error
