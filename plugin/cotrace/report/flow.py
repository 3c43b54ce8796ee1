"""The directly-follows graph of some cases, and the order in which a map draws it.

A *path* is a pair of activities of which one directly follows the other, and a *step* is one
passage of a case along a path. The code after the last activity's stands for the start and the end.
"""

import heapq
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cotrace._utils.arrays import Floats, Ints, offsets_of, runs
from cotrace.log.model import Log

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


class Tally:
    """The figures of each path, or of each activity, among some cases.

    Attributes
    ----------
    occurrences, cases
        How often each occurs, and in how many cases.
    seconds
        The time that each holds in the finished cases.
    """

    def __init__(self, codes: Ints, owners: Ints, weights: Ints, size: int) -> None:
        """Count `codes` below `size`, each in a variant among `owners` that has `weights` cases."""
        pairs = np.sort(owners.astype(np.int64) * size + codes)
        variants, distinct = np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], max(size, 1))
        self.occurrences = np.bincount(codes, weights[owners], size)
        self.cases = np.bincount(distinct, weights[variants], size)
        self.seconds = np.zeros(size)
        self._spans: Floats = np.empty(0)
        self._offsets: Ints = np.zeros(size + 1, np.int64)
        self._medians: dict[int, float] = {}

    def time(self, codes: Ints, spans: Floats, held: Floats) -> None:
        """Add the `spans` of single occurrences, NaN if unknown, and the time that each `held`."""
        known, size = ~np.isnan(spans), len(self.cases)
        codes = codes[known].astype(np.min_scalar_type(size))  # numpy sorts small types by radix
        self.seconds = np.bincount(codes, held[known], size).astype(float)
        self._spans = spans[known][np.argsort(codes, kind="stable")]
        self._offsets = offsets_of(np.bincount(codes, minlength=size))

    def median(self, code: int) -> float:
        """The median seconds of one path or activity, or NaN."""
        if code not in self._medians:
            spans = np.sort(self._spans[self._offsets[code] : self._offsets[code + 1]])
            middle = (len(spans) - 1) // 2
            self._medians[code] = (spans[middle] + spans[-1 - middle]) / 2 if len(spans) else np.nan
        return self._medians[code]


class Flow:
    """The paths that some of a log's cases take: path `p` leads from `sources[p]` to `targets[p]`.

    Its times are `Log.durations`: a path holds the waiting, and an activity the working.
    """

    def __init__(self, log: Log, rows: Ints) -> None:
        self.size, self.end = len(rows), len(log.activity.names)
        variants = log.traces.variants
        weights = np.bincount(variants.index[rows])
        used = np.flatnonzero(weights)
        traces, weights = variants.sequences.take(used), weights[used]
        steps = traces.steps
        self.sources, self.targets = steps.pairs.sources, steps.pairs.targets
        self._keys = self.sources * (self.end + 1) + self.targets
        self.paths = Tally(steps.pairs.index, steps.owners, weights, len(self.sources))
        self.activities = Tally(traces.codes, traces.owners, weights, self.end)

        finished = rows[~log.unfinished[rows]]
        lengths, durations = log.traces.lengths[finished], log.durations
        events = runs(log.offsets[finished], lengths)
        first_steps = steps.offsets[np.searchsorted(used, variants.index[finished])]
        waiting = durations.waiting[events]
        self.paths.time(steps.pairs.index[runs(first_steps, lengths)], waiting, waiting)
        if durations.tells_working:
            worked = log.activity.codes[events], durations.working[events], durations.busy[events]
            self.activities.time(*worked)
        self.seconds = float(self.paths.seconds.sum() + self.activities.seconds.sum())

    def ends(self, path: int) -> tuple[int, int]:
        """A path's source and target."""
        return int(self.sources[path]), int(self.targets[path])

    def path(self, source: int, target: int) -> int | None:
        """The path between two activities, if any of these cases takes it."""
        key = source * (self.end + 1) + target
        path = int(self._keys.searchsorted(key))
        return path if path < len(self._keys) and self._keys[path] == key else None

    @cached_property
    def slowest(self) -> tuple[list[int], list[int]]:
        """The paths and the activities that hold the most time."""
        seconds = np.append(self.paths.seconds, self.activities.seconds)
        worst = np.argsort(-seconds, kind="stable")[:MOST_SLOW]
        least = min(seconds[worst[0]], LEAST_SLOW_SHARE * self.seconds)
        places = worst[(seconds[worst] >= least) & (seconds[worst] > 0)]
        count = len(self.sources)
        return places[places < count].tolist(), (places[places >= count] - count).tolist()

    @cached_property
    def frequent(self) -> Ints:
        """The paths, the most frequent first."""
        return np.argsort(-self.paths.occurrences, kind="stable")

    def paths_for(self, share: float) -> int:
        """The fewest paths that carry this share of the steps."""
        return int(self._carried.searchsorted(share * self._carried[-1])) + 1

    @cached_property
    def _carried(self) -> Floats:
        return np.cumsum(self.paths.occurrences[self.frequent], dtype=float)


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
    """

    def __init__(self, flow: Flow, telling: Sequence[int] = ()) -> None:
        self.flow, self.loose = flow, set[Link]()
        self._links: dict[Link, None] = {}
        self._into = _Neighbours(flow, flow.targets, flow.sources)
        self._out_of = _Neighbours(flow, flow.sources, flow.targets)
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

    def _add_essentials(self, telling: Sequence[int]) -> None:
        flow = self.flow
        slow_paths, slow_work = flow.slowest
        at_ends = (flow.sources == flow.end) | (flow.targets == flow.end)
        usual = np.flatnonzero(at_ends & (flow.paths.cases >= COMMON * flow.size)).tolist()
        paths = [int(flow.frequent[0]), *slow_paths, *usual]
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
        for path in self.flow.frequent[: 10 * MOST_PATHS].tolist():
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

    def __init__(self, flow: Flow, near: Ints, far: Ints) -> None:
        paths = flow.frequent[np.argsort(near[flow.frequent], kind="stable")]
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
