"""What a `.txt` file holds. Spreadsheets and scripts save tables under that suffix too."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cache, partial

from logicover.data.columns import is_numeral
from logicover.data.delimited import read_delimited, read_spaced
from logicover.data.layout import is_evenly_delimited, spaced_layout
from logicover.data.origin import Origin
from logicover.data.prose import prose_of
from logicover.data.text import read_filled_text
from logicover.data.values import Frame, Value
from logicover.errors import DataError

_SAMPLE = 1 << 16
_SENTENCE_END = re.compile(r"[.!?…。！？][\"'”’»)\]]*[^\S\n]*$", re.MULTILINE)
_COMMENT = re.compile(r"^[#%].*", re.MULTILINE)
_COVERING_HEADER = re.compile(r"^p (ds|hs|edge|col) [0-9]+ [0-9]+\s*$", re.MULTILINE)


def read_txt(file: str) -> Value:
    text = read_filled_text(file)
    sample = _sample_of(text)
    if _COVERING_HEADER.search(sample):
        raise DataError("the file is a covering instance", file=file, help="name its layout with `--format`")
    words = re.split(r"[\s,;]+", _COMMENT.sub("", sample))
    if (any(words) and all(map(is_numeral, filter(None, words)))) or is_evenly_delimited(sample.encode()):
        return read_delimited(file)
    if (layout := spaced_layout(sample.encode())) and layout.is_numeric:
        return read_spaced(file)
    spaced = cache(partial(read_spaced, file)) if layout else None
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    # A few ids end in a point, as in `Acme Inc.`, and so does at least the last line of prose.
    is_list = 4 * len(_SENTENCE_END.findall(text)) < len(lines) and not _SENTENCE_END.search(lines[-1])
    prose = cache(partial(prose_of, text, file, markdown=False))
    if not is_list:
        return replace(prose(), wider=spaced)
    # Ids and tables need no splitting into sentences, which is slow and takes an extra.
    names = "text", "paragraph"
    return Frame(
        Origin.of_file(file),
        len(lines),
        names,
        lambda k: prose().at(k),
        is_prose=True,
        lines=lines,
        wider=spaced,
        prose=prose,
    )


def table_in(file: str) -> Value | None:
    """Of a file with a suffix of its own, if it is plainly a table."""
    sample = _sample_of(read_filled_text(file)).encode()
    return read_delimited(file) if is_evenly_delimited(sample) or spaced_layout(sample) else None


def _sample_of(text: str) -> str:
    return text if len(text) <= _SAMPLE else text[:_SAMPLE].rpartition("\n")[0] or text[:_SAMPLE]


def read_markdown(file: str) -> Value:
    return prose_of(read_filled_text(file), file, markdown=True)
