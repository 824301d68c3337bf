"""Empty, truncated, pickled and inflated files are refused by name, in every format."""

import gzip
import io
import pickle
import struct
from pathlib import Path

import numpy as np
import pytest
from data.samples import COVER, COVERING, PAIRS, PORTS, TEXTS, binaries, with_part
from scipy import sparse

from logicover.cli.entry import run
from logicover.data import sizes
from logicover.data.readers import READERS

BINARIES = binaries()


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@pytest.fixture
def refusal(save, capfd):
    """What the command says, once it is known to have exited with status 2, naming the file and unpickling nothing."""

    def command(declarations, name, content, *options):
        spec = save("spec.lc", f"{declarations}\nchoose S ⊆ 1..2\n")
        status = run(["solve", spec, "--data", save(name, content), *options])
        message = capfd.readouterr().err
        assert (status, name in message) == (2, True), message
        assert not Path("unpickled").exists()
        return message

    return command


@pytest.mark.parametrize("suffix", [*READERS, ".csv.gz", ".json.gz"])
def test_empty(refusal, suffix):
    assert "empty" in refusal("set X", f"X{suffix}", b"")


@pytest.mark.parametrize("suffix", [*READERS, ".pkl"])
def test_pickled(refusal, suffix):
    assert "pickled" in refusal("set X", f"X{suffix}", pickle.dumps(Trap()))


@pytest.mark.parametrize(("name", "write"), [("X.npy", np.save), ("X.npz", np.savez)])
def test_pickled_inside_an_array(refusal, name, write):
    write(stream := io.BytesIO(), np.array([Trap()]))
    assert "pickled" in refusal("set X", name, stream.getvalue())


@pytest.mark.parametrize("share", [0.02, 0.3, 0.6, 0.9, 0.99])
@pytest.mark.parametrize("name", BINARIES)
def test_truncated(refusal, name, share):
    declarations, content = BINARIES[name]
    refusal(declarations, name, content[: int(share * len(content))])


@pytest.mark.parametrize(
    ("name", "cut"), [("points.csv", 5), ("points.csv", 37), ("records.json", 1), ("records.jsonl", 3)]
)
def test_truncated_text(refusal, name, cut):
    declarations, text = TEXTS[name]
    refusal(declarations, name, text[:-cut])


@pytest.mark.parametrize("name", COVERING)
def test_covering_files(refusal, name):
    format, text = COVERING[name]
    for content in ("", pickle.dumps(Trap()), "a: 1\nb" if name == "lists" else text[:-7]):
        refusal(COVER, "instance.txt", content, "--format", format)


@pytest.mark.parametrize("name", ["X.csv.gz", "X.json.gz", "X.txt.gz"])
def test_a_gzip_bomb(refusal, monkeypatch, name):
    monkeypatch.setattr(sizes, "ALWAYS_UNPACKED", 10**6)
    assert "limit" in refusal("set X", name, gzip.compress(b"0" * 10**6) * 10_000)


def test_a_workbook_that_is_a_bomb(refusal, monkeypatch):
    monkeypatch.setattr(sizes, "ALWAYS_UNPACKED", 10**6)
    assert "limit" in refusal(PORTS, "X.xlsx", with_part(BINARIES["points.xlsx"][1], "xl/styles.xml", b" " * 10**7))


@pytest.mark.parametrize(("dtype", "shape"), [("<f8", (10**9, 2)), ("<f8", (10**12, 0)), ("<U0", (10**12,))])
def test_an_array_that_claims_too_much(refusal, dtype, shape):
    header = {"descr": dtype, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
    refusal("set X", "X.npy", stream.getvalue())
    refusal("set X", "X.npz", with_part(BINARIES["points.npz"][1], "X.npy", stream.getvalue()))


@pytest.mark.parametrize("shape", [(10**12, 2), (2, 10**12)])
def test_a_sparse_matrix_that_claims_too_much(refusal, shape):
    sparse.save_npz(stream := io.BytesIO(), sparse.coo_array(([1.0], ([0], [0])), shape))
    assert "limit" in refusal(PAIRS, "X.npz", stream.getvalue())


def test_a_variable_that_claims_too_much(refusal):
    content = BINARIES["points.mat"][1].replace(struct.pack("<2i", 3, 2), struct.pack("<2i", 10**9, 10**6))
    assert "header" in refusal("set X", "X.mat", content)


def test_a_type_code_that_scipy_does_not_check(refusal):
    refusal("set X", "X.mat", BINARIES["points.mat"][1].replace(struct.pack("<2i", 9, 48), struct.pack("<2i", 0, 48)))


def test_json_nested_too_deeply(refusal):
    refusal("set X", "X.json", "[" * 100_000 + "]" * 100_000)
