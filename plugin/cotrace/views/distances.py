"""A view: the distinct points that the cases take, and the distances between them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from scipy import sparse

from cotrace._utils.arrays import Floats, Ints
from cotrace.views.features import Features, Scale, distinct_rows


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


_DENSE_SHARE = 0.05
"""A feature that more cases than this have is multiplied densely, the others sparsely.

Higher, the sparse products grow slow; lower, the dense ones multiply mostly zeros.
"""

_NARROW = 8
"""Up to this many features, points can lie so close together that they need float64."""


@dataclass(frozen=True, eq=False)
class Vectors:
    """Points whose `common` features are dense and whose `rare` ones are sparse, or None.

    `norms` are squared lengths. With `cosine` they are all 1, and distances are ‖a - b‖² / 2.
    """

    common: Floats
    rare: Any
    norms: Floats
    cosine: bool

    def __len__(self) -> int:
        return len(self.norms)

    def take(self, rows: Ints) -> "Vectors":
        """These points."""
        rare = None if self.rare is None else self.rare[rows]
        return Vectors(self.common[rows], rare, self.norms[rows], self.cosine)

    def distances(self, others: "Vectors") -> Floats:
        """All distances from these points to the others, by ‖a‖² + ‖b‖² - 2ab."""
        squares = self._left @ others._right.T
        if self.rare is not None:
            squares += (self.rare @ others._rare_right).toarray()
        squares = np.abs(squares, out=squares).astype(np.float32, copy=False)
        return np.multiply(squares, 0.5, out=squares) if self.cosine else np.sqrt(squares, squares)

    @cached_property
    def _left(self) -> Floats:
        return np.column_stack([self.common, self.norms, np.ones_like(self.norms)])

    @cached_property
    def _right(self) -> Floats:
        return np.column_stack([-2 * self.common, np.ones_like(self.norms), self.norms])

    @cached_property
    def _rare_right(self) -> Any:
        return (-2 * self.rare).T.tocsr()


def vector_view(name: str, features: Features, scale: Scale, *, cosine: bool = False) -> View:
    """The view of these features, each scaled by `scale`."""
    rows, index = distinct_rows(scale.select(features))
    low, high, present = (part[scale.varying] for part in (scale.low, scale.high, scale.present))
    span = high - low
    dense = (present > _DENSE_SHARE * scale.cases) | (low != 0) | (len(span) <= _NARROW)
    kind = np.float64 if len(span) <= _NARROW else np.float32
    common = rows[:, dense].astype(kind).toarray()
    common -= low[dense].astype(kind)
    common /= span[dense].astype(kind)
    rare = (rows[:, ~dense] @ sparse.diags_array(1 / span[~dense])).astype(kind)
    norms = np.einsum("ij,ij->i", common, common) + rare.power(2).sum(axis=1)
    if cosine:
        blank = norms == 0
        factors = (np.where(blank, 1, norms) ** -0.5).astype(kind)
        # A point without features gets an axis of its own, at right angles to all others.
        common = np.column_stack([common * factors[:, None], blank.astype(kind)])
        rare, norms = sparse.diags_array(factors) @ rare, np.ones_like(norms)
    return View(name, Vectors(common, None if dense.all() else rare.tocsr(), norms, cosine), index)
