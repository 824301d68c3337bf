"""Each layout of a `data`, as people save it: read right, or read as before with a warning, or refused."""

import io
import json

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse

import logicover as lc

TWO = "set Homes, Sites\ndata d[Homes, Sites]"
ONE = "set V\ndata d[V, V]"
LONG = {("h1", "a"): 5, ("h1", "b"): 6, ("h2", "a"): 7}
WIDE = {(home, site): 3 * k + j + 1 for k, home in enumerate(["h1", "h2"]) for j, site in enumerate("abc")}
SQUARE = {(a, b): abs(i - j) for i, a in enumerate("wxyz") for j, b in enumerate("wxyz")}
SQUARE_ROWS = ["0,1,2,3", "1,0,1,2", "2,1,0,1", "3,2,1,0"]
PAIRS = dict.fromkeys(LONG, 1)
PATH = {(1, 2): 1, (2, 3): 1, (3, 4): 1}


def entries(instance):
    table = instance.tables["d"]
    keys = np.arange(table.values.size) if table.keys is None else table.keys
    positions = np.unravel_index(keys, [own.size for own in table.sets])
    ids = zip(*(own.ids(along) for own, along in zip(table.sets, positions, strict=True)), strict=True)
    return dict(zip(ids, table.values.numbers.tolist(), strict=True))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("declarations", "name", "text", "expected"),
    [
        (TWO, "d.csv", "site,home,km|a,h1,5|b,h1,6|a,h2,7", LONG),
        (TWO, "d.csv", "km,Site ID,home_id|5,a,h1|6,b,h1|7,a,h2", LONG),
        (TWO, "d.csv", "note,home,site,d|x,h1,a,5|y,h1,b,6|z,h2,a,7", LONG),
        (TWO, "d.csv", ",from,to,km|0,h1,a,5|1,h1,b,6|7,h2,a,7", LONG),
        (TWO, "d.csv", '"","home","site","km"|"1",1,1,5|"2",1,2,6', {(1, 1): 5, (1, 2): 6}),
        (TWO, "d.txt", '"home" "site" "km"|"1" "h1" "a" 5|"2" "h1" "b" 6|"3" "h2" "a" 7', LONG),
        (TWO, "d.csv", "h1,a,5|h1,b,6|h2,a,7", LONG),
        (TWO, "d.dat", " home   site  km |   h1  a   5 |   h1  b   6|h2\ta  7", LONG),
        (TWO, "d.own", "home\tsite\tkm|h1\ta\t5|h1\tb\t6|h2\ta\t7", LONG),
        (TWO, "d.csv", "# made today, by hand|from,to,km|h1,a,5|h1,b,6|# the rest|h2,a,7", LONG),
        (TWO, "d.csv", 'from,to,km|h1,a,"5,5"|h1,b,"1,234"', {("h1", "a"): 5.5, ("h1", "b"): 1.234}),
        (TWO, "d.csv", "Town,a,b,c|h1,1,2,3|h2,4,5,6", WIDE),
        (TWO, "d.tsv", "a\tb\tc|h1\t1\t2\t3|h2\t4\t5\t6", WIDE),
        (TWO, "d.txt", '"a" "b" "c"|"h1" 1 2 3|"h2" 4 5 6', WIDE),
        (TWO, "d.csv", "a,b,c,e|1.5,2,3,4", {(0, "a"): 1.5, (0, "b"): 2, (0, "c"): 3, (0, "e"): 4}),
        (TWO, "d.csv", "home,near|h1,\"['a', 'b']\"|h2,[\"a\"]|h3,[]", PAIRS),
        (TWO, "d.json", '{"h1": ["a", "b"], "h2": ["a"]}', PAIRS),
        (TWO, "d.jsonl", '{"id": "h1", "near": ["a", "b"]}|{"id": "h2", "near": ["a"]}', PAIRS),
        (
            TWO,
            "d.json",
            '[{"id": 1, "to": [7, 8]}, {"id": 2, "to": [7, 9]}]',
            dict.fromkeys([(1, 7), (1, 8), (2, 7), (2, 9)], 1),
        ),
        (ONE, "d.csv", "|".join(["w,x,y,z", *SQUARE_ROWS]), SQUARE),
        (ONE, "d.csv", "|".join(["Town,w,x,y,z", *map("{},{}".format, "wxyz", SQUARE_ROWS)]), SQUARE),
        (ONE, "d.txt", "# a path|1\t2|2\t3|3\t4", PATH),
        (ONE, "d.txt", "# Nodes: 4, Edges: 3|# FromNodeId\tToNodeId|1\t2|2\t3|3\t4", PATH),
        (ONE, "d.edges", "% a path|1 2|2 3|3 4", PATH),
        (ONE, "d.csv", "1,2,0.5|2,3,1.5", {(1, 2): 0.5, (2, 3): 1.5}),
        (ONE, "d.txt", "# a graph of three|a b|b c", {("a", "b"): 1, ("b", "c"): 1}),
        (ONE, "d.csv", "n1,n2|n2,n3", {("n1", "n2"): 1, ("n2", "n3"): 1}),
        (ONE, "d.txt", "# travel times|0 4|4 0", {(0, 0): 0, (0, 1): 4, (1, 0): 4, (1, 1): 0}),
        (ONE, "d.mtx", "%%MatrixMarket matrix coordinate real symmetric|3 3 1|2 1 7", {(0, 1): 7, (1, 0): 7}),
    ],
)
def test_a_layout_that_the_names_or_the_cells_settle(bound, save, declarations, name, text, expected, ending):
    instance = bound(declarations, save(name, text.replace("|", ending) + ending))
    assert (entries(instance), instance.warnings) == (expected, [])


