"""What an empty kernel cache costs the first runs, and where the compiler's time goes.

python benchmarks/first_run.py            the first and second run of each spec, beside a run after `lcc warm`
python benchmarks/first_run.py kernels    the seconds to compile each module's kernels, on one core
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from common import LCC, PARTIAL_COVER, VQ, Table, uniform

POINTS, LIMIT = 20_000, 10
SPECS = {
    "plain cover": VQ,
    "with spacing": VQ + "∀ a, b ∈ S where a ≠ b: dist(a, b) > eps\n",
    "95% covered": PARTIAL_COVER,
}
TARGETS = {"first": 0.06, "second": 0.02}


def lcc(cache, *arguments):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    done = subprocess.run([LCC, *map(str, arguments), "--json"], env=environment, capture_output=True, check=False)
    return json.loads(done.stdout)


def runs(folder):
    points, eps = uniform(POINTS)
    np.savez(folder / "points.npz", X=points)
    warmed = lcc(folder / "warm", "warm")
    print(f"lcc warm: {warmed['kernels']} kernels in {warmed['seconds']:.0f} s\n")
    table = Table("Spec", "Run", "Cost", "Warm", "Above", "Target")
    for name, text in SPECS.items():
        (folder / "spec.lc").write_text(text)
        solve = "solve", folder / "spec.lc", "--data", folder / "points.npz", "-p", f"eps={eps}", "--time-limit", LIMIT
        warm = lcc(folder / "warm", *solve)
        assert not warm["warnings"], warm["warnings"]
        for run, target in TARGETS.items():
            cost = lcc(folder / name, *solve)["objective"] or np.inf
            above = cost / warm["objective"] - 1
            table.row(name, run, cost, warm["objective"], f"{above:.1%}", f"{target:.0%}", met=above <= target)
    return table.missed


def kernels(folder):
    os.environ["NUMBA_CACHE_DIR"] = str(folder)
    from logicover.runtime.warming import every_form

    seconds = Counter()
    for form in every_form():
        started = time.perf_counter()
        form.compile()
        seconds[form.module] += time.perf_counter() - started
    for module, spent in [*seconds.most_common(), ("in all", seconds.total())]:
        print(f"{spent:6.1f} s  {module}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit((kernels if sys.argv[1:] == ["kernels"] else runs)(Path(scratch)))
