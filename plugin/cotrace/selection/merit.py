"""How the pool ranks splits: by silhouette, and by how few variants each model must cover.

The silhouette alone favours a few slivers beside one cluster as tangled as the log. So a split's
merit is its silhouette less a part of its *variety*: the logarithm of the number of variants in a
case's cluster, averaged over the cases, as a share of the whole log's.
"""

import numpy as np

from cotrace.arrays import Floats, Ints
from cotrace.space.silhouette import scores
from cotrace.space.space import Space, tally

VARIETY_WEIGHT = 0.3
_GLANCED = 600
_BATCH = 64


class Merit:
    """Ranks rows of labels of a space's points. Without their `variants`, by silhouette alone."""

    def __init__(self, space: Space, variants: Ints | None, floor: float) -> None:
        self.space, self.floor, self._variants = space, floor, variants
        glanced = space.index if len(space) <= _GLANCED else space.index[:_GLANCED]
        self._glance = Space([view.take(glanced) for view in space.views], keep=True)
        self._glanced = glanced[self._glance.first]

    def glance(self, labels: Ints) -> Floats:
        """The silhouettes among the first few hundred cases: a cheap estimate."""
        return scores(self._glance, labels[:, self._glanced])

    def smallest(self, labels: Ints, k: int) -> Floats:
        """Each row's smallest of `k` clusters, counted only up to the floor."""
        return self.space.sizes(labels, k).min(axis=1).astype(np.float64).clip(max=self.floor)

    def ranked(self, labels: Ints, k: int, silhouettes: Floats | None = None) -> Ints:
        """The rows, best first: by merit among those that meet the floor, then the closest."""
        merits = self.glance(labels) if silhouettes is None else silhouettes
        if self._variants is not None and self._variants.any():
            batches = np.array_split(labels, 1 + len(labels) // _BATCH)
            variety = [self._variety(some, k, self._variants) for some in batches]
            merits = merits - VARIETY_WEIGHT * np.concatenate(variety)
        return labels[np.lexsort((-merits, -self.smallest(labels, k)))]

    def _variety(self, labels: Ints, k: int, variants: Ints) -> Floats:
        count = int(variants.max()) + 1
        cases = tally(labels, k, variants, count, self.space.weights)
        logarithms = np.log(np.maximum(np.count_nonzero(cases, axis=2), 1))
        return (cases.sum(axis=2) * logarithms).sum(axis=1) / (self.space.cases * np.log(count))