@pytest.mark.parametrize(
    ("declarations", "text", "size", "warning"),
    [
        (TWO, ",from,to,km|0,1,1,5|1,1,2,6", 6, "add `columns(from, to, km)`"),
        (TWO, "site,place,km|a,h1,5|a,h2,6", 2, "is read as `Sites`, though another is named so"),
        (TWO, "Gene,iso1,iso2|g1,1,1|g2,0,1", 2, "if the table is a matrix"),
        (TWO, "mast,farms|A,f1|B,f1;f2", 2, "if it is a list"),
        (TWO, 'mast,farms|A,f1|B,"f1, f2"', 2, "if it is a list"),
        (TWO, "1,101,5|1,102,6|2,101,7|2,103,1", 12, "read as a 4 × 3 matrix"),
        (TWO, "home,minutes|h1,1.5|h1,2", 2, "has decimals, but is read as ids of `Sites`"),
        (TWO, "home,site|h1,Oak Hill|h1,Oak\xa0Hill", 2, "look alike"),
        (TWO, "t1,Oak|t2,Ash", 1, "looks like one of its rows"),
        (ONE, "4,3|1,2|2,3|3,4", 4, "if it counts the rest"),
        (TWO, "home,site,minutes|h1,a,|h2,a,", 2, "every value of `d` is blank, in column `minutes`"),
        (TWO, ",a,b|h1,AA,NA", 2, '"NA" in column `b`'),
    ],
)
def test_a_reading_that_is_kept_with_a_warning(bound, save, declarations, text, size, warning):
    instance = bound(declarations, save("d.csv", text.replace("|", "\n")))
    assert instance.tables["d"].values.size == size
    assert [warning in own for own in instance.warnings] == [True]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("d.txt", "3|ga|gb\t0.02|gc\t0.04\t0.03", "read as prose"),
        ("d.csv", ",v1,v2,v2|m1,0,1,1", 'the header of d.csv has "v2" twice'),
        ("d.csv", "from,to,km|a,b,1|from,to,km|b,c,2", "row 2 (line 3) repeats the header"),
        ("d.csv", "from,to|a,b,1|a,c,2", "this row has 3 cells, but the header has 2"),
        ("d.csv", "from,to,km,minutes|1,2,5,6|1,3,7,8", "name the ones to read"),
        ("d.txt", "1 2 3|4 5|6 7 8", "`--format`"),
        ("d.json", '{"from": [1, 2], "to": [2]}', "has 1 row, but `from` has 2"),
        ("d.json", '{"a": ["x", "y"], "b": ["y", "z"], "km": [1, 2], "min": [3, 4]}', "name the ones to read"),
        ("d.own", "Some words.|And a few more.", "no table"),
        ("d.mtx", "%%MatrixMarket matrix coordinate real general|3 3 2|2 1 7", "cut short"),
        ("d.mtx", "%%MatrixMarket matrix coordinate real general|3 3 9999999999|2 1 7", "cut short"),
    ],
)
def test_a_refusal_names_its_cause(refused, save, name, text, cause):
    assert cause in str(refused(ONE, save(name, text.replace("|", "\n"))))


