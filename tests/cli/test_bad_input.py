import pytest

VQ = "solve vq.lc --data line.json"

REFUSALS = {
    "solve absent.lc": "absent.lc: no such file",
    "solve .": "cannot be read",
    "solve vq.lc": "no data is given for `X`",
    "solve vq.lc --data ragged.csv": "ragged.csv:3",
    "solve general.lc --data line.json --method l0": "general.lc:4:17",
    "solve general.lc --data line.json --method l1": "`l1` needs a spec that factors",
    "sweep general.lc --data line.json -p eps=1,2 --method colgen": "does not factor",
    "compile mixture.lc --data line.json": "mixture.lc:2:1",
    "compile free.lc --data line.json": "free centres",
    "solve extern.lc --data line.json": "--plugin",
    "solve extern.lc --data line.json --plugin failing.py": "failing.py:2: the plugin does not load",
    "check extern.lc --plugin absent.py": "no such plugin",
    "solve two.lc --data line.json --keep 1": "must name one",
    "solve family.lc --data line.json --keep 1": "A[t]=a,b",
    "solve family.lc --data line.json --keep A[noon]=1": "noon",
    "verify vq.lc --data line.json": "--solution",
    "verify vq.lc --data line.json --solution other.json": "holds no answer",
    "verify vq.lc --data line.json --solution future.json": "format 2",
    "compile vq.lc --data line.json -o m.txt": ".lp or .mps or .npz",
    "sweep vq.lc --data line.json -p eps=1..99999999999999999999": "more than 10,000 points",
    "sweep vq.lc --data line.json -p eps=0.1..0.5": "two whole numbers",
    "sweep vq.lc --data line.json -p eps=3..1": "write `1..3`",
    "sweep vq.lc --data line.json -p eps=1,,2": "empty value",
    "sweep vq.lc --data line.json -p eps=1,wide": "takes a number",
    "sweep vq.lc --data line.json -p eps=1,2 --method gredy": "did you mean `greedy`?",
    "sweep vq.lc --data line.json -p eps=2,2 --method exact --threads 2 --memory 10": "2 points share the memory",
    "sweep vq.lc --data line.json -o line.json": "one of the inputs",
    "slove vq.lc": "slove",
    f"{VQ} --metod l1": "--method",
    f"{VQ} --method gredy": "did you mean `greedy`?",
    f"{VQ} --backend ''": "no backend",
    f"{VQ} --backend highs --solver glpk": "through Pyomo",
    f"{VQ} --solver absent": "no solver",
    f"{VQ} -p epss=1": "did you mean `eps`?",
    f"{VQ} -p eps": "gives no value",
    f"{VQ} -p eps=wide": "takes a number",
    f"{VQ} --time-limit -1": "time limit",
    f"{VQ} --time-limit nan": "time limit",
    f"{VQ} --seed -1": "seed",
    f"{VQ} --threads 0": "threads",
    f"{VQ} --l0-epsilon 0": "epsilon",
    f"{VQ} --memory lots": "2GB",
    f"{VQ} --memory 10": "the rule `covered`",
    f"{VQ} --keep 9": "not the id",
    f"{VQ} --keep S[1]=1": "not a family",
    f"{VQ} --keep 1 --drop 1": "both kept",
    f"{VQ} --start absent.json": "absent.json: no such file",
    f"{VQ} --start other.json": "holds no answer",
    f"{VQ} --alternatives 0": "whole number from 1",
    f"{VQ} --alternatives 2 --differ 0": "whole number from 1",
    f"{VQ} --alternatives 2 --method l1": "cannot find alternatives",
    f"{VQ} -o ''": "must end in .json",
    f"{VQ} -o absent/a.json": "does not exist",
    f"{VQ} -o line.json": "one of the inputs",
    f"{VQ} -o {'a' * 300}.json": "cannot write",
}


@pytest.mark.parametrize("command", REFUSALS, ids=lambda command: command[:70])
def test_exit_2_with_the_cause(lcc, command):
    ran = lcc(command)
    assert (ran.status, ran.out) == (2, "")
    assert ran.err.startswith("error: ") and REFUSALS[command] in ran.err
    as_json = lcc(f"{command} --json")
    assert (as_json.status, as_json.err) == (2, ran.err)
    assert list(as_json.json["error"]) == ["message", "file", "line", "column", "help"]


def test_the_error_object_has_the_place(lcc):
    error = lcc("check typo.lc --json").json["error"]
    assert (error["file"], error["line"], error["column"], error["help"]) == ("typo.lc", 4, 32, "did you mean `eps`?")


def test_no_arguments_show_the_help(lcc):
    ran = lcc("")
    assert ran.status == 2 and "Commands:" in ran.err


def test_a_wrong_answer_is_our_fault_and_is_not_printed(lcc, monkeypatch):
    import numpy as np

    from logicover.outcome import Outcome

    monkeypatch.delenv("LCC_DEBUG", raising=False)
    monkeypatch.setattr("logicover.driver.lexicographic.solve", lambda *_: Outcome(chosen=np.zeros(6, bool), cost=0))
    ran = lcc(VQ)
    assert (ran.status, ran.out) == (1, "") and "fails its verification" in ran.err
