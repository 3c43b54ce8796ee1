"""The sections on the run: other splits of the log, the method's scores, and the command."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cotrace._utils.version import __version__
from cotrace._utils.wording import percent
from cotrace.clustering.partition import Clustering
from cotrace.document import Block, Cell, Cluster, Command, Paragraph, Section, Share, Table
from cotrace.explain.explanation import Explanation

MOST_ROWS = 12
"""The rows of a table of scores that show until the reader asks for all."""
LEAST_SOURCE = 0.1
"""A cluster of another k is said to come from the clusters that give this share of its cases."""


class OtherSplit(NamedTuple):
    """Another split of the log: what it goes by, its clusters' sizes, and its command."""

    basis: str
    sizes: Sequence[int]
    command: str


def alternatives(others: Sequence[OtherSplit]) -> Section | None:
    """The other splits that the search found."""
    blocks: list[Block] = []
    for basis, sizes, command in others:
        shares = ", ".join(percent(size / sum(sizes)) for size in sizes)
        said = f"The log also divides {basis}, into {len(sizes)} clusters ({shares}):"
        blocks += [Paragraph(said), Command(command)]
    return Section("alternatives", "Other ways to split", blocks) if blocks else None


def gains(clustering: Clustering) -> dict[int, float]:
    """What each k adds to the criterion's score of k - 1, if it has scores."""
    scores = {k: each.score for k, each in clustering.partitions.items() if each.score is not None}
    return {k: round(scores[k] - scores[k - 1], 4) for k in scores if k - 1 in scores}


def k_table(clustering: Clustering) -> tuple[list[str], list[tuple[object, ...]]]:
    """The header of the table from which k was chosen, and a row for each k that was tried."""
    is_scored, gained = clustering.partition.score is not None, gains(clustering)
    rows: list[tuple[object, ...]] = []
    for k, each in clustering.partitions.items():
        figures = [each.score, gained.get(k, "")] if is_scored else [clustering.silhouette(k).mean]
        rows.append((k, *figures, min(each.sizes), "chosen" if k == clustering.k else ""))
    return ["k", *(["score", "gain"] if is_scored else ["silhouette"]), "smallest", ""], rows


def choice(clustering: Clustering) -> Iterator[Block]:
    """How k was chosen, if several were tried."""
    if len(clustering.partitions) > 1 and clustering.criterion != "time":
        header, rows = k_table(clustering)
        cells = [[_figure(value) for value in row] for row in rows]
        yield Table(header, cells, "t".rjust(len(header), "n"))
        if clustering.reason:
            yield Paragraph(clustering.reason)


def other_splits(
    clustering: Clustering, explanation: Explanation, command: Callable[..., str]
) -> Section | None:
    """The named clusters of the k below and the k above, and the choice among all."""
    blocks = list(choice(clustering))
    chosen = clustering.partition
    for k in sorted({chosen.k - 1, chosen.k + 1} & set(clustering.partitions) - {1}):
        other = clustering.partitions[k]
        overlap = np.bincount(other.labels * chosen.k + chosen.labels, minlength=k * chosen.k)
        parts = zip(explanation.titles(k), other.sizes, overlap.reshape(k, -1), strict=True)
        rows: list[list[Cell]] = []
        for title, size, shared in parts:
            sources = np.flatnonzero(shared >= LEAST_SOURCE * shared.sum()) + 1
            rows.append([title, Share(size / sum(other.sizes)), ", ".join(map(str, sources))])
        blocks.append(Table((f"With k = {k}", "Share", "From clusters"), rows, "tnn"))
        blocks.append(Command(command(k=k)))
    return Section("other-k", "Other numbers of clusters", blocks) if blocks else None


def scores(clustering: Clustering) -> Section | None:
    """Each cluster's silhouette in each view, if the split was chosen by it."""
    if not clustering.goes_by_silhouette or not (silhouette := clustering.silhouette()).views:
        return None
    columns = [silhouette.clusters, *silhouette.view_clusters.values()]
    rows: list[list[Cell]] = [["all", *map(_figure, (silhouette.mean, *silhouette.views.values()))]]
    for number, figures in enumerate(zip(*columns, strict=True), 1):
        rows.append([Cluster(number), *map(_figure, figures)])
    header = ["cluster", "silhouette", *silhouette.view_clusters]
    said = "A silhouette is near 1 for a tight cluster far from the others, and 0 if they overlap."
    if clustering.options.ignore:
        said += " It leaves out the ignored activities."
    if silhouette.error:
        said += f" It is estimated from a sample, to ± {silhouette.error:.3f}."
    table = Table(header, rows, "n" * len(header), shown=MOST_ROWS)
    return Section("scores", "The method's scores", [table, Paragraph(said, "note")])


def run(clustering: Clustering, command: str, *, anonymous: bool) -> Section:
    """The command that repeats the run, and what it read."""
    views = f" Views: {', '.join(clustering.views)}." if clustering.views else ""
    said = f"Columns: {clustering.log.roles}.{views} Made by cotrace {__version__}."
    if anonymous:
        said += " Case ids are left out; resources and attributes' values are numbered."
    return Section("run", "Repeat this run", [Command(command), Paragraph(said, "note")])


def _figure(value: object) -> str:
    if isinstance(value, float):
        return "–" if math.isnan(value) else f"{value:z,.3f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
