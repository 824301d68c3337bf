"""Runs the cases in `cases/*.toml`. Each table is one case:

spec     the text
data     values by name, and `params` likewise; both are optional
expect   a part of the JSON result: objects may leave out keys, and lists must be whole
error    in place of `expect`: a part of the error as printed
"""

import tomllib
from pathlib import Path

import pytest

import logicover as lc

CASES = {
    f"{file.stem}-{name}": case
    for file in sorted(Path(__file__).parent.glob("cases/*.toml"))
    for name, case in tomllib.loads(file.read_text(encoding="utf-8")).items()
}


def cut_to(expected, actual):
    if isinstance(expected, dict) and isinstance(actual, dict):
        return {key: cut_to(value, actual[key]) for key, value in expected.items() if key in actual}
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        return [cut_to(*pair) for pair in zip(expected, actual, strict=True)]
    return actual


def solve(case):
    return lc.parse(case["spec"]).solve(case.get("data"), case.get("params")).to_dict()


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_case(case):
    assert case.keys() <= {"spec", "data", "params", "expect", "error"}
    if "error" in case:
        with pytest.raises(lc.LogicoverError) as raised:
            solve(case)
        assert case["error"] in str(raised.value)
    else:
        assert cut_to(case["expect"], solve(case)) == case["expect"]
