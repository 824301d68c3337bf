"""Covers and bounds beside other solvers, one process at a time. Exits 1 if a target is missed.

Our times are for the whole `lcc solve` command, which is first run once to compile its kernels. A peer's clock starts
once its model is built. Every cover of the sections `covers` and `optima` is checked against the matrix.
"""

import argparse
import csv
import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import peers
from common import EXAMPLES, LCC, Table, uniform
from processes import supervise

import logicover as lc

OUR_METHODS = ("greedy", "l0")
RIVALS = (*OUR_METHODS, *peers.PEERS)
RECORDED = ("cft", "nusc", "root")
KNOWN_OPTIMA = ("scp41", "scp51", "scp61", "scpa1", "scpb1", "scpc1", "scpd1", "rail516", "rail582")
PACE_SECONDS = {"011.gr": 10, "023.hgr": 10, "035.gr": 20, "059.gr": 30, "035.hgr": 30}
BOUND_SHARE = 0.97
EXEMPT_FROM_BOUND_SHARE = ("stn243",)
LATENESS = 1.0  # seconds past the limit that still count as on time, and after which a peer is killed
OUR_KILL = 15.0  # seconds past the limit; a late run is a miss, but its answer is worth seeing
WARM_UP_KILL = 300.0
TOLERANCE = 1e-6


@dataclass
class Outcome:
    cost: float = math.inf
    bound: float | None = None
    proved: bool = False
    seconds: float | None = None
    peak_bytes: int = 0


@dataclass
class Instance:
    name: str
    spec: Path
    file: Path
    format: str | None = None
    params: dict = field(default_factory=dict)

    @property
    def arguments(self):
        format = ["--format", self.format] if self.format else []
        return [self.spec, "--data", self.file, *format, *(f"-p{name}={value}" for name, value in self.params.items())]

    @cached_property
    def problem(self):
        return lc.load(self.spec).compile(self.file, self.params, format=self.format)

    def cost_of(self, columns):
        """Infinite if the columns are no cover."""
        chosen = np.zeros(len(self.problem.cost))
        chosen[columns] = 1
        if (self.problem.A @ chosen < self.problem.nu).any():
            print(f"an answer for {self.name} leaves a row uncovered, and does not count", file=sys.stderr)
            return math.inf
        return float(self.problem.cost @ chosen)

    def columns_of(self, ids):
        chosen = set(ids)
        return [column for column, (_, id) in enumerate(self.problem.columns) if id in chosen]


class Bench:
    def __init__(self, options, scratch):
        self.options, self.scratch = options, scratch

    def limit(self, default):
        return self.options.time_limit or default

    def selected(self, names):
        return [name for name in names if not self.options.names or name in self.options.names]

    def points(self, count, eps=None):
        points, radius = uniform(count)
        np.savez(file := self.scratch / "points.npz", X=points)
        return Instance(f"vq{count}", EXAMPLES / "vq.lc", file, params={"eps": eps or radius})

    def ours(self, instance, limit, *flags, large=False):
        """A `large` run has its memory watched, and is checked by `lcc` alone, as its matrix may not fit here."""
        command = [LCC, "solve", *instance.arguments, "--time-limit", str(limit), *flags, "--json"]
        output = self.scratch / "result.json"
        for lateness in [WARM_UP_KILL] * self.options.warm_up + [OUR_KILL]:
            with output.open("w") as stream:
                usage = supervise(subprocess.Popen(command, stdout=stream), limit + lateness, watch_memory=large)
        outcome = Outcome(seconds=usage.seconds, peak_bytes=usage.peak_bytes)
        if usage.status == 0:
            result = json.loads(output.read_text())
            outcome.cost, outcome.bound = result["objective"], result["bound"]
            outcome.proved = result["status"] == "optimal"
            checked = outcome.cost if large else instance.cost_of(instance.columns_of(result["selected"]["S"]))
            if not math.isclose(outcome.cost, checked):
                raise RuntimeError(f"our answer for {instance.name} is not a cover of the cost that it states")
        return outcome

    def rival(self, name, instance, limit):
        if name in OUR_METHODS:
            return self.ours(instance, limit, "--method", name)
        program, answer = self.scratch / "program.npz", self.scratch / "answer.json"
        matrix = instance.problem.A
        parts = {part: getattr(matrix, part) for part in ("data", "indices", "indptr", "shape", "format")}
        np.savez(program, **parts, cost=instance.problem.cost)
        answer.unlink(missing_ok=True)
        command = [sys.executable, peers.__file__, name, program, str(limit), answer]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            usage = supervise(process, limit + LATENESS)
        if usage.status is not None and usage.status > 0:
            raise RuntimeError(f"{name} failed on {instance.name}; the peers need the extra `benchmarks`")
        saved = json.loads(answer.read_text()) if answer.exists() else {"members": None}
        if saved["members"] is None:
            return Outcome(seconds=usage.seconds)
        seconds = saved["seconds"] if saved["proved"] else usage.seconds
        return Outcome(instance.cost_of(saved["members"]), saved["bound"], saved["proved"], seconds)

    @cached_property
    def known(self):
        """The row for each instance with the costs that its file has."""
        rows = read_csv(self.options.known) if self.options.known else []
        given_last = sorted(rows, key=lambda row: row["costs"] == "given")
        return {Path(row["file"]).name.partition(".")[0]: row for row in given_last}

    @cached_property
    def figures(self):
        return {row["instance"]: row for row in read_csv(self.options.figures)}


