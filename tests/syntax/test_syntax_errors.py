import tomllib
from pathlib import Path

import pytest

from logicover.errors import SpecError
from logicover.syntax.parser import parse_module


def cases():
    for path in sorted(Path(__file__).with_name("errors").glob("*.toml")):
        table = tomllib.loads(path.read_text(encoding="utf-8"))
        prelude = table.pop("prelude")
        for name, case in table.items():
            yield pytest.param("" if case.get("whole") else prelude, case, id=f"{path.stem}-{name}")


@pytest.mark.parametrize(("prelude", "case"), list(cases()))
def test_error(prelude, case):
    with pytest.raises(SpecError) as caught:
        parse_module(prelude + case["spec"], "bad.lc")
    assert caught.value.to_dict() == {
        "file": "bad.lc",
        "line": case["line"] + prelude.count("\n") if "line" in case else None,
        "column": case.get("column"),
        "message": case["message"],
        "help": case.get("help"),
    }