def test_ids_of_given_sets_settle_a_narrow_matrix(bound, save):
    given = {"Homes": ["h1", "h2"], "Sites": ["a", "b"]}
    expected = {("h1", "a"): 1, ("h1", "b"): 2, ("h2", "a"): 3, ("h2", "b"): 4}
    for text in "Town,b,a\nh1,2,1\nh2,4,3", "b,a\n2,1\n4,3", "b,a\nh1,2,1\nh2,4,3":
        assert entries(bound(TWO, given | {"d": save("d.csv", text)})) == expected


def test_a_vector_that_r_saved(bound, save):
    data = {"V": ["a", "b"], "d": save("d.csv", '"","x"\n"1",5\n"2",7')}
    assert entries(bound("set V\ndata d[V]", data)) == {("a",): 5, ("b",): 7}


def test_a_key_with_an_empty_list_is_an_element(bound, save):
    pq.write_table(pa.table({"id": ["h1", "h2", "h3"], "near": [["a", "b"], ["a"], []]}), save("d.parquet", ""))
    for data in "d.parquet", save("d.json", json.dumps({"h1": ["a", "b"], "h2": ["a"], "h3": []})):
        instance = bound(TWO, data)
        assert (entries(instance), instance.sets["Homes"].size) == (PAIRS, 3)


@pytest.mark.parametrize(
    "options", [{}, {"header": "x y"}, {"delimiter": ","}, {"fmt": "%8.3f", "header": "of points\nin 3 rows"}]
)
@pytest.mark.parametrize("name", ["X.txt", "X.dat", "X.out"])
def test_what_numpy_saves(bound, save, options, name):
    points, stream = np.array([[0, 0.5], [-3, 4], [50, 0]]), io.BytesIO()
    np.savetxt(stream, points, **options)
    assert bound("set X", save(name, stream.getvalue())).sets["X"].points().vectors.tolist() == points.tolist()


def test_words_are_cells_only_if_the_spec_asks_for_them(bound, save):
    file = save("X.txt", "first last\nAda Byron\nAlan Turing\n")
    assert bound("set X", file).sets["X"].ids(np.arange(3)) == ["first last", "Ada Byron", "Alan Turing"]
    assert bound("set X key last", file).sets["X"].ids(np.arange(2)) == ["Byron", "Turing"]


def test_a_first_row_that_may_be_no_header(bound, save):
    (warning,) = bound("set X", save("X.csv", "Aston,53.4,-2.5\nBury,51.1,-1.2")).warnings
    assert "header" in warning
    assert not bound("set X key name", save("X.csv", "name,400.5,401,401.5\na,1,2,3")).warnings


def test_matrix_market_as_scipy_writes_it(bound, save):
    scipy.io.mmwrite(save("d.mtx", ""), scipy.sparse.coo_array(np.array([[0, 2.5], [0, 0], [1, 0]])))
    assert entries(bound(TWO, "d.mtx")) == {(0, 1): 2.5, (2, 0): 1}


