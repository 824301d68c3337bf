"""What a result says of how its data was read, and of data that is legal but rarely meant."""

import pytest

import logicover as lc

COVER = "set V\ndata t[V, V] default inf\nchoose S ⊆ V\n∀ v ∈ V: {}"
BOTH_WAYS = {"from": [1, 2, 2, 3], "to": [2, 1, 3, 2], "minutes": [2, 2, 3, None]}
ONE_WAY = {"from": [1, 2, 3, 1, 2], "to": [1, 2, 3, 2, 3], "minutes": [0, 0, 0, 2, 3]}
PLACES = {"X": {"id": ["a", "b"], "lon": [10, 11], "lat": [60, 60]}}


def test_the_reading_is_shown():
    spec = lc.parse(COVER.format("v ∈ S"))
    reading = {"source": "memory", "layout": "a long table", "columns": ["from", "to", "minutes"]}
    result = spec.solve({"t": BOTH_WAYS})
    assert result.to_dict()["data"] == {"t": reading | {"present": 3, "missing": 1, "absent": 5}}
    assert spec.check({"t": BOTH_WAYS})["data"] == result.to_dict()["data"]
    assert "a long table from memory (from, to, minutes): 3 present, 1 missing, 5 absent" in repr(result)


@pytest.mark.parametrize(
    ("table", "rule", "warnings"),
    [
        (BOTH_WAYS, "∃ c ∈ S: t[v, c] ≤ 3", ["itself"]),
        (BOTH_WAYS, "∃ c ∈ S: c = v ∨ t[v, c] ≤ 3", []),
        (ONE_WAY, "∃ c ∈ S: t[v, c] ≤ 3", ["one direction"]),
        (ONE_WAY, "∃ c ∈ S: min(t[v, c], t[c, v]) ≤ 3", []),
    ],
)
def test_a_half_filled_table_that_the_spec_does_not_allow_for(table, rule, warnings):
    found = lc.parse(COVER.format(rule)).solve({"t": table}).warnings
    assert all(word in warning for word, warning in zip(warnings, found, strict=True))


@pytest.mark.parametrize(
    ("at", "x", "c"), [("at(lon, lat)", "x", "c"), ("", "x", "c"), ("", "[x.lon, x.lat]", "[c.lat, c.lon]")]
)
def test_the_names_say_which_is_the_latitude(at, x, c):
    spec = lc.parse(f"set X key id {at}\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: haversine({x}, {c}) ≤ 60")
    result = spec.solve(PLACES)
    assert (result.objective, result.warnings) == (1, [])


def test_a_plane_distance_on_degrees():
    (warning,) = lc.parse("set X key id\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 60").solve(PLACES).warnings
    assert "haversine" in warning


def test_a_value_that_a_bad_cell_spoils():
    result = lc.parse("set X\nlet total = sum(x ∈ X: x.n)\nchoose S ⊆ X").solve({"X": {"n": ["1,540.5", "20"]}})
    assert result.values == {"total": None}
    assert "1,540.5" in result.warnings[0]


def test_flags_given_to_keep():
    (warning,) = lc.parse("set X\nchoose S ⊆ X").solve([0, 1, 2, 3], keep=[0, 0, 1, 1]).warnings
    assert "more than once" in warning


def test_a_gap_in_a_table_of_distances_suggests_a_default():
    spec = lc.parse("set V\ndata t[V, V]\nchoose S ⊆ V\n∀ v ∈ V: ∃ c ∈ S: t[v, c] ≤ 3")
    for table in [[0, None], [1, 0]], ONE_WAY:
        with pytest.raises(lc.DataError, match="default inf"):
            spec.solve({"t": table})
