"""Weighted k-medoids by PAM's best swap, on a bounded block of the distances."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cotrace._utils.arrays import Floats, Ints

Distances = Callable[[Ints, Ints | None], Floats]
"""Gives the distances from some points to some others, or with None to all points."""


@dataclass(frozen=True)
class Effort:
    """Medoids come from this many drawn `candidates`, and are judged on this many drawn `cases`.

    With no more points than either, the result is PAM's.
    """

    candidates: int
    cases: int


QUICK = Effort(candidates=32, cases=384)
"""For the many runs of the pool, which gains more from their number than from the care of each."""
THOROUGH = Effort(candidates=256, cases=2048)
"""For a single run. Its block of distances takes 2 MB, and a larger one would leave the cache."""


def k_medoids(
    distances: Distances, weights: Floats, k: int, effort: Effort, rng: np.random.Generator
) -> Ints:
    """Label each point with its nearest medoid; with k or fewer points, each is a cluster.

    A point's distance to itself need not be zero: a medoid stays in its own cluster regardless.
    """
    count = len(weights)
    if count <= k or k == 1:
        return np.arange(count) % k
    lots = rng.exponential(size=count) / weights
    candidates = np.argsort(lots)[: max(effort.candidates, 3 * k)]
    if count <= effort.cases:
        block, counts = distances(candidates, None), weights
    else:
        judged, counts = _drawn(weights, effort.cases, rng)
        block = distances(candidates, judged)
    medoids = candidates[swap(block, counts, np.arange(k))]
    labels: Ints = distances(medoids, None).argmin(axis=0)
    labels[medoids] = np.arange(k)
    return labels


def swap(block: Floats, weights: Floats, medoids: Ints) -> Ints:
    """Improve `medoids`, rows of `block`, by the best swap until none lowers the total distance."""
    medoids, clusters = medoids.copy(), np.arange(len(medoids))[:, None]
    cost = np.inf
    while True:
        current = block[medoids]
        own = current.argmin(axis=0) == clusters
        nearest, second = current.min(axis=0), np.where(own, np.inf, current).min(axis=0)
        previous, cost = cost, float(nearest @ weights)
        # After a swap, a point is at min(new, nearest), or at min(new, second) if its medoid left.
        kept = np.minimum(block, nearest)
        orphaned = np.minimum(block, second)
        orphaned -= kept
        after = orphaned @ (own * weights).T + (kept @ weights)[:, None]
        after[medoids] = np.inf
        entering, leaving = divmod(int(after.argmin()), len(medoids))
        if not after[entering, leaving] < cost * (1 - 1e-5) or cost >= previous:
            return medoids
        medoids[leaving] = entering


def _drawn(weights: Floats, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """A systematic sample in proportion to weight: the points, and how often each was drawn."""
    ends = np.cumsum(weights, dtype=np.float64)
    draws = np.diff(np.floor(ends * (count / ends[-1]) + rng.random()), prepend=0)
    chosen = np.flatnonzero(draws)
    return chosen, draws[chosen].astype(np.float32)
