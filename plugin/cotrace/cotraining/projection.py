"""Formula 2 without an n × n matrix.

Each row of C·Cᵀ sums to 1, so the formula can be applied to distances in place of similarities.
With Z the other views' one-hot labels side by side, and W the same with each column divided by its
sum and by the number of other views, a round turns D into (A·Zᵀ + Z·Aᵀ) / 2, where A = D·W.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cotrace.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Projected:
    """Co-trained distances, as their factors `a` = Aᵀ and `z` = Zᵀ, each of shape (K, points)."""

    a: Floats
    z: Floats

    @classmethod
    def of(cls, sums: Floats, others: Sequence[Ints], weights: Floats) -> "Projected":
        """The first round, from each point's total distance to the `others`' clusters."""
        z = one_hot(others)
        return cls(sums / (len(others) * (z @ weights))[:, None], z)

    def onto(self, others: Sequence[Ints], weights: Floats) -> "Projected":
        """The next round (Definition 4.3), in time linear in the number of points."""
        left, right = self._factors
        return Projected.of(((one_hot(others) * weights) @ left.T) @ right, others, weights)

    def block(self, rows: Ints, columns: Ints | None = None) -> Floats:
        """The distances from the points `rows` to `columns`, or to all."""
        left, right = self._factors
        return left[:, rows].T @ (right if columns is None else right.take(columns, axis=1))

    @cached_property
    def _factors(self) -> tuple[Floats, Floats]:
        return np.vstack([self.a, self.z]) / 2, np.vstack([self.z, self.a])


def one_hot(clusterings: Sequence[Ints]) -> Floats:
    """A row for each cluster of each clustering, marking its points."""
    rows = [labels == np.arange(labels.max() + 1)[:, None] for labels in clusterings]
    return np.vstack(rows, dtype=np.float32)
