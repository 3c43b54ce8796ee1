"""How the pool ranks splits: by silhouette, and by how far they untangle the process map.

The silhouette alone favours a few slivers beside one cluster as tangled as the log. So a split's
merit is its silhouette less half its *branching*: the number of steps that an event's cluster
allows after its activity, averaged over the events, as a share of the whole log's.
"""

import numpy as np
from scipy import sparse

from cotrace.arrays import Floats, Ints
from cotrace.log.sequences import Sequences
from cotrace.space.silhouette import scores
from cotrace.space.space import Space

BRANCHING_WEIGHT = 0.5
_GLANCED = 600
_CELLS = 1 << 20


class Merit:
    """Ranks rows of labels of a space's points. `traces` are those of its cases, or None."""

    def __init__(self, space: Space, traces: Sequences | None, floor: float) -> None:
        self.space, self.floor = space, floor
        glanced = space.index[: len(space.index) if len(space) <= _GLANCED else _GLANCED]
        self._glance = Space([view.take(glanced) for view in space.views], keep=True)
        self._glanced = glanced[self._glance.first]
        self._branching = None if traces is None else _Branching(traces, space.index)

    def glance(self, labels: Ints) -> Floats:
        """The silhouettes among the first few hundred cases: a cheap estimate."""
        return scores(self._glance, labels[:, self._glanced])

    def of(self, labels: Ints, silhouettes: Floats) -> Floats:
        """The merit of each row, given its silhouette."""
        if self._branching is None:
            return silhouettes
        return silhouettes - BRANCHING_WEIGHT * self._branching.of(labels)

    def smallest(self, labels: Ints, k: int) -> Floats:
        """Each row's smallest of `k` clusters, counted only up to the floor."""
        return np.minimum(self.space.sizes(labels, k).min(axis=1), self.floor, dtype=np.float64)  # type: ignore[no-any-return]

    def ranked(self, labels: Ints, k: int, silhouettes: Floats | None = None) -> Ints:
        """The rows, best first: by merit among those that meet the floor, then the closest."""
        merits = self.of(labels, self.glance(labels) if silhouettes is None else silhouettes)
        return labels[np.lexsort((-merits, -self.smallest(labels, k)))]


class _Branching:
    def __init__(self, traces: Sequences, points: Ints) -> None:
        edge = len(traces.names)  # stands before each trace's first event and after its last
        sources = np.insert(traces.codes, traces.offsets[:-1], edge).astype(np.int64)
        targets = np.insert(traces.codes, traces.offsets[1:], edge)
        steps, codes = np.unique(sources * (edge + 1) + targets, return_inverse=True)
        places = (codes, np.repeat(points, traces.lengths + 1))
        self._counts = sparse.csr_array((np.ones(len(codes), np.float32), places))
        self._firsts = np.unique(steps // (edge + 1), return_index=True)[1]
        self._whole = self._total(np.zeros((1, points.max() + 1), np.int64), 1)[0]

    def of(self, labels: Ints) -> Floats:
        k = int(labels.max()) + 1
        batches = min(len(labels), 1 + len(labels) * k * max(self._counts.shape) // _CELLS)
        totals = [self._total(some, k) for some in np.array_split(labels, batches)]
        return np.concatenate(totals) / self._whole  # type: ignore[no-any-return]

    def _total(self, labels: Ints, k: int) -> Floats:
        members = np.zeros((labels.shape[1], len(labels) * k), np.float32)
        np.put_along_axis(members, labels.T + k * np.arange(len(labels)), 1, axis=1)
        counts = self._counts @ members
        events = np.add.reduceat(counts, self._firsts, dtype=np.float64)
        choices = np.add.reduceat(counts > 0, self._firsts, dtype=np.int32)
        return (events * choices).sum(axis=0).reshape(-1, k).sum(axis=1)  # type: ignore[no-any-return]
