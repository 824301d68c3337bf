"""The state that the local search keeps by counters, against a recomputation."""

import math

import numpy as np
import pytest
from model.specs import SPECS, compiled

from logicover.model.reading import model_of
from logicover.solve.heuristics import network
from logicover.solve.heuristics.annealing import Annealing
from logicover.solve.heuristics.network import Layout
from logicover.solve.heuristics.search import LocalSearch


@pytest.mark.parametrize("name", SPECS)
@pytest.mark.parametrize("large", [False, True])
def test_the_incremental_state_equals_a_recomputation(name, large, monkeypatch):
    if large:
        for limit in "_WORTH_ORDERING", "_LONG_NESTED_ROW", "_LONG_ROW":
            monkeypatch.setattr(network, limit, 6)
    model = model_of(compiled(SPECS[name], 6 if name == "assignment" else 14, 3).program).model
    layout, random = Layout.of(model), np.random.default_rng(1)
    search = LocalSearch(layout, random.permutation(model.decisions)[: model.decisions // 2], random)
    seen = {search.chosen.tobytes()}
    for _ in Annealing(search).cycle(lambda work: work / 3e6, 0.6):
        state, chosen = search.state, search.chosen
        values, fresh = model.values(chosen), LocalSearch(layout, np.flatnonzero(chosen), random)
        owned = np.append(np.arange(model.decisions), layout.rows["owner"][layout.rows["owner"] >= 0])
        assert state.value[owned] == pytest.approx(values[layout.order[owned]])
        sums = np.where(layout.rows["kind"] == network.NEAREST, values[layout.defined], layout.sums.at(values))
        assert search.rows["activity"] == pytest.approx(sums, abs=1e-9)
        assert search.tally["cost"] == pytest.approx(model.offset + model.cost @ (values - model.origin), abs=1e-9)
        assert (search.tally["broken"] == 0) == (model.cost_of(chosen) < math.inf)
        assert search.tally["broken"] == fresh.tally["broken"]
        assert np.array_equal(search.rows["owner"], fresh.rows["owner"])
        assert np.array_equal(state.blocked, fresh.state.blocked)
        if search.tally["best"] < math.inf:
            assert model.cost_of(search.best) == pytest.approx(search.tally["best"], abs=1e-9)
        seen.add(chosen.tobytes())
    assert len(seen) > 1


@pytest.mark.parametrize("name", ["spaced cover", "relays", "coverage", "backup", "medians", "border", "saturation"])
def test_slopes_follow_the_moves(name):
    model, random = model_of(compiled(SPECS[name], 20).program).model, np.random.default_rng(0)
    search = LocalSearch(Layout.of(model), np.arange(5), random)
    Annealing(search).search.rows["stiffness"][search.priced] = 1.0
    for heat in 3.0, 0.3, 0.03:
        search.sweep(heat, 0.001, 1.0, 0.5)
        kept = search.state.slope.copy()
        search.refresh(0.5, memory=1.0)
        assert kept == pytest.approx(search.state.slope, abs=1e-7)
