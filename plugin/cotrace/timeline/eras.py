"""Whether the clusters of a split are eras: periods that follow one another."""

from dataclasses import dataclass

import numpy as np

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.wording import percent
from cotrace.timeline.cases import moment
from cotrace.timeline.cuts import LEAST_CASES
from cotrace.timeline.history import History

_TOLD = 2 / 3
"""Clusters are eras if the date places this share of the cases that the largest cluster does not.
Much lower, clusters that run side by side for most of the log would count."""
_STRAGGLERS = 0.1
"""A cluster is over if the present version has under this part of the cases that its size would
give it. Nearer to 0, a few stragglers would keep it alive."""


@dataclass(frozen=True)
class Eras:
    """A `sentence` on which clusters are eras, and the start of the present version.

    `since` is a value for the option of that name.
    """

    sentence: str
    since: str


def eras(starts: Floats, labels: Ints, history: History) -> Eras | None:
    """Say so if a case's version tells its cluster, or if the present version lacks some clusters.

    The present version began with the last large change.
    """
    k, cases = int(labels.max()) + 1, len(labels)
    sizes = np.bincount(labels)
    if not history.changes or sizes.max() == cases:
        return None
    cuts = [_seconds(change.time) for change in history.changes]
    versions = np.searchsorted(cuts, starts, "right")
    counts = np.bincount(versions * k + labels, minlength=(len(cuts) + 1) * k).reshape(-1, k)
    told = counts.max(axis=1).sum()
    last = max(history.large or history.changes, key=lambda change: change.position)
    is_present = starts >= _seconds(last.span[1])
    since = _shortest(moment(starts[~is_present].max()), last.span[1])
    command = "This clusters the present version alone:"
    if told - sizes.max() > _TOLD * (cases - sizes.max()):
        said = f"the start date alone tells the cluster of {percent(told / cases)} of the cases"
        return Eras(f"The clusters are eras: {said}. {command}", since)
    present, expected = np.bincount(labels[is_present], minlength=k), sizes * is_present.mean()
    past = np.flatnonzero((present < _STRAGGLERS * expected) & (expected >= LEAST_CASES))
    if not last.large or not len(past):
        return None
    *others, final = (str(cluster + 1) for cluster in past)
    subject = f"Clusters {', '.join(others)} and {final} are" if others else f"Cluster {final} is"
    share = percent(1 - present[past].sum() / sizes[past].sum())
    said = f"{share} of {'their' if others else 'its'} cases started before {since}"
    return Eras(f"{subject} of an earlier era: {said}. {command}", since)


def _seconds(time: np.datetime64) -> float:
    """A time in seconds since 1970, a little early so that rounding cannot pass a case's start."""
    return float(time.astype(np.int64)) / 1e6 - 1e-6


def _shortest(earlier: np.datetime64, later: np.datetime64) -> str:
    """The shortest text for a time after `earlier` and no later than `later`."""
    rounded = (later.astype(f"datetime64[{unit}]") for unit in ("D", "m", "s"))
    return str(next((time for time in rounded if time > earlier), later))
