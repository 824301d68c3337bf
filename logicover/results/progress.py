"""One line on a terminal that follows a run: the stage, the best answer, the bound and the time left."""

from __future__ import annotations

import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TextIO

from logicover.runtime.run import Progress

_TICK = 0.25  # seconds; a run that is shorter shows nothing
_STAGES = {"load": "reading", "compile": "compiling", "solve": "solving", "verify": "verifying"}


@contextmanager
def progress_line(stream: TextIO, time_limit: float | None) -> Iterator[Callable[[Progress], None]]:
    """The listener only takes note, so it costs a solver nothing. The line is wiped at the end."""
    line, done = _Line(stream, time_limit), threading.Event()

    def tick() -> None:
        while not done.wait(_TICK):
            line.draw()

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield line.hear
    finally:
        done.set()
        ticker.join()
        line.wipe()


class _Line:
    def __init__(self, stream: TextIO, time_limit: float | None) -> None:
        self._stream, self._limit, self._started = stream, time_limit, time.monotonic()
        self._latest, self._width = Progress("load"), 0
        self._is_styled = stream.isatty() and not os.environ.get("NO_COLOR")

    def hear(self, news: Progress) -> None:
        has_figures = news.objective is not None or news.bound is not None
        self._latest = news if has_figures else replace(self._latest, stage=news.stage)

    def draw(self) -> None:
        news, elapsed = self._latest, time.monotonic() - self._started
        stage = (f"{news.aside}: " if news.aside else "") + _STAGES.get(news.stage, news.stage)
        figures = [f"{name} {v:.8g}" for name, v in (("best", news.objective), ("bound", news.bound)) if v is not None]
        is_timed = self._limit is not None and self._limit < float("inf")
        clock = f"{_clock(max(0, (self._limit or 0) - elapsed))} left" if is_timed else _clock(elapsed)
        text = "  ".join([stage, *figures, clock])[: self._columns() - 1]
        padding, self._width = " " * (self._width - len(text)), len(text)
        if self._is_styled:
            text = f"\x1b[1;36m{text[: len(stage)]}\x1b[0m{text[len(stage) :]}"
        self._write(f"\r{text}{padding}")

    def wipe(self) -> None:
        if self._width:
            self._write(f"\r{' ' * (self._width + 2)}\r")  # two more for the ^C that a terminal echoes

    def _columns(self) -> int:
        """A line that wraps cannot be drawn over."""
        with suppress(OSError, ValueError):
            return os.get_terminal_size(self._stream.fileno()).columns or 80
        return shutil.get_terminal_size().columns

    def _write(self, text: str) -> None:
        with suppress(OSError, ValueError):  # a closed terminal must not end the run
            self._stream.write(text)
            self._stream.flush()


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
