"""The kernels' cache and the parser's: damaged, unwritable, or shared by runs at once."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import pytest

KERNELS = """
from logicover.runtime.jit import kernel
@kernel
def double(x: int | float):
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

    def process(argument, script=RUN, home=folder / "home", **options):
        environment = inherited | {"HOME": str(home), "TMPDIR": str(folder / "temporary")}
        pipe = subprocess.PIPE
        return subprocess.Popen(
            [sys.executable, "-c", script, argument], env=environment, stdout=pipe, stderr=pipe, **options
        )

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


def heed_permissions():
    """Root writes anywhere, unless it gives up CAP_DAC_OVERRIDE."""
    if os.getuid() == 0:
        ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)


def test_a_read_only_cache_is_used_and_added_to_elsewhere(start):
    assert said(start("2")) == ["4", "0"]
    os.utime("kernels.py", (1, 1))  # as an image's layer does
    Path("__pycache__").chmod(0o555)
    assert said(start("2", preexec_fn=heed_permissions)) == ["4", "1"]
    assert [said(start("0.25", preexec_fn=heed_permissions)) for _ in range(2)] == [["0.5", "0"], ["0.5", "1"]]
    assert len(list(Path("__pycache__").glob("*.kernel"))) == len(list(Path("home").rglob("*.kernel"))) == 1


def test_a_changed_source_is_compiled_again(start):
    assert said(start("2")) == ["4", "0"]
    Path("kernels.py").write_text(KERNELS.replace("2 * x", "3 * x"))
    assert said(start("2")) == ["6", "0"]


def test_a_child_forked_during_a_compile_can_compile(start):
    script = """
import os, signal, time, kernels
from numba.core import event
from logicover.runtime import compiler
from logicover.runtime.run import in_background
compiler.LISTENERS.add(lambda: time.sleep(0.5))
pending = in_background(lambda: kernels.double.compiled(1))
while not compiler.is_compiling():
    time.sleep(0.001)
if not os.fork():
    signal.alarm(60)
    os._exit(int(kernels.double.compiled(1.5)))
print(os.waitstatus_to_exitcode(os.wait()[1]), pending.result())
"""
    assert said(start("", script)) == ["3", "2"]


def test_other_processes_fill_the_cache(start):
    script = """
import kernels
from logicover.runtime import compiler, warming
from logicover.runtime.run import Run
forms, done = warming.forms_of([kernels.double]), []
print(len(warming.missing(forms)))
warming.compile_all(forms, Run(threads=2), done.append)
print(len(done), len(warming.missing(forms)), kernels.double.compiled(2), kernels.double.compiled(0.25))
print(compiler.seconds_compiling())
"""
    assert said(start("", script)) == ["2", "2", "0", "4", "0.5", "0.0"]


def test_a_forecast_is_compiled_once_something_else_has_to_be(start):
    forecast = (
        "def forecast():\n    from logicover.runtime.warming import forms_of\n    return forms_of([double])[1:]\n"
    )
    Path("kernels.py").write_text(KERNELS + forecast)
    script = """
import time, psutil, kernels
from logicover.runtime import warming
from logicover.runtime.run import Run
with warming.compiling_ahead(kernels.forecast, Run(threads=2)):
    print(len(psutil.Process().children()))
    kernels.double.compiled(2)
    while warming.missing(kernels.forecast()):
        time.sleep(0.05)
print(len(psutil.Process().children()))
"""
    assert said(start("", script)) == ["0", "0"]
