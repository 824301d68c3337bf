"""The scene of chosen sets: rows, candidates and members, and the balls or links between them."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from logicover.driver.answer import Answer
from logicover.query.domain import Members
from logicover.query.evaluator import Evaluator
from logicover.query.values import Frame, Kind, Value
from logicover.results.assign.nearest import Nearest, best_ways
from logicover.results.scene.areas import has_outlines, outlines, service_areas
from logicover.results.scene.classes import Classes
from logicover.results.scene.needs import EXEMPT, SERVED, UNMET, UNSERVED, DrawnNeed, needs_of
from logicover.results.scene.networks import network, routes, trees
from logicover.results.scene.outlines import MOST_BALLS, balls_around, has_balls
from logicover.results.scene.parts import Links, Role, Scene
from logicover.results.scene.places import Places, Trait, family_of, terms_of
from logicover.results.scene.reach import DrawnReach
from logicover.results.scene.views import Line, Map, Projection, view_of
from logicover.runtime.run import OutOfTime, Run
from logicover.syntax import nodes as n
from logicover.syntax.statements import Choose

_MOST_BALLS_OFF_MEMBERS = 120  # around rows or candidates, which lie much closer together
_MOST_LINKS = 1500
_MOST_LINKS_OFF_THE_PLANE = 300  # where they cross each other far more
_MOST_IDS, _MOST_NUMBERS = 30, 10  # to write beside their points

Violations = Sequence[Mapping[str, Any]]


def choice_scene(answer: Answer, violations: Violations | None, run: Run) -> Scene | None:
    """With `violations`, the answer holds all the allowed candidates of an infeasible spec."""
    ev = answer.evaluator(run.unstoppable())
    places, needs, measured = Places(ev, answer.analysis.module), list(needs_of(ev, answer.analysis)), []
    for need in needs:
        for reach in need.reaches:
            if reach and reach.metric and reach.places and need.asks_for_service:
                sides = zip((need.everyone.members, reach.members.members), reach.places, strict=True)
                measured.extend([reach] if places.adopt(reach.metric, *sides) else [])
        _tie_to_nodes(places, ev, need)
    needs.sort(key=lambda need: not any(reach in measured for reach in need.reaches))
    sets = [*(need.everyone.members for need in needs), *(members.hull.members for members in ev.selection.values())]
    # The first of a set is all of it, unless only chosen sets range over it.
    distinct = {family_of(items): items for items in reversed(sets)}
    located = {family: places.points(distinct[family]) for family in dict.fromkeys(map(family_of, sets))}
    parts = [points for points in located.values() if points and len(points.data)]
    if not parts:
        return None
    scene = Scene(view_of(parts, places.names, places.metric))
    needs = [need for need in needs if located[family_of(need.everyone.members)]]
    _Builder(scene, ev, answer, places, needs, measured, violations).build(Evaluator(ev.store, ev.selection, run))
    return scene if any(len(cloud.xy) for cloud in scene.clouds) else None


def _tie_to_nodes(places: Places, ev: Evaluator, need: DrawnNeed) -> None:
    for way, reach in zip(need.hit.ways, need.reaches, strict=True):
        if reach and way.distance and isinstance(path := way.distance.term, n.Path):
            sides = {reach.row: need.everyone.members, reach.member: reach.members.members}
            for end in (end for end in path.children if len(end.free) == 1 and end.free <= sides.keys()):
                places.tie(sides[min(end.free)], Trait.of(end), ev.store.instance.tables[path.name].sets[0])


class _Builder:
    def __init__(
        self,
        scene: Scene,
        ev: Evaluator,
        answer: Answer,
        places: Places,
        needs: list[DrawnNeed],
        measured: list[DrawnReach],
        violations: Violations | None,
    ) -> None:
        self._scene, self._ev, self._places, self._measured = scene, ev, places, measured
        self._answer, self._module = answer, answer.analysis.module
        self._keeping = [need for need in needs if need.keeps]
        self._violations, self._answered = violations or (), violations is None
        self._needs = [need for need in needs if need.asks_for_service or len(need.blamed(ev, self._violations))]
        self._classes = Classes(ev, self._needs)
        self._drawn: set[Hashable] = set()
        self._ringed: set[Hashable] = set()
        scene.class_title, scene.classes = self._classes.title, self._classes.names

    def build(self, timed: Evaluator) -> None:
        """Only the joins, which `timed` runs, may take long. The scene does without those that it cannot finish."""
        rows: dict[DrawnNeed, Frame] = {}
        states: dict[DrawnNeed, np.ndarray] = {}
        try:
            for need in self._needs:
                if need.asks_for_service:
                    rows[need] = need.rows(timed)
                    states[need] = need.states(timed, rows[need], self._answered)
        except OutOfTime:
            states.clear()
            self._scene.notes.append("There was no time left to tell which rows are covered.")
        for name in dict.fromkeys(need.name for need in self._needs):
            self._add_rows([need for need in self._needs if need.name == name], states)
        served = {way.chosen.name for need in self._needs for way in need.hit.ways if way.owner}
        districts = {name for name in served if self._answered and self._are_districts(self._ev.selection[name])}
        for name, members in self._ev.selection.items():
            if name not in served - districts:
                self._add_members(name, members)
            if self._answered and not members.owners:
                self._add_forced(name, members)
        for name in sorted(served):
            if (owners := self._ev.selection[name].owners) and family_of(owners.members) not in self._drawn:
                self._add(Role.CANDIDATE, _name_of(owners.members, name), owners.members, with_ids=True)
        for need in self._needs:
            ringed = [
                self._add_balls(need, reach, way.chosen.name, rows.get(need))
                for way, reach in zip(need.hit.ways, need.reaches, strict=True)
                if reach in self._measured
            ]
            ringed += self._add_service_areas(need)
            is_shown = any(ringed) or any(way.chosen.name in districts for way in need.hit.ways)
            if self._answered and need in states and not is_shown:
                with suppress(OutOfTime):
                    self._add_links(timed, need, rows[need])
        for name, layer in self._ev.store.instance.sets.items():
            items = Value(Kind.ELEMENT, np.arange(layer.size), of=layer)
            if name not in self._drawn and has_outlines(items) and self._xy(items) is not None:
                self._scene.overlays.extend((name, shapes) for shapes in [self._shapes(items)] if shapes is not None)
        if not isinstance(self._scene.view, Line | Projection):
            self._scene.network = self._on_the_sheet(network(self._ev, self._module, self._xy))
            with suppress(OutOfTime):
                for links in trees(timed, self._module, self._xy) if self._answered else ():
                    self._scene.links.extend(filter(None, [self._on_the_sheet(links)]))

    def _are_districts(self, members: Members) -> bool:
        """Whether colours show a family better than lines to its indices would."""
        assert members.owners
        is_joined = any(isinstance(term, n.Connected) for term in terms_of(self._module))
        return is_joined or has_outlines(members.hull.members) or self._xy(members.owners.members) is None

    def _shapes(self, items: Value) -> np.ndarray | None:
        if not (has_outlines(items) and self._places.is_own(items)):
            return None
        return outlines(items.of.layer.shapes, items.data, self._scene.view, self._places.plane)

    def _on_the_sheet(self, links: Links | None) -> Links | None:
        """None if there is nothing to see."""
        if links is None:
            return None
        rows, ends = np.flatnonzero(np.isfinite(links.ends).all(axis=(1, 2))), links.ends
        ends = ends[rows]
        if isinstance(view := self._scene.view, Map) and view.west is not None:
            ends, twice = _the_short_way(ends)
            rows = np.append(rows, rows[twice])
        classes = None if links.classes is None else links.classes[rows]
        return Links(links.label, ends, classes) if (ends[:, 0] != ends[:, 1]).any() else None

    def _add_forced(self, name: str, members: Members) -> None:
        """What an option or a rule keeps in the set, or out of it."""
        hull, none = members.hull, members.subset(np.zeros(0, np.intp))
        kept = [self._answer.kept.get(name, none).keys]
        for need in self._keeping:
            if need.hit.ways[0].chosen.name == name:
                rows = need.rows(self._ev)
                kept.append(hull.locate(self._ev.store, rows[need.variable].full(rows.size), n.Var(need.variable)))
        self._add(Role.KEPT, name, hull.members.take(np.intersect1d(np.concatenate(kept), members.keys)))
        self._add(Role.BANNED, name, hull.members.take(self._answer.banned.get(name, none).keys))

    def _add_service_areas(self, need: DrawnNeed) -> list[bool]:
        """For each way, whether shapes show who serves whom."""
        shown = []
        for way, reach in zip(need.hit.ways, need.reaches, strict=True):
            found = list(service_areas(self._ev, reach, way.conditions, need.everyone.members)) if reach else []
            for label, shapes, rows in found if self._answered else ():
                self._scene.overlays.append((label, outlines(shapes, rows, self._scene.view, self._places.plane)))
            contains = any(
                isinstance(test, n.Call) and test.name in ("within", "intersects") for test in way.conditions
            )
            shown.append(bool(found) or bool(contains and reach and has_outlines(reach.members.members)))
        return shown

    def _xy(self, items: Value) -> np.ndarray | None:
        points = self._places.points(items)
        return self._scene.view.place(points) if points else None

    def _ids(self, items: Value) -> list[str]:
        ids = self._ev.store.plain(items) if items.kind is Kind.ELEMENT and len(items.data) <= _MOST_IDS else []
        are_numbers = bool(ids) and isinstance(ids[0], int)
        if are_numbers and (len(ids) > _MOST_NUMBERS or ids == items.data.tolist()):
            return []
        return list(map(str, ids))

    def _add(self, role: Role, name: str, items: Value, with_ids: bool = False) -> None:
        if (xy := self._xy(items)) is not None:
            classes = None if role in (Role.KEPT, Role.BANNED) else self._classes.of(items)
            self._scene.add(role, name, xy, classes, self._ids(items) if with_ids else (), shapes=self._shapes(items))

    def _add_rows(self, needs: list[DrawnNeed], found: Mapping[DrawnNeed, np.ndarray]) -> None:
        """For the needs of one set."""
        everyone, known = needs[0].everyone, [found[need] for need in needs if need in found]
        states = np.maximum.reduce(known) if known else np.full(everyone.size, EXEMPT, np.int8)
        for need in needs:
            states[need.blamed(self._ev, self._violations)] = UNMET
        roles = {
            EXEMPT: Role.EXEMPT if known else Role.POINT,
            SERVED: Role.COVERED if self._answered else Role.REACHABLE,
            UNSERVED: Role.UNCOVERED,
            UNMET: Role.UNMET,
        }
        for state, role in roles.items():
            self._add(role, needs[0].name, everyone.members.take(np.flatnonzero(states == state)), state == UNMET)
        self._drawn.add(family_of(everyone.members))

    def _add_members(self, name: str, members: Members) -> None:
        hull, family = members.hull.members, family_of(members.hull.members)
        chosen = np.zeros(members.hull.size, bool)
        chosen[members.split()[1]] = True
        is_apart = family not in self._drawn
        self._drawn.add(family)
        if not self._answered:
            if is_apart or not chosen.all():
                self._add(Role.CANDIDATE, _name_of(hull, name), hull.take(np.flatnonzero(chosen)))
            return
        if is_apart:
            others = ~chosen
            for rival in self._ev.selection.values():
                if rival is not members and hull.kind is Kind.ELEMENT and family_of(rival.hull.members) == family:
                    others &= ~np.isin(hull.data, rival.hull.members.data[rival.split()[1]])
            role = Role.CANDIDATE if self._needs else Role.UNCHOSEN
            self._add(role, _name_of(hull, name), hull.take(np.flatnonzero(others)))
        if members.owners and not self._scene.classes and (xy := self._xy(hull)) is not None:
            owners, positions = members.split()
            self._scene.class_title = next(c.index.name for c in self._module.all(Choose) if c.name == name and c.index)
            used, owners = np.unique(owners, return_inverse=True)
            self._scene.classes = list(map(str, self._ev.store.plain(members.owners.members.take(used))))
            self._scene.add(Role.MEMBER, name, xy[positions], owners, shapes=self._shapes(hull.take(positions)))
        else:
            self._add(Role.MEMBER, name, hull.take(np.flatnonzero(chosen)), with_ids=True)

    def _add_balls(self, need: DrawnNeed, reach: DrawnReach, chosen: str, rows: Frame | None) -> bool:
        """Whether the members' balls show who serves whom, so that links need not."""
        assert reach.metric
        scene = self._scene
        if not has_balls(scene.view, reach.metric):
            return False
        centres, radii = reach.around_members(self._ev, need.everyone.members) or (None, None)
        most, of_members = MOST_BALLS if self._answered else _MOST_BALLS_OFF_MEMBERS, centres is not None
        if not of_members and rows is not None and 0 < rows.size <= _MOST_BALLS_OFF_MEMBERS:
            centres = rows[need.variable].full(rows.size)
            radii = reach.around_rows(self._ev, centres)
        if centres is None or radii is None or (xy := self._xy(centres)) is None:
            return False
        if len(xy) > most:
            scene.notes.extend([f"The {len(xy):,} balls are too many to draw."] if self._answered else [])
        elif (key := (reach.metric, xy.tobytes(), radii.tobytes())) not in self._ringed:
            self._ringed.add(key)
            whose = "a row" if not of_members else "a member" if self._answered else "a candidate"
            whose += f" of {chosen}" if of_members and len(self._ev.selection) > 1 else ""
            label = f"within {_extent(radii)}{' km' * (reach.metric == 'haversine')} of {whose}"
            label += f" with the same {reach.classes[0].name}" if reach.classes else ""
            classes = self._classes.of(centres) if reach.classes else None
            scene.balls.append(balls_around(scene.view, reach.metric, xy, radii, classes, label))
        return of_members

    def _add_links(self, timed: Evaluator, need: DrawnNeed, rows: Frame) -> None:
        view, total = self._scene.view, rows.size
        if total > _MOST_LINKS_OFF_THE_PLANE and isinstance(view, Line | Projection):
            return
        if total > _MOST_LINKS:
            rows = rows.subset(np.sort(np.random.default_rng(0).choice(total, _MOST_LINKS, replace=False)))
        found = [Nearest(timed, rows, way) for way in need.hit.ways]
        best, starts = best_ways(found), self._xy(rows[need.variable].full(rows.size))
        if starts is None:
            return
        ends = np.full((rows.size, 2), np.nan)
        sample = f" (a sample of {rows.size:,})" if rows.size < total else ""
        for way, nearest in enumerate(found):
            served = np.flatnonzero(best == way)
            if paths := self._on_the_sheet(routes(timed, rows, need.hit.ways[way], nearest, served, self._xy)):
                self._scene.links.append(paths._replace(label=paths.label + sample))
            elif (xy := self._xy(nearest.servers.members.take(nearest.positions[best == way]))) is not None:
                ends[best == way] = xy
        if links := self._on_the_sheet(Links(f"row to its member{sample}", np.stack([starts, ends], axis=1))):
            self._scene.links.append(links)


def _name_of(items: Value, otherwise: str) -> str:
    return items.of.name if items.kind is Kind.ELEMENT else otherwise


def _extent(radii: np.ndarray) -> str:
    spans = []
    for column in radii.T:
        drawn = column[np.isfinite(column) & (column >= 0)]
        low, high = (f"{float(f'{radius:.3g}'):,g}" for radius in (drawn.min(initial=np.inf), drawn.max(initial=0)))
        spans.append(high if low in (high, "inf") else f"{low} to {high}")
    return " by ".join(spans)


def _the_short_way(links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A link across the edge of a map leaves at one side and comes in at the other. Also returns which those are."""
    turns = 360 * np.round((links[:, 1, 0] - links[:, 0, 0]) / 360)
    leaving, arriving = links.copy(), links.copy()
    leaving[:, 1, 0] -= turns
    arriving[:, 0, 0] += turns
    return np.vstack([leaving, arriving[turns != 0]]), turns != 0
