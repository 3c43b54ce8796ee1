"""The tables that a page draws as charts: the cases' times, the mix over time, the dendrogram."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace._utils.errors import counted
from cotrace._utils.markup import Content, Markup, tag
from cotrace._utils.wording import DAY, MINUTE, number, percent, span
from cotrace.clustering.partition import Clustering, Tree
from cotrace.document import Cell, Cluster, Noted, Paragraph, Section, Share, Table, palette
from cotrace.document.html import Html, filled
from cotrace.explain.mix import Mix
from cotrace.explain.profile import Profile

MOST_PERIOD_LABELS = 9
"""So many fit across A4; a narrow window shows every third."""
LEAST_NUMBERED = 0.13
"""A smaller share of a column is lower than a line of text."""
LEAST_DRAWN = 0.004
"""A smaller share of a column is under half a pixel high."""
MOST_MIXED = 12
"""The clusters that have a column in the table of the mix; `mix.csv` has all."""
_TICKS = (
    *(0.001, 0.01, 0.1, 1, 3, 10, 30),
    *(minutes * MINUTE for minutes in (1, 3, 10, 30, 60, 120, 360, 720)),
    *(days * DAY for days in (1, 2, 5, 10, 30, 100, 300, 1000, 3000)),
)
Scale = Callable[[float], float]
Branch = tuple[int, ...]
"""Some clusters, in the order in which the dendrogram lists them."""
Join = tuple[Branch, Branch, float]


def with_durations(table: Table, profiles: Sequence[Profile]) -> Table:
    """A table whose rows start with a cluster, to be drawn with a box plot of its cases' times."""
    listed = [profiles[first.number - 1] for first, *_ in table.rows if isinstance(first, Cluster)]
    if len(listed) < len(table.rows) or not any(p.durations[-1] > 0 for p in listed):
        return table
    return replace(table, chart=partial(_box_plots, listed))


def _box_plots(profiles: Sequence[Profile], html: Html, table: Table) -> Content:
    times = [each for profile in profiles for each in profile.durations if each > 0]
    scale, ticks = _axis(min(times), max(times))
    labels = (tag("text", text, x=f"{scale(at):.1%}", y="80%") for at, text in ticks.items())
    rows = [
        [badge, tag("svg.plot", _grid(scale, ticks), _box(profile, scale)), *others]
        for profile, (badge, *others) in zip(profiles, table.rows, strict=True)
    ]
    header = ["", tag("svg.plot", labels), *table.header[1:]]
    wider = replace(table, header=header, rows=rows, kinds=f"nn{table.kinds[1:]}")
    said = "A box holds the durations of the middle half of the cases, and its line 90%."
    return [html.table(wider), tag("p.note", said, " The axis is logarithmic.")]


def _axis(shortest: float, longest: float) -> tuple[Scale, dict[float, str]]:
    """A logarithmic scale from 0 to 1, and labels at round times that leave each other room."""
    low, high = max(shortest, longest / 1e7) / 1.5, longest * 1.5

    def scale(seconds: float) -> float:
        return 0.06 + 0.88 * math.log(max(seconds, low) / low) / math.log(high / low)

    ticks: dict[float, str] = {}
    for at in _TICKS:
        if low <= at <= high and scale(at) - max(map(scale, ticks), default=-1) > 0.2:
            ticks[at] = span(at)
    return scale, ticks


def _grid(scale: Scale, ticks: dict[float, str]) -> Iterator[Markup]:
    for x in (f"{scale(at):.1%}" for at in ticks):
        yield tag("line", x1=x, x2=x, y1=0, y2="100%", stroke=palette.RULE)


def _box(profile: Profile, scale: Scale) -> Iterator[Markup]:
    if math.isnan(profile.duration):
        return
    yield tag("title", "middle half: ", " to ".join(map(span, profile.durations[1:4:2])))
    places = [scale(seconds) for seconds in profile.durations]
    low, left, middle, _, high = (f"{place:.1%}" for place in places)
    colour, width = palette.cluster(profile.number), f"{places[3] - places[1]:.1%}"
    yield tag("line", x1=low, x2=high, y1="50%", y2="50%", stroke=colour, stroke_width=2)
    fill = palette.tint(colour, 0.4)
    yield tag("rect", x=left, width=width, y="15%", height="70%", rx=2, fill=fill, stroke=colour)
    yield tag("line", x1=middle, x2=middle, y1=0, y2="100%", stroke=palette.INK, stroke_width=2.5)


