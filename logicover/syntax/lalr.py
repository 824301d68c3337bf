"""The Lark parser. Its table takes far longer to build than to load, so it is kept in the user's cache folder."""

from __future__ import annotations

import hashlib
import os
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import lark

from logicover.runtime.folders import user_cache

_OPTIONS: dict[str, Any] = {
    "parser": "lalr",
    "lexer": "basic",  # the contextual lexer would read `index` as `in dex` where only `in` fits
    "start": ["spec", "formula"],
    "keep_all_tokens": True,
    "propagate_positions": True,
}


def grammar_text() -> str:
    return resources.files("logicover.grammar").joinpath("logicover.lark").read_text(encoding="utf-8")


def build_parser(*, strict: bool = False) -> lark.Lark:
    return lark.Lark(grammar_text(), strict=strict, **_OPTIONS)


@cache
def load_parser() -> lark.Lark:
    # The cache only saves time: whatever is wrong with the folder or the file, the table can be built again.
    with suppress(Exception), _cache_path().open("rb") as file:
        return lark.Lark.load(file)
    parser = build_parser()
    with suppress(OSError, RuntimeError):
        _save(parser, _cache_path())
    return parser


def _cache_path() -> Path:
    """Raises a RuntimeError for a user with no home folder."""
    inputs = repr((grammar_text(), _OPTIONS, lark.__version__, sys.version_info[:2]))
    return user_cache() / f"parser-{hashlib.sha256(inputs.encode()).hexdigest()[:16]}.pickle"


def _save(parser: lark.Lark, path: Path) -> None:
    """Write under another name and rename, so that a run racing this one reads the whole file or none."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=path.parent, suffix=".partial")
    try:
        with os.fdopen(descriptor, "wb") as file:
            parser.save(file)
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)
