"""How soon `lcc` ends after its time limit or Ctrl-C, and how soon it refuses a program that would not fit.

python benchmarks/stopping.py [WORD ...]    only the cases whose names hold one of the words
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path

import numpy as np
import psutil
from common import LCC, Table, uniform
from processes import supervise, tree

LIMIT = 6.0
SIGNAL_AT = 4.0
MOST_AFTER_THE_LIMIT, MOST_AFTER_A_SIGNAL, MOST_TO_REFUSE = 2.0, 3.0, 10.0

HEAD = "param eps = 0.008\nparam k = 50\nset X\nchoose S ⊆ X\n"
COVER = "require covered: ∀ x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps\n"
BUDGET = "require budget: |S| ≤ k\n"
FILES = {
    "cover.lc": HEAD + COVER,
    "monotone.lc": HEAD + COVER + "∃ a ∈ X: ∀ x ∈ X where dist(a, x) ≤ eps: x ∈ S\n",
    "coverage.lc": HEAD + BUDGET + "maximize count(x ∈ X: ∃ c ∈ S: dist(x, c) ≤ eps)\n",
    "median.lc": HEAD + BUDGET + "minimize sum(x ∈ X: min(c ∈ S: dist(x, c)))\n",
    "family.lc": HEAD + "choose A[s ∈ X] ⊆ X\n∀ t ∈ X: count(s ∈ X: t ∈ A[s]) = 1\nminimize |S|\n",
    "clash.lc": HEAD + COVER + BUDGET,
    "radius.lc": HEAD.replace(" = 0.008", "") + COVER + BUDGET + "minimize eps\n",
    "free.lc": HEAD.replace("⊆ X", "⊆ space(X)") + COVER,
    "mixture.lc": "set X\nchoose mixture Q over space(X) with gaussian(0.02)\nmaximize loglik(Q, X)\n",
    "extern.lc": HEAD + "extern gap(a, b)\n∀ x ∈ X: ∃ c ∈ S: gap(x, c) ≤ eps\n",
    "slow.py": "import time\ndef gap(a, b):\n    time.sleep(600)\n",
}
LARGE, MILLION = "--data 100000.npz", "--data 1000000.npz"
STOPPED = {
    "cover, 10⁶ points": f"solve cover.lc {MILLION} -p eps=0.0025",
    "cover, cold kernel cache": f"solve cover.lc {LARGE}",
    **{f"cover, {method}": f"solve cover.lc {LARGE} --method {method}" for method in ("exact", "l1", "l0", "colgen")},
    **{
        f"cover, {method}, Pyomo": f"solve cover.lc {LARGE} --method {method} --backend pyomo"
        for method in ("exact", "l1")
    },
    "cover, unstored, 10⁶ points": f"solve cover.lc {MILLION} -p eps=0.05",
    "alternatives": f"solve cover.lc {LARGE} --alternatives 5",
    "sweep": f"sweep cover.lc {LARGE} -p eps=0.006,0.008,0.01,0.012",
    "monotone": f"solve monotone.lc {LARGE}",
    "maximum coverage": f"solve coverage.lc {LARGE} -p k=2000",
    "k-median, 2,000 points": "solve median.lc --data 2000.npz",
    "clash": f"solve clash.lc {LARGE}",
    "smallest radius, 10⁶ points": f"solve radius.lc {MILLION}",
    "free centres": f"solve free.lc {LARGE}",
    "free centres, 256 dimensions": "solve free.lc --data wide.npz -p eps=20",
    "mixture": f"solve mixture.lc {LARGE}",
    "an extern that hangs": "solve extern.lc --data 2000.npz --plugin slow.py",
}
REFUSED = {
    "too large: k-median": f"solve median.lc {LARGE}",
    "too large: family": f"solve family.lc {LARGE}",
    "too large: maximum coverage": f"solve coverage.lc {MILLION} -p eps=0.05",
    "too large: exact": f"solve cover.lc {MILLION} -p eps=0.05 --method exact",
    "too large: compile": f"compile cover.lc {MILLION} -p eps=0.05",
}


def run(name, line, signal_at=None):
    """The usage, from the signal if there is one, and the status found. None if it ended before the signal."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile("w+") as out:
        environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if "cold" in name else {})
        process = subprocess.Popen(
            [LCC, *line.split(), "--json"], stdout=out, stderr=subprocess.DEVNULL, env=environment, process_group=0
        )
        family = []
        if signal_at:
            with suppress(subprocess.TimeoutExpired):
                process.wait(signal_at)
                return None
            family = tree(process)
            os.killpg(process.pid, signal.SIGINT)
        usage = supervise(process, 60, watch_memory=True)
        out.seek(0)
        printed = json.loads(out.read() or "{}")
    time.sleep(0.1)
    assert not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in family), "a child is left"
    results = printed if isinstance(printed, list) else [printed]
    return usage, "/".join(dict.fromkeys(result.get("status", "error") for result in results))


def chosen(cases, words):
    return [(name, line) for name, line in cases.items() if not words or any(word in name for word in words)]


def main(words):
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")
    for count in 2000, 100_000, 1_000_000:
        np.savez(f"{count}.npz", X=uniform(count)[0])
    np.savez("wide.npz", X=np.random.default_rng(0).standard_normal((100_000, 256), np.float32))

    stopping = Table("Case", f"Past a {LIMIT:g} s limit", "Status", f"After Ctrl-C at {SIGNAL_AT:g} s", "Status")
    for name, line in chosen(STOPPED, words):
        timed, status = run(name, f"{line} --time-limit {LIMIT}")
        cells, met = [f"{timed.seconds - LIMIT:+.1f} s", status], timed.seconds - LIMIT <= MOST_AFTER_THE_LIMIT
        met &= timed.status in (0, 3, 4)
        if interrupted := run(name, line, SIGNAL_AT):
            usage, status = interrupted
            cells, met = [*cells, f"{usage.seconds:.1f} s", status], met and usage.seconds <= MOST_AFTER_A_SIGNAL
            met &= usage.status == 130
        stopping.row(name, *cells, *["had ended", ""] * (not interrupted), met=met)
    print()
    refusing = Table("Case", "Refused in", "Peak memory")
    for name, line in chosen(REFUSED, words):
        usage, _ = run(name, f"{line} --memory 16GB")
        met = usage.status == 2 and usage.seconds <= MOST_TO_REFUSE
        refusing.row(name, f"{usage.seconds:.1f} s", f"{usage.peak_bytes / 1e9:.2f} GB", met=met)
    return stopping.missed or refusing.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        sys.exit(main(sys.argv[1:]))
