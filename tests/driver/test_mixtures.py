"""Mixtures against the definitions and SciPy's general solvers."""

import itertools
import json
import threading
import time

import numpy as np
import pytest
from scipy.optimize import linprog, minimize
from scipy.spatial.distance import cdist

import logicover as lc

KERNELS = {
    "gaussian": lambda u: np.exp(-(u**2) / 2),
    "epanechnikov": lambda u: np.maximum(0, 1 - u**2),
    "disc": lambda u: (u <= 1) * 1.0,
}
OBJECTIVES = {
    "loglik": lambda g, C: np.log(g).mean(),
    "margin": lambda g, C: g.min(),
    "margin_minus_variance": lambda g, C: g.min() - C * ((g - g.min()) ** 2).mean(),
    "mean_minus_variance": lambda g, C: g.mean() - C * g.var(),
}
EVERY = list(itertools.product(KERNELS, OBJECTIVES))


def mixture(kernel="gaussian", objective="loglik", over="X"):
    weight = ", C" if "variance" in objective else ""
    return lc.parse(f"""
        param h = 1
        param C = 1
        set X{", Z" * ("Z" in over)}
        choose mixture Q over {over} with {kernel}(h)
        maximize {objective}(Q, X{weight})
    """)


def by_definition(result, X, kernel, objective):
    found = result.mixture["Q"]
    responses = KERNELS[kernel](cdist(X, found["centres"]) / result.params["h"]) @ found["weights"]
    assert min(found["weights"]) > 0 and sum(found["weights"]) == pytest.approx(1, abs=1e-12)
    return OBJECTIVES[objective](responses, result.params["C"])


def independent(K, objective, C):
    """The value of a true mixture, so no proved bound may be under it."""
    count, size = K.shape
    if objective == "margin":
        rows, simplex = np.column_stack([-K, np.ones(count)]), [[1] * size + [0]]
        weights = linprog([0] * size + [-1], rows, np.zeros(count), simplex, [1]).x[:size]
    else:
        rules = [{"type": "eq", "fun": lambda x: x[:size].sum() - 1}]
        if has_level := objective == "margin_minus_variance":
            rules.append({"type": "ineq", "fun": lambda x: K @ x[:size] - x[size]})

        def loss(x):
            g = K @ x[:size]
            return C * ((g - x[size]) ** 2).mean() - x[size] if has_level else -OBJECTIVES[objective](g + 1e-300, C)

        start, options = np.append(np.full(size, 1 / size), 0), {"ftol": 1e-13, "maxiter": 500}
        found = minimize(loss, start, bounds=[(0, 1)] * (size + 1), constraints=rules, options=options)
        weights = np.maximum(found.x[:size], 0)
    return OBJECTIVES[objective](K @ weights / weights.sum(), C)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("kernel", "objective"), EVERY)
def test_each_master_matches_an_independent_solve(kernel, objective, seed):
    random = np.random.default_rng(seed)
    X = random.random((14, 1 + seed))
    Z = np.vstack([X[::2], random.random((6, 1 + seed)), X[:1]])
    h = (0.3 if kernel == "gaussian" else 1.1) * max(0.2, cdist(X, Z).min(axis=1).max())
    C = [2, 0, 0.3, 50][seed]
    result = mixture(kernel, objective, "Z").solve({"X": X, "Z": Z}, {"h": h, "C": C})
    other = independent(KERNELS[kernel](cdist(X, Z) / h), objective, C)
    assert result.status == "optimal" and result.gap <= 1e-6
    assert result.objective == pytest.approx(by_definition(result, X, kernel, objective), abs=1e-10)
    assert other - 1e-12 <= result.bound and result.objective == pytest.approx(other, abs=1e-5)
    assert Z[result.selected["Q"]].tolist() == result.mixture["Q"]["centres"]


class StopsAfter(threading.Event):
    def __init__(self, checks):
        super().__init__()
        self.left = checks

    def is_set(self):
        self.left -= 1
        return self.left < 0


@pytest.mark.parametrize(("kernel", "objective"), EVERY)
def test_the_bound_never_passes_the_optimum_wherever_the_run_stops(kernel, objective):
    X, spec = np.random.default_rng(5).random((150, 2)), mixture(kernel, objective)
    best = spec.solve({"X": X}, {"h": 0.2})
    assert best.status == "optimal"
    cut = [spec.solve({"X": X}, {"h": 0.2}, cancel=StopsAfter(checks)) for checks in (0, 5, 8, 12, 20, 40, 70, 120)]
    assert cut[0].status == "unknown" and any(result.status == "feasible" for result in cut)
    for result in (result for result in cut if result.verified):
        assert result.objective <= best.bound + 1e-12 and result.bound >= best.objective - 1e-12
        assert (result.stopped == "interrupted") == (result.status == "feasible")


