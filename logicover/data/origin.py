"""Where a value came from, in the words that messages use."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np


def _numbered_row(row: int) -> str:
    return f"row {row + 1}"


@dataclass(frozen=True)
class Origin:
    label: str  # "wells.csv", "`y` of data.npz", "column `depth` of wells.csv"
    file: str | None = None
    locate: Callable[[int], str] = _numbered_row

    @classmethod
    def of_file(cls, file: str) -> Origin:
        return cls(file, file)

    @property
    def source(self) -> str:
        return Path(self.file).name if self.file else "memory"

    def member(self, name: str) -> Origin:
        return replace(self, label=f"`{name}` of {self.label}" if self.file else f"`{name}`")

    def column(self, name: str) -> Origin:
        return self.part(f"column `{name}`" if name else "the unnamed column")

    def part(self, description: str) -> Origin:
        return replace(self, label=f"{description} of {self.label}")

    def indexed(self, shape: tuple[int, ...]) -> Origin:
        """For the entries of an array, in row-major order."""
        return replace(self, locate=lambda row: f"index {[int(i) for i in np.unravel_index(row, shape)]}")

    def place(self, row: int) -> str:
        return f"{self.label}, {self.locate(int(row))}"


def quoted(value: object) -> str:
    """A cell or an id as a message shows it."""
    text = str(value)
    return json.dumps(text if len(text) <= 80 else text[:77] + "…", ensure_ascii=False)


def listed(names: Iterable[str], limit: int = 12) -> str:
    shown = [f"`{name}`" for name in names]
    return ", ".join(shown[:limit]) + (f" and {len(shown) - limit} more" if len(shown) > limit else "")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun if count == 1 else plural(noun)}"


def plural(noun: str) -> str:
    return "vertices" if noun == "vertex" else f"{noun}s"
