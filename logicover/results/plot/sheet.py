"""The page that every picture shares: a heading, panels, a legend beside them, and text that stays text."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, fontManager, get_font
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import Formatter

from logicover.results.plot.palette import FAINT, GREY, INK, MUTED
from logicover.results.words import printable

DPI = 150

# In inches.
_LEFT, _RIGHT, _BOTTOM, _BETWEEN = 1.0, 2.5, 0.7, 0.5
_TITLE, _NOTE, _LEGEND_LINE = 0.55, 0.19, 0.215
_DIGIT = 0.075  # the width of a character of a tick or a note

_LEGEND_WIDTH, _MOST_BRIEF = 28, 7  # characters
_FONT = "DejaVu Sans"
_WIDE_FONTS = re.compile(
    r"Noto Sans( CJK .*| [A-Z][a-z]+)?|Arial Unicode MS|PingFang SC|Hiragino Sans|Microsoft YaHei|Yu Gothic|"
    r"Malgun Gothic|Nirmala UI|WenQuanYi .*|Droid Sans Fallback"
)
_LAST_RESORT = "Last Resort High-Efficiency"  # a box for any letter; Matplotlib warns of it unless it is asked for

Entry = tuple[Artist, str]


class Sheet:
    """It is laid out in inches, since a layout engine would draw everything twice."""

    def __init__(self, width: float, height: float, rows: int = 1, columns: int = 1) -> None:
        """The size is that of one panel."""
        self.figure = Figure(dpi=DPI, facecolor="white")
        self.figure.set_layout_engine("none")
        self.width, self.height, self._rows, self._columns = width, height, rows, columns
        self.entries: list[Entry] = []
        self.notes: list[str] = []
        self._panels: list[Axes] = []

    def panel(self, like: Axes | None = None) -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1), facecolor="white", axisbelow=True, sharex=like, sharey=like)
        axes.grid(color=FAINT, linewidth=0.6)
        axes.tick_params(color=GREY, labelcolor=MUTED, labelsize=9, length=3)
        for side, spine in axes.spines.items():
            spine.set(color=GREY, linewidth=0.8, visible=side in ("left", "bottom"))
        for axis in axes.xaxis, axes.yaxis:
            axis.label.set(color=INK, fontsize=10)
        self._panels.append(axes)
        return axes

    def key(self, label: str, **style: Any) -> None:
        """A line of the legend. With no style it is a heading."""
        self.entries.append((Line2D([], [], **{"linestyle": "none", **style}), label))

    def finished(self, title: str) -> Figure:
        ticks = max((len(label.get_text()) for label in self._panels[0].get_yticklabels()), default=0)
        left = max(_LEFT, 0.5 + _DIGIT * ticks) if self._panels[0].axison else _BETWEEN
        across = self._columns * (self.width + _BETWEEN) - _BETWEEN
        down = self._rows * (self.height + _BETWEEN) - _BETWEEN
        width = max(left + across + (_RIGHT if self.entries else _BETWEEN), 8.0)
        notes = [line for note in self.notes for line in _wrapped(note, int((width - left) / _DIGIT), 3)]
        labels = ["\n".join(_wrapped(label, _LEGEND_WIDTH, 3)) for _, label in self.entries]
        top = _TITLE + _NOTE * len(notes) + (0.35 if len(self._panels) > 1 else 0.15)
        height = top + max(down + _BOTTOM, _LEGEND_LINE * sum(label.count("\n") + 1 for label in labels) + 0.2)
        figure = self.figure
        figure.set_size_inches(width, height)

        def at(x: float, below_the_top: float) -> tuple[float, float]:
            return x / width, 1 - below_the_top / height

        for number, axes in enumerate(self._panels):
            row, column = divmod(number, self._columns)
            corner = at(left + column * (self.width + _BETWEEN), top + row * (self.height + _BETWEEN) + self.height)
            axes.set_position((*corner, self.width / width, self.height / height))
        (x, y), size = at(left, 0.25), min(13.0, (width - left) * 105 / max(len(title), 1))
        figure.suptitle(title, x=x, y=y, ha="left", size=size, weight="bold", color=INK)
        figure.text(*at(left, _TITLE), "\n".join(notes), va="top", size=9, color=MUTED, linespacing=1.45)
        if labels:
            self._add_legend(labels, at(left + across + 0.12, top))
        _keep_as_text(figure)
        return figure

    def _add_legend(self, labels: list[str], corner: tuple[float, float]) -> None:
        """A label that begins with `_` would be dropped, so the labels go in afterwards."""
        legend = self.figure.legend(
            [handle for handle, _ in self.entries],
            ["label"] * len(labels),
            loc="upper left",
            bbox_to_anchor=corner,
            borderaxespad=0,
            frameon=False,
            fontsize=9,
            labelcolor=INK,
            handlelength=1.5,
            handletextpad=0.6,
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)


def _keep_as_text(figure: Figure) -> None:
    """Matplotlib complains of a letter that its font lacks, and of a font that lacks the weight."""
    for text in figure.findobj(Text):
        text.set(parse_math=False, usetex=False, fontfamily=_FONT)
        if not text.get_text().isascii():
            font = get_font(findfont(text.get_fontproperties()))
            if not all(font.get_char_index(ord(letter)) for letter in text.get_text().replace("\n", "")):
                regular = {entry.name for entry in fontManager.ttflist if entry.weight == 400}
                families = [_FONT, *sorted(filter(_WIDE_FONTS.fullmatch, regular)), _LAST_RESORT]
                text.set(fontfamily=families, fontweight="normal")


def _wrapped(text: str, width: int, most: int) -> list[str]:
    return textwrap.wrap(short(text, width * most), width, max_lines=most, placeholder="…")


def short(text: str, most: int = 24) -> str:
    """On one line."""
    text = printable(text[: most + 1]).replace("\n", " ")
    return text if len(text) <= most else f"{text[: most - 1]}…"


def figures(value: float, digits: int = 7) -> str:
    """Whole numbers in full, and with separators."""
    if 10**digits <= abs(value) < 1e16:
        return f"{value:,.0f}".replace("-", "−")
    return re.sub("^-", "−", f"{value + 0.0:,.{digits}g}")


class _Plain(Formatter):
    """Ticks in full, with no offset or power of ten in a corner."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return figures(x)

    def format_ticks(self, values: list[float]) -> list[str]:
        largest = max(map(abs, values), default=0)
        even = len(values) > 2 and abs(values[0] + values[2] - 2 * values[1]) <= 1e-9 * largest
        values = [0.0 if even and abs(value) < 1e-12 * largest else value for value in values]
        if even and 1e7 <= largest < 1e13:
            brief = _distinct(values, 1e6, " M") if largest < 1e9 else _distinct(values, 1e9, " bn")
            if max(map(len, brief)) <= _MOST_BRIEF:
                return brief
        return _distinct(values, 1, "")


def _distinct(values: list[float], unit: float, suffix: str) -> list[str]:
    """With digits enough to be true to a hundredth of the step between them."""
    step = min((abs(b - a) for a, b in pairwise(values) if a != b), default=math.inf)
    digits = math.ceil(math.log10(max(100 * max(map(abs, values), default=0) / step, 1)))
    return [figures(value / unit, min(max(digits, 7), 16)) + suffix * bool(value) for value in values]


def plain_ticks(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_formatter(_Plain())


def say(axes: Axes, lines: Sequence[str]) -> None:
    """In place of a plot."""
    axes.set_axis_off()
    text = "\n".join("\n    ".join(_wrapped(line, 84, 3)) for line in lines)
    axes.text(0, 1, text, transform=axes.transAxes, va="top", size=10, color=INK, linespacing=1.6)
