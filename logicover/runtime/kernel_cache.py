"""Keeps compiled kernels on disk, whatever state the disk is in and whoever else is writing there.

Numba's own store raises on a damaged file or a full disk, ignores a folder that it cannot write, goes by the times of
files, which a container image changes, and has an index that two processes can tangle. Here each compiled form has one
file, with a checksum, that is written under another name and renamed.
"""

from __future__ import annotations

import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target

from logicover.runtime.folders import private_temporary, user_cache
from logicover.runtime.leftovers import drafting

_CHECKSUM_BYTES = 32


class KernelCache(NullCache):
    """The checksum also covers the `version`, so a stale file is passed over and replaced like a damaged one."""

    def __init__(self, function: Callable[..., Any], version: bytes) -> None:
        self._name, self._version = f"{function.__module__}.{function.__name__}", version + numba.__version__.encode()
        self._source = Path(function.__code__.co_filename)

    def holds(self, signature: Any) -> bool:
        return self._read(signature) is not None

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        content = self._read(signature)
        return None if content is None else CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """In the first folder that takes it. With none, each process compiles anew."""
        content = serialize.dumps(compiled._reduce())
        for path in self._paths(signature):
            draft = path.with_name(f"{uuid.uuid4().hex}.partial")
            with drafting(draft), suppress(OSError):
                try:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    draft.write_bytes(self._checksum(content) + content)
                    draft.replace(path)
                    return
                finally:
                    draft.unlink(missing_ok=True)

    def _read(self, signature: Any) -> bytes | None:
        for path in self._paths(signature):
            with suppress(OSError):
                stored = path.read_bytes()
                if stored[:_CHECKSUM_BYTES] == self._checksum(stored[_CHECKSUM_BYTES:]):
                    return stored[_CHECKSUM_BYTES:]
        return None

    def _paths(self, signature: Any) -> Iterator[Path]:
        form = repr((signature, cpu_target.target_context.codegen().magic_tuple(), sys.implementation.cache_tag))
        name = f"{self._name}.{hashlib.sha256(form.encode()).hexdigest()[:16]}.kernel"
        configured = os.environ.get("NUMBA_CACHE_DIR")
        # A folder that the user names stands in for the usual two, so that an empty one means an empty cache.
        usual = lambda: self._source.with_name("__pycache__"), user_cache
        for folder in *([lambda: Path(configured, "logicover")] if configured else usual), private_temporary:
            with suppress(RuntimeError, OSError):
                yield folder() / name

    def _checksum(self, content: bytes) -> bytes:
        return hashlib.sha256(self._version + content).digest()
