import gzip

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from logicover.errors import DataError

PORTS = "set P key port at(x, y)"


@pytest.mark.parametrize(
    "text",
    [
        'port,x,y\nÅbo,1.5,-2\n"Hull, East",3,4.25\n',
        '\ufeffport,x,y\r\nÅbo,1.5,-2\r\n"Hull, East",3,4.25',
        'port,x,y\rÅbo,1.5,-2\r"Hull, East",3,4.25\r',
        "port;x;y\nÅbo;1,5;-2\nHull, East;3;4,25\n",
        "sep=;\nport;x;y\nÅbo;1.5;-2\nHull, East;3;4.25\n",
        "port\tx\ty\nÅbo\t1,5\t-2\nHull, East\t3\t4,25\n",
        "Ports, by size\n\nport;x;y\nÅbo;1,5;-2\nHull, East;3;4,25\n",
        'Ports,,\n2031,,\n,,\nport,x,y\n,,\nÅbo,1.5,-2\n  \n , ,\n,\n"Hull, East",3,4.25\n\n',
        ' Port , X ,Y\n "Åbo" ,\u00a01.5 , −2\n"Hull, East",+3,425e-2 \n',
        ',Ports,,,\n,port,x,y,\n,Åbo,1.5,-2,\n,"Hull, East",3,4.25,\n',
        'port,x,y\nÅbo,1.5,-2,\n"Hull, East",3,4.25,\n',
        'port,x,y,note\nÅbo,1.5,-2,a;b\n"Hull, East",3,4.25,"c;\nd"\n',
        'port,x,y,pipe\nÅbo,1.5,-2,5" wide\n"Hull, East",3,4.25,\n',
    ],
)
def test_ways_to_save_one_table(bound, save, text):
    ports = bound(PORTS, save("ports.csv", text)).sets["P"]
    assert ports.ids(np.arange(ports.size)) == ["Åbo", "Hull, East"]
    assert_array_equal(ports.points().vectors, [[1.5, -2], [3, 4.25]])


@pytest.mark.parametrize("name", ["p.tsv", "p.dat", "p.CSV", "p.csv.gz"])
def test_the_suffix_does_not_choose_the_separator(bound, save, name):
    content = b"port;x;y\na;1;2\n"
    ports = bound(PORTS, save(name, gzip.compress(content) if name.endswith(".gz") else content)).sets["P"]
    assert ports.column_names == ("port", "x", "y")
    assert ports.source == name


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("1,2\n3,4\n", [[1, 2], [3, 4]]),
        ("1,5;2,5\n3;4\n", [[1.5, 2.5], [3, 4]]),
        ("1,\n3,4\n", [[1, np.nan], [3, 4]]),
        ("1,,2\n3,,4\n", [[1, np.nan, 2], [3, np.nan, 4]]),
        ("Survey\n1.5,2\n3,4\n", [[1.5, 2], [3, 4]]),
        ("7\n8\n", [[7], [8]]),
        (",0,1\n0,5,6\n1,7,8\n", [[5, 6], [7, 8]]),
        ("base,2001,2002\n1,5,6\n", [[1, 5, 6]]),
    ],
)
def test_files_of_numbers(bound, save, text, points):
    assert_array_equal(bound("set X", save("a.csv", text)).sets["X"].points().vectors, points)


def test_markers_are_missing_numbers_but_ordinary_ids(bound, save):
    items = bound("set X key id", save("a.csv", "id,v\nNA,NA\nnull,\n007,N/A\n7,null\n7.0,NaN\n1e1,02\n")).sets["X"]
    assert items.ids(np.arange(6)) == ["NA", "null", "007", "7", "7.0", "1e1"]
    column = items.column("v")
    assert_array_equal(column.numbers, [np.nan] * 5 + [2])
    assert column.spelt
    assert column.texts.words[column.texts.codes[5]] == "02"


@pytest.mark.parametrize(
    ("ids", "printed", "kind"),
    [
        (["3", "-1", "0"], [3, -1, 0], "number"),
        (["3", "01"], ["3", "01"], "text"),
        ([*map(str, range(200)), "007"], [*map(str, range(200)), "007"], "text"),
        ([*map(str, range(200)), "x"], [*map(str, range(200)), "x"], "text"),
        (["9007199254740993", "1"], [9007199254740993, 1], "number"),
    ],
)
def test_ids_print_as_numbers_only_if_all_are_plain(bound, save, ids, printed, kind):
    items = bound("set X key id", save("a.csv", "\n".join(["id", *ids]))).sets["X"]
    assert items.ids(np.arange(items.size)) == printed
    assert items.column("id").kind == kind


def test_a_header_alone_is_an_empty_set(bound, save):
    ports = bound(PORTS, save("ports.csv", "port,x,y")).sets["P"]
    assert ports.size == 0
    assert ports.points().vectors.shape == (0, 2)


