"""A file of several blocks takes quicker paths, which must agree with the plain ones."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from logicover.data import delimited
from logicover.errors import DataError

ROWS = 8000
SET = "set X key id at(x, y)"


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 1 << 12)


def table(last, ids="site-{}", separator=","):
    rows = ["id,x,y", *(f"{ids.format(n)},{n}.50,-0.25" for n in range(ROWS))]
    return "\n".join(rows).replace(",", separator).replace(".", "," if separator == ";" else ".") + f"\n{last}\n"


@pytest.mark.parametrize(
    ("last", "name", "point"),
    [
        ("end,1.5,2", "end", [1.5, 2]),
        (" é , 1.5 ,−2", "é", [1.5, -2]),
        ('"a\nb","1.5",', "a\nb", [1.5, np.nan]),
        ("'=a,n/a,inf", "=a", [np.nan, np.inf]),
        (",,\n  \nend,NA,2", "end", [np.nan, 2]),
        (",,\nend,1,2", "end", [1, 2]),
    ],
)
def test_a_last_row_that_differs(bound, save, last, name, point):
    items = bound(SET, save("a.csv", "\ufeff" + table(last))).sets["X"]
    assert items.size == ROWS + 1
    assert items.ids(np.array([0, ROWS])) == ["site-0", name]
    assert_array_equal(items.points().vectors[[1, -1]], [[1.5, -0.25], point])


def test_decimals_keep_their_spelling(bound, save):
    items = bound("set X key x", save("a.csv", table("end,0.5,1"))).sets["X"]
    assert items.ids(np.array([0, ROWS])) == ["0.50", "0.5"]


def test_line_breaks_in_every_cell(bound, save):
    items = bound(SET, save("a.csv", table("end,1,2", '"a\n\n{}\nb"'))).sets["X"]
    assert items.ids(np.arange(ROWS)) == [f"a\n\n{n}\nb" for n in range(ROWS)]


def test_decimal_commas(bound, save):
    assert bound(SET, save("a.csv", table("end;1,5;2", separator=";"))).sets["X"].column("x").numbers[-1] == 1.5
    with pytest.raises(DataError, match="may mark thousands"):
        bound(SET, save("a.csv", table("end;1.753;2", separator=";"))).sets["X"].points().vectors  # noqa: B018


@pytest.mark.parametrize("odd", ["007", "-0", "+9000", "0xFFFF", "-05", "9" * 30, "1e9"])
def test_one_odd_integer_makes_texts_of_all(bound, save, odd):
    items = bound(SET, save("a.csv", table(f"{odd},1,2", "{}"))).sets["X"]
    assert items.column("id").kind == "text"
    assert items.find([odd, "7"]).tolist() == [ROWS, 7]


@pytest.mark.parametrize(
    ("ids", "last", "cause"),
    [
        ("{}", "7,1,2", "is repeated"),
        ("site-{}", " site-7,1,2", "is repeated"),
        ("{}" + "x" * 70, f"7{'x' * 70},1,2", "is repeated"),
        ("site-{}", ",1,2", "is blank"),
        ("site-{}", "end,1", f"a.csv:{ROWS + 2}: this row has 2 cells"),
        ("site-{}", 'end,1,"2', "never closed"),
        ("site-{}", "e\0,1,2", "NUL"),
        ("site-{}", "\udce9,1,2", "not UTF-8"),
    ],
)
def test_a_fault_in_the_last_row(refused, save, ids, last, cause):
    assert cause in str(refused(SET, save("a.csv", table(last, ids).encode(errors="surrogateescape"))))
