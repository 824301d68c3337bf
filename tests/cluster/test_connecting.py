"""What is said of a cluster that cannot be used."""

import socket
import subprocess
import sys

import pytest

import logicover as lc
from logicover.cli.entry import run as lcc
from logicover.cluster import connecting, workers


@pytest.fixture
def refusal(tmp_path, capfd):
    (tmp_path / "s.lc").write_text("set X\nchoose S ⊆ X\n∀ x ∈ X: x ∈ S\n", encoding="utf-8")
    (tmp_path / "x.csv").write_text("a\n1\n")

    def refused(address):
        capfd.readouterr()
        assert lcc(["solve", str(tmp_path / "s.lc"), "--data", str(tmp_path / "x.csv"), "--cluster", address]) == 2
        message = capfd.readouterr().err
        assert [line.partition(":")[0] for line in message.splitlines()] == ["error", "help"]
        return message

    return refused


@pytest.mark.parametrize("address", ["", "nonsense", "tcp://", "127.0.0.1:99999", "ftp://127.0.0.1:1"])
def test_a_malformed_address(refusal, address):
    assert "not the address of a scheduler" in refusal(address)


@pytest.mark.parametrize("listening", [False, True], ids=["closed", "silent"])
def test_an_unreachable_scheduler(refusal, monkeypatch, listening):
    monkeypatch.setattr(connecting, "_SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        assert "no scheduler answers" in refusal(f"127.0.0.1:{port.getsockname()[1]}")


def test_no_workers(start_cluster, refusal):
    with start_cluster(n_workers=0) as cluster:
        assert "has no workers" in refusal(cluster.scheduler_address)


def test_workers_with_another_version(client, refusal, monkeypatch):
    monkeypatch.setattr(workers, "_VERSION", "99")
    assert f"has logicover {lc.__version__}, and this is 99" in refusal(client.scheduler.address)


def test_workers_without_logicover(client):
    client.run(exec, "import sys, logicover; sys.hidden = logicover; sys.modules['logicover'] = None", {})
    try:
        with pytest.raises(lc.UsageError, match="cannot import logicover"):
            lc.parse("set X\nchoose S ⊆ X").solve([[1.0]], cluster=client)
    finally:
        client.run(exec, "import sys; sys.modules['logicover'] = sys.hidden", {})


def test_neither_an_address_nor_a_client():
    with pytest.raises(lc.UsageError, match="must be an address"):
        lc.parse("set X\nchoose S ⊆ X").solve([[1.0]], cluster=8786)


def test_only_a_cluster_needs_dask():
    script = """
import sys
sys.modules.update(dask=None, distributed=None, cloudpickle=None)
import logicover as lc
spec = lc.parse("set X\\nchoose S ⊆ X")
spec.sweep([[1.0]], {})
try:
    spec.solve([[1.0]], cluster="127.0.0.1:1")
except lc.UsageError as error:
    print(error)
"""
    assert "logicover[cluster]" in subprocess.check_output([sys.executable, "-c", script], text=True)
