"""Runs the `lc`, `python` and `console` blocks of the README and the docs."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import logicover as lc
from logicover.cli.commands import lcc
from logicover.cli.entry import run

ROOT = Path(__file__).parents[2]
FILES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/README.md")]
PAGES = {str(page.relative_to(ROOT)): page.read_text("utf-8") for page in FILES}


def each_block(language):
    blocks = {
        f"{name}-{number}": block
        for name, text in sorted(PAGES.items())
        for number, block in enumerate(re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S))
    }
    return pytest.mark.parametrize("block", blocks.values(), ids=blocks)


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def steady(output):
    """Without times, and without the members, since a version of the solver may pick another of the best answers."""
    return re.sub(r"\d+\.\d+ s$|(?<=members: ).*", "", output, flags=re.M)


@each_block("lc")
def test_spec(block):
    assert lc.parse(block).check()["solvable"]


@each_block("python")
def test_python(block):
    assert "assert" in block, "an example shows what it gives with an assert"
    exec(compile(block, "<docs>", "exec"), {"__name__": "example"})


@pytest.mark.parametrize("page", sorted(name for name, text in PAGES.items() if "```console" in text))
def test_commands(page, capsys):
    """A page's commands run in order, since one may read what an earlier one wrote."""
    for arguments, shown in re.findall(r"^\$ lcc (.*)\n((?:(?!\$ |```).*\n)*)", PAGES[page], re.M):
        run(shlex.split(arguments))
        assert steady(capsys.readouterr().out) == steady(shown)


def test_the_readme_opens_with_the_bundled_spec():
    assert f"```lc\n{Path('examples/vq.lc').read_text('utf-8').partition(chr(10))[2]}```" in PAGES["README.md"]


def test_the_tutorial_shows_the_bundled_spec():
    spec = Path("examples/facility/cover.lc").read_text("utf-8").partition("\n")[2]
    assert f"```lc\n{spec}```" in PAGES["docs/tutorial.md"]


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", (ROOT / page).read_text("utf-8"), flags=re.S)
    for file, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)', prose):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if page.startswith("docs") and f"]({page})" not in PAGES["README.md"]] == []


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"\.venv/bin/(pytest.*)", PAGES["README.md"])
    assert command in (ROOT / ".ci/run").read_text().splitlines()


def test_every_option_is_documented():
    options = {name for command in lcc.commands.values() for p in command.params for name in p.opts if name[0] == "-"}
    assert {name for name in options if f"`{name}" not in PAGES["docs/commands.md"]} == set()
