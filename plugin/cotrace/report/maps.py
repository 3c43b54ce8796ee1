"""Process maps: the directly-follows graphs of the log and its clusters, drawn by Graphviz."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from cotrace import drawing
from cotrace.arrays import Ints
from cotrace.errors import counted
from cotrace.explain.explanation import Explanation
from cotrace.explain.markup import Markup, markup
from cotrace.explain.wording import percent, shorten, span
from cotrace.report import palette
from cotrace.report.flow import Detail, Flow, Group, Path

WHOLE = Detail(activities=24, paths=56, share=0.99, room=(1300, 1250))
SKETCH = Detail(activities=14, paths=18, share=0.95, room=(680, 900))
FULL = Detail(activities=18, paths=32, share=0.99, room=(980, 1300))
OWNED = 2 / 3
"""In the whole log, an activity has the colour of a cluster with this share of its events."""
CROWDED = 44
"""A map with more paths has figures on its most frequent ones only."""
MARKED_RATE, MARKED_RATIO, MARKED_SHARE_RATIO = 0.3, 2.5, 1.5
"""To be coloured, an activity needs this rate a case, and these multiples of the other clusters'
rate and share of events. The last keeps a cluster of long cases from being coloured all over."""


@dataclass(frozen=True)
class Picture:
    """An `<svg>` element, its size in points, and a line on how much it shows."""

    svg: Markup
    width: float
    height: float
    caption: str

    @classmethod
    def of(cls, svg: str, caption: str, tips: Mapping[str, str]) -> "Picture":
        """Fit Graphviz's output for a page: no ids or comments, and `tips` for the titled nodes."""
        svg = re.sub(r'<!--.*?-->\n|(?<=<g) id="\w+"', "", svg)
        svg = re.sub(r"<title>([^<]*)</title>\n", lambda found: _title(tips.get(found[1])), svg)
        size = re.search(r'width="(\d+)pt" height="(\d+)pt"', svg)
        assert size
        return cls(Markup(svg), float(size[1]), float(size[2]), caption)


