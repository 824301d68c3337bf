"""Work on a real cluster of two worker processes."""

import json
import os
import signal
import threading

import numpy as np
import pytest

import logicover as lc
from logicover.cli.entry import run as lcc
from logicover.runtime import run
from logicover.solve.cover.search import remote
from logicover.solve.cover.search import workers as cover_workers

VQ = "param eps\nset X\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps\n"
MIXTURE = "param h\nset X\nchoose mixture Q over X with gaussian(h)\nmaximize loglik(Q, X)\n"
NEAR = "param eps\nset X\nextern near(a, b, eps)\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: near(x[0], c[0], eps)\n"


def points(count, dimension=2):
    return np.random.default_rng(0).random((count, dimension))


def fields(result):
    return {name: value for name, value in result.to_dict().items() if name != "seconds"}


def kill_a_worker(client, address):
    os.kill(client.run(os.getpid, workers=[address])[address], signal.SIGKILL)


def test_a_sweep_equals_the_local_one_and_sends_its_data_once(client, sent, calls):
    spec, data, grid = lc.parse(VQ), points(60, 400), {"eps": [7.7, 7.8, 7.9, 8.0, 8.1]}
    here, there = (spec.sweep(data, grid, threads=2, cluster=cluster) for cluster in (None, client))
    assert list(map(fields, there)) == list(map(fields, here))
    assert len(sent) == len(dict(sent)) == 2
    assert len(calls) == 5 and max(map(max, calls)) < data.nbytes / 10
    assert there[1].table() == here[1].table() and there[1].assign() == here[1].assign()
    assert there[1].plot().axes


@pytest.mark.parametrize(
    "text, grid",
    [
        (VQ.replace("S ⊆ X", "S ⊆ space(X)"), {"eps": [0.3]}),
        (VQ + "param k\n|S| ≤ k\nminimize eps", {"k": [3]}),
        (VQ + "|S| ≤ 1", {"eps": [0.1]}),
        (MIXTURE, {"h": [0.2]}),
    ],
    ids=["free", "radius", "infeasible", "mixture"],
)
def test_each_kind_of_answer_comes_back(client, text, grid):
    (here,), (there,) = (lc.parse(text).sweep(points(20), grid, cluster=cluster) for cluster in (None, client))
    assert fields(there) == fields(here)
    assert there.plot().axes
    assert not here.verified or (there.table() == here.table() and there.assign() == here.assign())


