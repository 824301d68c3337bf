"""A stage that outlasts the time limit is left behind, and the latest verified answer is kept."""

import importlib
import threading
from pathlib import Path

import pytest

import logicover as lc
from logicover.driver import guard
from logicover.runtime.run import Run

DATA = {"X": [0, 1, 2, 3, 4, 5, 6, 7, 8]}


@pytest.fixture
def stall(monkeypatch):
    """Makes a function hang once it has done its work, on the first thread that calls it, and stops the run."""
    cancel, released, stalled = threading.Event(), threading.Event(), threading.Lock()
    for name, seconds in {
        "_WINDING_UP": 0,
        "_AFTER_AN_INTERRUPT": 0.5,
        "_AFTER_AN_INTERRUPT_WITH_NO_ANSWER": 0.1,
    }.items():
        monkeypatch.setattr(guard, name, seconds)
    left = guard.Clock.left
    checking = set()
    check = guard._Checkpoints._check

    def tracked(checkpoints, checkpoint):
        checking.add(checkpoint)
        try:
            return check(checkpoints, checkpoint)
        finally:
            checking.discard(checkpoint)

    monkeypatch.setattr(guard._Checkpoints, "_check", tracked)  # so that a busy machine does not decide the outcome
    monkeypatch.setattr(guard.Clock, "left", lambda *given, **named: 1 if checking else left(*given, **named))

    def install(path, calls=1):
        module, name = path.split(":")
        module = importlib.import_module(f"logicover.{module}")
        function, counted = getattr(module, name), iter(range(1, 10**6))

        def hanging(*arguments, **keywords):
            answer = function(*arguments, **keywords)
            if next(counted) == calls and stalled.acquire(blocking=False):
                cancel.set()
                released.wait()
                raise SystemExit
            return answer

        monkeypatch.setattr(module, name, hanging)
        return cancel

    yield install
    released.set()


@pytest.mark.parametrize(
    ("file", "stage", "calls", "options"),
    [
        ("cover.lc", "driver.lexicographic:solve", 1, {}),
        ("cover.lc", "driver.lexicographic:solve", 1, {"method": "l1"}),
        ("cover.lc", "driver.lexicographic:solve", 1, {"memory": 12_000, "method": "greedy"}),
        ("cover.lc", "driver.subsets:with_alternatives", 1, {}),
        ("monotone.lc", "driver.lexicographic:solve", 1, {}),
        ("general.lc", "driver.lexicographic:solve", 1, {}),
        ("general.lc", "driver.lexicographic:solve", 2, {}),
        ("radius.lc", "driver.radius.lexicographic:_least_level", 1, {}),
        ("mixture.lc", "driver.mixture.driver:solve_mixture", 1, {}),
        ("space.lc", "solve.mixture.search:_over_candidates", 1, {}),
    ],
)
def test_every_kind_keeps_a_verified_answer_and_a_true_bound(stall, file, stage, calls, options):
    spec = lc.load(file)
    best = spec.solve(DATA)
    result = spec.solve(DATA, cancel=stall(stage, calls), punctual=True, **options)
    assert result.verified and spec.verify(DATA, result).objective == pytest.approx(result.objective)
    assert result.status != "optimal" or result.objective == pytest.approx(best.objective)
    assert result.bound is None or (result.bound - best.objective) * (result.objective - best.objective) <= 1e-9
    assert len(result.bounds) == len(result.objectives) == len(best.objectives)


def test_free_centres(stall):
    spec, data = lc.load("free.lc"), {"X": [[x, x % 2] for x in range(9)]}
    result = spec.solve(data, cancel=stall("driver.free.driver:fewest_centres"), punctual=True)
    assert spec.verify(data, result)


def test_the_alternatives_so_far(stall):
    result = lc.load("cover.lc").solve(
        DATA, alternatives=5, cancel=stall("driver.lexicographic:solve", 3), punctual=True
    )
    assert (result.status, len(result.alternatives), result.stopped) == ("optimal", 2, "interrupted")


def test_a_proof_of_infeasibility_outlives_the_search_for_a_clash(stall):
    result = lc.load("clash.lc").solve(DATA, cancel=stall("driver.subsets:explain"), punctual=True)
    assert result.status == "infeasible" and "reason" in result.warnings[0] and "infeasible" in repr(result)


def test_a_checkpoint_that_fails_its_verification_is_never_returned(stall, monkeypatch):
    found = Run.found
    monkeypatch.setattr(Run, "found", lambda run, program, chosen, bound: found(run, program, chosen & False, bound))
    result = lc.load("cover.lc").solve(DATA, cancel=stall("driver.lexicographic:solve"), punctual=True)
    assert (result.status, result.selected) == ("unknown", None)


def test_running_out_of_memory_keeps_the_answer(monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setitem(importlib.import_module("logicover.solve.cover.methods")._AFTER_GREEDY, "auto", exhausted)
    result = lc.load("cover.lc").solve(DATA, punctual=True)
    assert result.verified and "memory" in result.warnings[0]


def test_an_extern_that_never_returns(lcc):
    Path("slow.py").write_text(
        "import time\ndef gap(a, b):\n    while True:\n        print('noise'), time.sleep(0.001)\n"
    )
    ran = lcc("solve extern.lc --data line.json --plugin slow.py --time-limit 0.1 --json")
    assert (ran.status, ran.json["status"], ran.json["stopped"]) == (4, "unknown", "time limit")


def test_a_sweep_whose_plugin_never_loads(lcc):
    Path("slow.py").write_text("import time\ntime.sleep(600)\n")
    ran = lcc("sweep extern.lc --data line.json --plugin slow.py -p eps=1,2 --time-limit 0.1 --json")
    assert (ran.status, [result["status"] for result in ran.json]) == (4, ["unknown"] * 2)


def test_a_sweep_keeps_the_points_beside_a_stuck_one(stall):
    cancel = stall("driver.solving:compile_problem", 2)
    results = lc.load("cover.lc").sweep(DATA, {"eps": [1, 2, 3]}, threads=1, cancel=cancel, punctual=True)
    assert [result.status for result in results] == ["optimal", "unknown", "unknown"]
