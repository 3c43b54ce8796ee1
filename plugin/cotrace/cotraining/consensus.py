"""Algorithm 2: one clustering from the views' clusterings."""

from collections.abc import Sequence

import numpy as np

from cotrace.arrays import Floats, Ints
from cotrace.space.medoids import THOROUGH, k_medoids


def consensus(
    clusterings: Sequence[Ints], weights: Floats, k: int, rng: np.random.Generator
) -> Ints:
    """K-medoids where the distance is the share of the views that part two points (4.4, 4.5).

    It runs on the distinct tuples of labels, and gives fewer than k clusters if they are fewer.
    """
    index = np.zeros(len(weights), np.int64)
    for labels in clusterings:
        cells = index * (labels.max() + 1) + labels
        index = (np.cumsum(np.bincount(cells) > 0) - 1)[cells]
    tuples = np.empty((len(clusterings), index.max() + 1), np.int64)
    tuples[:, index] = clusterings

    def distances(rows: Ints, columns: Ints | None) -> Floats:
        others = tuples if columns is None else tuples[:, columns]
        return (tuples[:, rows, None] != others[:, None, :]).mean(axis=0, dtype=np.float32)

    totals = np.bincount(index, weights).astype(np.float32)
    return k_medoids(distances, totals, k, THOROUGH, rng)[index]