@pytest.mark.parametrize(("kernel", "objective"), EVERY)
def test_many_points_are_tiled_to_the_same_value(kernel, objective):
    X = np.random.default_rng(1).random((2200, 2)) + 1e4
    result = mixture(kernel, objective, "Z").solve({"X": X, "Z": X[:300]}, {"h": 0.15})
    assert result.status == "optimal"
    assert result.objective == pytest.approx(by_definition(result, X, kernel, objective), abs=1e-9)


@pytest.mark.parametrize(("kernel", "objective"), EVERY)
def test_free_centres_beat_the_points_and_match_a_fine_mesh(kernel, objective):
    X = np.array([[0, 0], [1.5, 0], [0.7, 1.2], [9, 9], [10.6, 9], [20, 0.0]])
    offsets = np.array(list(itertools.product(np.linspace(-1.2, 1.2, 41), repeat=2)))
    mesh = np.vstack([offsets + middle for middle in ([0.7, 0.4], [9.8, 9], [20, 0])])
    free = mixture(kernel, objective, "space(X)").solve({"X": X})
    assert (free.status, free.bound) == ("feasible", None)
    assert free.objective == pytest.approx(by_definition(free, X, kernel, objective), abs=1e-10)
    assert free.objective > mixture(kernel, objective).solve({"X": X}).objective
    assert free.objective >= mixture(kernel, objective, "Z").solve({"X": X, "Z": mesh}).objective - 1e-5
    assert free.selected["Q"] == free.mixture["Q"]["centres"]


def test_near_duplicate_centres_are_merged():
    X = np.random.default_rng(0).normal(size=(60, 3)) * 0.2 + np.repeat(np.eye(3) * 10, 20, axis=0)
    result = mixture(over="space(X)").solve({"X": X})
    assert np.allclose(result.mixture["Q"]["centres"], sorted(X.reshape(3, 20, 3).mean(axis=1).tolist()), atol=1e-4)


def test_a_seed_repeats():
    X, spec = np.random.default_rng(2).random((40, 2)), mixture("disc", "margin", "space(X)")
    first, second = (spec.solve({"X": X}, {"h": 0.2}, seed=3) for _ in range(2))
    assert first.mixture == second.mixture


def test_the_time_limit_leaves_an_answer_and_a_bound():
    X, started = np.random.default_rng(0).random((30_000, 2)), time.monotonic()
    result = mixture().solve({"X": X}, {"h": 0.02}, time_limit=2)
    assert (result.status, result.stopped) == ("feasible", "time limit") and result.bound > result.objective
    assert time.monotonic() - started < 20


def test_kernel_vq_is_the_covering_relaxation():
    X = np.random.default_rng(3).random((80, 2))
    cover = lc.parse("set X\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.2").solve({"X": X}, method="l1")
    assert 1 / mixture("disc", "margin").solve({"X": X}, {"h": 0.2}).objective == pytest.approx(cover.lp)


def test_a_tiny_margin_is_still_solved():
    result = mixture("gaussian", "margin", "Z").solve({"X": [0, 100], "Z": [20, 81]})
    assert result.status == "optimal"
    assert result.objective == pytest.approx(1 / (np.exp(200) + np.exp(180.5)), rel=1e-6, abs=0)


@pytest.mark.parametrize("over", ["X", "space(X)"])
@pytest.mark.parametrize(("kernel", "objective"), EVERY)
def test_points_that_coincide(kernel, objective, over):
    result = mixture(kernel, objective, over).solve({"X": [[2, 3]] * 4})
    assert result.objective == pytest.approx(float(objective != "loglik")) and len(result.selected["Q"]) == 1


@pytest.mark.parametrize(("kernel", "status"), [("disc", "optimal"), ("epanechnikov", "infeasible")])
def test_the_rim(kernel, status):
    result = mixture(kernel, over="Z").solve({"X": [[0, 0], [3, 4]], "Z": [[0, 0], [-9, 0]]}, {"h": 5})
    assert result.status == status
    assert [(v["where"], v["nearest"], v["needs"]) for v in result.violations] == [({"x": 1}, 0, 5)] * (
        kernel != "disc"
    )


def test_an_unreached_point_makes_the_margin_zero():
    result = mixture("disc", "margin", "Z").solve({"X": [0, 5], "Z": [0, 1]})
    assert (result.status, result.objective, result.bound) == ("optimal", 0, 0)


@pytest.mark.parametrize(
    ("data", "params", "words", "place"),
    [
        *(({"X": [1], "Z": [1]}, {"h": h}, "bandwidth", (5, 39)) for h in (0, -1, np.inf, 1e-200)),
        ({"X": [1], "Z": [1]}, {"C": -1}, "at least 0", (6, 36)),
        ({"X": [], "Z": [1]}, {}, "`X` is empty", (6, 33)),
        ({"X": [1], "Z": []}, {}, "`Z` is empty", (5, 23)),
        ({"X": [[1, 2]], "Z": [[1, 2, 3]]}, {}, "3 and 2 coordinates", (6, 33)),
        ({"X": [1, np.inf], "Z": [1]}, {}, "not finite", (6, 33)),
        ({"X": [1, np.nan], "Z": [1]}, {}, "missing", (6, 33)),
    ],
)
def test_bad_input_has_a_place(data, params, words, place):
    with pytest.raises(lc.LogicoverError, match=words) as caught:
        mixture("gaussian", "mean_minus_variance", "Z").solve(data, params)
    assert (caught.value.line, caught.value.column) == place


