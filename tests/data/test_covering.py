import gzip
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import logicover as lc
from logicover.data.sources import in_format

SPEC = Path(__file__).parents[2] / "examples/set_cover.lc"
UNWEIGHTED = "set Rows, Columns\ndata covers[Rows, Columns]\n"
WEIGHTED = UNWEIGHTED + "data cost[Columns]\n"

# Nothing mentions the last column, or joins the last vertex.
TRIPLES = {1: [1, 2, 4], 2: [2, 3, 4]}
PATH = {1: [1, 2], 2: [1, 2, 3], 3: [2, 3], 4: [4]}
SAMPLES = {
    "orlib": ("orlib", "2 5\n3 1 4\n1 5 3 4\n1 2\n3 2 3 4\n", TRIPLES, [3, 1, 4, 1, 5]),
    "rail": ("rail", "2 5\n3 1 1\n1 2 2 1\n4 1 2\n1 2 1 2\n5 0\n", TRIPLES, [3, 1, 4, 1, 5]),
    "steiner": ("steiner", "5 2\n4 1 2\n2 3 4\n", TRIPLES, [1] * 5),
    "hgr": ("pace", "p hs 5 2\n4 1 2\n2 3 4\n", TRIPLES, [1] * 5),
    "gr": ("pace", "p ds 4 2\n3 2\n1 2\n", PATH, [1] * 4),
    "lists": ("lists", "t::a: x:1 y\nt b: y\nidle:\n", {"x:1": ["t::a"], "y": ["t::a", "t b"]}, [1] * 3),
}
SAVINGS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t").replace("t\tb", "t b"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "padded": lambda text: " " + text.replace("\n", " \t\n  "),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
}


