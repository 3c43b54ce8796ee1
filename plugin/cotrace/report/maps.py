"""The process maps of a split, all drawn by one rule and at one share of their steps."""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import chain

import numpy as np

from cotrace._utils.errors import counted
from cotrace._utils.wording import Phrase, percent, short_labels, span
from cotrace.document import palette
from cotrace.explain.explanation import Explanation
from cotrace.explain.flow import Flow, Tally
from cotrace.report.diagram import Picture
from cotrace.report.layout import END, START, Arrow, Box, Diagram, Layout
from cotrace.report.ranking import COMMON, Link, Ranking

SHARES = (0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1)
"""The levels of detail: every map shows this share of its steps, as far as it has room."""
MOST_MAPS = 30
"""Only so many clusters are drawn, which bounds the page's size and time."""
PLAIN_PATHS = 12
"""The paths beyond its essential ones with which a map may open. More make a tangle again."""
WIDEST = 1130
"""In points: the widest map whose figures are 6 pt across an A4 page."""
MOST_NAMED, MOST_WITH_FIGURES = 300, 5
"""The activities that are named under one map, at about 15 kB, and the first ones that get their
share. The last one gets it too, which bounds the others."""
LONGEST_NAME = 60
"""The characters of an activity in a box: three lines."""
MARKED_EFFECT, MARKED_RATIO = 0.2, 2
"""An activity is coloured if its share of a cluster's cases exceeds the other clusters' median
by this much, and this many times. The map's key says so."""


