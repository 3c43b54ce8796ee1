"""The tables that a page draws as charts: the mix over time, and the dendrogram."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from cotrace._utils.arrays import Ints
from cotrace._utils.errors import counted
from cotrace._utils.markup import Content, Markup, tag
from cotrace._utils.wording import number, percent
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
Branch = tuple[int, ...]
"""Some clusters, in the order in which the dendrogram lists them."""
Join = tuple[Branch, Branch, float]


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
            title=str(change.sentence),
        )
        for change, start, stop in found.marks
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
