import pytest

from logicover.syntax import lalr


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """The tables built so far, with an empty cache folder."""
    parser, built = lalr.load_parser(), []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(lalr, "build_parser", lambda: built.append(parser) or parser)
    return built


def load_and_use():
    tree = lalr.load_parser.__wrapped__().parse("", start="spec")
    assert tree.data == "spec"


def test_the_grammar_has_no_conflicts():
    assert lalr.build_parser(strict=True).options.strict


def test_the_table_is_built_once(builds, tmp_path):
    load_and_use()
    load_and_use()
    assert len(builds) == 1
    assert [path.suffix for path in (tmp_path / "logicover").iterdir()] == [".pickle"]


def test_a_damaged_table_is_replaced(builds, tmp_path):
    load_and_use()
    (path,) = (tmp_path / "logicover").iterdir()
    path.write_bytes(path.read_bytes()[:100])
    load_and_use()
    load_and_use()
    assert len(builds) == 2


def test_a_folder_that_cannot_be_made_only_costs_time(builds, tmp_path):
    (tmp_path / "logicover").write_text("a file in the way")
    load_and_use()
    load_and_use()
    assert len(builds) == 2
