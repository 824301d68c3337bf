"""The swap search for covers with conflicts."""

import itertools

import numpy as np
import pytest
from scipy.sparse import csr_array

import logicover as lc
from logicover.solve import methods
from logicover.solve.cover import spaced
from logicover.solve.cover.search.cover import Cover
from logicover.solve.cover.search.spacing import SpacedSearch


@pytest.mark.parametrize("seed", range(60))
def test_it_finds_the_optimum_of_a_small_one_and_nothing_invalid(seed):
    random = np.random.default_rng(seed)
    height, width = random.integers(1, 12, 2)
    rows = random.random((height, width)) < 0.3
    rows[np.arange(height), random.integers(width, size=height)] = True
    apart = np.triu(random.random((width, width)) < random.choice([0, 0.15, 0.5]), 1)
    choices = np.array(list(itertools.product([0, 1], repeat=width)))
    valid = choices[(choices @ rows.T > 0).all(axis=1) & ((choices @ apart * choices).sum(axis=1) == 0)]
    cover = Cover.of_matrix(csr_array(rows), np.ones(height), np.ones(width))
    search = SpacedSearch(cover, csr_array(apart | apart.T), seed, np.ones(height))
    search.advance(3_000_000, 0)
    assert search.has_answer == bool(len(valid))
    if len(valid):
        assert (valid == search.state.best).all(axis=1).any()
        assert search.state.best.sum() == valid.sum(axis=1).min()


@pytest.mark.parametrize(
    "rule", ["∀ a, b ∈ S where a ≠ b: dist(a, b) > 0.13", "∀ x ∈ X: count(c ∈ S: dist(x, c) ≤ 0.06) ≤ 1"]
)
def test_alone_it_beats_greedy(monkeypatch, rule):
    spec = lc.parse(f"set X\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.12\n{rule}")
    data = {"X": np.random.default_rng(0).random((900, 2))}
    greedy = spec.solve(data, method="greedy")
    monkeypatch.setattr(methods, "WORKERS", [spaced.SPACED])
    found = spec.solve(data, threads=1)
    assert found.verified
    assert found.objective < greedy.objective