def contents(instance):
    """Each row's columns, and the costs."""
    rows, columns = (own.ids(np.arange(own.size)) for own in instance.tables["covers"].sets)
    keys = instance.tables["covers"].keys
    covers = {row: [] for row in rows}
    for key in range(len(rows) * len(columns)) if keys is None else keys:
        covers[rows[key // len(columns)]].append(columns[key % len(columns)])
    return covers, instance.tables["cost"].values.numbers.tolist()


@pytest.fixture
def read(bound, save):
    return lambda format, text: contents(bound(WEIGHTED, in_format(save("a.txt", text), format)))


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_each_format_however_it_is_saved(read, sample, saving):
    format, text, covers, costs = SAMPLES[sample]
    assert read(format, SAVINGS[saving](text)) == (covers, costs)


@pytest.mark.parametrize("sample", sorted(SAMPLES.keys() - {"lists"}))
def test_comments_anywhere(read, sample):
    format, text, covers, costs = SAMPLES[sample]
    assert read(format, "c p ds 9 9\n" + text.replace("\n", "\nc\n c 1 é\n")) == (covers, costs)


@pytest.mark.parametrize("suffix", ["gr", "hgr"])
def test_pace_needs_no_flag(bound, save, suffix):
    _, text, covers, costs = SAMPLES[suffix]
    save(f"folder/covers.{suffix}", text)
    plain, packed = save(f"a.{suffix}", text), save(f"a.{suffix.upper()}.gz", gzip.compress(text.encode()))
    for data in (plain, packed, [("covers", plain)], {"covers": packed}, "folder"):
        assert contents(bound(WEIGHTED, data)) == (covers, costs)


@pytest.mark.parametrize(
    ("format", "text", "covers", "costs"),
    [
        ("orlib", "1 3\n2.5 -1 1e2\n3 2 2.0 +1", {1: [1, 2]}, [2.5, -1, 100]),
        ("rail", "2 1\n.25 2 1 1", {1: [1], 2: []}, [0.25]),
        ("orlib", "0 0", {}, []),
        ("pace", "p ds 2 3\n1 1\n1 2\n2 1\n", {1: [1, 2], 2: [1, 2]}, [1, 1]),
        ("pace", "p ds 2 0", {1: [1], 2: [2]}, [1, 1]),
        ("pace", "p hs 2 3\n1 1\nc no row\n\n2\n\n", {1: [1], 2: [], 3: [2]}, [1, 1]),
        ("pace", "p hs 1 2\n1\n\n", {1: [1], 2: []}, [1]),
        ("lists", "7: 2 2\nc: 1\n7: 1", {2: ["7"], 1: ["7", "c"]}, [1, 1]),
    ],
)
def test_repeats_decimals_and_empty_rows(read, format, text, covers, costs):
    assert read(format, text) == (covers, costs)


@pytest.mark.parametrize(
    ("format", "text", "line", "cause"),
    [
        ("orlib", " \n", None, "empty"),
        ("orlib", "c only\n3", None, "before its header"),
        ("orlib", "1 3\n1 1\n", 2, "after 2 of 3 costs"),
        ("orlib", "2 1\n1\n1 1\n", 3, "after 1 of 2 rows"),
        ("orlib", "1 2\n1 1\n2 1\n", 3, "after 0 of 1 row"),
        ("orlib", "1 1\n1\n1 1\n1 1\n", 4, "longer"),
        ("orlib", "1 1\n1\n1 2\n", 3, '"2" is not a column'),
        ("orlib", "1 2\n1 1\n1 1.5\n", 3, '"1.5" is not a column'),
        ("orlib", "1 1\n1\n-1 1\n", 3, "not a count"),
        ("orlib", "1 2\n1.5\nnan\n1 1\n", 3, '"nan" is not a number'),
        ("orlib", "1 1\n1,5\n1 1\n", 2, '"1,5" is not a number'),
        ("orlib", "1 2\n1-2\n1 1\n", 2, "not a number"),
        ("orlib", "1 1\n1e999\n1 1\n", 2, "too large"),
        ("orlib", f"1 1\n{10**30}\n1 1\n", 2, "too large"),
        ("orlib", "-1 1\n1\n", 1, "not a count of rows"),
        ("rail", "1 1\n1 1 0\n", 2, '"0" is not a row'),
        ("rail", f"1 1\n1 1 {2**64 + 1}\n", 2, "is not a row"),
        ("rail", f"1 1\n1 {2**64 + 1} 1\n", 2, "shorter"),
        ("steiner", "3 2\n1 2\n3 1 2 3\n", 2, "has 2 numbers"),
        ("steiner", "3 2\n1 2 3\n", 2, "shorter"),
        ("pace", "c x\n1 2\n", 2, "header must be"),
        ("pace", "p ds 2\n1 2\n", 1, "header has 1 number"),
        ("pace", "p ds 2 1\nc x\n1 3\n", 3, '"3" is not a vertex'),
        ("pace", "p ds 2 1\n1 2\n2 1\n", 3, "longer"),
        ("pace", "p hs 2 2\n1 2\nc x\n", 2, "shorter"),
        ("pace", "p hs 2 3\n\n1\n\n2\n", 5, "shorter"),
        ("pace", "p hs 2 1\n1 2\n\n1\n", 4, "longer"),
        ("lists", "a: 1\nb:2\n", 2, "no colon"),
        ("lists", ": 1\n", 1, "no id"),
    ],
)
def test_flaws_are_placed(refused, save, format, text, line, cause):
    error = refused(WEIGHTED, in_format(save("a.txt", text), format))
    assert (type(error), error.file, error.line) == (lc.DataError, "a.txt", line)
    assert cause in error.message


@pytest.mark.parametrize("count", [10**12, 2 * 10**9, 10**40])
@pytest.mark.parametrize(("format", "text"), [("rail", "{} 0"), ("steiner", "{} 0"), ("pace", "p ds {} 0")])
def test_an_absurd_header(refused, save, format, text, count):
    error = refused(WEIGHTED, in_format(save("a.txt", text.format(count)), format))
    assert (type(error), error.file, error.line) == (lc.LimitError, "a.txt", 1)


def test_cost_may_be_left_out(bound, save):
    assert list(bound(UNWEIGHTED, in_format(save("a.txt", SAMPLES["orlib"][1]), "orlib")).tables) == ["covers"]


@pytest.mark.parametrize(
    "declarations",
    [
        "set X",
        "set Rows, Columns\ndata hits[Rows, Columns]",
        "set A, B\ndata covers[A, B]",
        "set Rows, Columns\ndata covers[Columns, Rows]",
        UNWEIGHTED + "data cost[Rows]",
    ],
)
def test_other_names(refused, save, declarations):
    file = save("a.gr", SAMPLES["gr"][1])
    for data in (file, [("covers", file)], {"covers": file}):
        assert "`covers[Rows, Columns]` and `cost[Columns]`" in refused(declarations, data).message


@pytest.mark.parametrize("name", ["a.txt", "a.dat", "data.81", "covers.csv"])
def test_other_files_beside_it(bound, save, name):
    file, needs = save(name, SAMPLES["orlib"][1]), save("need.csv", "row,need\n2,7\n1,6\n")
    for data in ([needs, file], [("covers", file), needs], {"covers": file, "need": [6, 7]}):
        instance = bound(WEIGHTED + "data need[Rows]", in_format(data, "orlib"))
        assert (contents(instance)[0], instance.tables["need"].values.numbers.tolist()) == (TRIPLES, [6, 7])


def test_what_is_only_implied_yields(bound, refused, save):
    graph, sites = save("a.gr", SAMPLES["gr"][1]), save("sites.csv", "id,zone\n4,a\n3,a\n2,b\n1,b\n")
    costs = save("cost.csv", "id,cost\n1,5\n2,6\n3,7\n4,8\n")
    assert contents(bound(WEIGHTED, [graph, costs])) == (PATH, [5, 6, 7, 8])
    keyed = bound(WEIGHTED.replace("Rows, Columns\n", "Rows\nset Columns key id\n"), [graph, sites])
    assert contents(keyed)[0] == {row: columns[::-1] for row, columns in PATH.items()}
    assert "twice" in refused(WEIGHTED, in_format([save("a.txt", SAMPLES["orlib"][1]), costs], "orlib")).message


def test_the_format_needs_one_file(refused, save):
    assert "no file" in refused(WEIGHTED, in_format(None, "rail")).message
    assert "any of" in refused(WEIGHTED, in_format([save("a.txt", ""), save("b.txt", "")], "rail")).message
    with pytest.raises(lc.UsageError, match="did you mean `orlib`"):
        in_format("a.txt", "or-lib")


def test_an_empty_row_is_infeasible(save):
    result = lc.load(SPEC).solve(save("a.txt", "2 1\n1\n1 1\n0\n"), format="orlib", method="greedy")
    assert (result.status, [violation["where"] for violation in result.violations]) == ("infeasible", [{"r": 2}])


def test_reading_imports_neither_numba_nor_arrow(save):
    code = f"import sys, logicover; logicover.load({str(SPEC)!r}).compile('a.gr'); print(*sys.modules)"
    save("a.gr", SAMPLES["gr"][1])
    modules = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout.split()
    assert not {"numba", "pyarrow"} & set(modules)


@pytest.mark.parametrize("sample", SAMPLES)
def test_mutations_give_a_result_or_an_error_of_ours(save, sample):
    format, text, _, _ = SAMPLES[sample]
    spec, chance, outcomes = lc.load(SPEC), random.Random(0), set()
    pieces = ["", *"0129 \n\r\t\f\x1a-+.e:cpé٣", "\nc ", "1e400", "9" * 25]
    for _ in range(200):
        mutant = text
        for _ in range(chance.randint(1, 3)):
            at = chance.randint(0, len(mutant))
            mutant = mutant[:at] + chance.choice(pieces) + mutant[at + chance.choice([0, 0, 1, 1, 3, 99]) :]
        try:
            outcomes.add(spec.solve(save("a.txt", mutant), format=format, method="greedy").status)
        except lc.LogicoverError as error:
            assert "a.txt" in str(error), mutant
            outcomes.add("refused")
    assert {"refused"} < outcomes
