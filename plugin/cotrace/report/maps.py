"""The process maps of a split, all drawn by one rule and at one share of their steps."""

import math
from collections.abc import Sequence
from functools import cached_property, reduce
from operator import add

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace._utils.errors import counted
from cotrace._utils.wording import percent, short_labels, span
from cotrace.document import palette
from cotrace.explain.explanation import Explanation
from cotrace.report import diagram
from cotrace.report.diagram import END, START, Arrow, Box, Diagram, Layout, Picture
from cotrace.report.flow import Flow, Graph, Ranking

SHARES = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1)
"""The levels of detail: every map shows at least this share of its steps."""
MOST_MAPS = 24
"""Only so many clusters are drawn, which bounds the page's size and time."""
EXTRA_PATHS = 40
"""The most detailed map has so many paths beyond its essential ones; dot slows down beyond."""
PLAIN_PATHS = 22
"""Until the reader asks for more, no map has more paths beyond its essential ones than this.
Judged by eye on sepsis, bpic12, bpic11_hospital and disco_purchasing."""
WIDEST = 1130
"""In points: the widest map whose figures are 6 pt across an A4 page."""
TYPICAL = 0.1
"""A slow path shows its median unasked only if that is this share of its mean. A judgement."""
LONGEST_NAME = 60
OWNED = 2 / 3
"""In the whole log, an activity has the colour of a cluster with this share of its cases."""
MARKED_EFFECT, MARKED_RATIO = 0.25, 2
"""An activity is coloured if its share of a cluster's cases exceeds the other clusters' median
by this much, and this many times. A judgement."""


