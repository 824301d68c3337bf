"""Libraries that only some formats need."""

from __future__ import annotations

import importlib
import warnings
from typing import Any

from logicover.errors import UsageError


def import_extra(module: str, extra: str, purpose: str, file: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return importlib.import_module(module)
    except ImportError:
        hint = f"install it with `pip install 'logicover[{extra}]'`"
        raise UsageError(f"reading {purpose} needs {module}, which is not installed", file=file, help=hint) from None
