"""Whether the clusters of a split are eras: periods that follow one another."""

from dataclasses import dataclass

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.wording import percent
from cotrace.timeline.cases import moment
from cotrace.timeline.cuts import LEAST_CASES
from cotrace.timeline.history import Change, History

_BLOCKS = 200
"""An era's bounds lie where the cluster changes, or between so many blocks if that is oftener."""
_TOLD = 2 / 3
"""Clusters are eras if the date places this share of the cases that the largest cluster does not.
Much lower, clusters that run side by side for most of the log would count."""
_COMPARABLE = 3 / 4
"""The present version began with the last change that has this part of the size of the one that
ended an era. Much lower, a late swing would leave too few cases to cluster."""
_NEARLY_ALL = 0.95
"""A cluster is over when this share of its cases have started. Stragglers always remain."""


@dataclass(frozen=True)
class Eras:
    """A `sentence` on which clusters are eras, and the start of the present version.

    `since` is a value for the option of that name.
    """

    sentence: str
    since: str


def eras(starts: Floats, labels: Ints, history: History) -> Eras | None:
    """Say so if the start tells a case's cluster, or if some clusters ended with a large change."""
    order = np.argsort(starts, kind="stable")[: np.count_nonzero(~np.isnan(starts))]
    starts, labels = starts[order], labels[order]
    sizes = np.bincount(labels)
    if np.count_nonzero(sizes) < 2 or not history.changes:
        return None
    clusters = np.flatnonzero(sizes)
    ends = np.array([np.quantile(np.flatnonzero(labels == c), _NEARLY_ALL) for c in clusters])
    # By chance, the rest of the log would hold many more of a cluster than its stragglers.
    rest = 1 - ends / len(labels)
    is_over = (rest > 3 * (1 - _NEARLY_ALL)) & (rest * sizes[clusters] >= LEAST_CASES)
    told, by_size = _told_by_start(starts, labels), sizes.max() / len(labels)
    are_eras = told - by_size > _TOLD * (1 - by_size)
    changes = history.large or (history.changes if are_eras else ())
    if not changes or not (are_eras or is_over.any()):
        return None
    last_end = ends[is_over].max() if is_over.any() else ends.min()
    change = min(changes, key=lambda each: abs(each.position - last_end))
    later = [each for each in changes if each.size >= _COMPARABLE * change.size]
    since = _start_after(starts, max(later, key=lambda each: each.position))[1]
    command = "This clusters the present version alone:"
    if are_eras:
        cases = f"the start date alone tells the cluster of {percent(told)} of the cases"
        return Eras(f"The clusters are eras: {cases}. {command}", since)
    present, date = _start_after(starts, change)
    before = np.bincount(labels[:present], minlength=len(sizes))[clusters] / sizes[clusters]
    past = clusters[is_over & (before >= _NEARLY_ALL)]
    if not len(past):
        return None
    *others, last = (str(cluster + 1) for cluster in past)
    subject = f"Clusters {', '.join(others)} and {last} are" if others else f"Cluster {last} is"
    share = percent(np.isin(labels[:present], past).sum() / sizes[past].sum())
    cases = f"{share} of {'their' if others else 'its'} cases started before {date}"
    return Eras(f"{subject} of an earlier era: {cases}. {command}", since)


def _told_by_start(starts: Floats, labels: Ints) -> float:
    """The share of the cases in their period's main cluster, for the best k periods.

    Dynamic programming over blocks of cases finds those. Cases that start together share a block.
    """
    k = int(labels.max()) + 1
    bounds = np.flatnonzero(np.diff(labels)) + 1
    if len(bounds) > _BLOCKS:
        bounds = np.arange(1, _BLOCKS) * len(labels) // _BLOCKS
    blocks = np.searchsorted(starts[bounds], starts, "right")
    counts = np.bincount(blocks * k + labels, minlength=(blocks.max() + 1) * k).reshape(-1, k)
    # best[p, c]: the most cases placed so far with up to p + 1 periods, the last for cluster c
    best = np.zeros((min(k, len(counts)), k))
    for block in counts:
        best[1:] = np.maximum(best[1:], best[:-1].max(axis=1, keepdims=True))
        best += block
    return float(best.max() / len(labels))


def _start_after(starts: Floats, change: Change) -> tuple[int, str]:
    """The first position after a change, and the shortest time that parts it from those before."""
    later = change.span[1]
    position = int(np.searchsorted(starts, later.astype(np.int64) / 1e6 - 1e-6))
    earlier = moment(starts[position - 1])
    rounded = (later.astype(f"datetime64[{unit}]") for unit in ("D", "m", "s"))
    return position, str(next((time for time in rounded if time > earlier), later))
