import itertools
import threading
from types import SimpleNamespace

import numpy as np
import pytest

import logicover as lc
from logicover.data import bind, sources
from logicover.driver.sweep import sweep
from logicover.runtime.run import Run

LINE = {"X": np.arange(6.0)}
SPEC = """
    param eps
    param k = 1
    set X
    choose S ⊆ X
    ∀ x ∈ X: count(c ∈ S: dist(x, c) ≤ eps) ≥ k
"""


@pytest.fixture(scope="module")
def spec():
    return lc.parse(SPEC)


@pytest.mark.parametrize("values", [[0, 1], range(2), np.arange(2.0), (eps for eps in (0, 1))], ids=lambda v: type(v))
def test_any_iterable_is_an_axis(spec, values):
    assert [result.objective for result in spec.sweep(LINE, {"eps": values})] == [6, 2]


def test_a_single_value_and_params_hold_at_every_point(spec):
    for results in spec.sweep(LINE, {"k": 2, "eps": [1, 5]}), spec.sweep(LINE, {"eps": [1, 5]}, {"k": 2}):
        assert [result.objective for result in results] == [5, 2]


def test_the_data_is_read_and_bound_once(spec, tmp_path, monkeypatch):
    calls = []
    for module, name in (sources, "read_file"), (bind, "bind_set"):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, real=real: calls.append(real.__name__) or real(*given))
    np.savez(tmp_path / "line.npz", **LINE)
    assert len(spec.sweep(tmp_path / "line.npz", {"eps": [1, 2, 3]}, threads=3)) == 3
    assert calls == ["read_file", "bind_set"]


@pytest.mark.parametrize("grid", [{"eps": itertools.count()}, {"eps": range(101), "k": range(100)}])
def test_a_huge_grid_is_refused_before_the_data_is_read(spec, grid):
    with pytest.raises(lc.LimitError, match="10,000 points"):
        spec.sweep("absent.npz", grid)


@pytest.mark.parametrize("grid", [[1], {"eps": []}, {"epss": [1]}, {"eps": [1, None]}, {"eps": 1, "k": [1, "two"]}])
def test_a_bad_grid_is_refused_before_the_data_is_read(spec, grid):
    with pytest.raises(lc.UsageError):
        spec.sweep("absent.npz", grid)


def test_an_error_names_its_point_and_leaves_the_callers_event_alone():
    spec, cancel = lc.parse("param d\nchoose S ⊆ 1..2\nminimize sum(c ∈ S: c / d)"), threading.Event()
    with pytest.raises(lc.LogicoverError, match=r"\(at d = 0\)"):
        spec.sweep(None, {"d": [1, 0, 2]}, cancel=cancel)
    assert not cancel.is_set()


def test_points_run_side_by_side_on_shares_of_the_threads_and_memory():
    together = threading.Barrier(2, timeout=60)

    def solve(point, run):
        together.wait()
        return point["n"], run.threads, run.memory

    assert sweep([{"n": 0}, {"n": 1}], solve, None, Run(threads=5, memory=8e9)) == [(0, 2, 4e9), (1, 2, 4e9)]


def test_time_that_a_point_leaves_goes_to_the_later_ones(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    for module in ("logicover.runtime.run", "logicover.driver.sweep"):
        monkeypatch.setattr(f"{module}.time", clock)

    def solve(point, run):
        given = run.remaining
        clock.now += point["takes"]
        return given

    points = [{"takes": seconds} for seconds in (0, 4, 20, 0)]
    assert sweep(points, solve, lambda _: "skipped", Run(deadline=12, threads=1)) == [3, 4, 4, "skipped"]