def test_workers_need_none_of_the_files(client, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)  # the workers stay where they were
    files = {
        "near.lc": NEAR.replace("set X", "set X key id"),
        "x.csv": "id,a\n" + "".join(f"p{i},{i}.5\n" for i in range(12)),
        "plugin.py": "import beside_it\ndef near(a, b, eps):\n    return beside_it.gap(a, b) <= eps\n",
        "beside_it.py": "def gap(a, b):\n    return abs(a - b)\n",
        "keep.txt": "p0\n",
        "start.json": '{"selected": {"S": ["p3"]}}',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    command = "sweep near.lc --data x.csv --plugin plugin.py --keep keep.txt --start start.json -p eps=1,2 --json"
    status = lcc([*command.split(), "--cluster", client.scheduler.address])
    out, err = capsys.readouterr()
    assert (status, err) == (0, "")
    assert [(r["objective"], "p0" in r["selected"]["S"]) for r in json.loads(out)] == [(5, True), (3, True)]


def test_an_error_keeps_its_place(client):
    def message(cluster):
        with pytest.raises(lc.DataError) as raised:
            lc.parse(NEAR).sweep(points(5), {"eps": [1]}, externs={"near": lambda *_: 1 / 0}, cluster=cluster)
        return str(raised.value)

    assert message(client) == message(None)


def test_an_extern_that_cannot_be_sent(client):
    lock = threading.Lock()
    with pytest.raises(lc.UsageError, match="cannot be sent"):
        lc.parse(NEAR).sweep(points(5), {"eps": [1]}, externs={"near": lambda *_: lock.locked()}, cluster=client)


def test_small_work_stays_here(client, sent):
    assert lc.parse(VQ).solve(points(200), {"eps": 0.2}, cluster=client).verified
    assert not sent


@pytest.mark.parametrize("join, dimension, eps", [("k-d tree", 2, 0.01), ("matrix product", 24, 1.3)])
def test_a_join_gives_the_same_matrix(client, sent, calls, monkeypatch, join, dimension, eps):
    monkeypatch.setattr(run, "WORTH_SHIPPING", 1e-3)
    spec, data = lc.parse(VQ), points(12_000, dimension)
    assert join in str(spec.check(data, {"eps": eps}))
    here, there = (spec.compile(data, {"eps": eps}, cluster=cluster).A for cluster in (None, client))
    assert here.nnz > 12_000 and (here != there).nnz == 0
    assert len(calls) > len(sent) == len(dict(sent)) == 2


@pytest.fixture
def problem(monkeypatch):
    """With a search that is short, and yet is sent."""
    monkeypatch.setattr(run, "WORTH_SHIPPING", 0.1)
    monkeypatch.setattr(cover_workers, "_UNTIMED_WORK", 5e7)
    monkeypatch.setattr(cover_workers, "_UNTIMED_BRANCHING", 1e6)
    monkeypatch.setattr(cover_workers.Prover, "work", lambda *_: iter(()))
    return lc.parse(VQ).compile(points(4000), {"eps": 0.04})


def test_regions_are_searched_as_here(client, problem, calls, monkeypatch):
    monkeypatch.setattr(cover_workers, "_LARGE", 0)
    monkeypatch.setattr(cover_workers.Regions, "suit", staticmethod(lambda *_: True))
    assert fields(problem.solve(threads=2, cluster=client)) == fields(problem.solve(threads=2))
    assert calls


def test_cancelling_ends_a_point_with_its_best(client):
    cancel = threading.Event()
    threading.Timer(1.5, cancel.set).start()
    (result,) = lc.parse(VQ).sweep(points(4000), {"eps": [0.04]}, time_limit=600, cancel=cancel, cluster=client)
    assert result.stopped == "interrupted"


def test_a_point_keeps_to_the_time_limit(client):
    (result,) = lc.parse(VQ).sweep(points(4000), {"eps": [0.04]}, time_limit=0.5, cluster=client)
    assert result.stopped == "time limit"


def test_a_search_outlives_a_killed_worker(client, problem, sent, monkeypatch):
    play, killed = remote.RemoteSearch.play, []

    def playing(self, *arguments):
        if len(self._turns) == 2 and not killed:
            killed.append(self._affinity.worker)
            kill_a_worker(client, killed[0])
        return play(self, *arguments)

    monkeypatch.setattr(remote.RemoteSearch, "play", playing)
    assert fields(problem.solve(threads=2, cluster=client)) == fields(problem.solve(threads=2))
    assert killed and len(sent) == len(set(sent))


def test_a_sweep_outlives_a_killed_worker(client, tmp_path):
    fuse = tmp_path / "fuse"

    def near(a, b, eps):
        if np.any(eps == 0.2) and not fuse.exists():
            fuse.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return abs(a - b) <= eps

    spec, grid = lc.parse(NEAR), {"eps": [0.1, 0.2, 0.3]}
    there = spec.sweep(points(20), grid, externs={"near": near}, cluster=client)
    assert fuse.exists()
    assert list(map(fields, there)) == list(map(fields, spec.sweep(points(20), grid, externs={"near": near})))


def test_a_sweep_that_loses_its_workers_keeps_its_finished_points(start_cluster, monkeypatch):
    def near(a, b, eps):
        if np.any(eps == 0.2):
            os.kill(os.getpid(), signal.SIGKILL)
        return abs(a - b) <= eps

    monkeypatch.setattr("logicover.cluster.workers._MOST_TRIES", 1)
    with start_cluster(n_workers=1) as cluster:
        grid = {"eps": [0.1, 0.2, 0.3]}
        done, *rest = lc.parse(NEAR).sweep(points(20), grid, externs={"near": near}, cluster=cluster.scheduler_address)
    assert done.verified and not done.warnings
    assert [(r.status, r.stopped, r.params["eps"]) for r in rest] == [
        ("unknown", "solver failed", e) for e in (0.2, 0.3)
    ]
    assert all("lost its worker" in r.warnings[0] for r in rest)
