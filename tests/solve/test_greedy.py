import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from solve.programs import program_of, random_program

from logicover.runtime.jit import Kernel
from logicover.runtime.run import Run
from logicover.solve.cover.covering import Covering
from logicover.solve.cover.greedy import extend
from logicover.solve.cover.prune import prune
from logicover.solve.methods import solve
from logicover.solve.settings import Settings


@given(st.integers(0, 2**32), st.sampled_from(["unit", "whole", "real", "wide"]))
def test_the_lazy_heap_picks_what_a_full_scan_would(seed, costs):
    program = random_program(seed, costs)
    covering = Covering.of(program)
    if covering is None:
        return
    A, chosen = program.A.toarray(), covering.taken.copy()
    while len(unmet := program.unmet(chosen)):
        gain = A[unmet].sum(axis=0) * (covering.allowed & ~chosen)
        chosen[min(np.flatnonzero(gain), key=lambda j: covering.price[j] / gain[j])] = True
    assert extend(covering, covering.taken).tolist() == chosen.tolist()


def test_pruning_drops_the_lightest_first_and_then_the_dearest():
    covering, everything = Covering.of(program_of([[1, 1, 1]], [2, 1, 3])), np.ones(3, bool)
    assert prune(covering, everything).tolist() == [False, True, False]
    assert prune(covering, everything, np.array([0.4, 0.2, 0.4])).tolist() == [True, False, False]


def test_the_cheapest_conjunction_is_completed():
    """(a ∧ b) ∨ (c ∧ d), where the cheapest single candidate is in the dearer pair."""
    gates = np.hstack([np.eye(4), -np.repeat(np.eye(2), 2, axis=0)])
    program = program_of([[0, 0, 0, 0, 1, 1], *gates], [1, 9, 3, 3, 0, 0], [1, 0, 0, 0, 0], helpers=2)
    assert np.flatnonzero(solve(program, Settings("greedy"), Run()).chosen[:4]).tolist() == [2, 3]


def test_compiled_kernels_agree_with_plain_python_and_compile_once(monkeypatch):
    programs = [random_program(seed, "signed", seed % 2) for seed in range(60)]
    for program in programs[::3]:
        program.A.indices, program.A.indptr = program.A.indices.astype(np.int64), program.A.indptr.astype(np.int64)

    def answers():
        outcomes = (solve(program, Settings("greedy"), Run()) for program in programs)
        return [(outcome.bound, outcome.chosen is None or outcome.chosen.tolist()) for outcome in outcomes]

    plain, used = answers(), set()
    monkeypatch.setattr(Kernel, "sized", lambda kernel, steps: used.add(kernel) or kernel.compiled)
    assert answers() == plain
    assert {len(kernel.compiled.signatures) for kernel in used} == {1}
