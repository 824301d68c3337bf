"""What a `.txt` file holds. Spreadsheets and scripts save tables under that suffix too."""

from __future__ import annotations

import re
from dataclasses import replace

from logicover.data.columns import is_numeral
from logicover.data.layout import is_evenly_delimited
from logicover.data.prose import prose_of
from logicover.data.text import read_filled_text
from logicover.data.values import Value
from logicover.errors import DataError

_SAMPLE = 1 << 16
_SENTENCE_END = re.compile(r"[.!?…。！？][\"'”’»)\]]*[^\S\n]*$", re.MULTILINE)
_COVERING_HEADER = re.compile(r"^p (ds|hs) [0-9]+ [0-9]+\s*$", re.MULTILINE)


def read_txt(file: str) -> Value:
    text = read_filled_text(file)
    sample = text if len(text) <= _SAMPLE else text[:_SAMPLE].rpartition("\n")[0] or text[:_SAMPLE]
    numeric = all(map(is_numeral, filter(None, re.split(r"[\s,;]+", sample))))
    if _COVERING_HEADER.search(sample) or (numeric and re.search(r"[0-9] +[-0-9]", sample)):
        raise DataError(
            "the file holds numbers with spaces between them, which is neither prose nor a table",
            file=file,
            help="name a covering instance's layout with `--format`; separate a table's cells by commas or tabs",
        )
    if numeric or is_evenly_delimited(sample.encode()):
        from logicover.data.delimited import read_delimited

        return read_delimited(file)
    prose = prose_of(text, file, markdown=False)
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    # A few ids end in a point, as in `Acme Inc.`, and so does at least the last line of prose.
    is_list = 4 * len(_SENTENCE_END.findall(text)) < len(lines) and not _SENTENCE_END.search(lines[-1])
    return replace(prose, lines=lines) if is_list else prose


def read_markdown(file: str) -> Value:
    return prose_of(read_filled_text(file), file, markdown=True)
