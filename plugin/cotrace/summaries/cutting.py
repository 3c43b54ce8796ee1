"""Cutting a hierarchy into k clusters that each meet a size floor."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cotrace.arrays import Floats, Ints
from cotrace.summaries.linkage import leaf_labels

_ROWS = 256


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """The `merges` over weighted points with these `distances`."""

    merges: Floats
    distances: NDArray[Any]
    weights: Ints

    def labels(self, k: int, floor: int) -> Ints:
        """Undo the k - 1 highest merges whose sides both weigh `floor`, then place the strays.

        The strays are the lighter branches that hang above those merges. If too few merges
        qualify, the floor is lowered just as far as is needed.
        """
        floor = min(floor, int(np.sort(self._lighter)[1 - k]))
        splits = np.flatnonzero(self._lighter >= floor)[1 - k :]
        return self._with_strays(leaf_labels(self.merges, self._cores(splits)), k)

    @cached_property
    def _children(self) -> list[list[int]]:
        return self.merges[:, :2].astype(int).tolist()

    @cached_property
    def _lighter(self) -> Ints:
        """The weight of each merge's lighter side."""
        weights = self.weights.tolist()
        for left, right in self._children:
            weights.append(weights[left] + weights[right])
        return np.array(weights)[self._children].min(axis=1)

    def _cores(self, splits: Ints) -> list[int]:
        """The sides of these merges that hold none of them."""
        count, chosen = len(self.weights), set(splits.tolist())
        holds = [False] * count
        for merge, (left, right) in enumerate(self._children):
            holds.append(merge in chosen or holds[left] or holds[right])
        return [
            side for merge in sorted(chosen) for side in self._children[merge] if not holds[side]
        ]

    def _with_strays(self, labels: Ints, k: int) -> Ints:
        """Give each stray the cluster whose cases are nearest on average."""
        strays, inside = np.flatnonzero(labels < 0), np.flatnonzero(labels >= 0)
        members = np.zeros((len(labels), k))
        members[inside, labels[inside]] = self.weights[inside]
        sizes = members.sum(axis=0)
        for start in range(0, len(strays), _ROWS):
            rows = strays[start : start + _ROWS]
            # Sums of whole numbers are exact, so BLAS threads cannot change a tie.
            labels[rows] = (self.distances[rows] @ members / sizes).argmin(axis=1)
        return labels
