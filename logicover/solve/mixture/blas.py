"""Keeps BLAS to one thread, so that `Run.map` alone decides what runs in parallel.

NumPy and SciPy each have a pool whose threads spin while idle. Between the many small products of a mixture they
starve each other, and on a busy machine that costs a factor of ten.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock, _limit, _users = threading.Lock(), ExitStack(), 0
_controller = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, and the points of a sweep overlap, so the last one out lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
