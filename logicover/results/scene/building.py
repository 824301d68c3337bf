"""The way in: the scene of a result, if it has points."""

from __future__ import annotations

import time
from dataclasses import replace

from logicover.driver.mixture.answer import MixtureAnswer
from logicover.driver.record import Record
from logicover.errors import LogicoverError
from logicover.results.scene.choice import choice_scene
from logicover.results.scene.mixture import mixture_scene
from logicover.results.scene.parts import Scene
from logicover.runtime.run import Run

_GRACE = 0.5  # seconds for the joins of a run that is over, since a search tends to use all of its time


def scene_of(record: Record, run: Run) -> Scene | None:
    soonest = time.monotonic() + _GRACE
    run = (
        replace(run.unstoppable(), deadline=soonest)
        if run.stopped
        else replace(run, deadline=max(run.deadline, soonest))
    )
    try:
        if isinstance(record.answer, MixtureAnswer):
            return mixture_scene(record.answer, run)
        if record.answer:
            return choice_scene(record.answer, None, run)
        return choice_scene(record.all_allowed, record.violations, run) if record.all_allowed else None
    except LogicoverError:  # a scene reads data that the spec may never have had to
        return None
