"""Programs for the tests of the methods and backends, and their optima by enumeration."""

import itertools
import math

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import cKDTree

from logicover.model.program import Program, RowBlock, RowKind

COSTS = {
    "unit": lambda rng, n: np.ones(n),
    "whole": lambda rng, n: rng.integers(1, 10, n),
    "signed": lambda rng, n: rng.integers(-1, 6, n),
    "tenths": lambda rng, n: rng.integers(-2, 30, n) / 10,
    "real": lambda rng, n: rng.random(n),
    "tiny": lambda rng, n: rng.random(n) * 1e-9,
    "huge": lambda rng, n: rng.integers(1, 10, n) * 1e12,
    "penalties": lambda rng, n: np.where(rng.random(n) < 0.2, 1e12, rng.integers(1, 10, n)),
    "huge and close": lambda rng, n: 1e12 + rng.integers(0, 10, n),
    "close": lambda rng, n: 1 + rng.random(n) * 1e-7,
    "wide": lambda rng, n: 10 ** rng.uniform(-9, 12, n),
}
BEYOND_PRECISION = ("penalties", "huge and close", "wide")


def program_of(A, cost=None, nu=None, lower=None, upper=None, **rest):
    A = csr_array(A, dtype=np.float64)
    rows, columns = A.shape

    def vector(given, size, default):
        return np.full(size, float(default)) if given is None else np.array(given, float)

    vectors = vector(nu, rows, 1), vector(cost, columns, 1), vector(lower, columns, 0), vector(upper, columns, 1)
    if rest.get("helpers"):
        order = np.argsort(A.min(axis=1).toarray() < 0, kind="stable")
        A, vectors = A[order], (vectors[0][order], *vectors[1:])
        gates, first = A.indices[A.data < 0], rows - np.count_nonzero(A.data < 0)
        blocks = (
            RowBlock("rule", RowKind.DEMAND, 0, first, dict),
            RowBlock("rule", RowKind.GATE, first, rows, dict, gates),
        )
        rest |= {"blocks": blocks, "sound": np.ones(columns, bool)}
    return Program(A, *vectors, **rest)


def random_program(seed, costs="whole", gated=False):
    """Up to 10 candidates, with demands, bans and kept members. Some are infeasible."""
    rng = np.random.default_rng(seed)
    candidates, helpers = int(rng.integers(6, 11)), int(rng.integers(1, 6)) if gated else 0
    size = candidates + helpers
    A = np.zeros((rng.integers(4, 16), size))
    for row in A:
        row[rng.choice(size, rng.integers(2, 5), replace=False)] = 1
    nu = np.where((rng.random(len(A)) < 0.3) & (A.sum(axis=1) > 2), 2, 1)
    for helper in range(candidates, size):
        for _ in range(rng.integers(1, 4)):
            gate = np.zeros(size)
            gate[rng.choice([*range(candidates), *range(helper + 1, size)], rng.integers(1, 4), replace=False)] = 1
            gate[helper] = -1
            A, nu = np.vstack([A, gate]), np.append(nu, 0)
    fate = np.append(rng.random(candidates), np.full(helpers, 0.5))
    cost = np.append(COSTS[costs](rng, candidates), np.zeros(helpers))
    order = rng.permutation(len(A))
    return program_of(A[order], cost, nu[order], fate > 0.94, fate > 0.08, helpers=helpers)


def optimum(program):
    """The least cost of any answer, or infinity."""
    count, A = program.candidates, program.A.toarray()
    subsets = np.array(list(itertools.product([0.0, 1.0], repeat=count)))
    full = np.hstack([subsets, np.zeros((len(subsets), program.helpers))])
    for helper in reversed(range(count, A.shape[1])):
        full[:, helper] = (full @ A[A[:, helper] < 0].T >= 1).all(axis=1)
    feasible = (full @ A.T >= program.nu).all(axis=1) & ((program.lower <= full) & (full <= program.upper)).all(axis=1)
    return min((math.fsum(program.cost[w > 0]) for w in full[feasible]), default=math.inf)


def points_program(count, neighbours=20):
    """Cover uniform points by discs around some of them. From 1,500 points, no solver proves this soon."""
    tree = cKDTree(np.random.default_rng(0).random((count, 2)))
    pairs = tree.sparse_distance_matrix(tree, math.sqrt(neighbours / (math.pi * count)), output_type="ndarray")
    ends = pairs["i"].astype(np.int32), pairs["j"].astype(np.int32)
    return program_of(csr_array((np.ones(len(pairs)), ends), shape=(count, count)))


def steiner_program(dimension):
    """Hit every line of the affine space over three elements: small and hard. Optima: 5, 18 and 61 from 2 to 4."""
    points = list(itertools.product(range(3), repeat=dimension))
    number = {point: j for j, point in enumerate(points)}
    lines = {
        tuple(sorted((number[p], number[q], number[tuple(-(a + b) % 3 for a, b in zip(p, q, strict=True))])))
        for p, q in itertools.combinations(points, 2)
    }
    A = np.zeros((len(lines), len(points)))
    np.put_along_axis(A, np.array(sorted(lines)), 1, axis=1)
    return program_of(A)
