"""Keeps compiled kernels on disk, whatever state the disk is in and whoever else is writing there.

Numba's own store raises on a damaged file or a full disk, and two processes can tangle its shared index. Here each
compiled form has one file, with a checksum, that is written under another name and renamed.
"""

from __future__ import annotations

import hashlib
import os
import pickle
import stat
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import config, serialize

from logicover.runtime.leftovers import drafting

_CHECKSUM_BYTES = 32


def enable(dispatcher: Any) -> None:
    """With no folder to write in, the kernel is compiled anew by each process."""
    if not hasattr(dispatcher, "enable_caching"):  # NUMBA_DISABLE_JIT leaves a plain function
        return
    try:
        dispatcher.enable_caching()
    except (RuntimeError, OSError):
        with suppress(RuntimeError, OSError):
            _enable_in(_private_folder(), dispatcher)
    with suppress(AttributeError):  # no cache, or a Numba that is laid out differently and keeps its own store
        cache = dispatcher._cache
        stem = Path(cache.cache_path, cache._impl.filename_base)
        cache._cache_file = _Files(stem, repr((numba.__version__, cache._impl.locator.get_source_stamp())))
        cache._guard_against_spurious_io_errors = lambda: suppress(OSError)


def _enable_in(folder: Path, dispatcher: Any) -> None:
    settings: Any = config
    usual, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
    try:
        dispatcher.enable_caching()
    finally:
        settings.CACHE_DIR = usual


def _private_folder() -> Path:
    """A cached kernel is code, so in a shared place nobody else may have been able to write it."""
    if not hasattr(os, "getuid"):
        raise PermissionError
    folder = Path(tempfile.gettempdir(), f"logicover-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError
    return folder


class _Files:
    """The checksum also covers the `version`, so a stale file is passed over and replaced like a damaged one."""

    def __init__(self, stem: Path, version: str) -> None:
        self._stem, self._version = stem, version

    def load(self, key: Any) -> Any:
        with suppress(Exception):
            content = self._path(key).read_bytes()
            if content[:_CHECKSUM_BYTES] == self._checksum(content[_CHECKSUM_BYTES:]):
                stored_key, data = pickle.loads(content[_CHECKSUM_BYTES:])
                return data if stored_key == key else None
        return None

    def save(self, key: Any, data: Any) -> None:
        path, content = self._path(key), serialize.dumps((key, data))
        draft = path.with_name(f"{uuid.uuid4().hex}.partial")
        with drafting(draft):
            try:
                draft.write_bytes(self._checksum(content) + content)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def flush(self) -> None:
        """There is no index to clear."""

    def _path(self, key: Any) -> Path:
        signature, machine, _ = key
        return Path(f"{self._stem}.{hashlib.sha256(repr((signature, machine)).encode()).hexdigest()[:16]}.kernel")

    def _checksum(self, content: bytes) -> bytes:
        return hashlib.sha256(self._version.encode() + content).digest()