class Atlas:
    """The maps of one split. Clusters are numbered from 1, and 0 is the whole log.

    `flows` and `profiles` have the clusters that are drawn, by number; an empty one is not.
    `shares` are the levels of detail that can be chosen, and `level` is the one shown first.
    """

    def __init__(self, explanation: Explanation, labels: Ints) -> None:
        filled = [profile for profile in explanation.profiles if profile.size]
        self.profiles = {profile.number: profile for profile in filled[:MOST_MAPS]}
        self.cases = sum(profile.size for profile in filled)
        self.graph = graph = Graph(explanation.cases)
        self._labels = short_labels(graph.names, LONGEST_NAME)
        clusters = {
            p.number: Flow.of(graph, np.flatnonzero(labels == p.number - 1)) for p in filled
        }
        self.flows = {0: reduce(add, clusters.values())} | {n: clusters[n] for n in self.profiles}
        self._rankings = {
            number: Ranking(flow, self._named(number), EXTRA_PATHS)
            for number, flow in self.flows.items()
        }
        levels = self._levels()
        self.shares, self._paths = list(levels), list(levels.values())
        self._layouts: dict[tuple[int, tuple[int, ...]], Layout] = {}
        self._diagrams: dict[tuple[int, int], Diagram] = {}

    @cached_property
    def level(self) -> int:
        """The most detailed level at which every map is plain and, if it can, fits a page."""
        numbers = self.flows
        plain = [
            level
            for level, drawn in enumerate(self._paths)
            if all(len(drawn[n]) <= self._rankings[n].essential + PLAIN_PATHS for n in numbers)
        ]
        for level in reversed(plain):
            reducible = (n for n in numbers if self._paths[level][n] != self._paths[0][n])
            if all(self._layout(number, level).width <= WIDEST for number in reducible):
                return level
        return 0

    def paths(self, number: int, level: int | None = None) -> list[int]:
        """The paths that a map shows at a level, by default the first."""
        return self._paths[self.level if level is None else level][number]

    def picture(self, number: int) -> Picture:
        """A map at the first level, which also holds the levels below it."""
        return self._layout(number, self.level).draw(self._diagram(number, self.level), self.level)

    def detailed(self, number: int) -> Picture | None:
        """A map for the levels above the first, if they add anything to it."""
        top = len(self.shares) - 1
        if self._paths[top][number] == self.paths(number):
            return None
        return self._layout(number, top).draw(self._diagram(number, top), top)

    def png(self, number: int) -> bytes:
        """A map at the first level as a PNG file, with its title; `legend` has the rest."""
        return diagram.png(self._diagram(number, self.level))

    def legend(self, number: int) -> list[str]:
        """How much a map shows at the first level, and what its figures and colours mean."""
        key = self._diagram(number, self.level).key
        return [self.caption(number, self.level), diagram.MEANINGS["cases"], *key]

    def title(self, number: int) -> str:
        """A map's name and size."""
        if not number:
            return f"The whole log ({counted(self.cases, 'case')})"
        profile = self.profiles[number]
        return f"Cluster {number}: {profile.name} ({counted(profile.size, 'case')})"

    def caption(self, number: int, level: int) -> str:
        """How much of its flow a map shows at a level."""
        flow, paths = self.flows[number], self._paths[level][number]
        steps, activities = flow.paths.occurrences, flow.activities.occurrences
        said = (
            f"Shows {percent(steps[paths].sum() / steps.sum())} of its steps: "
            f"{len(paths)} of {np.count_nonzero(steps):,} paths, "
            f"{len(self.activities(paths))} of {np.count_nonzero(activities):,} activities."
        )
        return f"{said} Median times are from a sample." if flow.is_sampled else said

    def simplicity(self, number: int) -> str:
        """How many paths carry the maps' common share of the steps, against the whole log."""
        share = max(self.shares[self.level], SHARES[1])
        own, whole = self.flows[number].paths_for(share), self.flows[0].paths_for(share)
        said = f"{share:.0%} of its steps need {counted(own, 'path')}"
        if not number:
            return said
        if own < whole:
            return f"{said}: {percent(1 - own / whole)} fewer than in the whole log"
        return f"{said}: no simpler than the whole log"

    def activities(self, paths: Sequence[int]) -> list[int]:
        """The activities at the ends of these paths."""
        codes = dict.fromkeys(code for path in paths for code in self.graph.ends(path))
        return [code for code in codes if code != self.graph.end]

    def label(self, activity: int) -> str:
        """An activity's name as a map shows it."""
        return self._labels[self.graph.names[activity]] or "(empty)"

    def keys(self, path: int) -> tuple[int, int]:
        """A path's source and target as a diagram has them."""
        source, target = self.graph.ends(path)
        end = self.graph.end
        return START if source == end else source, END if target == end else target

    def path_names(self, path: int) -> tuple[str, str]:
        """A path's source and target in words."""
        marks = {START: "start", END: "end"}
        source, target = (marks.get(key) or self.label(key) for key in self.keys(path))
        return source, target

    def _named(self, number: int) -> list[int]:
        """The activities in a cluster's name that half of its cases have."""
        flow, names = self.flows[number], self.graph.names
        cited = self.profiles[number].title.names if number else ()
        common = np.flatnonzero(2 * flow.activities.cases >= flow.size).tolist()
        return [code for code in common if {names[code], self.label(code)} & {*cited}]

    def _levels(self) -> dict[float, dict[int, list[int]]]:
        """Each map's paths for each share that all can show and that differs from the next."""
        levels: dict[float, dict[int, list[int]]] = {}
        for share in reversed(SHARES):
            found = {number: ranking.covering(share) for number, ranking in self._rankings.items()}
            drawn = {number: paths for number, paths in found.items() if paths is not None}
            if len(drawn) == len(found) and drawn not in levels.values():
                levels[share] = drawn
        return dict(reversed(levels.items()))

    def _layout(self, number: int, level: int) -> Layout:
        key = (number, tuple(self._paths[level][number]))
        if key not in self._layouts:
            self._layouts[key] = Layout(self._diagram(number, level))
        return self._layouts[key]

    def _diagram(self, number: int, top: int) -> Diagram:
        """A map with all that the level `top` shows, each part with the level that adds it."""
        if (number, top) in self._diagrams:
            return self._diagrams[number, top]
        path_levels: dict[int, int] = {}
        box_levels: dict[int, int] = {}
        for level in reversed(range(top + 1)):
            paths = self._paths[level][number]
            path_levels |= dict.fromkeys(paths, level)
            box_levels |= dict.fromkeys(self.activities(paths), level)
        flow = self.flows[number]
        key = ["Coloured: an activity that is far more common in one cluster than in most others."]
        if flow.slowest:
            key.append("Red: the paths that hold the most time, with their median and share of it.")
        self._diagrams[number, top] = Diagram(
            [self._box(number, code, level) for code, level in box_levels.items()],
            [self._arrow(flow, path, level) for path, level in path_levels.items()],
            self.title(number),
            key,
            {level: self.caption(number, level) for level in range(len(self.shares))},
        )
        return self._diagrams[number, top]

    def _box(self, number: int, code: int, level: int) -> Box:
        flow = self.flows[number]
        counts = flow.activities
        share, events = percent(counts.cases[code] / flow.size), f"{counts.occurrences[code]:,.0f}"
        time = short_span(flow.event_times.median(code))
        tip = f"{self.graph.names[code]}: {share} of the cases, {events} events"
        return Box(
            key=code,
            name=self.label(code),
            figures={"cases": share, "steps": events, "time": time},
            tip=f"{tip}, median {time}" if time else tip,
            cluster=self._marks[number].get(code, 0),
            badge=not number,
            level=level,
        )

    def _arrow(self, flow: Flow, path: int, level: int) -> Arrow:
        share, steps = flow.paths.cases[path] / flow.size, f"{flow.paths.occurrences[path]:,.0f}"
        seconds, median = flow.paths.seconds[path], flow.step_times.median(path)
        time = short_span(median)
        figures = {"cases": percent(share), "steps": steps, "time": time}
        tip = f"{' → '.join(self.path_names(path))}: {percent(share)} of the cases, {steps} steps"
        note = ""
        if time:
            time_share = f"{percent(seconds / flow.seconds)} of time"
            tip += f", median {time}, {time_share}"
            if path in flow.slowest:
                note = time_share
            if note and median * flow.paths.occurrences[path] >= TYPICAL * seconds:
                figures["cases"] += f" · {time}"
        source, target = self.keys(path)
        return Arrow(
            source=source,
            target=target,
            figures=figures,
            weight=float(share),
            note=note,
            tip=tip,
            colour=palette.SLOW if note else None,
            level=level,
        )

    @cached_property
    def _marks(self) -> dict[int, dict[int, int]]:
        """For each map, the activities to colour, with the cluster whose colour they get."""
        cases = {number: flow.activities.cases for number, flow in self.flows.items()}
        shares = {number: cases[number] / self.flows[number].size for number in self.profiles}
        marks: dict[int, dict[int, int]] = {0: {}}
        for number, inside in shares.items():
            others = [share for other, share in shares.items() if other != number] or [inside]
            outside = np.sort(others, axis=0)[len(others) // 2]
            marked = (inside >= outside + MARKED_EFFECT) & (inside >= MARKED_RATIO * outside)
            owned = marked & (cases[number] > OWNED * cases[0])
            marks[number] = dict.fromkeys(np.flatnonzero(marked).tolist(), number)
            marks[0] |= dict.fromkeys(np.flatnonzero(owned).tolist(), number)
        return marks


def short_span(seconds: float) -> str:
    """A time span that takes little room on a map, or nothing if it is unknown."""
    return "" if math.isnan(seconds) else span(seconds).replace(" days", " d")
