"""The report's charts: where the time goes, the mix over time, and the dendrogram."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace._utils.errors import counted
from cotrace._utils.markup import Content, Markup, table, tag
from cotrace._utils.wording import DAY, HOUR, MINUTE, number, percent, span, time_unit
from cotrace.clustering.partition import Clustering, Tree
from cotrace.document import palette
from cotrace.explain.explanation import Explanation
from cotrace.explain.mix import mix_over_time
from cotrace.explain.profile import Profile
from cotrace.report.parts import Section, badge, bar, filled, named, stacking_table, wide_table

MOST_PERIOD_LABELS = 9
"""So many fit across A4; a narrow window shows every third."""
LEAST_NUMBERED = 0.08
"""A smaller share of a column is lower than a line of text."""
_TICKS = (
    *(0.001, 0.01, 0.1, 1, 10, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, DAY),
    *(days * DAY for days in (3, 10, 30, 100, 300, 1000, 3000)),
)
Scale = Callable[[float], float]
Branch = tuple[int, ...]
"""Some clusters, in the order in which the dendrogram lists them."""


def time(explanation: Explanation) -> Section | None:
    """Box plots of the throughput times and the longest waits, if any case takes time."""
    timed = [profile for profile in explanation.profiles if not math.isnan(profile.duration)]
    longest = max((profile.durations[-1] for profile in timed), default=0)
    if not longest:
        return None
    shortest = min(value for profile in timed for value in profile.durations if value > 0)
    wide = longest > 30 * shortest
    scale, ticks = _logarithmic(shortest, longest) if wide else _linear(longest)
    rows: list[list[Content]] = [
        [
            named(profile),
            _plot(_grid(scale, ticks), _box(profile, scale)),
            span(profile.duration),
            f"{span(profile.durations[1])} to {span(profile.durations[3])}",
        ]
        for profile in timed
    ]
    labels = (tag("text", text, x=f"{scale(at):.1%}", y=16) for at, text in ticks.items())
    rows.append(["", _plot(labels), "", ""])
    lead = (
        "A case lasts from its first start to its last end. A box holds the middle half of a "
        "cluster's cases, and its line 90% of them."
    )
    if wide:
        lead += " The axis is logarithmic."
    if unfinished := sum(profile.unfinished for profile in explanation.profiles):
        lead += f" Left out as probably unfinished: {counted(unfinished, 'case')}."
    plots = stacking_table(("Cluster", "", "Median", "Middle half"), rows, kinds="ttnn")
    shares = tag("div.columns", (_time_shares(profile) for profile in timed if profile.time))
    return Section("time", "Where the time goes", lead, [plots, shares])


def _time_shares(profile: Profile) -> Markup:
    colour = palette.cluster(profile.number)
    rows: list[list[Content]] = [
        [part.phrase, bar(part.share, colour), span(part.median)] for part in profile.time
    ]
    heading: list[Content] = [tag("h3", named(profile))]
    if not math.isnan(profile.working_share):
        heading.append(
            f"{percent(profile.working_share)} of its time is working; the rest is waiting"
        )
    return table((heading, "Of its time", "Median"), rows, kinds="tnn")


def _logarithmic(shortest: float, longest: float) -> tuple[Scale, dict[float, str]]:
    low = max(shortest, longest / 1e7) / 1.5

    def scale(seconds: float) -> float:
        return 0.03 + 0.94 * math.log(max(seconds, low) / low) / math.log(longest / low)

    ticks: dict[float, str] = {}
    for at in _TICKS:
        if low <= at <= longest and scale(at) - max(map(scale, ticks), default=-1) > 0.13:
            ticks[at] = span(at)
    return scale, ticks


def _linear(longest: float) -> tuple[Scale, dict[float, str]]:
    unit, name = time_unit(longest)
    power = 10 ** math.floor(math.log10(longest / unit / 5))
    step = next(power * m for m in (1, 2, 5, 10) if longest / unit / (power * m) <= 6)
    places = (step * turn for turn in range(int(longest / unit / step) + 1))
    ticks = {at * unit: f"{number(at)} {name}" if at else "0" for at in places}
    return lambda seconds: 0.03 + 0.94 * seconds / longest, ticks


def _plot(*content: Content) -> Markup:
    return tag("svg.plot", content)


def _grid(scale: Scale, ticks: dict[float, str]) -> Iterator[Markup]:
    for x in (f"{scale(at):.1%}" for at in ticks):
        yield tag("line", x1=x, x2=x, y1=0, y2="100%", stroke=palette.RULE)


def _box(profile: Profile, scale: Scale) -> Iterator[Markup]:
    places = [scale(seconds) for seconds in profile.durations]
    low, left, middle, _, high = (f"{place:.1%}" for place in places)
    colour, width = palette.cluster(profile.number), f"{places[3] - places[1]:.1%}"
    yield tag("line", x1=low, x2=high, y1=17, y2=17, stroke=colour, stroke_width=2)
    fill = palette.tint(colour, 0.4)
    yield tag("rect", x=left, width=width, y=8, height=18, rx=2, fill=fill, stroke=colour)
    yield tag("line", x1=middle, x2=middle, y1=6, y2=28, stroke=palette.INK, stroke_width=2.5)


def mix(explanation: Explanation, labels: Ints) -> Section | None:
    """Each cluster's share of the cases that start in each period, if there are several."""
    profiles = explanation.profiles
    found = mix_over_time(explanation.cases.log, labels, len(profiles))
    if found is None:
        return None
    every = math.ceil(len(found.periods) / MOST_PERIOD_LABELS)
    columns, rows = [], []
    for place, period in enumerate(found.periods):
        total, shares = int(found.counts[place].sum()), found.shares[place]
        rows.append([period, f"{total:,}", *map(percent, shares)])
        parts = [
            _part(number, share, period) for number, share in enumerate(shares, 1) if share > 0
        ]
        stack = tag("div.stack" if found.complete[place] else "div.stack.partial", parts)
        turn, rest = divmod(place, every)
        is_minor = turn % 3 or len(found.periods) - place < 3 * every
        tick = None if rest else tag("small.minor" if is_minor and place else "small", period)
        columns.append(tag("div", stack, tick))
    lead = [f"Each cluster's share of the cases that start in each {found.unit}."]
    if not found.complete.all():
        lead.append("The pale columns are distorted by the log's start or end.")
    header = [found.unit.capitalize(), "Cases", *(badge(p.number) for p in profiles)]
    content = [
        tag("p", tag("b", found.sentence)) if found.sentence else None,
        tag("div.periods", columns),
        tag("div.legend-row", map(named, profiles)),
        tag("details", tag("summary", "As a table"), wide_table(header, rows)),
    ]
    return Section("mix", "The mix over time", " ".join(lead), content)


