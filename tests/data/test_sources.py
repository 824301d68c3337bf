import gzip
import io
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from logicover.data import readers
from logicover.data.bind import bind
from logicover.data.sources import load, parse_argument
from logicover.data.text import read_text
from logicover.syntax.parser import parse_module

LABELLED = "set X\ndata y[X]"


def saved(write, *arguments, **members):
    stream = io.BytesIO()
    write(stream, *arguments, **members)
    return stream.getvalue()


def test_arguments(save):
    assert parse_argument("X=a=b.csv") == ("X", "a=b.csv")
    assert parse_argument("runs/k=3.csv") == "runs/k=3.csv"
    assert parse_argument("k=3.csv") == ("k", "3.csv")
    assert parse_argument(save("k=3.csv", "1")) == "k=3.csv"


def test_text_has_no_bom_and_plain_line_ends(save):
    assert read_text(save("a.lc.gz", gzip.compress("\ufeffé\r\nb\r".encode()))) == "é\nb\n"


def test_unused_members_are_never_read(bound, save):
    archive = saved(np.savez, X=[1, 2], y=[3, 4], k=5, junk=np.array([{}]), r=np.array([{}]))
    instance = bound(f"{LABELLED}\nparam k\nparam r = 1", save("all.npz", archive))
    assert_array_equal(instance.tables["y"].values.numbers, [3, 4])
    assert instance.params == {"k": 5, "r": 1}


def test_a_folder_binds_by_stem(bound, save):
    save("in/x.npy", saved(np.save, [1, 2]))
    save("in/y.csv.gz", gzip.compress(b"y\n3\n4\n"))
    save("in/draft.csv", b"\xff")
    instance = bound(LABELLED, "in")
    assert instance.sets["X"].source == "x.npy"
    assert_array_equal(instance.tables["y"].values.numbers, [3, 4])


def test_a_nameless_file_takes_the_name_that_is_left(bound, save):
    files = [save("labels.json", "[3, 4]"), ("X", save("all.npz", saved(np.savez, X=[1, 2], y=[0, 0])))]
    assert_array_equal(bound(LABELLED, files).tables["y"].values.numbers, [3, 4])


def test_a_bare_matrix_goes_to_the_data_and_not_its_sets(bound):
    assert bound("set A, B\ndata d[A, B]", np.ones((2, 3))).sets["B"].size == 3


def test_tables_are_told_apart_by_their_columns(bound, save):
    files = [save("1.csv", "shop\ns\n"), save("2.csv", "farm\nf\ng\n")]
    assert bound("set Farms key farm\nset Shops key shop", files).sets["Farms"].size == 2


def test_two_nameless_arrays_are_not_guessed_at(refused, save):
    error = refused(LABELLED, [save("a.json", "[1]"), save("b.json", "[2]")])
    assert "a.json could be for any of `X`, `y`" in error.message


@pytest.mark.parametrize(
    "text",
    [
        '{"site": ["a", "b"], "fee": [1, 2]}',
        '[{"site": "a", "fee": 1}, {"fee": 2, "site": "b"}]',
        '{"a": 1, "b": 2}',
        '{"fee": {"site": ["a", "b"], "v": [1, 2]}, "other": 1}',
    ],
)
@pytest.mark.parametrize("named", [True, False])
def test_json_as_one_table(bound, save, text, named):
    instance = bound("set S\ndata fee[S]", [("fee", save("f.json", text)) if named else save("fee.json", text)])
    assert instance.sets["S"].ids([0, 1]) == ["a", "b"]
    assert_array_equal(instance.tables["fee"].values.numbers, [1, 2])


def test_a_sparse_archive(bound, save):
    file = save("m.npz", saved(sparse.save_npz, sparse.csc_array([[0, 2], [3, 0]])))
    assert_array_equal(bound("set A, B\ndata d[A, B]", file).tables["d"].keys, [1, 2])


