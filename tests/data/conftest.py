import pytest

from logicover.data.bind import bind
from logicover.data.sources import load
from logicover.errors import LogicoverError
from logicover.syntax.parser import parse_module


@pytest.fixture
def bound():
    """Binds data to declarations, which need not make a whole spec."""

    def run(declarations, data=None, params=None, externs=None, **options):
        module = parse_module(f"{declarations}\nchoose Chosen ⊆ 1..2\n")
        return bind(module, load(module, data), params or {}, externs or {}, **options)

    return run


@pytest.fixture
def refused(bound):
    """The error that binding raises."""

    def run(*arguments, **options):
        with pytest.raises(LogicoverError) as caught:
            bound(*arguments, **options)
        return caught.value

    return run


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Writes a file in an empty working folder, and returns its name."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write
