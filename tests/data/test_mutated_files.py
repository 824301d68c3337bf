"""Whatever is done to a file, reading it gives a result or a `LogicoverError`."""

import io
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from data.samples import COVER, COVERING, TEXTS, binaries, with_part
from mutations import mutants

from logicover.data.bind import bind
from logicover.data.sources import in_format, load
from logicover.errors import LogicoverError
from logicover.syntax.parser import parse_module

BINARIES = binaries()
WORDS = ["p", "ds", "hs", "c", "NA", "null", "Total", "true", "[]", "{}", '""', "X", "port"]


@pytest.fixture
def survives(save):
    def check(declarations, name, contents, format=None):
        module = parse_module(f"{declarations}\nchoose Chosen ⊆ 1..2\n")
        for content in contents:
            file = save(name, content)
            try:
                with suppress(LogicoverError):
                    source = file if format or name == "members.json" else {"X": file}
                    read_all(bind(module, load(module, in_format(source, format)), {}, {}))
            except Exception as error:
                error.add_note(f"{name} held {content!r:.2000}")
                raise

    return check


def read_all(instance):
    """Columns are converted on demand, so binding alone would leave most of the work untried."""
    columns = [table.values for table in instance.tables.values()]
    for elements in instance.sets.values():
        elements.ids(np.arange(min(elements.size, 100)))
        elements.fingerprint()
        for name in (None, *elements.column_names):
            with suppress(LogicoverError):
                columns.append(elements.points() if name is None else elements.column(name))
    for column in columns:
        for view in ("numbers", "vectors", "texts"):
            with suppress(LogicoverError):
                getattr(column, view)


@pytest.mark.parametrize("name", COVERING)
def test_covering_files(survives, name):
    format, text = COVERING[name]
    survives(COVER, "instance", mutants(text, 300, WORDS), format)


@pytest.mark.parametrize("name", TEXTS)
def test_text_files(survives, name):
    declarations, text = TEXTS[name]
    survives(declarations, name, mutants(text, 100, WORDS))


@pytest.mark.parametrize("name", BINARIES)
def test_binary_files(survives, name):
    declarations, content = BINARIES[name]
    survives(declarations, name, mutants(content, 6 if name.endswith(".mat") else 40))  # Each .mat starts a process.


@pytest.mark.parametrize(("name", "part"), [("points.xlsx", "xl/worksheets/sheet1.xml"), ("sparse.npz", "shape.npy")])
def test_parts_of_archives(survives, name, part):
    """An archive's checksums would stop most damage before it reached a parser."""
    declarations, archive = BINARIES[name]
    content = zipfile.ZipFile(io.BytesIO(archive)).read(part)
    changed = mutants(content.decode() if part.endswith(".xml") else content, 30, ["b", "e", "d", "str", "XFD9"])
    survives(declarations, name, (with_part(archive, part, mutant) for mutant in changed))