TSP = "NAME : two\nDIMENSION: {}\nEDGE_WEIGHT_TYPE : {}\nNODE_COORD_SECTION\n1 10.30 0\n2 3e0 -4.15\nEOF\n"


def test_tsplib(bound, refused, save):
    nodes = bound("set X", save("a.tsp", TSP.format(2, "EUC_2D"))).sets["X"]
    assert (nodes.ids(np.arange(2)), nodes.points().vectors.tolist()) == ([1, 2], [[10.3, 0], [3, -4.15]])
    places = bound("set X", save("a.tsp", TSP.format(2, "GEO"))).sets["X"].points()
    assert places.vectors == pytest.approx(np.array([[10.5, 0], [3, -4.25]]))
    assert "DIMENSION is 3" in refused("set X", save("a.tsp", TSP.format(3, "EUC_2D"))).message


@pytest.mark.parametrize(
    ("extra", "count", "cost"), [("", 3, 2), ("e 2 1\ne 3 2\ne 4 3\n", 3, 2), ("n 1 5\nn 2 7\n", 6, 6)]
)
def test_a_dimacs_graph_is_a_dominating_set(save, extra, count, cost):
    spec = lc.parse(
        "set Rows, Columns\ndata covers[Rows, Columns]\ndata cost[Columns]\nchoose S ⊆ Columns\n"
        "∀ r ∈ Rows: ∃ c ∈ S: covers[r, c]\nminimize sum(c ∈ S: cost[c])"
    )
    assert spec.solve(save("g.col", f"c a path\np edge 4 {count}\ne 1 2\ne 2 3\ne 3 4\n{extra}")).objective == cost


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_encoding_is_given_and_never_guessed(save, encoding):
    spec, file = lc.parse("set X key name\nchoose S ⊆ X\n|S| = 1"), save("X.csv", "name\nCafé".encode(encoding))
    assert spec.solve(file, encoding=encoding).selected == {"S": ["Café"]}
    with pytest.raises(lc.DataError, match="--encoding"):
        spec.solve(file)
    with pytest.raises(lc.UsageError, match="no text encoding"):
        spec.solve(file, encoding="hex")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (lc.relation(list(PAIRS)), PAIRS),
        (set(PAIRS), PAIRS),
        ([(*pair, km) for pair, km in LONG.items()], LONG),
        ({"h1": {"a", "b"}, "h2": {"a"}}, PAIRS),
        ({"h1": ["a", "b"], "h2": ["a"]}, PAIRS),
        (lc.relation({"h1": ["a"], "h2": ["b"]}), {("h1", "a"): 1, ("h2", "b"): 1}),
        (lc.relation([(0, 1), (1, 1)]), {(0, 1): 1, (1, 1): 1}),
        (nx.DiGraph([(*pair, {"weight": 1, "d": km}) for pair, km in LONG.items()]), LONG),
        (nx.DiGraph(list(PAIRS)).edges, PAIRS),
    ],
)
def test_plain_python(bound, given, expected):
    instance = bound(ONE if isinstance(given, nx.Graph) else TWO, {"d": given})
    assert (entries(instance), instance.warnings) == (expected, [])


def test_a_dict_that_is_a_table_too_stays_one(bound):
    instance = bound(TWO, {"d": {"t1": ["a", "b"], "t2": ["b", "c"]}})
    assert entries(instance) == {("a", "b"): 1, ("b", "c"): 1}
    assert "lc.relation" in instance.warnings[0]


def test_a_graph_keeps_its_lone_nodes_and_its_weighted_edges_are_true():
    graph = nx.Graph([(1, 2, {"weight": 7}), (2, 3, {"weight": 2})])
    graph.add_node(9)
    spec = lc.parse(f"{ONE}\nchoose S ⊆ V\n∀ v ∈ V: v ∈ S ∨ ∃ u ∈ S: d[v, u]")
    assert spec.solve({"d": graph}).selected == spec.solve({"V": graph, "d": graph}).selected == {"S": [2, 9]}
