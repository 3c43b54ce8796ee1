"""Hierarchies of weighted points: built by the nearest-neighbour chain, and cut into clusters."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.progress import Progress, silent

Veto = Callable[[int, int, Floats], None]
"""Told of each merge (the point kept, the point gone); may raise distances in the new row."""

_BATCH = 256
"""Merges between two calls of `progress`, and rows of distances in one product, to bound memory."""


def agglomerate(
    distances: NDArray[Any],
    weights: Ints,
    linkage: str = "average",
    *,
    veto: Veto | None = None,
    progress: Progress = silent,
) -> Floats:
    """scipy's linkage matrix, for points that each stand for `weights` equal ones.

    `distances` is square and symmetric, and is left unchanged. The last column of the result
    counts points, as scipy's tools expect, not weights. Takes n² time and at most 4n² bytes.
    """
    count = len(distances)
    clusters = _Clusters(distances, weights.tolist(), linkage == "complete")
    chain: list[int] = []
    merges: list[tuple[int, int, float]] = []
    kept = 0
    while len(merges) < count - 1:
        chain = chain or [kept]
        row = clusters.row(chain[-1])
        nearest = clusters.nearest(chain[-1], row)
        if len(chain) == 1 or row[nearest] < row[chain[-2]]:
            chain.append(nearest)
            continue
        height = float(row[chain[-2]])
        kept, gone = clusters.merge(chain.pop(), chain.pop(), veto)
        merges.append((kept, gone, height))
        if len(merges) % _BATCH == 0:
            progress("building the hierarchy", len(merges) / count)
    return _numbered(merges)


class _Clusters:
    """Each cluster goes by one of its points, and has a row of distances once it is looked at.

    Writing a merged cluster's distances into every other row would miss the cache n times a
    merge. So a row is brought up to date when it is read, from the rows of newer clusters. That
    takes a quarter of the time, measured on 10,000 traces.
    """

    def __init__(self, distances: NDArray[Any], weights: list[int], complete: bool) -> None:
        count = len(distances)
        self._distances, self._weights, self._complete = distances, weights, complete
        self._rows = np.empty((count, count), np.float32)  # only the slots in use take memory
        self._free = list(range(count - 1, -1, -1))
        self._slot = np.full(count, -1)
        self._gone = np.zeros(count, np.float32)  # infinite for a point that stands for no cluster
        self._merges = 0
        self._seen = [0] * count  # how many merges each row reflects
        self._born = np.zeros(count, np.int32)  # the merge, from 1, that made each cluster

    def row(self, point: int) -> Floats:
        """The distances from this cluster to all others."""
        if self._slot[point] < 0:
            self._slot[point] = self._free.pop()
            self._rows[self._slot[point]] = self._distances[point]
        row: Floats = self._rows[self._slot[point]]
        if self._seen[point] < self._merges:
            newer = (self._born > self._seen[point]).nonzero()[0]
            row[newer] = self._rows[self._slot[newer], point]
            self._seen[point] = self._merges
        return row

    def nearest(self, point: int, row: Floats) -> int:
        """The first of the clusters nearest to this one."""
        others = row + self._gone
        others[point] = np.inf
        return int(others.argmin())

    def merge(self, first: int, second: int, veto: Veto | None) -> tuple[int, int]:
        """Join two clusters under the heavier one's point; gives that point and the other."""
        lighter = self._weights[first] < self._weights[second]
        kept, gone = (second, first) if lighter else (first, second)
        row, other = self.row(kept), self.row(gone)
        self._weights[kept] += self._weights[gone]
        if self._complete:
            np.maximum(row, other, out=row)
        else:  # in this form, rounding cannot take a mean outside its two ends
            row += (other - row) * (self._weights[gone] / self._weights[kept])
        if veto:
            veto(kept, gone, row)
        self._merges += 1
        self._born[kept] = self._seen[kept] = self._merges
        self._born[gone], self._gone[gone] = 0, np.inf
        self._free.append(self._slot[gone])
        return kept, gone


def _numbered(merges: list[tuple[int, int, float]]) -> Floats:
    """Order the merges by height, and number each new cluster as scipy does."""
    count = len(merges) + 1
    node, size = list(range(count)), [1] * count
    rows = []
    for number, (kept, gone, height) in enumerate(sorted(merges, key=lambda m: m[2]), count):
        size[kept] += size[gone]
        rows.append((*sorted((node[kept], node[gone])), height, size[kept]))
        node[kept] = number
    return np.array(rows, float).reshape(-1, 4)


def cut(merges: Floats, k: int) -> Ints:
    """The labels of the k clusters that are left before the last k - 1 merges."""
    return _sides(merges, range(len(merges))[len(merges) + 1 - k :])


def _sides(merges: Floats, undone: Iterable[int]) -> Ints:
    """Number the sides of the `undone` merges that hold none of them, and give each leaf's side.

    A leaf that hangs above such a merge gets -1.
    """
    count, children = len(merges) + 1, merges[:, :2].astype(int).tolist()
    chosen, holds = set(undone), [False] * count
    for merge, (left, right) in enumerate(children):
        holds.append(merge in chosen or holds[left] or holds[right])
    sides = [side for merge in sorted(chosen) for side in children[merge] if not holds[side]]
    labels = [-1] * len(holds)
    for label, node in enumerate(sides or [len(holds) - 1]):
        labels[node] = label
    for node, (left, right) in reversed(list(enumerate(children, count))):
        if labels[node] >= 0:
            labels[left] = labels[right] = labels[node]
    return np.array(labels[:count])


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """The `merges` over weighted points with these `distances`."""

    merges: Floats
    distances: NDArray[Any]
    weights: Ints

    def labels(self, k: int, min_size: int) -> Ints:
        """Undo the k - 1 highest merges whose sides both weigh `min_size`; place the strays.

        The strays are the lighter branches that hang above those merges. If too few merges
        qualify, `min_size` is lowered just as far as is needed.
        """
        children, weights = self.merges[:, :2].astype(int), self.weights.tolist()
        for left, right in children.tolist():
            weights.append(weights[left] + weights[right])
        lighter = np.array(weights)[children].min(axis=1)
        min_size = min(min_size, int(np.sort(lighter)[1 - k]))
        undone = np.flatnonzero(lighter >= min_size)[1 - k :]
        return self._with_strays(_sides(self.merges, undone.tolist()), k)

    def _with_strays(self, labels: Ints, k: int) -> Ints:
        """Give each stray the cluster whose cases are nearest on average."""
        strays, inside = np.flatnonzero(labels < 0), np.flatnonzero(labels >= 0)
        members = np.zeros((len(labels), k))
        members[inside, labels[inside]] = self.weights[inside]
        sizes = members.sum(axis=0)
        for start in range(0, len(strays), _BATCH):
            rows = strays[start : start + _BATCH]
            # Sums of whole numbers are exact, so BLAS threads cannot change a tie.
            labels[rows] = (self.distances[rows] @ members / sizes).argmin(axis=1)
        return labels
