"""Release 0.1.0 keeps working. Anything may be added to it, and nothing removed or changed.

The fixtures were written by `surface.py` under that release, and must never be written again by a later version.
"""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from release import surface

import logicover as lc

FIXTURES = Path(__file__).parents[1] / "fixtures/release_0_1_0"
RELEASED = json.loads((FIXTURES / "surface.json").read_text("utf-8"))

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def unpickled(name):
    return pickle.loads((FIXTURES / f"{name}.pickle").read_bytes())


def accepts_the_same_calls(released, current):
    """Released parameters keep their kinds, defaults and positions, and a new one is optional."""
    positional = [parameter for parameter in released if "positional" in parameter.split()[0]]
    added = set(current) - set(released)
    optional = all("=" in parameter or "*" in parameter for parameter in added)
    return current[: len(positional)] == positional and set(released) <= set(current) and optional


def test_names_and_signatures():
    current = surface.public_names()
    assert RELEASED["names"].keys() - current.keys() == set()
    for name, parameters in RELEASED["names"].items():
        assert parameters is None or accepts_the_same_calls(parameters, current[name]), name


def test_flags():
    current = surface.flags()
    assert RELEASED["flags"].keys() - current.keys() == set()
    for flag, released in RELEASED["flags"].items():
        assert set(released["choices"]) <= set(current[flag]["choices"]), flag
        assert current[flag] | {"choices": released["choices"]} == released, flag
    assert not [
        flag for flag in current.keys() - RELEASED["flags"].keys() if current[flag]["required"] and "--" in flag
    ]


@pytest.mark.parametrize("name", RELEASED["results"])
def test_a_new_result_has_the_released_keys(name):
    released, current = RELEASED["results"][name]["json"], surface.solved(name).to_dict()
    assert surface.keys(released) - surface.keys(current) == set()
    for key in ("format", "status", "class"):
        assert current[key] == released[key]
    assert current["objective"] == (released["objective"] and pytest.approx(released["objective"], rel=1e-5))


@pytest.mark.parametrize("name", RELEASED["results"])
def test_a_released_pickle_of_a_result_opens(name):
    result, released = unpickled(name), RELEASED["results"][name]
    fields = json.loads(json.dumps(result.to_dict()))
    assert isinstance(result, lc.Result)
    assert {key: fields[key] for key in released["json"]} == released["json"]
    assert (result.status, result.objective) == (fields["status"], fields["objective"])
    assert repr(result).splitlines()[0] == released["repr"].splitlines()[0]
    assert result.status in result._repr_html_()
    with pytest.raises(lc.UsageError, match=r"unpickled|no members"):
        result.table()
    if result.verified:
        assert lc.parse(surface.SOLVES[name][0]).verify({"X": surface.POINTS}, result)


def test_a_released_pickle_of_a_result_is_drawn():
    assert unpickled("cover").plot().axes
    assert unpickled("infeasible").plot().axes


@pytest.mark.parametrize("name", RELEASED["estimators"])
def test_a_released_pickle_of_an_estimator_predicts(name):
    estimator = unpickled(name)
    current = surface.predictions(estimator)
    for method, released in RELEASED["estimators"][name].items():
        assert current[method] == (released if method == "predict" else pytest.approx(np.array(released))), method
    assert name in repr(estimator)
    assert estimator.result_.to_dict()["verified"]
    assert estimator.fit(surface.POINTS, surface.LABELS).result_.verified
