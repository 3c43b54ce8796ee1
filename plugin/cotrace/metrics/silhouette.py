"""Rousseeuw's silhouette, on each view's original distances, averaged over the views."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.parallel import thread_map
from cotrace._utils.progress import Progress, silent
from cotrace.log.columns import Column
from cotrace.log.model import Log
from cotrace.log.sampling import drawn_order, sample
from cotrace.views.distances import View
from cotrace.views.kernel import Kernel, one_blas_thread
from cotrace.views.profiles import standard_views
from cotrace.views.space import Space, tally

EXACT_UP_TO = 20_000
"""Above this many cases a silhouette is estimated, as its time grows with their square."""
MEASURED = 40_000
"""The cases behind an estimate. In ten groups, they cost less than 20,000 measured exactly."""
MEASURING_SEED = 0
"""No run's seed, so that a split has the same estimate wherever it is measured."""

_GROUPS = 10
"""The groups of an estimate. Fewer give a poor standard error, and smaller ones a biased mean."""
_CELLS = 1 << 16
"""With held distances, the sums that are made at once, so that they stay in the cache."""
_COLUMNS = 256
"""Without them, the clusters that share a pass over the distances, which bounds memory."""
_SPLITS_AT_ONCE = 32
"""The same for splits of a whole log."""
_FAR = 1e30
"""Stands for infinity, of which a difference would be NaN."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Silhouette:
    """A split's silhouette: the `mean`, and the means by view, by cluster and by both.

    `widths` are those of the measured `cases`, averaged over the views. When these are only a
    sample of the log, `error` is the mean's standard error; otherwise it is 0.
    """

    mean: float
    error: float
    views: Mapping[str, float]
    clusters: tuple[float, ...]
    view_clusters: Mapping[str, tuple[float, ...]]
    cases: Ints
    widths: Floats

    def padded(self, k: int) -> "Silhouette":
        """The same figures for `k` clusters, of which the last may have no case and so score 0."""
        zeros = (0.0,) * (k - len(self.clusters))
        by_view = {view: (*own, *zeros) for view, own in self.view_clusters.items()}
        return replace(self, clusters=(*self.clusters, *zeros), view_clusters=by_view)


def silhouettes(
    log: Log,
    splits: Sequence[Ints],
    *,
    views: Sequence[View] | None = None,
    exact: bool = False,
    progress: Progress = silent,
) -> list[Silhouette | None]:
    """The silhouette of each split of a log, by default in its standard views.

    A split into one cluster has none, nor has any split of a log of equal cases.
    """
    views = standard_views(log) if views is None else views
    found: list[Silhouette | None] = [None] * len(splits)
    divided = [number for number, labels in enumerate(splits) if views and labels.any()]
    for start in range(0, len(divided), _SPLITS_AT_ONCE):
        batch = divided[start : start + _SPLITS_AT_ONCE]
        labels = [splits[number] for number in batch]
        measured = measure(views, labels, ids=log.ids, exact=exact, progress=progress)
        for number, silhouette in zip(batch, measured, strict=True):
            found[number] = silhouette
    return found


def measured_cases(ids: Column, exact: bool) -> Ints | None:
    """The positions of the cases that `measure` looks at, or None if it looks at all."""
    return None if exact or len(ids) <= MEASURED else sample(ids, MEASURED, MEASURING_SEED)


def widths(sums: Floats, labels: Ints, sizes: Floats) -> Floats:
    """Each point's width in each view, of shape (views, L, points), for L rows of labels.

    The width is (b - a) / max(a, b), where a is the mean distance to the other cases of the
    point's own cluster, and b the least mean distance to another cluster.

    `sums`, of shape (views, L, k, points), has each point's total distance to each cluster. A case
    alone in its cluster has width 0, and empty clusters are passed over.
    """
    views, rows, k, points = sums.shape
    cluster = labels + k * np.arange(rows)[:, None]
    own, size = cluster * points + np.arange(points), sizes.take(cluster)
    inside = sums.reshape(views, -1).take(own, axis=1) / np.maximum(size - 1, 1)
    mean = np.divide(sums, np.maximum(sizes, 1)[:, :, None], order="C")
    mean[:, sizes == 0] = _FAR
    for view in mean:
        view.put(own, _FAR)
    outside = mean.min(axis=2)
    counted = (size > 1) & ((sizes > 0).sum(axis=1) > 1)[:, None]
    larger = np.maximum(np.maximum(inside, outside), 1 / _FAR)
    return (outside - inside) / larger * counted


def means(space: Space, sums: Floats, labels: Ints) -> Floats:
    """The mean silhouette of each row of `labels`, given `space.all_sums` of them."""
    each = widths(sums, labels, space.sizes(labels, sums.shape[2])).mean(axis=0)
    return each @ space.weights.astype(np.float64) / space.cases


def scores(space: Space, labels: Ints) -> Floats:
    """The mean silhouette of each row of `labels`, of shape (L, points)."""
    k = int(labels.max()) + 1
    step = max(1, _CELLS // (k * len(space))) if space.held else _COLUMNS // k + 1

    def score(some: Ints) -> Floats:
        return means(space, space.all_sums(some, k), some)

    batches = [labels[start : start + step] for start in range(0, len(labels), step)]
    spread = thread_map if space.held and len(batches) > 2 else map
    return np.concatenate(list(spread(score, batches)))


def measure(
    views: Sequence[View],
    splits: Sequence[Ints],
    *,
    beside: Sequence[View] = (),
    ids: Column | None = None,
    exact: bool = False,
    progress: Progress = silent,
) -> list[Silhouette]:
    """The silhouettes of splits of a log's cases. The views `beside` are listed, not averaged.

    An estimate comes from the `MEASURED` cases that are drawn first by their `ids`, in ten groups
    that are measured apart; their spread gives the standard error.
    """
    count = len(splits[0])
    if exact or count <= EXACT_UP_TO:
        groups = [np.arange(count)]
    else:
        ids = Column.of([None] * count) if ids is None else ids
        groups = np.array_split(drawn_order(ids, MEASURING_SEED, MEASURED), _GROUPS)
    cases = np.concatenate(groups)
    labels = np.stack(splits)
    with one_blas_thread():
        found = {
            view.name: np.hstack(
                [_view_widths(view.take(g), labels[:, g], progress) for g in groups]
            )
            for view in (*views, *beside)
        }
    averaged = [view.name for view in views]
    return [
        _summary(
            {name: each[row] for name, each in found.items()}, averaged, split, cases, len(groups)
        )
        for row, split in enumerate(splits)
    ]


def _view_widths(view: View, labels: Ints, progress: Progress) -> Floats:
    """The width of each case in one view, for all splits in one pass over the distances."""
    ks = (labels.max(axis=1) + 1).tolist()
    ones = np.ones(labels.shape[1], np.float32)
    members = [
        tally(row[None], k, view.index, len(view.points), ones)[0]
        for row, k in zip(labels, ks, strict=True)
    ]
    product = Kernel(view.points, keep=False, progress=progress).product(np.vstack(members))
    sums = np.split(product, np.cumsum(ks)[:-1])
    return np.vstack(
        [
            widths(total[None, None, :, view.index], row[None], inside.sum(axis=1)[None])[0]
            for total, row, inside in zip(sums, labels, members, strict=True)
        ]
    )


def _summary(
    found: Mapping[str, Floats], averaged: Sequence[str], split: Ints, cases: Ints, groups: int
) -> Silhouette:
    labels, k = split[cases], int(split.max()) + 1

    def by_cluster(each: Floats) -> tuple[float, ...]:
        sizes = np.maximum(np.bincount(labels, minlength=k), 1)
        return tuple((np.bincount(labels, each, k) / sizes).tolist())

    each = sum((found[name] for name in averaged), np.zeros(len(cases))) / max(len(averaged), 1)
    apart = [part.mean() for part in np.array_split(each, groups)]
    return Silhouette(
        mean=float(each.mean()),
        error=float(np.std(apart, ddof=1) / np.sqrt(groups)) if groups > 1 else 0.0,
        views={name: float(view.mean(dtype=np.float64)) for name, view in found.items()},
        clusters=by_cluster(each),
        view_clusters={name: by_cluster(view) for name, view in found.items()},
        cases=cases,
        widths=each,
    )
