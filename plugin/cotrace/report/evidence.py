"""How well the split holds: its scores, and how the cases flow between the values of k."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from cotrace._utils.arrays import Floats
from cotrace._utils.errors import counted
from cotrace._utils.markup import Content, Markup, tag
from cotrace._utils.options import typed
from cotrace._utils.text import command_line
from cotrace._utils.wording import Phrase, percent
from cotrace.clustering.options import ClusterOptions
from cotrace.clustering.partition import Clustering, Partition
from cotrace.document import palette
from cotrace.explain.explanation import Explanation
from cotrace.explain.verdict import agreement
from cotrace.report.parts import Section, badge, stacking_table, wide_table

LEAST_RIBBON = 0.002
"""A flow of a smaller share of the cases is too thin to see, and is not drawn."""
_VIEWS = {
    "activity": "which activities occur, and how often",
    "resource": "who does the work",
    "performance": "length, duration and waiting times",
    "transition": "which activity follows which",
}


def scores(clustering: Clustering, explanation: Explanation) -> Section | None:
    """The views' weights, each cluster's silhouette in each view, and its stability."""
    silhouette, profiles = clustering.partition.silhouette, explanation.profiles
    if len(profiles) < 2:
        return None
    header: list[Content] = ["View", "", "All", *(badge(p.number) for p in profiles)]
    rows: list[list[Content]] = [
        [
            [tag("b", view), tag("small", _VIEWS.get(view))],
            agreement(value),
            *map(_heat, (value, *silhouette.view_clusters[view])),
        ]
        for view, value in silhouette.views.items()
    ]
    rows.append([tag("b", "mean"), "", *map(_heat, (silhouette.mean, *silhouette.clusters))])
    lead = (
        "A silhouette is near 1 where cases lie much closer to their own cluster than to the next, "
        "near 0 where clusters overlap, and negative where another is closer."
    )
    if clustering.options.ignore:
        lead += " These leave out the ignored activities."
    if silhouette.error:
        lead += f" These are from a sample; the mean's standard error is {silhouette.error:.3f}."
    if not all(math.isnan(profile.stability) for profile in profiles):
        rows.append([tag("b", "stability"), "", "", *(_heat(p.stability) for p in profiles)])
        lead += " Stability is a cluster's overlap with its closest match in the restarts."
    content = [_weights(clustering.view_weights), wide_table(header, rows, texts=2)]
    return Section("scores", "The method's scores", lead, content)


def _weights(weights: Mapping[str, float]) -> Markup | None:
    if len(weights) < 2:
        return None
    total = sum(weights.values())
    shares = ", ".join(f"{view} {percent(weight / total)}" for view, weight in weights.items())
    return tag("p", f"The weights that the views learned on this log: {shares}.")


def alternatives(clustering: Clustering) -> Section | None:
    """The other strong splits of the log, each with the options that give it."""
    rows: list[list[Content]] = []
    for alternative in clustering.alternatives:
        sizes = alternative.clustering.partition.sizes
        shares = ", ".join(percent(size / sum(sizes)) for size in sizes)
        said = f"{counted(len(sizes), 'cluster')} {alternative.description}"
        options = command_line(typed(alternative.options, ClusterOptions))
        rows.append([[tag("b", said), tag("small", shares)], tag("code", options)])
    if not rows:
        return None
    lead = "These splits are strong too, and group the cases differently from this report's."
    body = stacking_table(("Split", "Options that give it"), rows, kinds="tt")
    return Section("alternatives", "Other ways to split", lead, body)


def other_splits(clustering: Clustering, explanation: Explanation) -> Section | None:
    """The named clusters of every k that was tried, if there were several."""
    partitions = dict(sorted(clustering.partitions.items()))
    if len(partitions) < 2:
        return None
    lists = []
    for k, partition in partitions.items():
        shares = [percent(size / sum(partition.sizes)) for size in partition.sizes]
        parts = zip(explanation.titles[k], shares, strict=True)
        names = (tag("li", title, " ", tag("small", share)) for title, share in parts)
        lists.append(tag("div", tag("h3", f"k = {k}"), tag("ol", names)))
    lead = (
        "Each row is a split, and the ribbons show where its cases go in the next. A cluster has "
        "the colour of the one in this report that has most of its cases. For the report on "
        "another, repeat the run with its -k."
    )
    content = [
        tag("p", tag("b", clustering.reason)) if clustering.reason else None,
        tag("div.splits", _flow(partitions, explanation.titles, clustering.partition)),
        tag("details", tag("summary", "All the names in full"), tag("div.columns", lists)),
    ]
    return Section("other-k", "Other numbers of clusters", lead, content)


def _flow(
    partitions: Mapping[int, Partition], titles: Mapping[int, Sequence[Phrase]], chosen: Partition
) -> Iterator[Markup]:
    """A row for each k, with each cluster below where most of its cases come from."""
    previous: Partition | None = None
    order, colours = np.arange(next(iter(partitions.values())).k), list[str]()
    for k, partition in partitions.items():
        if previous is not None:
            arrived = _overlap(previous, partition)[order]
            origins = np.arange(len(order)) @ arrived / np.maximum(arrived.sum(axis=0), 1e-12)
            order = np.argsort(origins, kind="stable")
            yield _ribbons(arrived[:, order], colours)
        shared = _overlap(partition, chosen)[order]
        colours = [palette.cluster(int(row.argmax()) + 1) for row in shared]
        parts = zip(order.tolist(), shared.sum(axis=1).tolist(), colours, strict=True)
        name = tag("b" if partition is chosen else "span", f"k = {k}")
        yield tag("p", name, tag("small", _merit(partition, previous)))
        yield tag("div.band", (_segment(titles[k][c], share, colour) for c, share, colour in parts))
        previous = partition


def _merit(partition: Partition, previous: Partition | None) -> str:
    """What the criterion that chose k made of a split."""
    if partition.models is not None and partition.models.f_score is not None:
        return f"F-score {partition.models.f_score:.2f}"
    if partition.score is None:
        return f"silhouette {partition.silhouette.mean:z.2f}"
    if previous is None or previous.score is None:
        return f"score {partition.score:z.2f}"
    return f"score {partition.score:z.2f}, gain {partition.score - previous.score:+z.2f}"


def _overlap(rows: Partition, columns: Partition) -> Floats:
    """The share of the cases in each cluster of one split and each of another."""
    cells = rows.labels.astype(np.int64) * columns.k + columns.labels
    counts = np.bincount(cells, minlength=rows.k * columns.k)
    return counts.reshape(rows.k, columns.k) / len(cells)


def _segment(title: Phrase, share: float, colour: str) -> Markup:
    style = f"width:{share:.2%};background:{palette.tint(colour, 0.5)}"
    said = tag("span", tag("b", percent(share)), " ", title)
    return tag("span", said, style=style, title=f"{percent(share)}: {title}")


def _ribbons(overlap: Floats, colours: Sequence[str]) -> Markup:
    """A ribbon from each row's place above to each column's place below, as wide as they share."""
    widths = 100 * overlap
    tops = np.cumsum(widths).reshape(widths.shape) - widths
    bottoms = np.cumsum(widths.T).reshape(widths.T.shape).T - widths
    shapes = []
    for row, column in np.argwhere(overlap >= LEAST_RIBBON).tolist():
        top, bottom, width = tops[row, column], bottoms[row, column], widths[row, column]
        right_top, right_bottom = top + width, bottom + width
        outline = (
            f"M{top:.2f},0C{top:.2f},5 {bottom:.2f},5 {bottom:.2f},10H{right_bottom:.2f}"
            f"C{right_bottom:.2f},5 {right_top:.2f},5 {right_top:.2f},0Z"
        )
        shapes.append(tag("path", d=outline, fill=colours[row], fill_opacity=0.2))
    return tag("svg", shapes, viewBox="0 0 100 10", preserveAspectRatio="none", aria_hidden="true")


def _heat(score: float) -> Markup:
    if math.isnan(score):
        return tag("span.heat", "–")
    hue = "#4477aa" if score >= 0 else "#ee7733"
    colour = palette.tint(hue, min(abs(score), 1) * 0.7)
    return tag("span.heat", f"{score:z.2f}", style=f"background:{colour}")
