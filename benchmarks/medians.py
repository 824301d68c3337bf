"""Medians and coresets beside FasterPAM, apricot and MiniBatchKMeans. Exits 1 if a target is missed.

Each run has a process of its own, in which a small problem first loads the kernels. Its clock then starts with the data
in memory, and its memory is the peak resident size of the whole process. Our time includes verifying.
"""

import argparse
import gzip
import multiprocessing
import resource
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import Table
from scipy.sparse import csr_array, csr_matrix
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

HEAD = "param k\nset X\nchoose S ⊆ X\n|S| ≤ k\n"
SPECS = {
    "euclidean": HEAD + "minimize sum(x ∈ X: min(c ∈ S: dist(x, c)))",
    "cosine": HEAD + "minimize sum(x ∈ X: min(c ∈ S: cosine_dist(x, c)))",
    "graph": HEAD + "data sim[X, X] default 0\nmaximize sum(x ∈ X: max(c ∈ S: sim[x, c]))",
}
SOONER, SMALLER = 3, 4


class Measured(NamedTuple):
    value: float
    bound: float | None
    seconds: float
    gibibytes: float


def towns(path):
    with gzip.open(path, "rt") as file:
        words = file.read().split()
    return np.array([w for w in words[words.index("NODE_COORD_SECTION") + 1 :] if w != "EOF"], float).reshape(-1, 3)[
        :, 1:
    ]


def embeddings(count):
    """Unit vectors of 128 dimensions that lie near 16, in topics whose sizes fall off by a power."""
    rng = np.random.default_rng(0)
    popularity = np.arange(1, count // 50 + 1) ** -0.7
    topics = rng.choice(len(popularity), count, p=popularity / popularity.sum())
    latent = rng.normal(size=(len(popularity), 16))[topics] + rng.normal(scale=0.5, size=(count, 16))
    vectors = latent @ rng.normal(size=(16, 128)) + rng.normal(size=(count, 128))
    return (vectors / np.linalg.norm(vectors, axis=1)[:, None]).astype(np.float32)


def uniform(count):
    return np.random.default_rng(0).random((count, 2))


def graph(count, neighbours=20):
    """Each point's similarity to its nearest, of points that are normal in four dimensions."""
    points = np.random.default_rng(0).normal(size=(count, 4))
    distances, nearest = KDTree(points).query(points, neighbours)
    starts = np.arange(count + 1) * neighbours
    return csr_array((np.exp(-distances).ravel(), nearest.ravel(), starts), (count, count))


def value_of(data, kind, members):
    if kind == "graph":
        return data[:, members].max(axis=1).sum()
    if kind == "euclidean":
        return KDTree(data[members]).query(data)[0].sum()
    return cdist(data, data[members], kind).min(axis=1).sum()


def ours(data, kind, k, **options):
    import logicover as lc

    result = lc.parse(SPECS[kind]).solve({"sim" if kind == "graph" else "X": data}, {"k": k}, **options)
    return result.selected["S"], result.bound


def fasterpam(data, kind, k):
    """On the faster matrix for each metric: SciPy's in the plane, and a float32 product for unit vectors."""
    import kmedoids

    if kind == "cosine":
        matrix = data @ data.copy().T
        np.subtract(1, matrix, out=matrix)
    else:
        matrix = cdist(data, data)
    return kmedoids.fasterpam(matrix, k, random_state=0).medoids, None


def lazy_greedy(data, kind, k):
    from apricot import FacilityLocationSelection

    selection = FacilityLocationSelection(k, metric="precomputed", optimizer="lazy")
    by_candidate = csr_matrix(data.T)
    by_candidate.indices, by_candidate.indptr = (
        a.astype(np.int32) for a in (by_candidate.indices, by_candidate.indptr)
    )
    return selection.fit(by_candidate).ranking, None


def snapped_means(data, kind, k):
    from sklearn.cluster import MiniBatchKMeans

    return KDTree(data).query(MiniBatchKMeans(k, random_state=0).fit(data).cluster_centers_)[1], None


def _measure(solver, make, argument, kind, k, options):
    data = make(argument)
    small = graph(20_000) if kind == "graph" else data[:2500]
    solver(small, kind, 60, **({"time_limit": 2} if solver is ours else {}))
    started = time.perf_counter()
    members, bound = solver(data, kind, k, **options)
    seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return Measured(float(value_of(data, kind, np.asarray(members, int))), bound, seconds, peak)


def measured(solver, job, **options):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_measure, (solver, *job, options))


def show(table, work, who, found, met):
    bound = "" if found.bound is None else f"{found.bound:,.1f}"
    table.row(work, who, f"{found.value:,.1f}", bound, f"{found.seconds:.2f}", f"{found.gibibytes:.2f}", met=met)


def race(table, work, job, peer, name):
    """Ours as a quick descent, which is held to the peer's value in a share of its time; and with all of its time."""
    sign, theirs = -1 if job[2] == "graph" else 1, measured(peer, job)
    show(table, work, name, theirs, True)
    quick, timed = measured(ours, job, method="greedy"), measured(ours, job, time_limit=theirs.seconds)
    is_small = job[2] == "graph" or SMALLER * quick.gibibytes <= theirs.gibibytes
    met = sign * quick.value <= sign * theirs.value and SOONER * quick.seconds <= theirs.seconds and is_small
    show(table, work, "`greedy`", quick, met)
    show(table, work, "`auto`, in the peer's time", timed, sign * timed.value < sign * theirs.value)


def million(table):
    job, work = (uniform, 1_000_000, "euclidean", 1000), "1,000,000 uniform points, k = 1,000"
    show(table, work, "MiniBatchKMeans", theirs := measured(snapped_means, job), True)
    found = measured(ours, job, time_limit=60)
    show(table, work, "`auto`, 60 s", found, found.value < theirs.value and found.bound > 0 and found.gibibytes <= 4)


def growth(table):
    few, many = (measured(ours, (uniform, count, "euclidean", 200), time_limit=10) for count in (20_000, 200_000))
    show(table, "20,000 uniform points, k = 200", "`auto`, 10 s", few, True)
    show(table, "200,000 uniform points, k = 200", "`auto`, 10 s", many, many.gibibytes <= 13 * few.gibibytes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("towns", type=Path, help="TSPLIB's usa13509.tsp.gz")
    parser.add_argument("-k", dest="parts", action="append", help="towns, embeddings, graph, million or growth")
    options, table = parser.parse_args(), Table("Work", "Solver", "Objective", "Bound", "Seconds", "GiB")
    parts = {
        "towns": lambda: race(table, "13,509 towns", (towns, options.towns, "euclidean", 200), fasterpam, "FasterPAM"),
        "embeddings": lambda: race(
            table, "20,000 embeddings", (embeddings, 20_000, "cosine", 200), fasterpam, "FasterPAM"
        ),
        "graph": lambda: race(table, "100,000-point graph", (graph, 100_000, "graph", 2000), lazy_greedy, "apricot"),
        "million": lambda: million(table),
        "growth": lambda: growth(table),
    }
    for name in options.parts or parts:
        parts[name]()
    return table.missed


if __name__ == "__main__":
    sys.exit(main())
