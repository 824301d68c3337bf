"""Colours that stay apart under the common kinds of colour blindness, from Okabe and Ito's and Paul Tol's sets."""

from __future__ import annotations

import numpy as np
from matplotlib.colors import to_rgba_array

INK, MUTED, GREY, FAINT = "#1A1A1A", "#595959", "#969696", "#E8E8E8"
BLUE, ORANGE = "#0072B2", "#E69F00"
ALARM = "#D55E00"  # no class takes it

CLASSES = (BLUE, ORANGE, "#009E73", "#CC79A7", "#56B4E9", "#332288", "#999933", "#882255", "#DDCC77", "#4D4D4D")

_RGBA = to_rgba_array([*CLASSES, GREY])


def of_classes(classes: np.ndarray) -> np.ndarray:
    """Colours repeat when they run out, and the class −1 is grey."""
    return _RGBA[np.where(classes < 0, -1, classes % len(CLASSES))]