def mix(found: Mix) -> Table:
    """Each cluster's share of the cases that start in each period."""
    clusters = (Cluster(number + 1) for number in range(min(found.counts.shape[1], MOST_MIXED)))
    header: list[Cell] = [found.unit.capitalize(), "Cases", *clusters]
    rows: list[list[Cell]] = []
    for place, period in enumerate(found.periods):
        shares = enumerate(found.shares[place, :MOST_MIXED].tolist(), 1)
        named = Noted(period, "" if found.complete[place] else "distorted by the log's edge")
        cases = f"{found.counts[place].sum():,}"
        rows.append([named, cases, *(Share(share, cluster) for cluster, share in shares)])
    kinds = "t".ljust(len(header), "n")
    title = f"Each cluster's share of the cases that start in each {found.unit}"
    return Table(header, rows, kinds, title, chart=partial(_stacks, found))


def _stacks(found: Mix, html: Html, table: Table) -> Content:
    count = len(found.periods)
    columns = tag("div.periods", (_column(found, place) for place in range(count)))
    marks = [
        tag(
            "div.mark",
            tag("b", "▾"),
            style=f"left:{start / count:.2%};width:{(stop - start) / count:.2%}",
            title=f"{change.when}: {change.sentence}",
        )
        for _, start, stop, change in found.marks
    ]
    key = " ▾ marks a large change." if marks else ""
    return tag("div.chart", tag("div.mix", columns, marks), tag("p.note", found.caption, key))


def _column(found: Mix, place: int) -> Markup:
    periods = found.periods
    period, shares = periods[place], enumerate(found.shares[place].tolist(), 1)
    parts = [
        tag(
            "span",
            str(cluster) if share >= LEAST_NUMBERED else None,
            style=f"height:{share:.1%};{filled(cluster)}",
            title=f"{period}: cluster {cluster} has {percent(share)}",
        )
        for cluster, share in shares
        if share >= LEAST_DRAWN
    ]
    look = "div.stack" if found.complete[place] else "div.stack.partial"
    stack = tag(look, parts, title=f"{period}: {counted(found.counts[place].sum(), 'case')}")
    every = math.ceil(len(periods) / MOST_PERIOD_LABELS)
    turn, rest = divmod(place, every)
    if rest or len(periods) - place < every:
        return tag("div", stack)
    return tag("div", stack, tag("small.minor" if turn % 3 else "small", period))


def hierarchy(clustering: Clustering, profiles: Sequence[Profile]) -> Section | None:
    """The top of a hierarchical run's tree, with the named clusters as its branches."""
    if clustering.tree is None or len(profiles) < 2:
        return None
    joins = _joins(clustering.tree, clustering.partition.labels[clustering.sample], len(profiles))
    if not joins:
        return None
    rows = [
        [*(", ".join(str(cluster + 1) for cluster in branch) for branch in two), number(height, 2)]
        for *two, height in joins
    ]
    drawn = partial(_dendrogram, joins, profiles)
    table = Table(("Clusters", "join", "at"), rows, "ttn", chart=drawn)
    said = "Clusters join at the edit distance where the larger parts of their cases first meet."
    if len(clustering.sample) < len(clustering.log):
        said += f" The tree is of a sample of {counted(len(clustering.sample), 'case')}."
    return Section("hierarchy", "The hierarchy", [table, Paragraph(said, "note")])


def _dendrogram(
    joins: Sequence[Join], profiles: Sequence[Profile], html: Html, table: Table
) -> Content:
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
    tips = (tag("p", html.cell(Cluster(c + 1, profiles[c].title))) for c in order)
    tree = tag("div", tag("svg", shapes), style=f"grid-row:span {len(order)}")
    return tag("div.tree", tree, tips)


def _joins(tree: Tree, labels: Ints, k: int) -> list[Join]:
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