def read_csv(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def figure(number):
    return "–" if number in (None, "") or not math.isfinite(float(number)) else f"{round(float(number), 1):,.10g}"


def table_under(title, *headers):
    print(f"\n### {title}\n")
    return Table(*headers)


def covers(bench):
    names, limit, rivals = bench.selected(bench.figures), bench.limit(10), bench.options.peers
    if not names:
        return False
    costs = table_under(f"Cost after {limit:g} s", "Instance", "Ours", "Seconds", *rivals, *RECORDED, "Best", "Target")
    outcomes = {}
    for name in names:
        row = bench.figures[name]
        if row["file"]:
            instance = Instance(name, EXAMPLES / "set_cover.lc", bench.options.folder / row["file"], row["format"])
        else:
            instance = bench.points(int(name.removeprefix("vq")))
        ours = outcomes[name] = bench.ours(instance, limit)
        others = [bench.rival(rival, instance, limit).cost for rival in rivals]
        cells = ours.cost, ours.seconds, *others, *(row[column] for column in (*RECORDED, "best", "target"))
        costs.row(name, *map(figure, cells), met=ours.cost <= float(row["target"]) and ours.seconds <= limit + LATENESS)
    return bounds(bench, outcomes) | costs.missed


def bounds(bench, outcomes):
    """No cover costs less than the optimum, so a bound above any known cover is wrong, proved best or not."""
    table = table_under("The bound in the same runs", "Instance", "Ours", "MIP bound", "Share", "At least", "At most")
    for name, ours in outcomes.items():
        row = bench.figures[name]
        mip = float(row["mip_bound"] or 0)
        least = BOUND_SHARE * mip if mip and name not in EXEMPT_FROM_BOUND_SHARE else None
        most = min(ours.cost, float(row["best"]), float(bench.known.get(name, row)["best"]))
        share = f"{ours.bound / mip:.1%}" if mip and ours.bound is not None else "–"
        met = ours.bound is not None and (least or 0) <= ours.bound <= most + TOLERANCE
        table.row(name, figure(ours.bound), figure(mip or None), share, figure(least), figure(most), met=met)
    return table.missed


def optima(bench):
    names, limit = bench.selected(KNOWN_OPTIMA), bench.limit(10)
    if not names:
        return False
    headers = "Instance", "Optimum", "Ours", "Proved", "Seconds", "HiGHS", "Proved", "Seconds"
    table = table_under(f"Known optima within {limit:g} s", *headers)
    for name in names:
        row = bench.known[name]
        instance = Instance(name, EXAMPLES / "set_cover.lc", bench.options.known.parent / row["file"], row["format"])
        ours, optimum = bench.ours(instance, limit), float(row["best"])
        highs = bench.rival("highs", instance, limit) if "highs" in bench.options.peers else Outcome()
        sound = ours.cost == optimum and (ours.bound or 0) <= optimum + TOLERANCE
        met = sound and ours.seconds <= limit + LATENESS and (ours.proved or not highs.proved)
        table.row(name, figure(optimum), *proof_cells(ours), *proof_cells(highs), met=met)
    return table.missed


def proofs(bench):
    """A run with no proof counts for its whole limit."""
    headers = (header for name in ("Ours", "RC2", "CP-SAT") for header in (name, "Proved", "Seconds"))
    table, totals = table_under("Proofs on PACE 2025's exact track", "Instance", "Our bound", *headers), np.zeros(3)
    for name, limit in PACE_SECONDS.items():
        instance = Instance(name, EXAMPLES / "set_cover.lc", bench.options.folder / "pace" / f"exact_{name}")
        runs = bench.ours(instance, limit), bench.rival("rc2", instance, limit), bench.rival("cpsat", instance, limit)
        totals += [run.seconds if run.proved else limit for run in runs]
        cells = (cell for run in runs for cell in proof_cells(run))
        table.row(instance.file.name, figure(runs[0].bound), *cells, met=runs[0].proved == any(r.proved for r in runs))
    table.row("In all", "", *(cell for total in totals for cell in ("", "", f"{total:.1f}")), met=totals.argmin() == 0)
    return table.missed


def proof_cells(outcome):
    if outcome.seconds is None:
        return "–", "–", "–"
    return figure(outcome.cost), "yes" if outcome.proved else "no", f"{outcome.seconds:.2f}"


def million(bench):
    title = "1,000,000 points, 20 neighbours each"
    return large_run(bench, title, bench.points(1_000_000), members=58_000, bound=48_000, memory=2 * 2**30)


def dense(bench):
    title = "200,000 points, eps = 0.1, `--memory 2GB`"
    return large_run(bench, title, bench.points(200_000, 0.1), "--memory", "2GB", members=50, bound=1, memory=2e9)


def large_run(bench, title, instance, *flags, members, bound, memory):
    limit = bench.limit(60)
    table = table_under(title, "Measure", "Ours", "Target")
    ours = bench.ours(instance, limit, *flags, large=True)
    table.row("Members", figure(ours.cost), f"≤ {members:,}", met=ours.cost <= members)
    table.row("Bound", figure(ours.bound), f"≥ {bound:,}", met=bound <= (ours.bound or 0) <= ours.cost)
    table.row("Wall time", f"{ours.seconds:.1f} s", f"≤ {limit + LATENESS:g} s", met=ours.seconds <= limit + LATENESS)
    peak, most = (f"{amount / 2**30:.2f} GiB" for amount in (ours.peak_bytes, memory))
    table.row("Peak resident memory", peak, f"≤ {most}", met=ours.peak_bytes <= memory)
    return table.missed


SECTIONS = {section.__name__: section for section in (covers, optima, proofs, million, dense)}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="the folder that the files in FIGURES are relative to")
    add("figures", type=Path, help=f"a CSV of instance, file, format, {', '.join(RECORDED)}, mip_bound, best, target")
    add("names", nargs="*", metavar="NAME", help=f"instances, or sections: {', '.join(SECTIONS)}. Default: all.")
    add("--known", type=Path, metavar="CSV", help="file (relative to this CSV), format, costs, best; `optima` needs it")
    add("--peers", default=",".join(RIVALS), metavar="A,B", help="`none`, or some of the default: %(default)s")
    add("--time-limit", type=float, metavar="SECONDS", help="default: 10, and 60 for `million` and `dense`")
    add("--no-warm-up", dest="warm_up", action="store_false", help="when the kernels are compiled already")
    options = parser.parse_intermixed_args()
    options.peers = [] if options.peers == "none" else options.peers.split(",")
    recorded = {row["instance"] for row in read_csv(options.figures)}
    if unknown := (set(options.names) - {*SECTIONS, *KNOWN_OPTIMA, *recorded}) | (set(options.peers) - set(RIVALS)):
        parser.error(f"no such instance, section or peer: {', '.join(sorted(unknown))}")
    sections = [name for name in SECTIONS if name in options.names]
    options.names = set(options.names) - set(SECTIONS)
    members = {"covers": recorded, "optima": set(KNOWN_OPTIMA)}
    options.sections = sections or [name for name in members if members[name] & options.names] or list(SECTIONS)
    if "optima" in options.sections and not options.known:
        parser.error("the section `optima` needs --known")
    return options


def main():
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        missed = [SECTIONS[name](bench) for name in options.sections]
    return any(missed)


if __name__ == "__main__":
    sys.exit(main())
