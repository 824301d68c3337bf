"""Specs and data on which to compare join plans."""

from unittest.mock import patch

import numpy as np
from query.harness import compiled
from scipy.sparse import csr_array

from logicover.errors import DataError
from logicover.query.evaluator import Evaluator

# The places that a condition on x and c can have: a hit, a ban, and constants under ∃, ∀, count, min and max.
SHAPES = [
    "∀ x ∈ X: ∃ c ∈ S: {}",
    "∀ x ∈ X where id(x) % 40 = 0: ∀ c ∈ S: ¬{}",
    "∀ x ∈ X: (∃ c ∈ X: {}) → x ∈ S",
    "∀ x ∈ X: (∀ c ∈ X where {}: c[0] ≥ x[0]) → x ∈ S",
    "minimize sum(x ∈ S: count(c ∈ X: {}))",
    "minimize sum(x ∈ S: min(99, min(c ∈ X where {}: dist(c, [x[1], x[0]]))))",
    "∀ x ∈ X: max(c ∈ X where {}: c[1] - x[0]) < 1 → x ∈ S",
]


def spec_of(condition, declarations="", shape=SHAPES[0]):
    return f"param eps = 1\nset X\n{declarations}\nchoose S ⊆ X\n" + shape.format(f"({condition})")


def grounding(text, data, tuning, params=None):
    """The program as a value that can be compared, or the error's text; and the joins that were used."""
    evaluators, initialise = [], Evaluator.__init__

    def recorded(self, *arguments):
        initialise(self, *arguments)
        evaluators.append(self)

    with patch.object(Evaluator, "__init__", recorded):
        try:
            program = compiled(text, data, params, tuning=tuning).program
            arrays = program.A.indptr, program.A.indices, program.nu, program.upper, program.cost
            rows = [block.bindings(np.arange(block.stop - block.start)) for block in program.blocks]
            outcome = (*(array.tobytes() for array in arrays), rows)
        except DataError as error:
            outcome = error.message
    return outcome, {join for ev in evaluators for join in ev.joins_used}


def clouds(size=250):
    random = np.random.default_rng(0)
    grid = random.integers(1, 9, size=(size, 3)).astype(float)
    bits = (random.random((size, 40)) < 0.15).astype(float)
    extreme = random.normal(size=(size, 2))
    extreme[::25, 0] = [np.inf, np.inf, -np.inf, 1e308, -1e308, 1e200, 1e160, 1e69, -1e69, 1e30]
    return {
        "line": random.integers(-50, 50, size=(size, 1)) * 0.1,
        "grid": grid,
        "tenths": grid[:, :2] * 0.1,
        "all equal": np.full((size, 2), 0.3),
        "far from the origin": grid * 0.1 + 1e9,
        "two distant clusters": grid * 0.1 + 1e7 * random.integers(2, size=(size, 1)),
        "every scale": random.normal(size=(size, 2)) * 10.0 ** random.integers(-25, 25, size=(size, 1)),
        "tiny": grid * 1e-161,
        "extreme": extreme,
        "float32": (grid * 0.1).astype(np.float32),
        "8 dimensions": random.integers(3, size=(size, 8)) * 0.1,
        "300 dimensions": random.normal(size=(60, 300)).astype(np.float32)[random.integers(60, size=size // 2)],
        "bits": bits,
        "sparse bits": csr_array(bits),
        "sparse": csr_array(bits * random.integers(-3, 4, size=bits.shape) * 0.1),
    }
