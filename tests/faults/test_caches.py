"""The kernels' cache and the parser's: damaged, unwritable, or shared by runs at once."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

KERNELS = """
from logicover.runtime.jit import kernel
@kernel
def double(x):
    return 2 * x
"""
RUN = """
import sys, kernels
from logicover.syntax.lalr import load_parser
load_parser()
double = kernels.double.compiled
print(double(eval(sys.argv[1])), len(double.stats.cache_hits))
"""


@pytest.fixture
def start(folder):
    Path("kernels.py").write_text(KERNELS)
    Path("temporary").mkdir()
    inherited = {name: value for name, value in os.environ.items() if "CACHE" not in name}

    def process(argument, script=RUN, home=folder / "home"):
        environment = inherited | {"HOME": str(home), "TMPDIR": str(folder / "temporary")}
        pipe = subprocess.PIPE
        return subprocess.Popen([sys.executable, "-c", script, argument], env=environment, stdout=pipe, stderr=pipe)

    return process


def said(process):
    out, err = process.communicate(timeout=120)
    assert (process.returncode, err) == (0, b"")
    return out.decode().split()


def test_runs_at_once_and_damage(start):
    assert [said(each) for each in [start("2"), start("0.25")]] == [["4", "0"], ["0.5", "0"]]
    parsers, kernels = list(Path("home").rglob("*.pickle")), sorted(Path("__pycache__").glob("*.kernel"))
    assert (len(parsers), len(kernels)) == (1, 2)
    flipped = bytearray(kernels[0].read_bytes())
    flipped[len(flipped) // 2] ^= 1
    kernels[0].write_bytes(flipped)
    for file in kernels[1], parsers[0]:
        file.write_bytes(file.read_bytes()[:500])
    assert [said(each) for each in [start("2"), start("0.25")]] == [["4", "0"], ["0.5", "0"]]
    assert said(start("2")) == ["4", "1"]


def test_with_no_folder_of_its_own(start):
    Path("__pycache__").write_text("no folder can be made here, even by root")
    assert said(start("2", home=os.devnull)) == ["4", "0"]
    assert said(start("2", RUN.replace("load_parser()", ""), os.devnull)) == ["4", "1"]
    (private,) = Path("temporary").iterdir()
    private.chmod(0o777)  # now anyone could have put code there
    assert said(start("2", RUN.replace("load_parser()", ""), os.devnull)) == ["4", "0"]


def test_a_full_disk(start):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    assert said(start("2", full + RUN)) == ["4", "0"]
    assert not list(Path().rglob("*.partial"))


def test_a_program_does_not_wait_at_exit_for_abandoned_work(start):
    script = """
import threading, time, kernels
from logicover.runtime.run import Run, in_background
def compile_for_ever(_):
    while True:
        kernels.double.compiled.recompile(), kernels.double.compiled(1), compiled.set()
compiled = threading.Event()
in_background(Run(threads=2).map, compile_for_ever, range(2))
compiled.wait()
"""
    assert said(start("", script)) == []


def test_with_the_compiler_turned_off(start):
    script = "import os; os.environ['NUMBA_DISABLE_JIT'] = '1'\nimport kernels; print(kernels.double.compiled(2))"
    assert said(start("", script)) == ["4"]
