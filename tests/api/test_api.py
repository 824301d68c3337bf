import json
import threading

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

import logicover as lc

VQ = """
    param eps = 1
    set X
    choose S ⊆ X
    require covered: ∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps
"""
LINE = {"X": np.arange(6.0)}
COLUMNS = {"a": [0.0, 1, 2, 3, 4, 5], "b": [7.0] * 6}
POINTS = np.column_stack(list(COLUMNS.values()))


@pytest.fixture(scope="module")
def spec():
    return lc.parse(VQ)


@pytest.fixture
def problem(spec):
    return spec.compile(LINE)


def test_the_program(problem):
    assert np.array_equal(problem.A.toarray(), abs(np.arange(6)[:, None] - np.arange(6)) <= 1)
    assert [v.tolist() for v in (problem.nu, problem.cost, problem.upper)] == [[1] * 6] * 3
    assert not problem.lower.any() and problem.offset == 0
    assert (problem.columns[4], problem.rows[2]) == (("S", 4), ("covered", {"x": 2}))


def test_the_pyomo_model_can_be_extended(problem):
    import pyomo.environ as pyo

    model = problem.to_pyomo()
    model.extra = pyo.Constraint(expr=model.w[1] == 0)
    pyo.SolverFactory("highs").solve(model)
    assert (pyo.value(model.objective), len(model.rows)) == (pytest.approx(3), 6)
    assert problem.to_pyomo(relax=True).w[0].is_continuous()


def test_the_arrays_of_a_general_program_give_the_same_optimum():
    spec = lc.parse("set X\nchoose S ⊆ X\n|S| ≤ 2\nmaximize 10 - sum(x ∈ X: min(c ∈ S: dist(x, c)))")
    problem = spec.compile(LINE)
    rows, bounds = LinearConstraint(problem.A, lb=problem.nu), Bounds(problem.lower, problem.upper)
    best = milp(problem.cost, constraints=rows, integrality=problem.integer, bounds=bounds)
    assert problem.solve().objective == 6 == pytest.approx(-(best.fun + problem.offset))


def test_attributes_agree_with_the_dict(problem):
    result = problem.solve("l1")
    for key in ("status", "objective", "bound", "gap", "objectives", "selected", "verified", "lp", "weights", "model"):
        assert repr(getattr(result, key)) == repr(result.to_dict()[key])


@pytest.mark.parametrize(
    "value",
    [
        POINTS,
        POINTS.tolist(),
        POINTS.astype(np.float32),
        sparse.csr_array(POINTS),
        sparse.coo_matrix(POINTS),
        COLUMNS,
        pd.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS),
        pa.table(COLUMNS),
        pd.Series(COLUMNS["a"]),
        pl.Series(COLUMNS["a"]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_kinds_of_data(spec, value):
    assert spec.solve({"X": value}).selected == {"S": [1, 4]}


def test_a_frames_index_gives_the_ids(spec):
    assert spec.solve({"X": pd.DataFrame(COLUMNS, index=list("uvwxyz"))}).selected == {"S": ["v", "y"]}


def test_data_is_never_changed():
    unsorted = sparse.csr_array(([1.0, 0.0, 1.0, 1.0], [1, 0, 1, 0], [0, 2, 4]), shape=(2, 2))
    cost = np.array([np.nan, 2.0])
    spec = lc.parse("""
        set R, C
        data covers[R, C]
        data cost[C] default 1
        choose S ⊆ C
        ∀ r ∈ R: ∃ c ∈ S: covers[r, c]
        minimize sum(c ∈ S: cost[c])
    """)
    assert spec.solve({"covers": unsorted, "cost": cost}).objective == 2
    assert (unsorted.indices.tolist(), unsorted.data.tolist()) == ([1, 0, 1, 0], [1, 0, 1, 1])
    assert np.isnan(cost[0]) and cost.flags.writeable


@pytest.mark.parametrize("backend", ["highs", "pyomo"])
@pytest.mark.parametrize("method", ["exact", "l0", "colgen"])
def test_nothing_is_printed(spec, capfd, tmp_path, method, backend):
    data = {"X": np.random.default_rng(0).random((40, 2))}
    problem = spec.compile(data, {"eps": 0.3})
    problem.save(tmp_path / "m.lp")
    assert spec.verify(data, problem.solve(method, backend=backend))
    assert capfd.readouterr() == ("", "")


def test_numpy_scalars_as_options(spec):
    options = {"time_limit": np.float32(600), "seed": np.int64(1), "threads": np.int8(1), "memory": np.float64(1e9)}
    result = spec.solve(
        LINE, {"eps": np.float32(1)}, method="l0", prune=np.True_, l0_epsilon=np.float32(0.5), **options
    )
    assert json.loads(json.dumps(result.to_dict()))["selected"] == {"S": [1, 4]}


def test_a_run_cancelled_before_grounding_is_unknown(spec):
    cancel = threading.Event()
    cancel.set()
    fields = json.loads(json.dumps(spec.solve(LINE, {"eps": np.float32(2)}, cancel=cancel).to_dict()))
    assert (fields["status"], fields["selected"], fields["params"]) == ("unknown", None, {"eps": 2})


@pytest.mark.parametrize("keep", [[0, 5], {0, 5}, np.array([0, 5]), pd.Series([0, 5]), {"S": [0, 5]}])
def test_keep_lasts_for_one_solve(problem, keep):
    assert {0, 5} < set(problem.solve(keep=keep).selected["S"])
    assert problem.solve().selected == {"S": [1, 4]}


def test_verify_takes_each_form_of_an_answer(spec, problem, tmp_path):
    result = problem.solve()
    result.save(tmp_path / "a.json")
    assert all(spec.verify(LINE, answer) for answer in (result, result.to_dict(), result.selected, tmp_path / "a.json"))
    assert not spec.verify(LINE, result, {"eps": 0.5})


def test_externs():
    spec = lc.parse(VQ.replace("dist(x, c)", "gap(x, c)").replace("set X", "set X\n    extern gap(a, b)"))
    assert spec.solve({"X": POINTS}, externs={"gap": lambda a, b: abs(a - b).sum(axis=1)}).selected == {"S": [1, 4]}


def test_a_formula_round_trips(spec):
    formula = lc.parse_formula("not exists x in X: forall c in S: dist(x, c) > eps", spec)
    assert lc.parse_formula(str(formula), spec) == formula


@pytest.mark.parametrize(
    "call",
    [
        "lc.parse(None)",
        "lc.load(3)",
        "lc.parse_formula(3, spec)",
        "lc.parse_formula('true', None)",
        "spec.check(params={'epss': 1})",
        "spec.compile(LINE, params=[1])",
        "spec.compile(LINE, plugin=3)",
        "problem.solve(None)",
        "problem.solve(time_limit='soon')",
        "problem.solve(seed=0.5)",
        "problem.solve(cancel=True)",
        "problem.solve(keep=3)",
        "problem.solve(keep={'R': [0]})",
        "problem.solve(alternatives=1.5)",
        "problem.solve(differ=True)",
        "problem.save(None)",
        "problem.solve().save(3)",
    ],
)
def test_bad_arguments_are_usage_errors(spec, problem, call):
    with pytest.raises(lc.UsageError):
        eval(call)
