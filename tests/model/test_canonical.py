"""Equal meanings get equal models."""

import numpy as np
import pytest
from model.specs import HEAD, compiled, data_of

import logicover as lc
from logicover.model.blocks import Conflicts, Covers, ExactlyOne, Linear, Links
from logicover.model.reading import model_of
from logicover.solve.cover import methods

SIZE = 12
GENERAL = "\nmaximize -|S|"  # so that even a plain cover is read as a model
SITES = "choose A[s ∈ X] ⊆ X\n"
WORDINGS = {
    "cover": [
        "∀ x ∈ X: served(x)",
        "∀ x ∈ X: sum(c ∈ S: e[x, c]) ≥ 1",
        "∀ x ∈ X: sum(c ∈ X: (c ∈ S) * e[x, c]) > 0",
        "∀ x ∈ X: count(c ∈ S: e[x, c]) - 1 ≥ 0",
        "∀ x ∈ X: 0.3 * count(c ∈ S: e[x, c]) ≥ 0.1",
        "∀ x ∈ X: sum(c ∈ S where e[x, c]: 1 + v[c]) ≥ 1",
        "count(x ∈ X: served(x)) = |X|",
        "sum(x ∈ X where ¬served(x): w[x]) ≤ 0",
    ],
    "negated count": [
        "count(x ∈ X: served(x)) ≥ 9",
        "count(x ∈ X: ¬served(x)) ≤ 3",
        "count(x ∈ X: ∀ c ∈ S: ¬e[x, c]) < 4",
        "sum(x ∈ X: served(x)) / |X| ≥ 0.75",
        "sum(x ∈ X: min(1, count(c ∈ S: e[x, c]))) ≥ 9",
        "count(x ∈ X: sum(c ∈ S: e[x, c]) ≥ 1) ≥ 9",
    ],
    "scaled row": ["sum(c ∈ S: w[c]) ≤ 11", "3 * sum(c ∈ S: w[c]) ≤ 35", "sum(c ∈ S: w[c] / 10) - 1.1 ≤ 0"],
    "equation": ["|S| = 4", "|S| ≤ 4\n|S| ≥ 4", "3 < |S| < 5", "count(c ∈ X: c ∉ S) = 8"],
    "conflicts": [
        "∀ p, q ∈ S where p ≠ q: d[p, q] > 0.2",
        "∀ p, q ∈ X where p ≠ q ∧ d[p, q] ≤ 0.2: (p ∈ S) + (q ∈ S) ≤ 1",
        "∀ p ∈ S: count(q ∈ S: p ≠ q ∧ d[p, q] ≤ 0.2) ≤ 0",
        "∀ p ∈ X: sum(q ∈ S where p ≠ q: d[p, q] ≤ 0.2) ≤ 99 * (p ∉ S)",
    ],
    "links": [
        f"{SITES}∀ s ∈ X, x ∈ A[s]: s ∈ S",
        f"{SITES}∀ s ∈ X: |A[s]| ≤ 1000 * (s ∈ S)",
        f"{SITES}∀ s ∈ X: s ∉ S → |A[s]| = 0",
        f"{SITES}∀ s ∈ X, x ∈ X: (x ∈ A[s]) ≤ (s ∈ S)",
    ],
    "capacities": [
        f"{SITES}∀ s ∈ X: sum(x ∈ A[s]: w[x]) ≤ 12 * (s ∈ S)",
        f"{SITES}∀ s ∈ X: sum(x ∈ A[s]: w[x]) ≤ 12\n∀ s ∈ X, x ∈ A[s]: s ∈ S",
    ],
    "groups": [
        f"{SITES}∀ x ∈ X: count(s ∈ X: x ∈ A[s]) = 1",
        f"{SITES}∀ x ∈ X: ∃ s ∈ X: x ∈ A[s]\n∀ x ∈ X: count(s ∈ X: x ∈ A[s]) ≤ 1",
    ],
}
KINDS = {
    "cover": {Covers},
    "negated count": {Covers},
    "scaled row": {Linear},
    "equation": {Covers, Linear},
    "conflicts": {Conflicts},
    "links": {Links},
    "capacities": {Links, Linear},
    "groups": {ExactlyOne},
}
BORDERS = [
    "count(p, q ∈ X where e[p, q]: (p ∈ S) ≠ (q ∈ S))",
    "sum(p, q ∈ X where e[p, q]: abs((p ∈ S) - (q ∈ S)))",
    "count(p ∈ S, q ∈ X where e[p, q]: q ∉ S) + count(p ∈ X, q ∈ S where e[p, q]: p ∉ S)",
    "count(p, q ∈ X: e[p, q]) - count(p, q ∈ X where e[p, q]: (p ∈ S) ↔ (q ∈ S))",
]


def described(text):
    """The blocks and the costs, with each defined value spelt out, so that no numbering matters."""
    program = compiled(text, SIZE).program
    reduction = model_of(program)
    model, names = reduction.model, reduction.columns.tolist()

    def spelt(rows):
        parts = (np.split(array, rows.matrix.indptr[1:-1]) for array in (rows.matrix.indices, rows.matrix.data))
        return [
            (constant, frozenset((names[j], a) for j, a in zip(columns, data, strict=True)))
            for constant, columns, data in zip(rows.constant, *parts, strict=False)
        ]

    for definition in model.definitions:
        names += spelt(definition.rows)
    costs = {names[j]: model.cost[j] for j in np.flatnonzero(model.cost)}
    return {type(block): set(spelt(block.rows)) for block in model.blocks if block.rows.size}, costs


@pytest.mark.parametrize("meaning", WORDINGS)
def test_wordings_of_a_rule_give_the_same_blocks(meaning):
    first, *others = (described(text + GENERAL) for text in WORDINGS[meaning])
    assert first[0].keys() == KINDS[meaning]
    assert others == [first] * len(others)


def test_wordings_of_a_border_give_the_same_pairwise_costs():
    first, *others = (described(f"minimize {term}") for term in BORDERS)
    assert len(first[1]) > SIZE
    assert others == [first] * len(others)


@pytest.mark.parametrize("text", WORDINGS["cover"])
def test_a_cover_gets_the_cover_search_whatever_its_class(text, monkeypatch):
    calls, auto = [], methods._AFTER_GREEDY["auto"]
    monkeypatch.setitem(methods._AFTER_GREEDY, "auto", lambda *given: calls.append(1) or auto(*given))
    result = lc.parse(HEAD + text).solve(data_of(60, 1))
    assert (result.status, len(calls)) == ("optimal", 1)


def test_an_unpaid_penalty_blurs_no_other_cost():
    text = "minimize sum(c ∈ S: v[c]) + sum(x ∈ X where ¬served(x): 1e15 * (1 + v[x]))"
    model = model_of(compiled(text.replace("served(x)", "∃ c ∈ S: d[x, c] < 0.8"), SIZE).program).model
    assert model.cost_of(np.ones(SIZE, bool)) == pytest.approx(data_of(SIZE, 0)["v"].sum(), rel=1e-14)
