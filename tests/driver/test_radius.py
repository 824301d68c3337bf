"""The smallest radius and the largest separation, against enumeration of every subset."""

import itertools
import math
import threading

import numpy as np
import pytest

import logicover as lc

HEAD = """param r
set X
data w[X]
data d[X, X]
choose S ⊆ X
"""
REACH = "∀ x ∈ X: ∃ c ∈ S: d[x, c] ≤ r"
SIZE = 7


def world(seed):
    """Whole numbers give ties, and the table is no metric."""
    random = np.random.default_rng(seed)
    table = random.integers(-3, 30, (SIZE, SIZE)) if seed % 2 else random.random((SIZE, SIZE))
    return {"X": random.random((SIZE, 3)) - 0.5, "w": random.integers(1, 4, SIZE), "d": table * 1.0}


def subsets(most=3):
    return [list(some) for size in range(1, most + 1) for some in itertools.combinations(range(SIZE), size)]


def solve(rules, data, **options):
    spec = lc.parse(HEAD + rules)
    result = spec.solve(data, **options)
    assert result.selected is None or spec.verify(data, result).objectives == result.objectives
    return result


def radius(d, S):
    return d[:, S].min(axis=1).max()


def weighted_share(d, w, S):
    nearest = d[:, S].min(axis=1)
    return min(level for level in nearest if w[nearest <= level].sum() >= 0.7 * w.sum())


def same_class(d, w, S):
    return radius(np.where(w[:, None] == w, d, np.inf), S)


def separation(d, S):
    return min(d[a, b] for a in S for b in S if a != b)


