"""The core-guided worker, forced on alone: every bound against enumeration."""

import math
import os
import subprocess
import sys
import threading
from itertools import product

import numpy as np
import pytest
from model.specs import optimum
from scipy.sparse import csr_array
from solve.test_workers import context_of, offers_of

import logicover as lc
from logicover.model.reading import model_of
from logicover.runtime.run import Run
from logicover.solve.exact import oll
from logicover.solve.exact.components import HOPEFUL, HOPELESS, Components, raise_bounds
from logicover.solve.exact.cores import CORES
from logicover.solve.exact.oll import CoreSearch, Formula

SEEDS = int(os.environ.get("SEEDS", 150))
CHOICES = np.array(list(product((0, 1), repeat=12)))


def drawn(kind, seed):
    rng = np.random.default_rng(seed)
    height, density = rng.integers(3, 30), rng.uniform(0.15, 0.6)
    rows = (rng.random((height, 12)) < density).astype(float)
    cost = rng.integers(1, rng.choice([2, 4, 1000]), 12).astype(float)
    if kind == "pairs":
        pairs = rng.permuted(np.tile(np.arange(12) < 2, (2 * height, 1)), axis=1)
        return Formula(csr_array(pairs.astype(float)), np.ones(2 * height), cost)
    if kind == "demands":
        return Formula(csr_array(rows), np.ceil(rows.sum(1) * rng.random(height) * 0.7), cost)
    rows *= rng.choice([-2, -1, -1, 1, 1, 3] if kind == "weights" else [-1, 1], rows.shape)
    need = rows @ (rng.random(12) < 0.5) - rng.integers(-1 if seed % 5 == 0 else 0, 3, height)
    return Formula(csr_array(rows), need, cost * rng.integers(-1, 2, 12))


@pytest.mark.parametrize("kind", ["pairs", "demands", "signs", "weights"])
@pytest.mark.parametrize("fewest_clustered", [2, 100])
def test_the_bound_rises_to_the_optimum_and_never_past_it(kind, fewest_clustered, monkeypatch):
    monkeypatch.setattr(oll, "_FEWEST_CLUSTERED", fewest_clustered)
    for seed in range(SEEDS):
        rows, need, cost = formula = drawn(kind, seed)
        floor, search = np.minimum(cost, 0).sum(), CoreSearch(formula)
        best = (CHOICES @ cost)[(need <= CHOICES @ rows.T).all(1)].min(initial=math.inf) - floor
        if seed % 2 and len(valid := CHOICES[(need <= CHOICES @ rows.T).all(1)]):
            known = valid[np.argsort(valid @ cost)[min(seed % 7, len(valid) - 1)]]
            search.beat(known > 0)
        assert all(search.bound <= best for _ in search.steps) and search.bound == best, seed
        if best < math.inf:
            found = known if search.best is None else search.best
            assert (rows @ found >= need).all() and cost @ found - floor == best, seed


RULES = [
    "∀ x ∈ X: count(c ∈ S: near[x, c]) ≥ 2\nminimize sum(c ∈ S: w[c]) / 10",
    "∀ a, b ∈ S where a ≠ b: ¬near[a, b]\nmaximize sum(c ∈ S: w[c])",
    "∀ x ∈ X: ∃ c ∈ S: near[x, c]\n∀ a, b ∈ S where a ≠ b: ¬near[a, b]",
    "∀ x ∈ X: ∃ a, b ∈ S: a ≠ b ∧ near[x, a] ∧ near[a, b]",
    "|S| ≤ 3\nmaximize sum(x ∈ X where count(c ∈ S: near[x, c]) ≥ 2: w[x])",
    "∀ c ∈ S: count(x ∈ S: near[c, x]) = 2\nminimize 7 - |S|",
    "maximize count(a, b ∈ X: near[a, b] ∧ a ∈ S ∧ b ∉ S)",
]


@pytest.mark.parametrize("rules", RULES)
def test_alone_it_settles_a_model_of_clauses_and_counts(rules):
    spec = lc.parse(f"set X\ndata near[X, X]\ndata w[X]\nchoose S ⊆ X\n{rules}")
    for seed in range(6):
        rng = np.random.default_rng(seed)
        near = (rng.random((8, 8)) < 0.4) | np.eye(8, dtype=bool)
        near &= (seed % 2 == 0) | (np.arange(8)[:, None] // 4 == np.arange(8) // 4)  # or in two components
        model = model_of(spec.compile({"near": near, "w": rng.integers(1, 9, 8)})._compiled.program).model
        best, context = optimum(model), context_of(model)
        assert all(offer.bound <= best <= offer.cost for offer in offers_of(CORES, context))
        if model.decisions:  # or presolve has settled it
            assert context.incumbent.closed and context.incumbent.cost == pytest.approx(best)


def graph(nodes=300, edges=2000):
    """A vertex cover that no search proves soon."""
    ends = np.random.default_rng(0).integers(nodes, size=(edges, 2))
    return csr_array((np.ones(2 * edges), (np.repeat(np.arange(edges), 2), ends.ravel()))).sign()


def claims_beside(rival, run):
    rows, claims = graph(), []
    formula = Formula(rows, np.ones(rows.shape[0]), np.ones(rows.shape[1]))
    one = Components([0], lambda _: formula, lambda _: None, lambda _: rival, lambda *_: None, claims.append)
    return claims, raise_bounds(one, run)


def test_it_gives_up_its_share_when_it_cannot_catch_up():
    claims, work = claims_beside(10_000, Run())
    assert sum(work) < 2e8 and (claims[0], claims[-1]) == (HOPEFUL, HOPELESS)


def test_it_ends_at_its_share_of_the_memory():
    claims, work = claims_beside(0, Run(memory=10**5))
    assert sum(work) < 1e7 and claims == [HOPEFUL]


def test_a_search_can_be_cancelled_and_other_threads_run_meanwhile():
    spec, cancel = lc.parse("set R, C\ndata a[R, C]\nchoose S ⊆ C\n∀ r ∈ R: ∃ c ∈ S: a[r, c]"), threading.Event()
    threading.Timer(1.5, cancel.set).start()
    result = spec.solve({"a": graph()}, time_limit=100, cancel=cancel)
    assert (result.status, result.stopped) == ("feasible", "interrupted")


def test_the_sat_solver_loads_only_when_it_runs():
    code = "import sys, logicover as lc; lc.parse('set X\\nchoose S ⊆ X\\n|S| ≥ 1').solve({'X': [1, 2]})\n"
    subprocess.run([sys.executable, "-c", code + "assert 'pysat' not in sys.modules"], check=True)
