"""What docs/api.md lists is promised for ever. Nothing else is public, and a signature there is the real one."""

import inspect
import re
from pathlib import Path

import pytest

import logicover as lc
from logicover import logic, testing

PAGE = (Path(__file__).parents[2] / "docs/api.md").read_text("utf-8")
LISTED = {
    heading: dict(
        entry for cell in re.findall(r"^\| (`.*?) \|", body, re.M) for entry in re.findall(r"`(\w+)(\(.*?\))?`", cell)
    )
    for heading, body in re.findall(r"^#+ `(.*?)`\n(.*?)(?=^#+ |\Z)", PAGE, re.M | re.S)
}


@pytest.fixture(scope="module")
def owners():
    spec = lc.parse("choose S ⊆ 1..2")
    result = spec.solve()
    values = (spec, spec.compile(), result, spec.verify(None, result))
    return {module.__name__: module for module in (lc, logic, testing)} | {type(v).__name__: v for v in values}


def unannotated(function):
    signature = inspect.signature(function)
    parameters = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    return str(inspect.Signature(parameters))


def test_every_owner_has_a_section(owners):
    assert LISTED.keys() == owners.keys()


@pytest.mark.parametrize("heading", LISTED)
def test_names_and_signatures(owners, heading):
    owner = owners[heading]
    names = getattr(owner, "__all__", None) or [name for name in dir(owner) if not name.startswith("_")]
    members = {name: getattr(owner, name) for name in names}
    assert {name: unannotated(m) if inspect.isroutine(m) else "" for name, m in members.items()} == LISTED[heading]
