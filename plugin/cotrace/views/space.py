"""Some cases in several views, with the cases that are alike in all of them merged."""

from collections.abc import Sequence

import numpy as np

from cotrace._utils.arrays import Floats, Ints, first_of_each
from cotrace._utils.progress import Progress, silent
from cotrace.views.distances import View
from cotrace.views.kernel import Kernel

HELD_DISTANCES = 80_000_000
"""The most distances, of 4 bytes each, that a space keeps in memory: 320 MB."""


def alike(views: Sequence[View]) -> Ints:
    """Number the cases so that those alike in every view share a number."""
    index = views[0].index
    for view in views[1:]:
        _, index = np.unique(index * np.int64(len(view.points)) + view.index, return_inverse=True)
    return index


class Space:
    """Weighted points: case `i` is point `index[i]`, and labels here are of points.

    With `keep`, the distances are held in memory if they fit `HELD_DISTANCES`.
    """

    def __init__(
        self, views: Sequence[View], *, keep: bool = False, progress: Progress = silent
    ) -> None:
        self.index = alike(views)
        self.first = first_of_each(self.index)
        self.weights = np.bincount(self.index).astype(np.float32)
        self.views = [View(view.name, view.points, view.index[self.first]) for view in views]
        self.held = keep and sum(len(view.points) ** 2 for view in views) <= HELD_DISTANCES
        self.kernels = [Kernel(view.points, keep=self.held, progress=progress) for view in views]

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def cases(self) -> int:
        """The number of cases."""
        return len(self.index)

    def sizes(self, labels: Ints, k: int) -> Floats:
        """The cases in each cluster, of shape (L, k) for labels of shape (L, points)."""
        return tally(labels, k, np.zeros(len(self), np.int64), 1, self.weights)[..., 0]

    def sums(self, view: int, labels: Ints, k: int) -> Floats:
        """Each point's total distance to each cluster: (L, k, points) for (L, points) labels."""
        index, width = self.views[view].index, len(self.views[view].points)
        return self._product(view, tally(labels, k, index, width, self.weights))

    def all_sums(self, labels: Ints, k: int) -> Floats:
        """The `sums` of every view, of shape (views, L, k, points)."""
        return np.stack([self.sums(view, labels, k) for view in range(len(self.views))])

    def product(self, view: int, weights: Floats) -> Floats:
        """`weights · D` in one view, for any weights whose last axis is over the points."""
        index, width = self.views[view].index, len(self.views[view].points)
        merged = [np.bincount(index, row, width) for row in weights.reshape(-1, len(self))]
        return self._product(view, np.array(merged, np.float32)).reshape(weights.shape)

    def _product(self, view: int, weights: Floats) -> Floats:
        found = self.kernels[view].product(weights.reshape(-1, weights.shape[-1]))
        return found.reshape(weights.shape).take(self.views[view].index, axis=-1)

    def block(self, view: int, rows: Ints, columns: Ints | None = None) -> Floats:
        """The distances in one view from the points `rows` to `columns`, or to all."""
        index = self.views[view].index
        return self.kernels[view].block(index[rows], index if columns is None else index[columns])

    def joint_block(self, rows: Ints, columns: Ints | None = None) -> Floats:
        """The same distances with all the views' features side by side."""
        squares = (self.block(view, rows, columns) ** 2 for view in range(len(self.views)))
        return np.sqrt(sum(squares))


def tally(labels: Ints, k: int, index: Ints, width: int, weights: Floats) -> Floats:
    """Sum the weights by row of `labels`, cluster and `index`, into shape (L, k, width)."""
    cells = (labels + k * np.arange(len(labels))[:, None]) * width + index
    exact = np.float32 if weights.sum() < 2**24 else np.float64
    totals = np.zeros(len(labels) * k * width, exact)
    np.add.at(totals, cells.ravel(), np.tile(weights.astype(exact), len(labels)))
    return totals.astype(np.float32, copy=False).reshape(len(labels), k, width)
