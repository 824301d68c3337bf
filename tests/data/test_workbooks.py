import datetime
import sys
import zipfile

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

from logicover.errors import DataError

PORTS = "set P key port at(x, y)"
ROWS = [["port", "x", "y"], ["Åbo", 1.5, -2], ["Hull, East", 3, 4.25]]
NOTES = [["Collected in 2031"], ["Ask Ann"]]


@pytest.fixture
def book(save):
    """Saves sheets of rows. `edit` changes the workbook, and `xml` replaces text in its first sheet."""

    def write(edit=None, xml=(), name="book.xlsx", **sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for title, rows in sheets.items():
            sheet = workbook.create_sheet(title)
            for row in rows:
                sheet.append(row)
        if edit:
            edit(workbook)
        workbook.save(save(name, b""))
        with zipfile.ZipFile(name) as archive:
            parts = {part: archive.read(part) for part in archive.namelist()}
        for old, new in xml:
            assert old in parts["xl/worksheets/sheet1.xml"]
            parts["xl/worksheets/sheet1.xml"] = parts["xl/worksheets/sheet1.xml"].replace(old, new)
        with zipfile.ZipFile(name, "w") as archive:
            for part, content in parts.items():
                archive.writestr(part, content)
        return name

    return write


def assert_ports(instance):
    ports = instance.sets["P"]
    assert ports.ids(np.arange(ports.size)) == ["Åbo", "Hull, East"]
    assert_array_equal(ports.points().vectors, [[1.5, -2], [3, 4.25]])


@pytest.mark.parametrize(
    "sheets",
    [
        {"Sheet1": ROWS},
        {"Sheet1": [], "Sheet2": ROWS, "Sheet3": []},
        {"Notes": NOTES, "Data": ROWS, "Other": [["a", "b"], [1, 2]]},
        {"Old": [ROWS[0], ["Kiel", 0, 0]], "p": ROWS},
        {"Sheet1": [["Ports"], [2031], [], ROWS[0], [], ROWS[1], [" "], ROWS[2]]},
        {"Sheet1": [[], [None, "Ports"], *([None, port, None, x, y] for port, x, y in ROWS)]},
        {"Sheet1": [[" Port ", "X", "Y"], ["Åbo\u00a0", "1.5", " -2"], ["Hull, East_x000D_", 3.0, "4.25"]]},
    ],
)
@pytest.mark.parametrize("named", [False, True])
def test_ways_to_save_one_table(bound, book, sheets, named):
    assert_ports(bound(PORTS, {"P": book(**sheets)} if named else book(**sheets)))


def test_a_hidden_sheet_is_no_rival(bound, book):
    assert_ports(bound(PORTS, book(lambda b: setattr(b["Old"], "sheet_state", "hidden"), Data=ROWS, Old=ROWS[:2])))


def test_two_sheets_that_suit_are_not_guessed_between(refused, book):
    assert "no sheet `P`; it has `North`, `South`" in str(refused(PORTS, {"P": book(North=ROWS, South=ROWS)}))
    assert "`North`, `South`" in str(refused(PORTS, book(North=ROWS, South=ROWS)))


def test_a_sheet_that_is_named_for_one_set_is_not_taken_for_another(refused, book):
    file = book(P=ROWS, Notes=NOTES)
    assert "no sheet `Q`" in str(refused(f"{PORTS}\nset Q", {"P": file, "Q": file}))


def test_a_formula_that_a_spreadsheet_computed_may_be_zero(bound, book):
    def computed(workbook):
        workbook.calculation.fullCalcOnLoad = None

    file = book(computed, xml=[(b"</f>", b"</f><v>0</v>")], Data=[["k", "v"], ["a", "=1-1"]])
    assert bound("set X", file).sets["X"].column("v").numbers[0] == 0


def test_sheets_bind_by_name(bound, book):
    matrix = [[None, 7, 8], ["Hull, East", 1, None], ["Åbo", 3, 4]]
    instance = bound(f"{PORTS}\nset D\ndata km[P, D]", book(P=ROWS, KM=matrix, Draft=[["=1/0"], [1]]))
    assert instance.sets["D"].ids(np.arange(2)) == [7, 8]
    assert_array_equal(instance.tables["km"].values.numbers, [3, 4, 1, np.nan])


def test_a_stated_extent_that_is_too_small_loses_no_row(bound, book):
    assert_ports(bound(PORTS, book(xml=[(b'ref="A1:C3"', b'ref="A1"')], Data=ROWS)))


def test_ids_are_as_the_sheet_shows_them(bound, book):
    def pad(workbook):
        workbook["Data"]["B2"].number_format = "00000"

    day = datetime.datetime(2031, 5, 1)
    rows = [["n", "zip", "day"], [7.0, 501, day], ["8", "00502", day.replace(hour=9)]]
    file = book(pad, xml=[(b"<v>7</v>", b"<v>7.0</v>")], Data=rows)
    expected = {"n": [7, 8], "zip": ["00501", "00502"], "day": ["2031-05-01", "2031-05-01 09:00:00"]}
    for key, ids in expected.items():
        assert bound(f"set X key {key}", file).sets["X"].ids(np.arange(2)) == ids


def test_truth_values_and_full_precision(bound, book):
    items = bound("set X", book(Data=[["open", "v"], [True, 1 / 3], [None, 1e300], [False, "#N/A"]])).sets["X"]
    assert_array_equal(items.column("open").numbers, [1, np.nan, 0])
    assert_array_equal(items.column("v").numbers, [1 / 3, 1e300, np.nan])


def test_numbers_alone_are_an_array(bound, book):
    assert_array_equal(bound("set X", book(Data=[[1, 2], [3, 4]])).sets["X"].points().vectors, [[1, 2], [3, 4]])


def test_a_formula_gives_its_saved_value(bound, refused, book):
    rows = [ROWS[0], ["Åbo", "=3/2", -2], ROWS[2]]
    assert "cell B2 of book.xlsx holds a formula that was never computed" in str(refused(PORTS, book(Data=rows)))
    assert "never computed" in str(refused(PORTS, book(xml=[(b"</f>", b"</f><v>0</v>")], Data=rows)))
    assert_ports(bound(PORTS, book(xml=[(b"</f>", b"</f><v>1.5</v>")], Data=rows)))


@pytest.mark.parametrize("cell", ["#DIV/0!", "1,753", "12 km"])
def test_a_bad_number_is_placed(bound, book, cell):
    column = bound("set X", book(Data=[["Title"], [], ["k", "v"], ["a", 1], ["b", cell]])).sets["X"].column("v")
    with pytest.raises(DataError) as caught:
        _ = column.numbers
    assert f'column `v` of book.xlsx, row 2 (row 5 of the sheet) holds "{cell}"' in caught.value.message


def test_a_total_is_refused(refused, book):
    assert "is the total" in str(refused("set X", book(Data=[["k", "v"], ["a", 1], ["b", 2], ["Total", 3]])))


def test_a_far_cell_takes_no_memory(bound, book):
    def stray(workbook):
        workbook["Data"]["XFD2"] = "x"

    assert_ports(bound(PORTS, book(stray, Data=ROWS)))


def test_a_folder_with_an_open_workbook(bound, refused, book, save):
    book(name="plan/P.xlsx", Sheet1=ROWS)
    for litter in ("~$P.xlsx", ".DS_Store", "._P.xlsx", ".~lock.P.xlsx#", "P.txt"):
        save(f"plan/{litter}", b"\0\1")
    assert_ports(bound(PORTS, "plan"))
    assert "lock" in str(refused(PORTS, "plan/~$P.xlsx"))
    assert "DS_Store" not in str(refused("set Q", "plan"))


def test_other_containers(refused, save):
    assert "has a password" in str(refused(PORTS, save("a.xlsx", b"\xd0\xcf\x11\xe0" + bytes(600))))
    assert "save it as an Excel Workbook" in str(refused(PORTS, save("a.xls", b"\xd0\xcf\x11\xe0")))


def test_a_missing_extra_says_what_to_install(refused, book, monkeypatch):
    file = book(Data=ROWS)
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    assert 'pip install "logicover[xlsx]"' in str(refused(PORTS, file))
