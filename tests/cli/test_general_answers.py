"""Starts, alternatives and clashes through the command, and the wording of results that are not plain covers."""

from pathlib import Path

import pytest

from logicover.driver.record import Record
from logicover.results.text import result_summary


def solve(lcc, spec, options=""):
    Path("s.lc").write_text(spec, encoding="utf-8")
    return lcc(f"solve s.lc {options}")


def summary(status, objectives, bounds, selected=None, **fields):
    selected = selected or {"S": [1]}
    record = Record(status, "general", "auto", objectives=objectives, bounds=bounds, selected=selected, **fields)
    return result_summary(record.to_dict()).splitlines()


def test_a_start_is_kept_when_it_beats_greedy(lcc):
    """Greedy takes 2 first, which costs the least for a row, and then 3."""
    spec = "choose S ⊆ 1..3\n1 ∈ S ∨ 2 ∈ S\n1 ∈ S ∨ 3 ∈ S\nminimize 10 * (1 ∈ S) + 4 * (2 ∈ S) + 7 * (3 ∈ S)\n"
    Path("a.json").write_text('{"selected": {"S": [1]}}')
    found = [solve(lcc, spec, f"--method greedy --json {start}").json for start in ("", "--start a.json")]
    assert [result["objective"] for result in found] == [11, 10]


@pytest.mark.parametrize("spec", ["vq", "general"])
def test_a_start_may_break_the_rules(lcc, spec):
    Path("a.json").write_text('{"selected": {"S": [0, 1]}}')
    started, plain = (lcc(f"solve {spec}.lc --data line.json --json {start}").json for start in ("--start a.json", ""))
    assert (started["status"], started["objective"]) == ("optimal", plain["objective"])


def test_alternatives_say_what_changes_and_what_stays(lcc):
    ran = solve(lcc, "choose S ⊆ 1..3\n|S| = 2\nminimize sum(c ∈ S: c)\n", "--alternatives 5")
    assert (ran.status, ran.err) == (0, "warning: there is no further alternative\n")
    assert ran.out.partition("\n\n")[2].splitlines() == [
        "2 alternatives, compared with the answer above",
        "  #2  objective 4, proved",
        "      adds  3",
        "      drops 2",
        "  #3  objective 5, proved",
        "      adds  3",
        "      drops 1",
        "",
        "how often each member is chosen, in 3 answers",
        "  in 2  1, 2, 3",
    ]


def test_alternatives_name_the_sets_of_a_family(lcc):
    spec = "choose A[t ∈ 1..2] ⊆ 1..2\n∀ t ∈ 1..2: |A[t]| = 1\nminimize sum(t ∈ 1..2, c ∈ A[t]: t * c)\n"
    assert solve(lcc, spec, "--alternatives 2").out.splitlines()[-6:] == [
        "      adds  A[1]: 2",
        "      drops A[1]: 1",
        "",
        "how often each member is chosen, in 2 answers",
        "  in 2  A[2]: 1",
        "  in 1  A[1]: 1, 2",
    ]


def test_differ_counts_added_and_dropped_members(lcc):
    result = solve(lcc, "choose S ⊆ 1..4\n|S| = 2\nminimize sum(c ∈ S: c)\n", "--alternatives 2 --differ 3 --json").json
    assert [answer["selected"]["S"] for answer in result["alternatives"]] == [[1, 2], [3, 4]]


def test_a_clash_names_only_the_rules_to_blame(lcc):
    ran = solve(lcc, "choose S ⊆ 1..4\nrequire few: |S| ≤ 1\nrequire idle: |S| ≤ 3\nrequire both: 1 ∈ S ∧ 2 ∈ S\n")
    headline, *blamed = ran.out.partition("\n\n")[0].splitlines()
    assert (ran.status, headline) == (3, "infeasible: 2 rules cannot hold together")
    assert [line.split()[0] for line in blamed] == ["few:", "both:"]


def test_an_infinite_objective_is_explained(lcc):
    ran = solve(lcc, "choose S ⊆ 1..2\n|S| ≤ 0\nminimize min(c ∈ S: c)\n")
    assert ran.out.startswith("optimal: objective inf, proved, verified\n  note ") and "no member" in ran.out


@pytest.mark.parametrize(
    ("objective", "bound", "words"),
    [
        (100, 90, "objective 100, bound 90, gap 10.00%"),
        (100, 110, "objective 100, upper bound 110, gap 10.00%"),
        (0, 5, "objective 0, upper bound 5"),
        (float("inf"), 5, "objective inf, bound 5"),
        (3, None, "objective 3, no bound"),
    ],
)
def test_the_headline_of_an_unproved_answer(objective, bound, words):
    assert summary("feasible", [objective], [bound])[0] == f"feasible: {words}, verified"


def test_each_ranked_objective_has_its_bound():
    assert summary("feasible", [7, 50], [7, 40], stopped="time limit")[:3] == [
        "feasible: objectives 7 then 50, not all proved, verified (time limit)",
        "  objective 1  7, proved",
        "  objective 2  50, bound 40, gap 20.00%",
    ]


def test_the_empty_sets_of_a_family_are_counted_and_not_listed():
    family = {index: [1] * (index < 13) for index in range(15)}
    assert "  A[…]    1 more set and 2 empty sets" in summary("optimal", [13], [13], {"A": family})


def test_a_param_is_shown_with_every_digit_that_it_needs():
    lines = summary("optimal", [1], [1], params={"eps": 2**0.5, "share": 0.3})
    assert "  params  eps = 1.4142135623730951, share = 0.3" in lines