class Atlas:
    """The maps of one split. Clusters are numbered from 1, and 0 is the whole log."""

    def __init__(self, explanation: Explanation, labels: Ints) -> None:
        self._profiles = explanation.profiles
        members = (np.flatnonzero(labels == p.number - 1) for p in self._profiles)
        self._groups = [Group(explanation.cases, r) for r in (np.arange(len(labels)), *members)]
        self._marked = [self._frequent_in(group) for group in self._groups[1:]]

    def whole(self) -> Picture:
        """The whole log, with the activities that belong to one cluster in its colour."""
        group = self._groups[0]
        marks = {
            code: number
            for number, codes in enumerate(self._marked, 1)
            for code in codes
            if self._groups[number].events[code] > OWNED * group.events[code]
        }
        return _fitted(group, WHOLE, [], marks)

    def cluster(self, number: int, detail: Detail) -> Picture:
        """One cluster, with the activities that it has far more often than the rest in colour."""
        group, profile = self._groups[number], self._profiles[number - 1]
        traits = [*(profile.rule.traits if profile.rule else ())]
        traits += [difference.trait for difference in profile.differences]
        named = (name for trait in traits if trait.above for name in trait.measure.activities)
        wanted = [group.names.index(name) for name in dict.fromkeys(named)]
        wanted = [code for code in wanted if group.events[code]][: detail.activities // 3]
        marks = dict.fromkeys(self._marked[number - 1], number)
        return _fitted(group, detail, wanted, marks)

    def _frequent_in(self, group: Group) -> list[int]:
        whole = self._groups[0]
        inside = group.events / len(group.rows)
        outside = (whole.events - group.events) / max(len(whole.rows) - len(group.rows), 1)
        marked = (inside >= MARKED_RATE) & (inside >= MARKED_RATIO * outside)
        marked &= inside * outside.sum() >= MARKED_SHARE_RATIO * outside * inside.sum()
        return [int(code) for code in np.flatnonzero(marked)]


def _fitted(group: Group, detail: Detail, wanted: list[int], marks: Mapping[int, int]) -> Picture:
    counts = detail is FULL
    for _ in range(3):
        flow = group.flow(detail, wanted)
        picture = _draw(group, flow, marks, counts=counts)
        if picture.width <= detail.room[0] and picture.height <= detail.room[1]:
            break
        activities, paths = len(flow.activities), len(flow.paths)
        detail = replace(detail, activities=activities - activities // 6, paths=paths * 4 // 5)
    return picture


def _draw(group: Group, flow: Flow, marks: Mapping[int, int], *, counts: bool) -> Picture:
    heaviest = max((path.count for path in flow.paths), default=1)
    nodes = [*_ends(), *(_node(group, code, marks.get(code), counts) for code in flow.activities)]
    paths = sorted(flow.paths, key=lambda path: -path.count)
    labels = len(paths) if len(paths) <= CROWDED else CROWDED // 2
    edges = [_edge(path, heaviest, labelled=rank < labels) for rank, path in enumerate(paths)]
    svg = drawing.svg(
        nodes, [*edges, *_anchors(flow)], ranksep=0.18, nodesep=0.24, pad=0.06, bgcolor="white"
    )
    caption = (
        f"Shows {percent(flow.share)} of the steps: {len(flow.activities)} of "
        f"{np.count_nonzero(group.events):,} activities, "
        f"{sum(not path.indirect for path in flow.paths)} of {group.path_count:,} paths"
    )
    tips = {f"a{c}": f"{group.names[c]}: {group.events[c]:,.0f} events" for c in flow.activities}
    return Picture.of(svg, caption, tips)


def _ends() -> Iterator[drawing.Node]:
    look = {"style": "filled", "color": palette.INK, "fillcolor": palette.INK, "fixedsize": "true"}
    yield drawing.Node("start", {**look, "shape": "circle", "width": 0.16})
    yield drawing.Node("end", {**look, "shape": "doublecircle", "width": 0.12})


def _node(group: Group, code: int, mark: int | None, counts: bool) -> drawing.Node:
    name = shorten(group.names[code] or "(empty)", 60)
    lines = [name, counted(int(group.events[code]), "event")][: 1 + counts]
    colour = palette.cluster(mark or 0)
    look = {
        "label": drawing.label(*lines, width=28),
        "shape": "box",
        "style": "rounded,filled",
        "color": colour,
        "fillcolor": palette.tint(colour, 0.34 if mark else 0.09),
        "penwidth": 2 if mark else 0.8,
        "fontcolor": palette.INK,
        "fontsize": 13,
        "height": 0.3,
        "width": 0.4,
        "margin": "0.09,0.04",
    }
    return drawing.Node(f"a{code}", look)


def _edge(path: Path, heaviest: int, *, labelled: bool) -> drawing.Edge:
    weight = path.count / heaviest
    look = {
        "label": f"\N{NO-BREAK SPACE} {_figures(path)}" if labelled else "",
        "fontsize": 11,
        "fontcolor": palette.MUTED,
        "color": palette.tint("#39455a", 0.42 + 0.58 * math.sqrt(weight)),
        "penwidth": round(0.7 + 2.3 * weight, 1),
        "arrowsize": 0.55,
        "weight": 1 + round(20 * weight),
        "style": "dashed" if path.indirect else "solid",
        "dir": "back" if path.backward else "forward",
    }
    source = "start" if path.source is None else f"a{path.source}"
    target = "end" if path.target is None else f"a{path.target}"
    return drawing.Edge(*((target, source) if path.backward else (source, target)), look)


def _anchors(flow: Flow) -> Iterator[drawing.Edge]:
    """Unseen edges that keep the end below every activity."""
    upper = {p.target if p.backward else p.source for p in flow.paths if p.source != p.target}
    for code in flow.activities:
        if code not in upper:
            yield drawing.Edge(f"a{code}", "end", {"style": "invis", "weight": 0})


def _figures(path: Path) -> str:
    wait = "" if math.isnan(path.wait) else f" · {span(path.wait).replace(' days', ' d')}"
    return f"{path.count:,}{wait}"


def _title(tip: str | None) -> str:
    return "" if tip is None else f"<title>{markup(tip)}</title>"
