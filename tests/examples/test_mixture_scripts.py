import re
import subprocess
import sys
from pathlib import Path

import numpy as np

SCRIPTS = Path(__file__).parents[2] / "examples/mixtures"


def printed(script, *arguments):
    return subprocess.run(
        [sys.executable, SCRIPTS / script, *arguments], check=True, capture_output=True
    ).stdout.decode()


def test_the_ring_gains_from_a_grid_and_more_from_space(tmp_path):
    output = printed("ring.py", "--plot", tmp_path / "ring.png")
    training, grid, anywhere = map(float, re.findall(r"likelihood (\S+),", output))
    assert training + 0.05 < grid < anywhere and (tmp_path / "ring.png").stat().st_size


def test_usps_on_made_up_digits(tmp_path):
    np.savez(tmp_path / "digits.npz", X=np.random.default_rng(0).integers(256, size=(8, 256), dtype=np.uint8))
    output = printed("usps.py", tmp_path / "digits.npz", "--plot", tmp_path / "usps.png")
    rows = re.findall(r"^\| \d+ \| (\S+) \| \S+ \| (\S+) ", output, re.M)
    assert len(rows) == 6 and all(float(free) >= float(finite) for finite, free in rows)
    assert (tmp_path / "usps.png").stat().st_size
