"""What the names of a point's coordinates say about them."""

from __future__ import annotations

import re
from collections.abc import Sequence

LATITUDE = re.compile(r"(.*[ _.]|decimal)?lat(itude)?([ _.]?(deg|dd))?", re.IGNORECASE)
LONGITUDE = re.compile(r"(.*[ _.]|decimal)?(lon|lng|long|longitude)([ _.]?(deg|dd))?", re.IGNORECASE)


def latitude_among(names: Sequence[str]) -> int | None:
    """Which of two names is the latitude, if the other is a longitude."""
    if len(names) != 2:
        return None
    return next((k for k in (0, 1) if LATITUDE.fullmatch(names[k]) and LONGITUDE.fullmatch(names[1 - k])), None)