# Each has the rules, the sense, and the tightest value of a subset, or None if it breaks another rule.
SPECS = {
    "p-center": (f"|S| ≤ 3\n{REACH}", min, lambda d, w, S: radius(d, S)),
    "strict budget": (f"3 > |S|\n{REACH}", min, lambda d, w, S: radius(d, S) if len(S) < 3 else None),
    "nearest": ("|S| ≤ 3\n∀ x ∈ X: min(c ∈ S: d[x, c]) ≤ r", min, lambda d, w, S: radius(d, S)),
    "worst": ("|S| ≤ 3\nmax(x ∈ X: min(c ∈ S: d[x, c])) ≤ r", min, lambda d, w, S: radius(d, S)),
    "classes": ("|S| ≤ 3\n∀ x ∈ X: ∃ c ∈ S: w[c] = w[x] ∧ r ≥ d[x, c]", min, same_class),
    "ban": (f"|S| ≤ 3\n∀ c ∈ S: id(c) > 1\n{REACH}", min, lambda d, w, S: radius(d, S) if S[0] > 1 else None),
    "similarity": ("|S| ≤ 3\n∀ x ∈ X: ∃ c ∈ S: d[x, c] ≥ r", max, lambda d, w, S: -radius(-d, S)),
    "costs": (f"sum(c ∈ S: w[c]) ≤ 3\n{REACH}", min, lambda d, w, S: radius(d, S) if w[S].sum() <= 3 else None),
    "demand": (
        "|S| ≤ 3\n∀ x ∈ X: count(c ∈ S: d[x, c] ≤ r) ≥ 2",
        min,
        lambda d, w, S: np.sort(d[:, S])[:, 1].max() if len(S) > 1 else None,
    ),
    "partial": (
        "|S| ≤ 3\nsum(x ∈ X where ∃ c ∈ S: d[x, c] ≤ r: w[x]) ≥ 0.7 * sum(x ∈ X: w[x])",
        min,
        weighted_share,
    ),
    "outliers": (
        "|S| ≤ 3\n2 > count(x ∈ X: ∀ c ∈ S: d[x, c] > r)",
        min,
        lambda d, w, S: np.sort(d[:, S].min(axis=1))[-2],
    ),
    "two terms": (f"|S| ≤ 3\n{REACH}\n∀ c ∈ S: w[c] ≤ r", min, lambda d, w, S: max(radius(d, S), w[S].max())),
    "separation": (
        "|S| ≥ 3\n∀ a, b ∈ S where a ≠ b: d[a, b] ≥ r",
        max,
        lambda d, w, S: separation(d, S) if len(S) == 3 else None,
    ),
    "negated": (
        "|S| ≥ 3\n∀ a, b ∈ S: d[a, b] < r → a = b",
        max,
        lambda d, w, S: separation(d, S) if len(S) == 3 else None,
    ),
    "a sum": (
        "|S| = 3\nsum(c ∈ S: d[c, c]) ≤ r",
        min,
        lambda d, w, S: sum(d[c, c] for c in S) if len(S) == 3 else None,
    ),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", SPECS)
def test_the_optimum_is_that_of_enumeration(name, seed):
    (rules, best, tightest), data = SPECS[name], world(seed)
    expected = best(value for S in subsets() if (value := tightest(data["d"], data["w"], S)) is not None)
    result = solve(f"{rules}\n{best.__name__}imize r", data)
    assert (result.status, result.objective, result.bound) == ("optimal", expected, expected)
    assert result.params["r"] == expected


@pytest.mark.parametrize("measure", ["dist", "cosine_dist"])
def test_a_computed_distance_is_met_exactly(measure):
    data, spec = world(0), lc.parse(f"{HEAD}|S| ≤ 2\n∀ x ∈ X: ∃ c ∈ S: {measure}(x, c) ≤ r\nminimize r")
    result = spec.compile(data).solve()
    tighter = {"r": math.nextafter(result.objective, 0)}
    assert result.status == "optimal"
    assert spec.verify(data, result)
    assert not any(spec.verify(data, {"S": S}, tighter) for S in subsets(2))


def test_capacities():
    rules = """choose A[c ∈ X] ⊆ X
|S| ≤ 2
∀ x ∈ X: ∃ c ∈ S: x ∈ A[c] ∧ d[x, c] ≤ r
∀ c ∈ X: |A[c]| ≤ 4
minimize r"""
    d = world(2)["d"]
    splits = [np.array(split) for split in itertools.product([0, 1], repeat=SIZE) if 3 <= sum(split) <= 4]
    expected = min(d[range(SIZE), np.array(S)[split]].max() for S in subsets(2) if len(S) == 2 for split in splits)
    result = solve(rules, world(2))
    assert (result.status, result.objective) == ("optimal", expected)


@pytest.mark.parametrize("budget", ["|S| ≤ 3", "sum(c ∈ S: 2) ≤ 6"])
@pytest.mark.parametrize("seed", range(3))
def test_keep_drop_and_start(budget, seed):
    data = world(seed)
    expected = min(radius(data["d"], S) for S in subsets() if 2 in S and not {0, 5} & set(S))
    for start in None, {"S": [2]}, {"S": [0, 1, 3, 4]}:
        result = solve(f"{budget}\n{REACH}\nminimize r", data, keep=[2], drop=[0, 5], start=start)
        assert (result.status, result.objective) == ("optimal", expected)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("order", ["rw", "wr", "wrn", "nrw"])
def test_objectives_rank_in_order(order, seed):
    data = world(seed)
    lines = {"r": "minimize r", "w": "minimize sum(c ∈ S: w[c])", "n": "maximize |S|"}
    keys = ({"r": radius(data["d"], S), "w": data["w"][S].sum(), "n": -len(S)} for S in subsets())
    least = min([key[name] for name in order] for key in keys)
    expected = [-value if name == "n" else value for name, value in zip(order, least, strict=True)]
    result = solve("\n".join(["|S| ≤ 3", REACH, *map(lines.get, order)]), data)
    assert (result.status, result.objectives, result.bounds) == ("optimal", expected, expected)


def test_alternatives_come_best_first():
    data = world(2)
    result = solve(f"|S| ≤ 2\n{REACH}\nminimize r", data, alternatives=4)
    assert [each["objective"] for each in result.alternatives] == sorted(radius(data["d"], S) for S in subsets(2))[:4]


def test_a_size_as_the_param():
    data = world(1)
    expected = min(len(S) for S in subsets(SIZE) if radius(data["d"], S) <= 15)
    result = solve("|S| ≤ r\n∀ x ∈ X: ∃ c ∈ S: d[x, c] ≤ 15\nminimize r", data)
    assert (result.status, result.objective) == ("optimal", expected)


@pytest.mark.parametrize(
    "rules", [f"|S| ≤ 0\n{REACH}", "|S| ≤ 1\n∀ x ∈ X: ∃ c ∈ S: w[c] = w[x] ∧ d[x, c] ≤ r", f"|S| ≥ 9\n{REACH}"]
)
def test_no_value_will_do(rules):
    result = solve(f"{rules}\nminimize r", world(0))
    assert (result.status, result.objective, result.params) == ("infeasible", None, {})
    assert result.violations


def test_only_infinity_will_do():
    data = world(0)
    data["d"][3] = np.inf
    result = solve(f"|S| ≤ 2\n{REACH}\nminimize r", data)
    assert (result.status, result.objective) == ("optimal", math.inf)
    assert "no finite value" in result.warnings[0]


@pytest.mark.parametrize(
    "rules",
    [
        "|S| ≥ 1\n∀ a, b ∈ S where a ≠ b: dist(a, b) ≥ r\nmaximize r",
        "|S| ≤ 2\n∀ x ∈ X where w[x] > 9: ∃ c ∈ S: d[x, c] ≤ r\nminimize r",
        "∀ x ∈ X: x ∈ S ∨ ∃ c ∈ S: d[x, c] ≤ r\nminimize r",
        "|S| ≤ 2\nminimize r",
    ],
)
def test_a_spec_that_every_value_meets_is_an_error(rules):
    with pytest.raises(lc.SpecError, match="every value of `r`"):
        solve(rules, world(0))


def test_a_negative_weight_is_refused():
    with pytest.raises(lc.DataError, match="weight is -1") as caught:
        solve(f"{SPECS['partial'][0]}\nminimize r", {**world(0), "w": [1, 2, -1, 1, 1, 1, 1]})
    assert caught.value.span.text == "w[x]"


@pytest.mark.parametrize("budget", ["|S| ≤ 3", "sum(c ∈ S: 2) ≤ 6"])
def test_a_missing_distance_is_an_error(budget):
    data = world(0)
    data["d"][2, 4] = np.nan
    with pytest.raises(lc.DataError, match="missing"):
        solve(f"{budget}\n{REACH}\nminimize r", data)


def test_what_needs_one_value_or_one_program_is_refused():
    spec, data = lc.parse(f"{HEAD}|S| ≤ 3\n{REACH}\nminimize r"), world(0)
    with pytest.raises(lc.UsageError, match="cannot be given a value"):
        spec.solve(data, {"r": 1})
    problem = spec.compile(data)
    with pytest.raises(lc.SpecError, match="does not factor"):
        problem.solve("l1")
    for ask in lambda: problem.A, problem.to_dict, problem.to_pyomo:
        with pytest.raises(lc.SpecError, match="different program"):
            ask()
    assert "`r`" in repr(problem)


class Countdown(threading.Event):
    """Cancels a run at a fixed point of its work, whatever the clock says."""

    def __init__(self, polls):
        super().__init__()
        self.polls = polls

    def is_set(self):
        self.polls -= 1
        return self.polls < 0


@pytest.mark.parametrize("name", ["p-center", "demand", "separation"])
def test_a_search_cut_short_claims_only_what_it_proved(name):
    (rules, best, tightest), data = SPECS[name], world(2)
    optimum = best(value for S in subsets() if (value := tightest(data["d"], data["w"], S)) is not None)
    sign, statuses = 1 if best is min else -1, set()
    for polls in (int(1.4**power) - 1 for power in range(0, 25, 2)):
        result = solve(f"{rules}\n{best.__name__}imize r", data, cancel=Countdown(polls))
        statuses.add(result.status)
        assert result.stopped == (None if result.status == "optimal" else "interrupted")
        assert result.status != "optimal" or result.objective == optimum
        assert result.objective is None or sign * result.objective >= sign * optimum
        assert result.bound is None or sign * result.bound <= sign * optimum
    assert statuses == {"unknown", "feasible", "optimal"}


def test_an_earlier_objective_may_use_the_param():
    data = world(2)
    result = solve("|S| ≤ 2\nmaximize count(x ∈ X: ∃ c ∈ S: d[x, c] ≤ r)\nminimize r", data)
    assert (result.status, result.objectives) == ("optimal", [SIZE, min(radius(data["d"], S) for S in subsets(2))])