def _part(number: int, share: float, period: str) -> Markup:
    """A cluster's part of a period's column, with its number if there is room."""
    label = [tag("b", str(number)), tag("i", f": {percent(share)}")]
    return tag(
        "span",
        label if share >= LEAST_NUMBERED else None,
        style=f"height:{share:.1%};{filled(number)}",
        title=f"{period}: cluster {number} has {percent(share)}",
    )


def hierarchy(clustering: Clustering, profiles: Sequence[Profile]) -> Section | None:
    """The top of a hierarchical run's tree, with the named clusters as its branches."""
    if clustering.tree is None or len(profiles) < 2:
        return None
    joins = _joins(clustering.tree, clustering.partition.labels[clustering.sample], len(profiles))
    if not joins:
        return None
    order = [*joins[-1][0], *joins[-1][1]]
    highest = max(height for _, _, height in joins) or 1
    branches: dict[Branch, tuple[float, float]] = {
        (cluster,): (100, 100 * (row + 0.5) / len(order)) for row, cluster in enumerate(order)
    }
    shapes = []
    for first, second, height in joins:
        x = 100 - 90 * height / highest
        for branch in (first, second):
            right, y = branches[branch]
            colour = palette.cluster(branch[0] + 1 if len(branch) == 1 else 0)
            shapes.append(_line((x, y), (right, y), colour))
        top, bottom = branches[first][1], branches[second][1]
        branches[first + second] = x, (top + bottom) / 2
        shapes.append(_line((x, top), (x, bottom), palette.NEUTRAL))
        place = {"x": f"{x:.1f}%", "y": f"{(top + bottom) / 2:.1f}%"}
        shapes.append(tag("text", number(height, 2), dx=-4, dy=-4, text_anchor="end", **place))
    tips = (
        tag(
            "p",
            named(profiles[cluster]),
            tag("small", f"{percent(profiles[cluster].share)} of the cases"),
        )
        for cluster in order
    )
    tree = tag("div", tag("svg", shapes), style=f"grid-row:span {len(order)}")
    lead = "Clusters join at the edit distance where the larger parts of their cases first meet."
    if len(clustering.sample) < len(clustering.log):
        lead += f" The tree is of a sample of {counted(len(clustering.sample), 'case')}."
    return Section("hierarchy", "The hierarchy", lead, tag("div.tree", tree, tips))


def _joins(tree: Tree, labels: Ints, k: int) -> list[tuple[Branch, Branch, float]]:
    """The merges between groups of clusters, lowest first, with their heights.

    A cluster lies in the branch that has over half of its cases, so strays make no branch.
    """
    leaves = len(tree.merges) + 1
    cases = np.zeros((2 * leaves - 1, k), np.int64)
    np.add.at(cases, (tree.leaves, labels), 1)
    children = tree.merges[:, :2].astype(int).tolist()
    for node, (left, right) in enumerate(children, leaves):
        cases[node] = cases[left] + cases[right]
    held = 2 * cases > cases[-1]
    group_of: dict[int, Branch] = {cluster: (cluster,) for cluster in range(k)}
    joins = []
    for node in np.flatnonzero(held.sum(axis=1) > 1).tolist():
        height = float(tree.merges[node - leaves, 2]) if node >= leaves else 0.0
        first, *others = dict.fromkeys(group_of[c] for c in np.flatnonzero(held[node]).tolist())
        for other in others:
            joins.append((first, other, height))
            first += other
        group_of |= dict.fromkeys(first, first)
    return joins


def _line(start: tuple[float, float], end: tuple[float, float], colour: str) -> Markup:
    """A line between two points, given in per cent of the picture."""
    x1, y1, x2, y2 = (f"{place:.1f}%" for place in (*start, *end))
    return tag("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour)
