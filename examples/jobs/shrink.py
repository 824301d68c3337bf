"""Prints the fewest tests that run every line that any test runs.

Record the data with `pytest --cov --cov-context=test`, or with coverage.py's `dynamic_context = test_function`.
"""

import argparse
import sys
from pathlib import Path

from coverage import CoverageData

import logicover as lc

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", nargs="?", default=".coverage")
(recorded := CoverageData(parser.parse_args().file)).read()
runs = [
    {"test": context.rsplit("|", 1)[0], "line": f"{file}:{line}"}  # pytest-cov appends |setup, |run or |teardown
    for file in sorted(recorded.measured_files())
    for line, contexts in sorted(recorded.contexts_by_lineno(file).items())
    for context in sorted(contexts)
    if context  # what runs on import has none
]
if not runs:
    parser.error("the file does not say which test ran which line; see --help")
result = lc.load(Path(__file__).with_name("shrink.lc")).solve({"runs": runs}, time_limit=60)
print(result, file=sys.stderr)
print(*result.selected["Kept"], sep="\n")
