"""The scene of a mixture: its points, its weighted centres, and its response around them."""

from __future__ import annotations

import numpy as np

from logicover.driver.mixture.answer import MixtureAnswer
from logicover.driver.mixture.problem import PointSet
from logicover.query.values import Kind, vectors
from logicover.results.scene.outlines import MOST_BALLS, balls_around, has_balls
from logicover.results.scene.parts import ResponseGrid, Role, Scene
from logicover.results.scene.views import Line, Map, Projection, view_of
from logicover.runtime.run import OutOfTime, Run

_STEPS = 320  # of the grid along each axis of the plane
_STEPS_ON_A_LINE = 2000


def mixture_scene(answer: MixtureAnswer, run: Run) -> Scene:
    problem, members = answer.problem, answer.problem.points.domain.members
    centres = vectors(answer.centres)
    names = members.of.point_columns if members.kind is Kind.ELEMENT else ()
    scene = Scene(view_of([problem.points.vectors], names, "dist"))
    xy, reached = scene.view.place(problem.points.vectors), None
    scene.add(Role.MEMBER, problem.statement.name, scene.view.place(centres), weights=answer.weights)
    if not problem.is_free and problem.over is not problem.points:
        scene.add(Role.CANDIDATE, _name(problem.over), scene.view.place(problem.over.vectors))
    if problem.statement.kernel == "disc" and has_balls(scene.view, "dist") and not isinstance(scene.view, Line):
        radii = np.full((len(answer.centres), 1), problem.bandwidth)
        label = f"within {problem.bandwidth:,g} of a centre"
        if len(radii) <= MOST_BALLS:
            scene.balls.append(balls_around(scene.view, "dist", scene.view.place(centres), radii, None, label))
    try:
        if not isinstance(scene.view, Projection):
            _add_responses(scene, answer, run)
        if problem.statement.kernel != "gaussian":
            reached = problem.reaches(problem.nearest(problem.points.coordinates, answer.centres, run)[1])
    except OutOfTime:
        scene.notes.append("There was no time left to work out all of the response.")
    if reached is None or reached.all():
        scene.add(Role.POINT, _name(problem.points), xy)
    else:
        scene.add(Role.POINT, _name(problem.points), xy[reached])
        scene.add(Role.UNCOVERED, _name(problem.points), xy[~reached])
    return scene


def _name(located: PointSet) -> str:
    members = located.domain.members
    return members.of.name if members.kind is Kind.ELEMENT else "points"


def _add_responses(scene: Scene, answer: MixtureAnswer, run: Run) -> None:
    """The grid spans the centres and what they reach, so that an outlying point does not coarsen it."""
    problem, on_a_line = answer.problem, isinstance(scene.view, Line)
    margin = problem.bandwidth * (3 if problem.statement.kernel == "gaussian" else 1.05)
    spans = zip(answer.centres.min(axis=0) - margin, answer.centres.max(axis=0) + margin, strict=True)
    axes = [np.linspace(low, high, _STEPS_ON_A_LINE if on_a_line else _STEPS) for low, high in spans]
    if not all(0 < axis[1] - axis[0] < problem.bandwidth / 1.5 for axis in axes):
        scene.notes.append("The kernel is too narrow for the response to show at this scale.")
        return
    grid = np.stack(np.meshgrid(*axes), axis=-1)
    logs = problem.log_responses(grid.reshape(-1, len(axes)), answer.centres, answer.weights, run)
    values = np.exp(logs).reshape(grid.shape[:-1])
    if on_a_line:
        scene.responses = ResponseGrid(axes[0], None, values)
    elif isinstance(scene.view, Map) and scene.view.latitude == 0:
        scene.responses = ResponseGrid(axes[1], axes[0], values.T)
    else:
        scene.responses = ResponseGrid(axes[0], axes[1], values)
