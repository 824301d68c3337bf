"""Specs that between them have every block and definition, on random data that is small enough to enumerate."""

import itertools
import math

import numpy as np

import logicover as lc
from logicover.model.reading import model_of

HEAD = """
set X, F
data w[X]
data v[X]
data e[X, X]
data d[X, X]
data a[F, X]
choose S ⊆ X
let served(x) = ∃ c ∈ S: e[x, c]
"""
COVER, BY_WEIGHT = "∀ x ∈ X: served(x)\n", "minimize sum(c ∈ S: w[c])"
FAMILY = "choose A[f ∈ F] ⊆ X\n"
SPECS = {
    "spaced cover": f"{COVER}∀ p, q ∈ S where p ≠ q: d[p, q] > 0.4 / |X|\n{BY_WEIGHT}",
    "relays": f"{COVER}∀ c ∈ S: count(p ∈ S: p ≠ c ∧ d[c, p] < 0.6) ≥ 2",
    "coverage": "sum(c ∈ S: w[c]) ≤ 9\nmaximize sum(x ∈ X where served(x): v[x])",
    "backup": "|S| ≤ 4\nmaximize sum(x ∈ X where count(c ∈ S: e[x, c]) ≥ 2: v[x])",
    "few missed": f"count(x ∈ X: ¬served(x)) ≤ 2\n{BY_WEIGHT}",
    "worst case": "|S| ≤ 2\nmaximize min(f ∈ F: sum(x ∈ X where served(x): a[f, x]))",
    "medians": "|S| = 3\nminimize sum(x ∈ X: w[x] * min(c ∈ S: d[x, c]))",
    "outsiders": "minimize sum(x ∈ X where x ∉ S: 9 * min(c ∈ X where c ∈ S ∨ ¬served(c) ∧ w[c] < 2: d[x, c])) + |S|",
    "limited distance": f"sum(x ∈ X: min(c ∈ S: d[x, c])) ≤ 2\n{BY_WEIGHT}",
    "border": "∀ f ∈ F: sum(c ∈ S: a[f, c]) ≥ 7\n"
    "minimize |S| + sum(p, q ∈ X where e[p, q] ∧ ((p ∈ S) ≠ (q ∈ S)): d[p, q])",
    "spread": "|S| = 4\nmaximize sum(p, q ∈ S: d[p, q])",
    "kits": f"∀ x ∈ X: ∃ k ∈ X: e[x, k] ∧ ∀ p ∈ X where d[k, p] < 0.25: p ∈ S\n{BY_WEIGHT}",
    "quotas": "minimize sum(f ∈ F: abs(sum(c ∈ S: a[f, c]) - 8.5)) + max(0, |S| - 3)",
    "saturation": "|S| ≤ 4\nmaximize sum(x ∈ X: v[x] * min(2, count(c ∈ S: e[x, c])))",
    "conditions": "∀ f ∈ F: sum(c ∈ S: a[f, c]) ≥ 9 ∨ sum(c ∈ S: a[f, c]) ≤ 2\nmaximize sum(c ∈ S: v[c] - 0.4)",
    "signed": "minimize sum(x ∈ X where served(x): w[x] - 3) + sum(c ∈ S: v[c])",
    "assignment": f"{FAMILY}|S| = 0\n∀ x ∈ X: count(f ∈ F: x ∈ A[f]) = 1\n∀ f ∈ F: sum(x ∈ A[f]: w[x]) ≤ 5\n"
    "minimize sum(f ∈ F, x ∈ A[f]: a[f, x])",
    "colours": f"{FAMILY}|S| = 0\n∀ x ∈ X: count(f ∈ F: x ∈ A[f]) ≤ 1\n∀ f ∈ F, p, q ∈ A[f] where p ≠ q: ¬e[p, q]\n"
    "maximize sum(f ∈ F, x ∈ A[f]: a[f, x])",
    "sites": "choose A[s ∈ X] ⊆ X\n∀ x ∈ X: count(s ∈ X: x ∈ A[s]) = 1\n∀ s ∈ X: sum(x ∈ A[s]: w[x]) ≤ 8 * (s ∈ S)\n"
    "minimize sum(s ∈ S: v[s]) + sum(s ∈ X, x ∈ A[s]: d[x, s])",
}


def data_of(size, seed):
    random = np.random.default_rng(seed)
    edges = (random.random((size, size)) < 2.5 / max(size, 6)) | np.eye(size, dtype=bool)
    tables = {"w": random.integers(1, 6, size), "v": random.random(size), "d": random.random((size, size))}
    return {"X": np.arange(size), "F": np.arange(3), "e": edges * 1.0, "a": random.integers(0, 6, (3, size)), **tables}


def compiled(text, size, seed=0):
    return lc.parse(HEAD + text).compile(data_of(size, seed))._compiled


def small(name, seed):
    """With at most 12 decisions."""
    return compiled(SPECS[name], 3 if "choose A" in SPECS[name] else 8, seed)


def small_model(name, seed):
    return model_of(small(name, seed).program).model


def choices(count):
    return (np.array(bits, bool) for bits in itertools.product((False, True), repeat=count))


def optimum(model):
    return min(map(model.cost_of, choices(model.decisions)), default=math.inf)
