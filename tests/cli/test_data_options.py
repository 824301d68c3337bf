from pathlib import Path

import pytest

SET_COVER = Path(__file__).parents[2] / "examples/set_cover.lc"


def test_every_command_takes_a_format(lcc):
    Path("runs.txt").write_text("a: 1 2\nb: 2\nc: 3\n")
    inputs = f"'{SET_COVER}' --data runs.txt --format lists --json"
    assert lcc(f"solve {inputs} --method greedy -o answer.json").json["selected"] == {"S": ["a", "c"]}
    assert lcc(f"verify {inputs} --solution answer.json").json["verified"]
    assert lcc(f"compile {inputs}").json["model"] == {"rows": 3, "columns": 3, "nonzeros": 4}
    assert lcc(f"check {inputs}").json["sets"]["Rows"]["size"] == 3


@pytest.mark.parametrize("data", ["inputs", "X=inputs"])
def test_the_output_spares_the_data_in_a_folder(lcc, data):
    Path("inputs").mkdir()
    Path("inputs/X.json").write_text("[0, 1, 2]")
    solve = f"solve vq.lc --data {data} --method greedy -o inputs/"
    ran = lcc(solve + "X.json")
    assert (ran.status, Path("inputs/X.json").read_text()) == (2, "[0, 1, 2]")
    assert "one of the inputs" in ran.err
    assert [lcc(solve + "answer.json").status for _ in range(2)] == [0, 0]
