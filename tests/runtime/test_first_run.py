"""What a solve does and says while kernels are missing, and that `warm` knows them all."""

import itertools
import json
import logging
import threading

import numpy as np
import pytest

import logicover as lc
from logicover.api import watching
from logicover.cli.entry import run as lcc
from logicover.runtime import warming
from logicover.solve import forecast
from logicover.solve.cover import auto
from logicover.solve.cover.search import portfolio, stand_in

COVER = lc.parse("set X\nchoose S ⊆ X\n∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ 0.05")
POINTS = {"X": np.random.default_rng(0).random((3000, 2))}


def test_warm_leaves_nothing_to_compile(capsys):
    first = lc.warm(progress=False)
    assert not warming.missing(warming.every_form())
    assert lcc(["warm", "--json"]) == 0
    again = json.loads(capsys.readouterr().out)
    assert (again["kernels"], again["compiled"]) == (first["kernels"], 0)
    assert {*forecast.for_covers(), *forecast.for_models()} < set(warming.every_form())


def test_time_lost_to_compiling_is_told(monkeypatch, caplog):
    monkeypatch.setattr(watching, "seconds_compiling", itertools.count(0, 4).__next__)
    assert "4.0 s went to compiling" in COVER.solve(POINTS, time_limit=0.3).warnings[-1]
    caplog.clear()
    with caplog.at_level(logging.WARNING, "logicover"):
        assert COVER.solve({"X": [[0.0], [1.0]]}).warnings == []
    assert "`lcc warm`" in caplog.text


@pytest.mark.parametrize("costs", ["", "\nminimize sum(c ∈ S: c.price)"])
def test_the_stand_in_improves_on_greedy_while_the_search_waits(monkeypatch, costs):
    spec = lc.parse("set X at(x, y)\nchoose S ⊆ X\n∀ p ∈ X: ∃ c ∈ S: dist(p, c) ≤ 0.05" + costs)
    x, y = POINTS["X"].T
    data = {"X": {"x": x, "y": y, "price": np.arange(len(x)) % 3 + 2.0 * (x > 0.01)}}
    greedy, slices = spec.solve(data, method="greedy", keep=[5], drop=[6]), itertools.count()

    def wait(stage, backend, run, publish):
        run.cancel.wait(60)
        return []

    def is_compiling():
        return next(slices) < 3 or cancel.set()

    monkeypatch.setattr(auto, "missing", list)
    monkeypatch.setattr(portfolio, "search", wait)
    monkeypatch.setattr(stand_in, "is_compiling", is_compiling)
    cancel = threading.Event()
    found = spec.solve(data, time_limit=600, keep=[5], drop=[6], cancel=cancel)
    assert found.verified
    assert found.objective < 0.97 * greedy.objective