@pytest.mark.parametrize("option", [{"method": "greedy"}, {"keep": [0]}, {"drop": [0]}, {"alternatives": 2}])
def test_options_for_subsets_are_refused(option):
    with pytest.raises(lc.LogicoverError, match="mixture"):
        mixture().solve({"X": [1, 2]}, **option)


@pytest.mark.parametrize("over", ["X", "space(X)"])
def test_a_saved_mixture_verifies_and_starts_a_search(tmp_path, over):
    data, spec = {"X": np.random.default_rng(0).random((30, 2))}, mixture(over=over)
    result = spec.solve(data, {"h": 0.2})
    result.save(file := tmp_path / "q.json")
    assert json.loads(file.read_text())["mixture"] == result.mixture
    verdict = spec.verify(data, file)
    assert verdict.verified and verdict.objective == pytest.approx(result.objective, abs=1e-12)
    assert spec.solve(data, {"h": 0.2}, start=file).objective >= result.objective - 1e-6


@pytest.mark.parametrize(
    ("weights", "centres", "reason"),
    [
        ([0.5, 0.6], [[0], [4]], "sum to 1.1"),
        ([0.6, 0.6, -0.2], [[0], [4], [0]], "negative"),
        ([0.5, 0.5], [[0], [4.5]], "no point of `X`"),
        ([1], [[0]], "no centre reaches it"),
    ],
)
def test_verify_finds_what_is_wrong(weights, centres, reason):
    verdict = mixture("disc").verify({"X": [0, 4]}, {"Q": {"weights": weights, "centres": centres}})
    assert not verdict and len(verdict.violations) == 1 and reason in verdict.violations[0]["reason"]


@pytest.mark.parametrize(
    "given", [[0], {"weights": [1]}, {"weights": ["a"], "centres": [[0]]}, {"weights": [1], "centres": [[0, 1]]}]
)
def test_verify_refuses_what_is_no_mixture(given):
    with pytest.raises(lc.LogicoverError, match="`Q`"):
        mixture().verify({"X": [0, 4]}, {"Q": given})


def test_a_sweep():
    results = mixture("disc", "margin").sweep({"X": [0, 1, 2]}, {"h": [0.5, 1]})
    assert [result.objective for result in results] == pytest.approx([1 / 3, 1])


def test_assign():
    result = mixture("disc", "margin").solve({"X": [0, 1, 2, 10, 11, 12]})
    assert result.assign().to_pydict()["member"] == [1, 1, 1, 4, 4, 4]
    new = result.assign([1.5, 7]).to_pydict()
    assert (new["member"], new["nearest"], new["nearest_distance"]) == ([1, None], [1, 4], [0.5, 4])
    assert new["log_response"] == pytest.approx([np.log(0.5), -np.inf])
    assert result.assign([]).num_rows == 0


@pytest.mark.parametrize("kernel", KERNELS)
def test_far_apart_clusters_in_many_dimensions_lose_no_digits(kernel):
    random = np.random.default_rng(0)
    X = np.repeat(random.random((30, 20)) * 1e6, 4, axis=0) + random.random((120, 20)) * 0.5
    result = mixture(kernel, over="Z").solve({"X": X, "Z": X + 0.01})
    assert result.status == "optimal"
    assert result.objective == pytest.approx(by_definition(result, X, kernel, "loglik"), abs=1e-11)


@pytest.mark.parametrize("kernel", KERNELS)
def test_both_ways_to_a_margin_agree(kernel, monkeypatch):
    data, params = {"X": np.random.default_rng(0).random((200, 2))}, {"h": 0.12}
    pivoted = mixture(kernel, "margin").solve(data, params)
    monkeypatch.setattr("logicover.solve.mixture.margin._MOST_PIVOTED_CENTRES", 0)
    monkeypatch.setattr("logicover.solve.mixture.margin._MOST_PIVOTED_ENTRIES", 0)
    interior = mixture(kernel, "margin").solve(data, params)
    assert interior.status == "optimal" and interior.objective == pytest.approx(pivoted.objective, rel=1e-6)


def test_responses_that_are_not_stored_give_the_same_optimum(monkeypatch):
    data, params = {"X": np.random.default_rng(0).random((600, 2))}, {"h": 0.1}
    stored = mixture().solve(data, params)
    monkeypatch.setattr("logicover.solve.mixture.finite._MOST_STORED", 0)
    pooled = mixture().solve(data, params)
    assert pooled.status == "optimal" and pooled.objective == pytest.approx(stored.objective, abs=1e-6)
