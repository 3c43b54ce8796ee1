"""The order in which a map draws the paths of a flow."""

import heapq
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cotrace._utils.arrays import Ints, offsets_of
from cotrace.explain.flow import Flow

COMMON = 0.2
"""An activity, a start or an end that this share of the cases have is never left out in silence."""
MOST_SLOW, LEAST_SLOW_SHARE = 3, 0.1
"""Marked as slow: the wait or work with the most time, and the next two if each holds a tenth."""
ESSENTIAL_BOXES = 24
"""The activities on the plainest map. More would not fit the height of a printed page."""
MOST_BOXES, ROUTED_PATHS, MOST_PATHS = 48, 26, 400
"""The fullest map's activities, the paths beyond the essential ones that Graphviz routes, and all
of its paths. Graphviz's time grows with the square of the first two, and the page with the last."""
LONGEST_SEARCH = 2000
"""The paths that are tried to tie an activity to the map, which bounds the time on a huge graph."""


class Link(NamedTuple):
    """An arrow on a map. Without a `path`, it leads through activities that are not drawn."""

    source: int
    target: int
    path: int | None


class Ranking:
    """The order in which a flow's paths join its map; a map draws the first so many `links`.

    The `essential` ones come first: the most frequent path, the slowest parts, the common starts
    and ends, and the common activities, of which the `telling` ones have the first claim to room.
    The other paths follow by frequency. Each brings along what ties it to the start and the end.
    The `loose` links are too many for Graphviz, and join boxes that other links have placed.
    `slow` has the paths and activities that are marked as such, as `Flow.slowest` gives them.
    """

    def __init__(self, flow: Flow, telling: Sequence[int] = ()) -> None:
        self.flow, self.loose = flow, set[Link]()
        least, slowest = LEAST_SLOW_SHARE * flow.seconds, flow.slowest(MOST_SLOW)
        self.slow = slowest[:1] + [(t, code) for t, code in slowest[1:] if t.seconds[code] >= least]
        self._frequent = np.argsort(-flow.paths.occurrences, kind="stable")
        self._cumulative = np.cumsum(flow.paths.occurrences[self._frequent])
        self._links: dict[Link, None] = {}
        self._into = _Neighbours(flow, self._frequent, flow.targets, flow.sources)
        self._out_of = _Neighbours(flow, self._frequent, flow.sources, flow.targets)
        self._tied = {flow.end}
        self._stops: list[tuple[int, float]] = []
        self._carried, self._steps = 0.0, flow.paths.occurrences.sum()
        self._add_essentials(telling)
        self.essential = len(self._links)
        self._stop_here()
        self._add_others()
        self.links = list(self._links)

    def covering(self, share: float) -> list[Link]:
        """The first links that carry this share of the steps, or else all."""
        enough = (count for count, carried in self._stops if carried >= share)
        return self.links[: next(enough, None)]

    def paths_for(self, share: float) -> int:
        """The fewest paths that carry this share of the steps."""
        return int(self._cumulative.searchsorted(share * self._cumulative[-1])) + 1

    def _add_essentials(self, telling: Sequence[int]) -> None:
        flow = self.flow
        slow_paths = [code for tally, code in self.slow if tally is flow.paths]
        slow_work = [code for tally, code in self.slow if tally is flow.activities]
        at_ends = (flow.sources == flow.end) | (flow.targets == flow.end)
        usual = np.flatnonzero(at_ends & (flow.paths.cases >= COMMON * flow.size)).tolist()
        paths = [int(self._frequent[0]), *slow_paths, *usual]
        cases = flow.activities.cases
        common = np.argsort(-cases, kind="stable")[: np.sum(cases >= COMMON * flow.size)].tolist()
        needed = [*(code for path in paths for code in flow.ends(path)), *slow_work]
        wanted = dict.fromkeys([flow.end, *needed, *telling[: ESSENTIAL_BOXES // 2], *common])
        boxes = list(wanted)[: 1 + ESSENTIAL_BOXES]
        self._boxes, self._room = {*boxes, *needed}, ESSENTIAL_BOXES
        for path in paths:
            self._add(*flow.ends(path), path)
        for activity in boxes:
            self._add(activity, activity)

    def _add_others(self) -> None:
        self._room = MOST_BOXES
        for path in self._frequent[: 10 * MOST_PATHS].tolist():
            link = Link(*self.flow.ends(path), path)
            new = {link.source, link.target} - self._boxes
            if link in self._links or len(self._boxes) + len(new) > 1 + MOST_BOXES:
                continue
            if len(self._links) >= MOST_PATHS:
                break
            if not new and len(self._links) >= self.essential + ROUTED_PATHS:
                self.loose.add(link)
            self._boxes |= new
            self._add(*link)
            self._stop_here()

    def _stop_here(self) -> None:
        self._stops.append((len(self._links), self._carried / self._steps))

    def _add(self, source: int, target: int, path: int | None = None) -> None:
        """Add the heaviest ways from the map to `source` and from `target` back to the map."""
        before = self._into.way(source, self._tied)[::-1]
        after = self._out_of.way(target, self._tied)
        self._draw(before)
        if path is not None:
            self._link(Link(source, target, path))
        self._draw(after)

    def _draw(self, way: list[int]) -> None:
        """Link the activities along a way, leaping over the rare ones if they find no room."""
        if len(self._boxes.union(way)) <= 1 + self._room:
            self._boxes.update(way)
        stops = [place for place, activity in enumerate(way) if activity in self._boxes]
        for first, second in pairwise(stops):
            self._link(Link(way[first], way[second], self.flow.path(way[first], way[second])))

    def _link(self, link: Link) -> None:
        if link.path is not None and link not in self._links:
            self._carried += self.flow.paths.occurrences[link.path]
        self._links[link] = None
        self._tied.update(link[:2])


class _Neighbours:
    """Each activity's paths in one direction, from its `near` end to their `far` ends."""

    def __init__(self, flow: Flow, frequent: Ints, near: Ints, far: Ints) -> None:
        paths = frequent[np.argsort(near[frequent], kind="stable")]
        self._offsets = offsets_of(np.bincount(near))
        self._far, self._steps, self._end = far[paths], flow.paths.occurrences[paths], flow.end

    def way(self, activity: int, goals: set[int]) -> list[int]:
        """The activities from one to any of the goals, such that the rarest path is most frequent.

        If the search takes too long, the way leaps straight to the end.
        """
        if activity in goals:
            return [activity]
        came_from = {activity: activity}
        waiting = [self._option(activity, self._offsets[activity])]
        for _ in range(LONGEST_SEARCH):
            _, rank, near = heapq.heappop(waiting)
            if rank + 1 < self._offsets[near + 1]:
                heapq.heappush(waiting, self._option(near, rank + 1))
            place = int(self._far[rank])
            if place in came_from:
                continue
            came_from[place] = near
            if place in goals:
                way = [place]
                while way[-1] != activity:
                    way.append(came_from[way[-1]])
                return way[::-1]
            heapq.heappush(waiting, self._option(place, self._offsets[place]))
        return [activity, self._end]

    def _option(self, near: int, rank: int) -> tuple[float, int, int]:
        return -float(self._steps[rank]), int(rank), near
