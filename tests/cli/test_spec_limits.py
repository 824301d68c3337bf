from pathlib import Path

import pytest

CHOICE = "choose S ⊆ 1..5\n"


def doubling(steps):
    return "let a0 = 1 ∈ S\n" + "".join(f"let a{step + 1} = a{step} ∨ a{step}\n" for step in range(steps))


PAST_A_LIMIT = {
    "brackets": (CHOICE + "(" * 50_000 + "1 ∈ S" + ")" * 50_000, "200 levels"),
    "doubling": (CHOICE + doubling(60) + "a60", "100,000 nodes"),
    "doubling, used often": (CHOICE + doubling(13) + "a13\n" * 300, "1,000,000 nodes"),
    "equivalences": (CHOICE + " ↔ (".join(["1 ∈ S"] * 40) + ")" * 39, "limit is 10"),
    "candidates": ("choose S ⊆ 1..10^12", "100,000,000"),
    "endless": ("choose S ⊆ 1..inf", "100,000,000"),
    "family": ("choose S[t ∈ 1..1e12] ⊆ 1..3", "100,000,000"),
    "rows": (CHOICE + "∀ i ∈ 1..1e12: ∃ c ∈ S: c ≤ i", "100,000,000"),
    "sum": (CHOICE + "|S| ≥ sum(i ∈ 1..1e12: i)", "100,000,000"),
    "range in a range": (CHOICE + "∀ i ∈ 1..1e6, j ∈ i..i + 1e6: ∃ c ∈ S: c ≤ i + j", "100,000,000,000"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_the_limit_is_named(lcc, name):
    text, limit = PAST_A_LIMIT[name]
    Path("large.lc").write_text(text, encoding="utf-8")
    ran = lcc("solve large.lc")
    assert ran.status == 2
    assert "large.lc:" in ran.err
    assert limit in ran.err
