"""What a nightly job needs: yesterday's answer, pickles, a log, and all the mistakes at once."""

import json
import logging
import pickle
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest

import logicover as lc
from logicover.cli.entry import run

HEAD = "set X key name at(p)\nchoose S ⊆ X\n"
COVER = "∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 1\n"
LINE = {"name": list("abcdefghij"), "p": list(range(10))}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "rules",
    [
        COVER,
        COVER + "∀ a, b ∈ S where a ≠ b: dist(a, b) ≥ 2\nminimize |S|\nminimize count(c ∈ S: c.p > 7)",
        "|S| = 3\nminimize sum(x ∈ X: min(c ∈ S: dist(x, c)))",
        "param r\n|S| ≤ 3\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ r\nminimize r",
    ],
)
def test_the_preferred_answer_changes_least_among_the_best(rules, seed):
    spec, preferred = lc.parse(HEAD + rules), set(np.random.default_rng(seed).choice(LINE["name"], 4).tolist())
    best, result = spec.solve({"X": LINE}), spec.solve({"X": LINE}, prefer={"S": sorted(preferred)})
    assert (result.status, result.objectives, result.warnings) == ("optimal", best.objectives, [])
    changes = len(preferred ^ set(result.selected["S"]))
    for other in (each for size in (2, 3, 4) for each in combinations(LINE["name"], size)):
        if len(preferred ^ set(other)) < changes:
            verdict = spec.verify({"X": LINE}, {"S": other}, best.params)
            assert not verdict or verdict.objectives > best.objectives


@pytest.mark.parametrize("option", ["start", "prefer"])
def test_a_member_that_has_been_deleted_is_skipped_with_a_warning(option):
    result = lc.parse(HEAD + COVER).solve({"X": LINE}, **{option: {"S": ["b", "gone"]}})
    assert result.objective == 4 and len(result.warnings) == 1 and "gone" in result.warnings[0]


def test_positions_in_changed_data_are_refused():
    spec = lc.parse("set X\nchoose S ⊆ X\n" + COVER)
    with pytest.raises(lc.DataError, match="only positions"):
        spec.solve({"X": [0, 1, 5]}, prefer=spec.solve({"X": [0, 1, 5, 9]}))


def test_the_command_prefers_a_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.lc").write_text(HEAD + COVER, encoding="utf-8")
    (tmp_path / "X.json").write_text(json.dumps(LINE))
    (tmp_path / "old.json").write_text(json.dumps({"selected": {"S": ["a", "d", "g", "j", "e"]}}))
    assert run(["solve", "a.lc", "--data", "X=X.json", "--prefer", "old.json", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["selected"] == {"S": ["a", "d", "g", "j"]}


def test_a_problem_pickles():
    problem = lc.parse(HEAD + COVER).compile({"X": LINE})
    twin = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(problem))))
    assert (twin.A != problem.A).nnz == 0 and twin.solve(keep=["a", "b"]).objective == 5


@pytest.mark.parametrize(
    "text",
    [
        HEAD + COVER,
        HEAD + "param r\n|S| ≤ 2\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ r\nminimize r",
        "set X key name at(p)\nchoose S ⊆ space(X)\n" + COVER,
        "set X key name at(p)\nchoose mixture Q over X with gaussian(1)\nmaximize loglik(Q, X)",
    ],
)
def test_an_unpickled_result_takes_its_data_again(text):
    spec = lc.parse(text)
    result = spec.solve({"X": LINE})
    twin = spec.attach({"X": LINE}, pickle.loads(pickle.dumps(result)))
    assert twin.to_dict() == result.to_dict() and twin.table() == result.table() and twin.assign() == result.assign()


def test_data_on_which_the_answer_fails_is_not_attached():
    spec = lc.parse(HEAD + COVER)
    with pytest.raises(lc.DataError, match="breaks `line 3`"):
        spec.attach({"X": LINE | {"p": list(range(0, 100, 10))}}, spec.solve({"X": LINE}))


@pytest.mark.parametrize("flags", [[True, None, False], np.array([True, False, False]), pa.array([True, None, False])])
def test_truth_values_stay_such_in_a_table(flags, tmp_path):
    data = {"p": [0, 5, 9], "slow": flags}
    data = pa.table(data) if isinstance(flags, pa.Array) else data
    result = lc.parse("set X at(p)\nchoose S ⊆ X\n" + COVER).solve({"X": data})
    assert result.table()["slow"].type == pa.bool_() and result.table()["slow"].to_pylist()[::2] == [True, False]
    result.save(tmp_path / "S.csv")
    again = lc.parse("set X\nchoose S ⊆ X\n∀ x ∈ X where fill(x.slow, 0): x ∈ S").solve({"X": tmp_path / "S.csv"})
    assert again.objective == 1


def test_stages_improvements_and_warnings_are_logged(caplog):
    with caplog.at_level(logging.INFO, "logicover"):
        result = lc.parse("param reach = 1\n" + HEAD + COVER).solve({"X": LINE, "reech": 3, "notes": 1})
    assert result.warnings == ["the data has `reech`, which the spec does not declare; did you mean `reach`?"]
    assert ("logicover", logging.WARNING, result.warnings[0]) in caplog.record_tuples
    assert "stage: solve" in caplog.messages and caplog.messages[-1].endswith("objective 4.0, bound 4.0, optimal")


def test_a_join_of_billions_of_pairs_warns_before_it_starts(caplog):
    def near(a, b):
        raise KeyboardInterrupt

    spec = lc.parse("set X\nextern near(a, b)\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: near(x, c)")
    with pytest.raises(KeyboardInterrupt):
        spec.compile({"X": np.arange(100_000)}, externs={"near": near}, threads=1)
    assert caplog.messages[0].startswith("10 billion pairs are to be tested")


def test_one_run_reports_each_independent_mistake():
    text = """
        param eps = 1
        set X
        let near(a, b) = dist(a, b) ≤ esp
        choose S ⊆ X
        ∀ x ∈ X: ∃ c ∈ S: near(x, c)
        |S| ≤ ≤ 3
        data w[Y]
        minimize sum(c ∈ S: w[c])
        |S| ≥ "two"
    """
    with pytest.raises(lc.SpecError) as caught:
        lc.parse(text)
    errors = caught.value.errors
    assert [error.line for error in errors] == [4, 7, 8, 10] and errors[0].help == "did you mean `eps`?"
    assert str(caught.value) == "\n\n".join(map(str, errors)) and len(caught.value.to_dict()["errors"]) == 4
    assert len(pickle.loads(pickle.dumps(caught.value)).errors) == 4
