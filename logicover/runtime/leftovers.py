"""What must not outlive a process that ends without unwinding its threads: drafts and child processes."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

drafts: set[str | os.PathLike[str]] = set()
"""Files and folders that are deleted then."""


@contextmanager
def drafting(path: str | os.PathLike[str]) -> Iterator[None]:
    drafts.add(path)
    try:
        yield
    finally:
        drafts.discard(path)


def remove_all() -> None:
    """Only for the process's owner: it kills every descendant, such as those that a plugin started."""
    _kill_descendants()
    for path in drafts.copy():
        if os.path.isdir(path):
            import shutil

            shutil.rmtree(path, ignore_errors=True)
        else:
            with suppress(OSError):
                os.unlink(path)


def _kill_descendants() -> None:
    import psutil

    with suppress(psutil.Error):
        descendants = psutil.Process().children(recursive=True)
        for process in descendants:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(descendants, timeout=0.2)
