"""Whatever is done to a spec, parsing and classifying it gives a result or a `LogicoverError`."""

from pathlib import Path

import pytest
from mutations import mutants

import logicover
from logicover.errors import LogicoverError

ROOT = Path(__file__).parents[2]
SPECS = [Path(__file__).with_name("tour.lc"), *sorted((ROOT / "examples").glob("*.lc"))]
WORDS = """∀ ∃ ∈ ∉ ⊆ ∧ ∨ ¬ → ↔ ≤ ≥ ≠ = < ∪ ∩ ∖ ∞ .. + * / % ^ if then else where let set data param choose require
minimize maximize extern mixture over with space key at except columns default sum count min max mean values dist id
missing fill true {} |S| S X x c "a" [1,2]""".split()  # noqa: SIM905


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.stem)
def test_mutated_specs(spec):
    lines = spec.read_text(encoding="utf-8").splitlines(keepends=True)
    for text in mutants("".join(line for line in lines if not line.startswith("#")), 60, WORDS):
        try:
            try:
                str(logicover.parse(text).check())
            except LogicoverError as error:
                str(error)
        except Exception as error:
            error.add_note(f"the spec was {text!r:.3000}")
            raise
