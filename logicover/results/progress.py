"""What a terminal shows during long work: a line with the stage, the best answer and the time left, or a bar."""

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
_BAR = 30  # characters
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


@contextmanager
def progress_bar(stream: TextIO, title: str, total: int) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each step, from any thread. A log gets a line for each tenth."""
    lock, done, is_terminal = threading.Lock(), -1, stream is not None and stream.isatty()

    def advance() -> None:
        nonlocal done
        with lock:
            done += 1
            text = f"{title} [{'#' * (_BAR * done // total):-<{_BAR}}] {done}/{total}"
            if is_terminal or 10 * done // total > 10 * (done - 1) // total:
                _write(stream, f"\r{text}" if is_terminal else f"{text}\n")

    advance()
    try:
        yield advance
    finally:
        _write(stream, "\n" * is_terminal)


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
        _write(self._stream, f"\r{text}{padding}")

    def wipe(self) -> None:
        if self._width:
            _write(self._stream, f"\r{' ' * (self._width + 2)}\r")  # two more for the ^C that a terminal echoes

    def _columns(self) -> int:
        """A line that wraps cannot be drawn over."""
        with suppress(OSError, ValueError):
            return os.get_terminal_size(self._stream.fileno()).columns or 80
        return shutil.get_terminal_size().columns


def _write(stream: TextIO, text: str) -> None:
    with suppress(AttributeError, OSError, ValueError):  # a closed terminal must not end the run
        stream.write(text)
        stream.flush()


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
