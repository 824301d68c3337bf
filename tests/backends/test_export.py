import math
import shutil
import subprocess
from dataclasses import replace

import highspy
import numpy as np
import pyomo.environ as pyo
import pytest
from solve.programs import optimum, program_of, random_program

from logicover.backends.export import write_model
from logicover.backends.model import to_pyomo
from logicover.errors import UsageError

PROGRAMS = {
    "unused, banned and kept": program_of(
        [[1, 1, 0, 0, 0, 0]], [1, 5, 0, 2, -1, 0], lower=[0, 0, 0, 1, 0, 0], upper=[0, 1, 1, 1, 0, 0], offset=2.5
    ),
    "an empty row": program_of([[1, 1], [0, 0]]),
    "no rows": program_of(np.zeros((0, 2)), [1, -1]),
    "no costs": program_of([[1, 1, 0]], [0, 0, 0]),
    **{f"random {seed}": replace(random_program(seed, "tenths", seed % 2), offset=-1.0) for seed in range(6)},
}


@pytest.mark.parametrize("suffix", [".lp", ".mps"])
@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_a_written_model_has_the_same_columns_rows_and_optimum(program, suffix, tmp_path, capfd):
    path = tmp_path / f"model{suffix}"
    write_model(program, path)
    assert capfd.readouterr() == ("", "")
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    assert highs.readModel(str(path)) != highspy.HighsStatus.kError
    read = highs.getLp()
    limits = dict(zip(read.col_names_, zip(read.col_lower_, read.col_upper_, strict=True), strict=True))
    assert [limits[f"w({j})"] for j in range(len(program.cost))] == list(zip(program.lower, program.upper, strict=True))
    assert {f"c_l_rows({i})_" for i in range(len(program.nu))} <= set(read.row_names_)
    highs.run()
    infeasible = highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible
    assert (math.inf if infeasible else highs.getObjectiveValue()) == pytest.approx(optimum(program) + program.offset)


@pytest.mark.parametrize("suffix", [".lp", ".mps"])
def test_a_model_with_no_columns_is_written(suffix, tmp_path):
    write_model(program_of(np.zeros((1, 0))), tmp_path / f"model{suffix}")
    assert "c_l_rows(0)_" in (tmp_path / f"model{suffix}").read_text()


@pytest.mark.skipif(not shutil.which("glpsol"), reason="GLPK is not installed")
@pytest.mark.parametrize(("suffix", "flag"), [(".lp", "--lp"), (".mps", "--freemps")])
def test_glpk_reads_a_written_model(suffix, flag, tmp_path):
    write_model(PROGRAMS["no costs"], path := tmp_path / f"model{suffix}")
    assert "OPTIMAL" in subprocess.run(["glpsol", flag, path], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(("name", "message"), [("model.txt", "`.lp` or `.mps`"), ("absent/model.lp", "cannot write")])
def test_a_bad_path_is_refused(name, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        write_model(PROGRAMS["no rows"], tmp_path / name)


@pytest.mark.parametrize(("relax", "value"), [(False, 12), (True, 11.5)])
def test_the_pyomo_model_can_be_solved_elsewhere(relax, value):
    model = to_pyomo(program_of([[1, 1, 0], [0, 1, 1], [1, 0, 1]], offset=10.0), relax)
    pyo.SolverFactory("highs").solve(model)
    assert pyo.value(model.objective) == pytest.approx(value)
    assert list(model.w) == list(model.rows) == [0, 1, 2]
