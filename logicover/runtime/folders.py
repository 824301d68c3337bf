"""The folders that caches are kept in."""

from __future__ import annotations

import os
import stat
import tempfile
from pathlib import Path


def user_cache() -> Path:
    """Raises a RuntimeError for a user with no home folder."""
    configured = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (configured if configured.is_absolute() else Path.home() / ".cache") / "logicover"


def private_temporary() -> Path:
    """A cache holds code, so in a shared place nobody else may have been able to write it. Raises an OSError if so."""
    if not hasattr(os, "getuid"):
        raise PermissionError
    folder = Path(tempfile.gettempdir(), f"logicover-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError
    return folder
