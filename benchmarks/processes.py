"""Runs a command under a hard limit, and measures its time and memory."""

import subprocess
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

SAMPLE_SECONDS = 0.05


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int
    status: int | None  # None if it was killed


def supervise(process, limit, watch_memory=False):
    """Waits for a process that has just started its work. At the limit it is killed, with its descendants."""
    started, peak = time.monotonic(), 0
    try:
        while (left := limit - (time.monotonic() - started)) > 0:
            if watch_memory:
                peak = max(peak, resident_bytes(process))
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(min(left, SAMPLE_SECONDS) if watch_memory else left)
                return Usage(time.monotonic() - started, peak, status)
        return Usage(time.monotonic() - started, peak, None)
    finally:
        if process.poll() is None:
            for member in tree(process):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()


def tree(process):
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(process.pid)
        return [root, *root.children(recursive=True)]
    return []


def resident_bytes(process):
    total = 0
    for member in tree(process):
        with suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss
    return total
