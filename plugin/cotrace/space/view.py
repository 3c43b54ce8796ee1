"""A view: the distinct points that the cases take, and each case's point."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from cotrace.arrays import Floats, Ints


class Points(Protocol):
    """Anything with distances: feature vectors, or sequences under edit distance."""

    def __len__(self) -> int: ...

    def take(self, rows: Ints) -> Self:
        """These points."""

    def distances(self, others: Self) -> Floats:
        """A new float32 matrix, with a row for each of these points and a column for each other."""


@dataclass(frozen=True, eq=False)
class View:
    """Case `i` lies at `points[index[i]]`. Every point is some case's."""

    name: str
    points: Points
    index: Ints

    def take(self, cases: Ints) -> "View":
        """The view of these cases, with distances unchanged."""
        used, index = np.unique(self.index[cases], return_inverse=True)
        return View(self.name, self.points.take(used), index)
