"""What the benchmarks share: uniform points, timing, and the table that they print."""

import math
import shutil
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
LCC = shutil.which("lcc", path=Path(sys.executable).parent) or "lcc"

VQ = """
param eps
set X
choose S ⊆ X
∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps
"""

PARTIAL_COVER = """
param eps
set X
choose S ⊆ X
count(x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps) ≥ 0.95 * |X|
"""


def uniform(count, neighbours=20):
    """Points in the unit square, and the radius that gives each about this many neighbours."""
    return np.random.default_rng(0).random((count, 2)), math.sqrt(neighbours / (math.pi * count))


def best_time(work, repeats):
    """The least of several timings, and the work's answer."""
    best = math.inf
    for _ in range(repeats):
        answer = None
        started = time.perf_counter()
        answer = work()
        best = min(best, time.perf_counter() - started)
    return best, answer


def peak_of(work):
    """The most bytes that Python and NumPy held at once."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


class Table:
    """Prints Markdown row by row, and remembers whether a target was missed."""

    def __init__(self, *headers):
        self.missed = False
        self._print([*headers, "Met"])
        self._print(["---"] * (len(headers) + 1))

    def row(self, *cells, met):
        self.missed |= not met
        self._print([*cells, "yes" if met else "**no**"])

    @staticmethod
    def _print(cells):
        print("| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |", flush=True)