def test_one_file_for_two_names_is_read_once(bound, save, monkeypatch):
    reads, read = [], readers.READERS[".csv"]
    monkeypatch.setitem(readers.READERS, ".csv", lambda file: reads.append(file) or read(file))
    file = save("t.csv", "k,u,v\na,1,2\n")
    instance = bound("set X\ndata u[X] columns(k, u)\ndata v[X] columns(k, v)", {"u": file, "v": f"./{file}"})
    assert instance.tables["v"].values.numbers[0] == 2
    assert reads == [file]


def test_binding_again_reuses_the_data():
    module = parse_module("param k\nset X\nchoose S ⊆ X\n")
    loaded = load(module, [1, 2])
    assert load(module, loaded) is loaded
    first, second = (bind(module, loaded, {"k": k}, {}) for k in (1, 2))
    assert first.sets["X"] is second.sets["X"]
    assert second.params == {"k": 2}


def test_names_are_declared_and_given_once(refused, save):
    file = save("a.json", '{"X": [1], "y": [2]}')
    assert "`y` is given twice" in refused(LABELLED, [file, ("y", file)]).message
    assert refused("set Farms", [("Frams", file)]).help == "did you mean `Farms`?"
    assert "`Y`" in refused(LABELLED, {"X": [1], "Y": [2]}).help


BAD_CSR = {"format": b"csr", "shape": [1, 2], "data": [1.0], "indices": [9], "indptr": [0, 1]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.npy", b"", "empty"),
        ("a.npy", b"1,2\n3,4\n", "not saved by NumPy"),
        ("a.npy", saved(np.save, np.ones(50))[:-9], "cut short"),
        ("a.npy", saved(np.save, np.array([{}])), "pickled"),
        ("a.npz", saved(np.savez, X=np.ones(50))[:-30], "cut short"),
        ("a.npz", saved(np.savez, X=np.array([{}])), "`X` holds pickled"),
        ("a.npz", saved(np.savez, **BAD_CSR), "sparse matrix"),
        ("a.csv.gz", gzip.compress(b"1,2\n" * 99)[:-9], "gzip"),
        ("a.json", " ", "empty"),
        ("a.json", '{"X":\n[1, 2', ":2: this is not valid JSON"),
        ("a.json", '{"X": [1], "X": [2]}', "two members named `X`"),
        ("a.json", '{"X": [[1, 2], [3]]}', "index [1] is a list of 1 among lists of 2"),
        ("a.json", '{"u": [1, 2], "v": [3]}', "column `v` of a.json has 1 row"),
        ("a.json", "[" * 5000, "cannot be read"),
        ("a.doc", "1", ".csv, .tsv"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_broken_files(refused, save, name, content, cause):
    message = str(refused("set X", save(name, content)))
    assert name in message
    assert cause in message


def test_a_missing_file_suggests_its_neighbour(refused, save):
    save("farms.csv", "1")
    assert str(refused("set X", "farm.csv")) == "farm.csv: no such file\nhelp: did you mean `farms.csv`?"


def test_only_what_a_format_needs_is_imported(save):
    script = """
import sys
from logicover.data.bind import bind
from logicover.data.sources import load
from logicover.syntax.parser import parse_module
module = parse_module("set X\\ndata y[X]\\nchoose S subset X")
for files in (["X.npz", "y.json"], ["y.csv"]):
    bind(module, load(module, files), {}, {}).tables["y"].values.numbers
    print(sorted({"pyarrow", "pandas", "polars", "scipy"} & set(sys.modules)))
"""
    save("X.npz", saved(np.savez, X=[1, 2]))
    save("y.json", "[3, null]")
    save("y.csv", "k,v\n2,NA\n,\n1,4\n")
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.splitlines() == ["[]", "['pyarrow']"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"k": {"0": "a", "1": "b"}, "x": {"0": 1.5, "1": 2}}'),
        ("a.jsonl", '{"k": "a", "x": 1.5}\r\n\r\n{"x": 2, "k": "b"}'),
    ],
)
def test_json_as_data_frames_save_it(bound, save, name, text):
    items = bound("set X key k", save(name, text)).sets["X"]
    assert items.ids(np.arange(2)) == ["a", "b"]
    assert items.column("x").numbers.tolist() == [1.5, 2]
