"""Plain text and Markdown, as a table of sentences."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from logicover.data.columns import BaseColumn, NumberColumn, TextColumn, texts_of
from logicover.data.origin import Origin
from logicover.data.values import Frame
from logicover.errors import DataError, missing_extra

_WINDOW = 2000  # characters; the splitter's time grows with the square of what it is given
_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*\n)+|\N{PARAGRAPH SEPARATOR}")
_FRONT_MATTER = re.compile(r"\A---\n\w+:.*?\n---$", re.DOTALL | re.MULTILINE)
_CODE = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1[^\n]*|\Z)", re.DOTALL | re.MULTILINE)
_RULE = re.compile(r"^ {0,3}[-=*_][-=*_ ]{2,}$", re.MULTILINE)
_HEADING = re.compile(r"^ {0,3}#{1,6} +(.*)", re.MULTILINE)
_QUOTE = re.compile(r"^(?: {0,3}>)+", re.MULTILINE)
_ITEM = re.compile(r"^[ \t]*(?:[-*+]|[0-9]{1,2}[.)]) +", re.MULTILINE)


def prose_of(text: str, file: str, *, markdown: bool) -> Frame:
    """The columns `text` and `paragraph`, which counts from 1."""
    with missing_extra("prose", "reading prose", file), warnings.catch_warnings(action="ignore"):
        import pysbd
    splitter = pysbd.Segmenter(language="en", clean=False)
    paragraphs = [part for part in _BLANK_LINES.split(_without_marks(text) if markdown else text) if part.strip()]
    sentences, numbers = [], []
    for number, paragraph in enumerate(paragraphs, 1):
        for passage in _ITEM.split(paragraph) if markdown else [paragraph]:
            own = list(_sentences(" ".join(passage.split()), splitter))
            sentences += own
            numbers += [number] * len(own)
    if not sentences:
        raise DataError("the file holds no sentence", file=file)
    origin = Origin(file, file, lambda row: f"sentence {row + 1}")
    columns: list[BaseColumn] = [
        TextColumn(origin.column("text"), texts_of(sentences)),
        NumberColumn(origin.column("paragraph"), np.array(numbers)),
    ]
    return Frame(origin, len(sentences), ("text", "paragraph"), columns.__getitem__, is_prose=True)


def _without_marks(markdown: str) -> str:
    """Without code and the marks of blocks. A heading becomes a paragraph."""
    text = _CODE.sub("\n", _FRONT_MATTER.sub("", markdown))
    return _HEADING.sub(r"\n\1\n", _RULE.sub("", _QUOTE.sub("", text)))


def _sentences(passage: str, splitter: Any) -> Iterator[str]:
    start = 0
    cuts = [0]
    while start < len(passage):
        found = [start + cut for cut in _cuts(passage[start : start + _WINDOW], splitter)]
        if start + _WINDOW >= len(passage):
            cuts += found
            break
        # The window's last cut was made without all that follows it, so the next window decides it again.
        settled = found[:-1] or found
        cuts += settled
        start = settled[-1] if settled else start + _WINDOW // 2
    for first, end in zip(cuts, [*cuts[1:], len(passage)], strict=True):
        if sentence := passage[first:end].strip():
            yield sentence


def _cuts(window: str, splitter: Any) -> Iterator[int]:
    """Where each sentence but the first starts. Only places are taken from pysbd, which drops some texts."""
    end = 0
    for sentence in map(str.strip, splitter.segment(window)):
        if sentence and (start := window.find(sentence, end)) >= 0:
            # A sentence starts after a space, or after the full stop of a script that has no spaces.
            if start and window[start - 1] in " 。！？" and any(map(str.isalnum, sentence)):
                yield start
            end = start + len(sentence)
