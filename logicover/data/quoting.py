"""Where a delimited file's quotes fall, found 64 bytes at a time."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

_STEP = 1 << 19  # bytes; a multiple of 64 that stays in the cache


class Quoting(NamedTuple):
    unbalanced: bool  # the count of quotes is odd
    spans_lines: bool  # a line break or another control character follows an odd count of quotes


def quoting_of(content: Any) -> Quoting:
    codes = np.frombuffer(content, np.uint8)
    is_open = spans_lines = False
    for start in range(0, len(codes), _STEP):
        block = codes[start : start + _STEP]
        quotes = block == ord('"')
        if not is_open and not quotes.any():
            continue
        # Each bit becomes the parity of the quotes up to it: first within its word, then across the words.
        inside = _words(quotes)
        for shift in (1, 2, 4, 8, 16, 32):
            inside ^= inside << np.uint64(shift)
        own = inside >> np.uint64(63)
        ends = np.bitwise_xor.accumulate(own) ^ np.uint64(is_open)
        inside ^= -(ends ^ own)
        is_open = bool(ends[-1])
        spans_lines = spans_lines or bool((inside & _words(block <= ord("\r"))).any())
    return Quoting(is_open, spans_lines)


def _words(mask: np.ndarray) -> np.ndarray:
    bits = np.packbits(mask, bitorder="little")
    return np.concatenate([bits, np.zeros(-len(bits) % 8, np.uint8)]).view("<u8")
