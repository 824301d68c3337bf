"""What a point of a sweep takes to a worker that sees none of the user's files, and what it brings back."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

from logicover.data.text import Carried
from logicover.driver.answer import Answer
from logicover.driver.record import Record
from logicover.driver.solve_options import Several


def modules_beside(plugin: str | os.PathLike[str] | None) -> list[ModuleType]:
    """The modules and packages that a plugin may have imported from its own folder."""
    if plugin is None:
        return []
    folder = os.path.dirname(os.path.abspath(plugin))

    def is_beside(name: str, module: ModuleType) -> bool:
        files = os.path.join(folder, f"{name}.py"), os.path.join(folder, name, "__init__.py")
        return name != "logicover" and getattr(module, "__file__", None) in files

    return [module for name, module in list(sys.modules.items()) if "." not in name and is_beside(name, module)]


def with_files_read(options: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of a solve, in which each file's name carries its text."""
    read = {name: _carried(options[name]) for name in ("keep", "drop") if name in options}
    for name in "start", "prefer":
        if isinstance(answer := options.get(name), str | os.PathLike):
            read[name] = Carried.of(answer)
    return {**options, **read}


def _carried(given: Any) -> Any:
    if isinstance(given, Several):
        return Several(tuple((name, _carried(value)) for name, value in given.items))
    if isinstance(given, Mapping) and "selected" not in given:
        return {name: _carried(value) for name, value in given.items()}
    return Carried.of(given) if isinstance(given, str | os.PathLike) else given


@dataclass(frozen=True)
class PackedRecord:
    """A record whose answers survive pickling, as an `Answer` itself does not."""

    record: Record
    answers: dict[str, tuple[type[Answer], dict[str, Any]]]

    @classmethod
    def of(cls, record: Record) -> PackedRecord:
        answers = {"answer": record.answer, "all_allowed": record.all_allowed}
        return cls(record, {name: (type(answer), _state(answer)) for name, answer in answers.items() if answer})

    def unpacked(self) -> Record:
        answers: dict[str, Any] = {}
        for name, (kind, state) in self.answers.items():
            answers[name] = kind.__new__(kind)
            vars(answers[name]).update(state)
        return replace(self.record, **answers)


def _state(answer: Answer) -> dict[str, Any]:
    """A mixture's store has caches that go by the addresses of objects, which mean nothing in another process."""
    state = dict(vars(answer))
    if "problem" in state:
        state["problem"] = state["problem"].apart()
    return state