class Atlas:
    """The maps of one split. Get it as `Description.maps`.

    Attributes
    ----------
    numbers : list of int
        The maps that there are: 0 for the whole log, and the first clusters that have cases.
    levels : list of str
        The levels of detail in words. `level` is the one to show first.
    """

    def __init__(self, explanation: Explanation) -> None:
        log = explanation.cases.log
        filled = [cluster for cluster, flow in enumerate(explanation.flows) if flow.size][
            :MOST_MAPS
        ]
        self.profiles = {cluster + 1: explanation.profiles[cluster] for cluster in filled}
        self.cases = sum(profile.size for profile in explanation.profiles)
        self._names = log.activity.names
        self._labels = short_labels(self._names, LONGEST_NAME)
        self.flows = {0: Flow(log, np.arange(len(log)))}
        self.flows |= {n: explanation.flows[n - 1] for n in self.profiles}
        self.numbers = list(self.flows)
        self._marks = self._marked()
        self._rankings = {n: Ranking(flow, list(self._marks[n])) for n, flow in self.flows.items()}
        self._shares, self._links = self._levels()
        self.levels = [f"{share:.0%} of the steps" for share in self._shares]
        self.levels[0], self.levels[-1] = "the essentials", "all that fits"
        self._layouts: dict[tuple[int, int], tuple[Diagram, Layout]] = {}

    @cached_property
    def level(self) -> int:
        """The most detailed level at which every map is plain and, if it can, fits a page."""
        for level, drawn in reversed(list(enumerate(self._links))):
            extras = {n: len(links) - self._rankings[n].essential for n, links in drawn.items()}
            widths = (self._placed(n, level)[1].width for n, extra in extras.items() if extra)
            if max(extras.values()) <= PLAIN_PATHS and all(width <= WIDEST for width in widths):
                return level
        return 0

    def title(self, number: int) -> str:
        """A map's name and size."""
        if not number:
            return f"The whole log ({counted(self.cases, 'case')})"
        profile = self.profiles[number]
        return f"Cluster {number}: {profile.title} ({counted(profile.size, 'case')})"

    def caption(self, number: int, level: int) -> str:
        """How much of its flow a map shows at a level, and the activities that it lacks."""
        return f"{self.extent(number, level)} {self.lacking(number, level)}".strip()

    def key(self, number: int) -> list[str]:
        """What a map's colours and lines mean."""
        said = ["Coloured: twice as common in one cluster as in most others, and 20 points more."]
        if self.flows[number].seconds:
            said.append("Red: the waits and the work that hold the most time.")
        if any(link.path is None for link in self._rankings[number].links):
            said.append("Dotted: by way of activities that are not drawn.")
        return said

    def svg(self, number: int, level: int) -> str:
        """A map as an SVG file, with its title, caption and key."""
        legend = [self.caption(number, level), "Figures: share of cases.", *self.key(number)]
        return self.picture(number, level).file(legend)

    def png(self, number: int, level: int | None = None) -> bytes:
        """A map as a PNG file, with its title."""
        return self.picture(number, self.level if level is None else level).png()

    def picture(self, number: int, level: int) -> Picture:
        """A map at a level. The levels up to the first one share a layout, as do those above."""
        top = self.level if level <= self.level else len(self.levels) - 1
        return Picture(*self._placed(number, top), level)

    def links(self, number: int, level: int) -> list[Link]:
        """The arrows that a map shows at a level."""
        return self._links[level][number]

    def extent(self, number: int, level: int) -> str:
        """The steps, paths and activities that a map shows at a level."""
        flow, links = self.flows[number], self.links(number, level)
        steps, paths = flow.paths.occurrences, [x.path for x in links if x.path is not None]
        return (
            f"Shows {percent(steps[paths].sum() / steps.sum())} of its steps: "
            f"{len(paths)} of {len(steps):,} paths, {len(self.activities(links))} of "
            f"{np.count_nonzero(flow.activities.cases):,} activities."
        )

    def lacking(self, number: int, level: int) -> Phrase:
        """The common activities that a map lacks at a level; at the highest, all that it lacks."""
        flow = self.flows[number]
        shares = flow.activities.cases / flow.size
        shares[self.activities(self.links(number, level))] = 0
        is_top = level == len(self.levels) - 1
        count = np.count_nonzero(shares if is_top else shares >= COMMON)
        named = np.argsort(-shares, kind="stable")[: min(count, MOST_NAMED)].tolist()
        if not named:
            return Phrase("")
        parts = [f"{{}} {percent(shares[code])}" for code in named]
        parts[MOST_WITH_FIGURES:-1] = ["{}"] * len(parts[MOST_WITH_FIGURES:-1])
        if count > len(named):
            parts.append(f"and {count - len(named):,} more")
        template = f"Not drawn, commonest first: {', '.join(parts)}."
        return Phrase(template, tuple(map(self.label, named)))

    def simplicity(self, number: int, level: int) -> str:
        """How many paths carry the level's share of the steps, against the whole log."""
        share = max(self._shares[level], SHARES[1])
        own, whole = (self._rankings[each].paths_for(share) for each in (number, 0))
        said = f"{share:.0%} of its steps need {counted(own, 'path')}"
        return f"{said} (whole log: {whole:,})" if number else said

    def activities(self, links: Iterable[Link]) -> list[int]:
        """The activities at the ends of these links."""
        codes = dict.fromkeys(chain.from_iterable(link[:2] for link in links))
        codes.pop(len(self._names), None)  # the start and the end
        return list(codes)

    def label(self, activity: int) -> str:
        """An activity's name as a map shows it."""
        return self._labels[self._names[activity]] or "(empty)"

    def keys(self, link: Link) -> tuple[int, int]:
        """A link's source and target as a diagram has them."""
        end = len(self._names)
        source, target, _ = link
        return START if source == end else source, END if target == end else target

    def _levels(self) -> tuple[list[float], list[dict[int, list[Link]]]]:
        """The shares that give different maps, and each map's links for each."""
        shares: list[float] = []
        links: list[dict[int, list[Link]]] = []
        for share in SHARES:
            drawn = {number: ranking.covering(share) for number, ranking in self._rankings.items()}
            if links and drawn == links[-1]:
                shares[-1] = share
            else:
                shares.append(share)
                links.append(drawn)
        return shares, links

    def _placed(self, number: int, top: int) -> tuple[Diagram, Layout]:
        """A map with all that the level `top` shows, each part with the level that adds it."""
        size = len(self.links(number, top))
        if (number, size) not in self._layouts:
            link_levels: dict[Link, int] = {}
            box_levels: dict[int, int] = {}
            for level in range(top + 1):
                added = self.links(number, level)[len(link_levels) :]
                link_levels |= dict.fromkeys(added, level)
                for code in self.activities(added):
                    box_levels.setdefault(code, level)
            diagram = Diagram(
                [self._box(number, code, level) for code, level in box_levels.items()],
                [self._arrow(number, link, level) for link, level in link_levels.items()],
                self.title(number),
            )
            self._layouts[number, size] = diagram, Layout(diagram)
        return self._layouts[number, size]

    def _box(self, number: int, code: int, level: int) -> Box:
        flow = self.flows[number]
        figures, tip, held = _figures(flow, flow.activities, code)
        return Box(
            key=code,
            name=self.label(code),
            figures=figures,
            note=held if (flow.activities, code) in self._rankings[number].slow else "",
            tip=f"{self._names[code][:500]}: {tip}",
            cluster=self._marks[number].get(code, 0),
            badge=not number,
            level=level,
        )

    def _arrow(self, number: int, link: Link, level: int) -> Arrow:
        flow, (source, target) = self.flows[number], self.keys(link)
        if link.path is None:
            return Arrow(source=source, target=target, dashes="2 4", level=level)
        figures, tip, held = _figures(flow, flow.paths, link.path)
        marks = {START: "start", END: "end"}
        names = " → ".join(marks.get(key) or self.label(key) for key in (source, target))
        is_slow = (flow.paths, link.path) in self._rankings[number].slow
        return Arrow(
            source=source,
            target=target,
            figures=figures,
            weight=float(flow.paths.cases[link.path] / flow.size),
            note=held if is_slow else "",
            tip=f"{names}: {tip}",
            colour=palette.SLOW if is_slow else None,
            loose=link in self._rankings[number].loose,
            level=level,
        )

    def _marked(self) -> dict[int, dict[int, int]]:
        """For each map, the activities to colour, the most telling first, and their clusters.

        In the whole log, an activity has the colour of a cluster that has most of its cases.
        """
        cases = {number: flow.activities.cases for number, flow in self.flows.items()}
        shares = {number: cases[number] / self.flows[number].size for number in self.profiles}
        marks: dict[int, dict[int, int]] = {0: {}}
        for number, inside in shares.items():
            others = [share for other, share in shares.items() if other != number] or [inside]
            outside = np.sort(others, axis=0)[len(others) // 2]
            is_marked = (inside >= outside + MARKED_EFFECT) & (inside >= MARKED_RATIO * outside)
            marked = np.argsort(outside - inside, kind="stable")
            marked = marked[is_marked[marked]]
            owned = marked[2 * cases[number][marked] > cases[0][marked]]
            marks[number] = dict.fromkeys(marked.tolist(), number)
            marks[0] |= dict.fromkeys(owned.tolist(), number)
        return marks


def _figures(flow: Flow, tally: Tally, code: int) -> tuple[dict[str, str], str, str]:
    """A path's or an activity's figure in each mode, all in words, and its share of time."""
    share, count = percent(tally.cases[code] / flow.size), f"{tally.occurrences[code]:,.0f}"
    time = short_span(tally.spread(code).median)
    held = f"{percent(flow.share(tally.seconds[code]))} of time" if flow.seconds and time else ""
    tip = f"{share} of the cases, {count} in all" + (f", median {time}, {held}" if held else "")
    return {"cases": share, "steps": count, "time": time}, tip, held


def short_span(seconds: float) -> str:
    """A time span that takes little room on a map, or nothing if it is unknown."""
    return "" if math.isnan(seconds) else span(seconds).replace(" days", " d")
