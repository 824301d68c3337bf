"""A text of numbers with blanks between them, as one array that can still say which line each is on."""

from __future__ import annotations

import re
from functools import cached_property

import numpy as np

from logicover.data.origin import quoted
from logicover.errors import DataError

_BLANKS = b" \t\n\v\f"
_PLAIN = b"0123456789" + _BLANKS
_IS_FILLED = bytes(byte not in _BLANKS for byte in range(256))
_IS_STRANGE = bytes(byte not in _PLAIN for byte in range(256))
_STRANGE_AS_ZERO = bytes(byte if byte in _PLAIN else ord("0") for byte in range(256))
_NUMBERS = re.compile(rb"(?:[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?(?:\s++|\Z))*+")
_WORD = re.compile(rb"\S+")
_HUGE = 2**62


class Numerals:
    """`content` has `\\n` line ends. A number's place is its index in `values`."""

    def __init__(self, content: bytes, file: str) -> None:
        self.file = file
        self._content = content
        self.values = self._with_decimals() if content.translate(None, _PLAIN) else _integers(content)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def naturals(self) -> np.ndarray:
        """The values as int64, negative where one is negative or not whole."""
        if self.values.dtype.kind == "i":
            return self.values
        whole = self.values == np.floor(self.values)
        return np.where(whole, self.values.clip(-1, _HUGE), -1).astype(np.int64)

    @cached_property
    def per_line(self) -> np.ndarray:
        """How many numbers each line has. A last line break starts no line."""
        ends = np.flatnonzero(np.frombuffer(self._content, dtype=np.uint8) == ord("\n"))
        if not self._content.endswith(b"\n"):
            ends = np.append(ends, len(self._content))
        return np.diff(np.searchsorted(self._offsets, ends), prepend=0)

    def spelling(self, place: int) -> str:
        word = _WORD.match(self._content, int(self._offsets[place]))
        assert word
        return word[0].decode()

    def error(self, place: int, message: str, help: str | None = None) -> DataError:
        return DataError(message, file=self.file, line=self.line(place), help=help)

    def line(self, place: int) -> int:
        return self._content.count(b"\n", 0, int(self._offsets[place])) + 1

    @cached_property
    def _offsets(self) -> np.ndarray:
        filled = np.frombuffer((b" " + self._content).translate(_IS_FILLED), dtype=bool)
        return np.flatnonzero(filled[1:] > filled[:-1])

    def _with_decimals(self) -> np.ndarray:
        """Decimals are read several times slower than integers, so only the words that need it are read as such."""
        characters = np.frombuffer(self._content, dtype=np.uint8)
        strange = np.frombuffer(self._content.translate(_IS_STRANGE), dtype=bool)
        is_decimal = np.logical_or.reduceat(strange, self._offsets)
        lengths = np.diff(self._offsets, append=len(characters))
        decimals = characters[self._offsets[0] :][np.repeat(is_decimal, lengths)].tobytes()
        places = np.flatnonzero(is_decimal)
        sound = _NUMBERS.match(decimals)
        if sound and sound.end() < len(decimals):
            raise self._not_a_number(int(places[len(sound[0].split())]))
        values = _integers(self._content.translate(_STRANGE_AS_ZERO)).astype(np.float64)
        values[places] = np.fromstring(decimals, dtype=np.float64, sep=" ")
        return values

    def _not_a_number(self, place: int) -> DataError:
        word = self.spelling(place)
        hint = "put blanks between numbers, and write decimals with a point" if re.search("[,;]", word) else None
        return self.error(place, f"{quoted(word)} is not a number", hint)


def _integers(content: bytes) -> np.ndarray:
    # NumPy reads a text of only blanks as one number.
    return np.fromstring(content.strip(), dtype=np.int64, sep=" ")
