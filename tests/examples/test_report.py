"""The report's experiments and the two jobs, on small data that is made here."""

import itertools
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imsave

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLES / "report")


def printed(*arguments):
    return subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def cells(output, start):
    return [line.split(" | ") for line in output.splitlines() if line.startswith(f"| {start}")]


def test_figure_1():
    assert re.findall(r"(\d+) prototypes, optimal", printed(EXAMPLES / "report/figure1.py")) == ["25", "18"]
    assert Path("figure1.png").stat().st_size


@pytest.mark.parametrize("seed", range(20))
def test_the_best_subset_is_that_of_enumeration(seed):
    rouge, random = runpy.run_path(str(EXAMPLES / "report/rouge.py")), np.random.default_rng(seed)
    reference, *sentences = (random.choice(list("abcdefgh"), random.integers(1, 9)).tolist() for _ in range(8))
    subsets = (subset for size in range(8) for subset in itertools.combinations(sentences, size))
    assert rouge["best_score"](sentences, reference) == max(rouge["score"](subset, reference) for subset in subsets)


def test_summaries():
    for name in "ab":
        Path(f"{name}.txt").write_text("The bridge will close. The bridge will close soon.\n\nA ferry runs daily.")
        Path(f"{name}.abstract.txt").write_text("The bridge will close. A ferry runs daily.")
    output = printed(EXAMPLES / "report/summaries.py", ".", "--quick")
    assert "best subsets score 1.000" in output
    assert [(row[1], float(row[3]) > 0.9) for row in cells(output, "`")] == [("2.0", True)] * 2


def test_the_score_of_patches():
    score = runpy.run_path(str(EXAMPLES / "report/patches.py"))["score"]
    truth = np.array([1, 1, 2, 0, 0, 0])
    assert score(truth, truth) == 4
    assert score(np.array([1, 0, 0, 1, 0, 0]), truth) == 1 / 2 + 1 / 2 - 1 / 4


def test_patches_find_two_plain_objects():
    random = np.random.default_rng(0)
    for (name, colour), view in itertools.product(
        {"car1": [0.9, 0.1, 0.1], "cow1": [0.1, 0.9, 0.1]}.items(), range(16)
    ):
        Path(name, "maps").mkdir(parents=True, exist_ok=True)
        mask = np.zeros((48, 48, 1))
        mask[16:32, 16 * (view % 3) :][:, :16] = 1
        image = np.where(mask, colour, [0.1, 0.1, 0.9]) + random.uniform(-0.05, 0.05, (48, 48, 3)) * (1 - 0.8 * mask)
        imsave(f"{name}/{name}-090-{view:03}.png", image)
        imsave(f"{name}/maps/{name}-090-{view:03}-map.png", mask.repeat(3, axis=2))
    output = printed(EXAMPLES / "report/patches.py", ".", "--quick")
    assert cells(output, "Raw")[0][-1] == "4.00 |" and cells(output, "Colour") and Path("patches.png").stat().st_size


def test_thinning_keeps_one_of_each_direction():
    thinned = runpy.run_path(str(EXAMPLES / "jobs/thin.py"))["thinned"]
    assert thinned(list("abcd"), np.array([[1, -0.3], [5, 0], [1, 0.3], [0, 1]]), 0.1) == ["b", "d"]


def test_shrinking_reads_coverages_own_file():
    Path("lib.py").write_text("def sign(x):\n    if x < 0:\n        return -1\n    return 1\n")
    Path("suite.py").write_text(
        "from lib import sign\ndef test_low(): sign(-1)\ndef test_both(): sign(-1), sign(1)\ndef test_high(): sign(1)\n"
        "test_low(), test_both(), test_high()\n"
    )
    Path(".coveragerc").write_text("[run]\ndynamic_context = test_function\ninclude = lib.py\n")
    printed("-m", "coverage", "run", "suite.py")
    (kept,) = printed(EXAMPLES / "jobs/shrink.py").split()
    assert kept.endswith("test_both")