def test_a_file_of_many_blocks(bound, save):
    rows = "".join(f"site-{n % 1000},{n // 1000},{n}{' ' * 60}\n" for n in range(70_000))
    instance = bound("set A, B\ndata d[A, B]", save("d.csv", "a,b,v\n" + rows))
    assert instance.tables["d"].keys is None
    assert_array_equal(instance.tables["d"].values.numbers.reshape(1000, 70), np.arange(70_000).reshape(70, 1000).T)


def test_a_place_counts_skipped_lines(bound, save):
    ports = bound(PORTS, save("ports.csv", "Ports\n\nport,x,y\na,1,2\n\nb,3,\n")).sets["P"]
    assert ports.points().place(1) == "column `y` of ports.csv, row 2 (line 6)"


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ('k,v\na,5\nb,"1,753"\n', "1,753"),
        ("k\tv\na\t5\nb\t1,753\n", "1,753"),
        ("k;v\na;5,5\nb;1.753\n", "1.753"),
        ("k,v\na,NA\nb,12 km\n", "12 km"),
    ],
)
def test_doubtful_numbers_are_refused_when_read(bound, save, text, cell):
    column = bound("set X key k", save("a.csv", text)).sets["X"].column("v")
    with pytest.raises(DataError) as caught:
        _ = column.numbers
    assert f'column `v` of a.csv, row 2 (line 3) holds "{cell}"' in caught.value.message


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "a.csv: the file is empty"),
        ("x,y\n1,2\n\n3\n4,5\n", "a.csv:4: this row has 1 cell, but the header has 2"),
        ("x,y\n1,2\n3,4,5\n", "a.csv:3: this row has 3 cells"),
        ("x\n1\n2\n3,5\n", "a.csv:4: this row has 2 cells"),
        ("x\n1,5\n2,25\n", "may be one number or two"),
        ('x,y\n1,a\n2,"b\n3,c\n', "a.csv:3: a quote in this row is never closed"),
        ("1,2\n3,x\n", 'column 2 of a.csv, row 2 (line 2) holds "x"'),
        (",2.5\n3.5,4\n", "may be a header or a point"),
        ("#REF!,2.5\n3.5,4\n", "may be a header or a point"),
        ("k,v\na,1\nb,2\nTotal,3\n", "row 3 (line 4) is the total"),
        ("k\nÅbo\n".encode("cp1252"), "a.csv:2: this is not UTF-8"),
        ("k\na\n".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_broken_files(refused, save, content, expected):
    assert expected in str(refused("set X", save("a.csv", content)))


def test_an_element_may_be_called_total(bound, save):
    assert bound("set X key k", save("a.csv", "k,v\nShell,1\nEsso,2\nTotal,7\n")).sets["X"].size == 3


def test_column_names_prefer_the_exact_case(bound, save):
    items = bound("set X", save("a.csv", "Fee,FEE,size\n1,2,3\n")).sets["X"]
    assert items.column("FEE").numbers[0] == 2
    assert items.column("Size").numbers[0] == 3
    with pytest.raises(DataError, match="`Fee`, `FEE`"):
        items.column("fee")
    with pytest.raises(DataError, match="did you mean `size`"):
        items.column("sise")


def test_the_apostrophe_that_keeps_a_formula_as_text_is_dropped(bound, save):
    ids = ["=1+1", "@x", "-a", "+1", "\tb", "\rc", "'=d", "''-e", "'f", "g'=", "='=", "'"]
    cells = ["'" + word for word in ids[:8]] + ids[8:10] + ["'='=", "'"]
    text = '\ufeff"\'=id","v"\n' + "".join(f'"{cell}","\'-5"\n' for cell in cells)
    items = bound("set X key `=id`", save("a.csv", text)).sets["X"]
    assert items.ids(np.arange(items.size)) == ids
    assert items.column("v").numbers[0] == -5


def test_a_long_table_loses_no_entry_to_its_header(bound, refused, save):
    spec = "set A, B\ndata d[A, B]"
    assert "looks like one of its rows" in str(refused(spec, save("d.csv", "Hull,Oak,1.5\nKiel,Elm,2\n")))
    for text in "Hull,Oak,2020\nHull,Elm,2\nKiel,Elm,1\n", "Hull,Oak\nHull,Elm\nKiel,Oak\n":
        assert bound(spec, save("d.csv", text)).tables["d"].values.size == 3


@pytest.mark.parametrize("header", ["from,to,2020", "from,to,0", "a,b,km"])
def test_fair_names_for_a_long_table(bound, save, header):
    assert bound("set A, B\ndata d[A, B]", save("d.csv", f"{header}\na,b,1\n")).sets["A"].size == 1
