"""The `lcc` command."""

from logicover.cli.entry import main

__all__ = ["main"]
