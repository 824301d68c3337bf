"""Grounding beside the hand-built matrix: `python benchmarks/grounding.py [NAME …]`. Exits 1 if a target is missed."""

import argparse
import subprocess
import sys
import tempfile
import tracemalloc
from functools import cache, partial
from pathlib import Path

import numpy as np
from common import LCC, VQ, Table, best_time, uniform
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

import logicover as lc

HEAD = """
param eps
set X
choose S ⊆ X
let far(x, c) = dist(x, c) > eps
let Ball(x) = {z ∈ X: dist(x, z) ≤ eps}
"""

SPELLINGS = [
    "∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps",
    "¬∃ x ∈ X: ∀ c ∈ S: far(x, c)",
    "max(x ∈ X: min(c ∈ S: dist(c, x))) ≤ eps",
    "∀ x ∈ X: |S ∩ Ball(x)| ≥ 1",
    "∀ x ∈ X: ∃ c ∈ S: exp(-dist(x, c)^2 / eps^2) ≥ exp(-1)",
    "∀ x ∈ X: ∃ c ∈ S: (x[0] - c[0])^2 + (x[1] - c[1])^2 ≤ eps^2",
    "∀ x ∈ X: x ∉ S → ∃ c ∈ S: c ≠ x ∧ dist(x, c) ≤ eps",
]

DISCRIMINATIVE = """
param eps
param delta = 0.2
set X
data y[X]
let clearance(x) = min(z ∈ X where y[z] ≠ y[x]: dist(x, z))
choose S ⊆ X
∀ x ∈ X: clearance(x) > delta → ∃ c ∈ S: y[c] = y[x] ∧ dist(x, c) ≤ eps
"""


def ours(text, data, eps, repeats=3):
    seconds, problem = best_time(partial(lc.parse(text).compile, data, {"eps": eps}), repeats)
    return seconds, problem.A.nnz


@cache
def kd_tree(count):
    points, eps = uniform(count)

    def build():
        tree = cKDTree(points)
        return tree.sparse_distance_matrix(tree, eps, output_type="coo_matrix").tocsr().nnz

    return best_time(build, 2)


def faster(table, work, seconds, baseline, factor):
    met = baseline >= factor * seconds
    table.row(
        work, f"{seconds:.3g} s", f"{baseline:.3g} s", f"{baseline / seconds:.1f}× faster", f"≥ {factor}×", met=met
    )


def within(table, work, amount, baseline, factor, unit="s"):
    cells = f"{amount:.3g} {unit}", f"{baseline:.3g} {unit}", f"{amount / baseline:.2f}×", f"≤ {factor}×"
    table.row(work, *cells, met=amount <= factor * baseline)


def spellings(table):
    points, eps = uniform(1_000_000)
    baseline, expected = kd_tree(len(points))
    for rule in SPELLINGS:
        seconds, nonzeros = ours(HEAD + rule, {"X": points}, eps)
        assert nonzeros == expected, rule
        faster(table, f"`{rule}`", seconds, baseline, 2)


def discriminative(table):
    points, eps = uniform(1_000_000)
    seconds, _ = ours(DISCRIMINATIVE, {"X": points, "y": points[:, 0] > points[:, 1]}, eps)
    within(table, "Discriminative VQ", seconds, kd_tree(len(points))[0], 2)


def cosine(table):
    random = np.random.default_rng(0)
    topics = random.standard_normal((2000, 256))
    embeddings = (topics[random.integers(2000, size=40_000)] + 0.5 * random.standard_normal((40_000, 256))).astype("f4")

    def product():
        for start in range(0, len(embeddings), 2048):
            embeddings[start : start + 2048] @ embeddings.T

    seconds, _ = ours(VQ.replace("dist", "cosine_dist"), {"X": embeddings}, 0.25, 2)
    within(table, "`cosine_dist`, 40,000 × 256", seconds, best_time(product, 2)[0], 1.5)


def pyomo(table):
    import pyomo.environ as pyo

    points, eps = uniform(6000)

    def build():
        distances, every = cdist(points, points), range(len(points))
        model = pyo.ConcreteModel()
        model.w = pyo.Var(every, domain=pyo.Binary)
        model.rows = pyo.Constraint(every, rule=lambda m, i: sum(m.w[j] for j in every if distances[i, j] <= eps) >= 1)
        model.objective = pyo.Objective(expr=sum(model.w.values()))

    faster(table, "VQ, 6,000 points", ours(VQ, {"X": points}, eps, 5)[0], best_time(build, 2)[0], 100)


def start_up(table):
    points, eps = uniform(200)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "vq.lc").write_text(VQ, encoding="utf-8")
        np.savez(Path(folder, "x.npz"), X=points)
        commands = (
            [LCC, "solve", "vq.lc", "--data", "x.npz", "-p", f"eps={eps}"],
            [sys.executable, "-c", "import numpy, scipy.sparse, highspy, lark"],
        )
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        within(table, "`lcc solve`, 200 points", *(best_time(partial(run, c), 10)[0] for c in commands), 2)


def scaling(table):
    def measure(count):
        points, eps = uniform(count)
        seconds, _ = ours(VQ, {"X": points}, eps, 5)
        tracemalloc.start()
        ours(VQ, {"X": points}, eps, 1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return seconds, peak / 1e6

    large, small = measure(1_000_000), measure(100_000)
    within(table, "Time at 10× the points", large[0], small[0], 13)
    within(table, "Memory at 10× the points", large[1], small[1], 13, "MB")


def main():
    benchmarks = {f.__name__: f for f in (spellings, discriminative, cosine, pyomo, start_up, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of: {', '.join(benchmarks)}")
    names = parser.parse_args().names or benchmarks
    points, eps = uniform(20_000)
    ours(VQ, {"X": points}, eps, 1)  # compiles the kernels
    table = Table("Work", "Ours", "Baseline", "Ratio", "Target")
    for name in names:
        benchmarks[name](table)
    return table.missed


if __name__ == "__main__":
    sys.exit(main())
