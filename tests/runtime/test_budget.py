"""Shares of a time limit, and the reserve for verifying."""

from types import SimpleNamespace

import pytest

from logicover.runtime.budget import reserve
from logicover.runtime.run import Run


@pytest.fixture(autouse=True)
def stopped_clock(monkeypatch):
    monkeypatch.setattr("logicover.runtime.run.time", SimpleNamespace(monotonic=lambda: 100.0))


@pytest.mark.parametrize(("seconds", "at_most", "left"), [(1, 0.5, 7), (6, 0.5, 4), (6, 1, 2), (60, 1, 0)])
def test_a_reserve_takes_no_more_than_its_share(seconds, at_most, left):
    assert reserve(Run(deadline=108), seconds, at_most).remaining == left


def test_a_share_is_of_the_time_that_is_left():
    assert Run(deadline=108).share(0.5).share(0.25).remaining == 1


def test_an_untimed_run_stays_untimed_and_a_late_one_stays_stopped():
    assert not reserve(Run(), 5).timed and not Run().share(0.1).timed
    assert reserve(Run(deadline=90), 5).stopped and Run(deadline=90).share(0.5).stopped
