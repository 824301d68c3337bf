"""What a table's header says: which set a name stands for, and whether it is a header at all."""

from __future__ import annotations

import re

from logicover.data.columns import BaseColumn, is_numeral
from logicover.data.values import Frame, folded

_SAMPLE = 50
_YEAR = re.compile("(19|20)[0-9]{2}")


def _stem(name: str) -> str:
    word = re.sub(r"[ _.\-]+(id|name|no|code|key)$|(?<=[a-z]{2})(Id|ID)$", "", name, count=1)
    word = re.sub(r"(?i)[ _.\-]+(id|name|no|code|key)$|[ _.\-]", "", word)
    return re.sub("(?<=..)(ies|es|s|e|y)$", "", folded(word))


def stands_for(header: str, name: str) -> bool:
    """As `site`, `Site ID` and `sites` stand for `Sites`."""
    return bool(header) and _stem(header) == _stem(name)


def is_like_a_cell(header: str, column: BaseColumn) -> bool:
    """Whether it is a number above numbers, or has the pattern of codes such as `t1` and `t2`.

    A year is a fair name for a column, and pandas calls an unnamed one 0.
    """
    if column.kind == "number":
        return is_numeral(header.replace(",", ".")) and header != "0" and not _YEAR.fullmatch(header)
    if column.kind != "text" or not re.search("[0-9]", header):
        return False
    words = column.texts.words
    return {re.sub("[0-9]+", "0", word) for word in (header, *(words[k] for k in range(min(len(words), _SAMPLE))))} == {
        re.sub("[0-9]+", "0", header)
    }


def may_lack_a_header(frame: Frame) -> bool:
    """Whether the names above its numbers are all numbers too, and no series such as years or wavelengths."""
    if not (frame.unheaded and frame.size) or frame.commented or frame.starts_unnamed:
        return False
    numbers = [
        float(name.replace(",", ".").replace("−", "-").replace("∞", "inf"))
        for name in frame.names
        if is_numeral(name.replace(",", "."))
    ]
    if len(numbers) > 2 and numbers == sorted(set(numbers)):
        return False
    if not (numbers or all(re.search("[0-9]", name) for name in frame.names)):
        return False
    pairs = [(name, frame.at(position)) for position, name in enumerate(frame.names)]
    telling = [(name, column) for name, column in pairs if column.kind == "number"] or pairs
    return all(is_like_a_cell(name, column) for name, column in telling)
