"""Where the traits of a sequence of cases change, by circular binary segmentation.

A stretch of cases is counted in blocks. Each window of blocks is compared with the rest of the
stretch, trait by trait, among the cases that have the trait's parent. The strongest window gives a
cut, and both sides are searched again (Olshen et al., Biostatistics 5(4), 2004). A short window is
one of many, so it needs more evidence than a long one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy import sparse

from cotrace._utils.arrays import Floats, Ints
from cotrace._utils.progress import Progress
from cotrace.timeline.periods import matters
from cotrace.traits.evidence import evidence, needed

LEAST_CASES = 10
"""The shortest version. Fewer unusual cases in a row are a batch, and no way of working."""
_BLOCKS = 64
"""More blocks find shorter versions of a slight change, in proportionally more time."""
_JUMPS = 20
"""So many of a trait's jumps from block to block may be changes. What does so oftener is a rhythm,
such as the week's, or noise."""
_CLASSES = (-2, -1e-6, 1e-6, 2)
"""The bounds, as log-odds, between cases that are surely old, rather old, neither, and so on."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Table:
    """Cases in order, with their traits.

    Attributes
    ----------
    matrix, rows
        A sparse matrix of ones whose last column is full, and each case's row in it.
    parents
        For each column, the one that a case needs to have it; -1 is the full one.
    places
        The positions at which a cut may lie, with both ends: not between cases that start together.
    least
        The fewest cases of a version.
    """

    matrix: Any
    rows: Ints
    parents: Ints
    places: Ints
    least: int = LEAST_CASES

    @classmethod
    def of(cls, matrix: Any, rows: Ints, parents: Ints, starts: Floats) -> "Table":
        """The table of cases that start at these times."""
        full = sparse.csr_array(np.ones((matrix.shape[0], 1)))
        return cls(
            matrix=sparse.hstack([matrix, full], format="csr", dtype=float),
            rows=rows,
            parents=np.append(parents, -1),
            places=np.append(np.flatnonzero(np.diff(starts, prepend=-np.inf)), len(starts)),
        )

    def counts(self, bounds: Sequence[int] | Ints, weights: Floats | None = None) -> Floats:
        """For each block between two bounds, its number of cases with each trait."""
        rows = self.rows[bounds[0] : bounds[-1]]
        shape = len(bounds) - 1, self.matrix.shape[0]
        if shape[0] * shape[1] <= 4 * len(rows):  # few rows, as in a large log: count those first
            cells = np.repeat(np.arange(shape[0]) * shape[1], np.diff(bounds)) + rows
            by_row = np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)
            return np.asarray(self._columns @ by_row.T).T
        entries = np.ones(len(rows)) if weights is None else weights
        blocks = sparse.csr_array((entries, rows, np.subtract(bounds, bounds[0])), shape)
        counts: Floats = (blocks @ self.matrix).toarray()
        return counts

    @cached_property
    def _columns(self) -> Any:
        return self.matrix.T.tocsr()

    @cached_property
    def dispersion(self) -> Floats:
        """By what factor each trait varies more from block to block than among independent cases.

        Cases come in batches and wait in the same queues. Dividing the evidence by this factor, as
        in quasi-likelihood, keeps that from counting as change. It is the mean of Pearson's χ²
        between neighbouring blocks, with the largest capped, for long blocks or for short ones.
        """
        factors = np.ones(len(self.parents))
        for blocks in (_BLOCKS, 4 * _BLOCKS):
            having = self.counts(self.grid(0, self.places[-1], blocks))
            if len(having) <= _JUMPS + 1:
                continue
            able = having[:, self.parents]
            with_it, both = having[:-1] + having[1:], able[:-1] + able[1:]
            variances = with_it * (both - with_it) * able[:-1] * able[1:]
            differences = having[:-1] * able[1:] - having[1:] * able[:-1]
            jumps = (both - 1) * differences**2 / np.maximum(variances, 1)
            capped = np.minimum(jumps, np.partition(jumps, -_JUMPS, axis=0)[-_JUMPS])
            varying = np.maximum(np.count_nonzero(variances, axis=0), 1)
            factors = np.maximum(factors, capped.sum(axis=0) / varying)
        return factors

    def grid(self, first: int, stop: int, blocks: int) -> Ints:
        """The bounds of at most so many blocks of about one size."""
        blocks = max(min(blocks, (stop - first) // 3), 1)
        return np.unique(self.nearest(np.linspace(first, stop, blocks + 1).round()))

    def nearest(self, positions: Any) -> Ints:
        """The first places at or after these positions."""
        return self.places[np.searchsorted(self.places, positions)]

    def within(self, first: int, stop: int) -> Ints:
        """The places that leave a version on both sides of them in a stretch."""
        lowest, beyond = np.searchsorted(self.places, [first + self.least, stop - self.least + 1])
        return self.places[lowest:beyond]


class Stretch:
    """The cases from `first` to before `stop`, counted in blocks, one of which ends at `cut`."""

    def __init__(self, table: Table, first: int, stop: int, cut: int | None = None) -> None:
        self.table, self.first, self.stop = table, first, stop
        self.bounds = np.union1d(table.grid(first, stop, _BLOCKS), [stop if cut is None else cut])
        counts = table.counts(self.bounds)
        total = counts.sum(axis=0)
        rarer = np.minimum(total, total[table.parents] - total)
        self.columns = np.flatnonzero(rarer >= LEAST_CASES / 2)
        having, able = counts[:, self.columns], counts[:, table.parents[self.columns]]
        # Traits that go together are one test, and are known by having the same counts.
        self.tests = len(np.unique(np.sqrt(np.arange(len(counts)) + np.pi) @ having))
        self.dispersion = table.dispersion[self.columns]
        self.having, self.able = (np.vstack([0 * c[:1], c.cumsum(axis=0)]) for c in (having, able))

    def margins(self, firsts: Ints, stops: Ints) -> Floats:
        """For each window of blocks and each of the `columns`, any evidence beyond that needed."""
        having, able = (totals[stops] - totals[firsts] for totals in (self.having, self.able))
        total, all_able = self.having[-1], self.able[-1]
        cases, inside = self.stop - self.first, self.bounds[stops] - self.bounds[firsts]
        shorter = np.minimum(inside, cases - inside)
        # A test for each window of this length that fits in, and for an inner one at each length.
        windows = 2 * cases / np.maximum(shorter, 1) * np.where(firsts > 0, np.log2(_BLOCKS), 1)
        needs = np.where(shorter < self.table.least, np.inf, needed(self.tests) + np.log(windows))
        # Pearson's χ² is no less than the evidence, and spares most of its logarithms.
        variances = able * (all_able - able) * (total * (all_able - total) / all_able)
        pearson = (having * all_able - able * total) ** 2 / np.maximum(variances, 1e-9)
        tried = window, column = np.nonzero(pearson > needs[:, None] * self.dispersion)
        sides = having[tried], total[column] - having[tried]
        strength = evidence(sides, (able[tried], all_able[column] - able[tried]))
        is_told = matters(sides[0] / inside[window], sides[1] / (cases - inside[window]))
        margins = np.zeros(having.shape)
        margins[tried] = (strength / self.dispersion[column] - needs[window]) * is_told
        return margins

    def at(self, cut: int) -> Floats:
        """The `margins` of a cut at the end of a block."""
        return self.margins(np.zeros(1, int), np.searchsorted(self.bounds, [cut]))[0]

    def strongest(self) -> int | None:
        """A cut at one end of the window with the greatest margin, if any is beyond chance."""
        firsts, stops = _windows(len(self.bounds) - 1)
        margins = self.margins(firsts, stops)
        if margins.max(initial=0) <= 0:
            return None
        window = int(margins.max(axis=1).argmax())
        first, stop = self.bounds[firsts[window]], self.bounds[stops[window]]
        cut, stop = (stop, self.stop) if first == self.first else (first, stop)
        return placed(self.table, self.first, cut, stop, self.columns[margins[window] > 0])


@cache
def _windows(blocks: int) -> tuple[Ints, Ints]:
    """Every beginning of the blocks, and inner windows that overlap by three quarters."""
    windows = [(0, stop) for stop in range(1, blocks)]
    for length in np.unique(np.geomspace(1, max(blocks * 2 / 3, 1), 10).round().astype(int)):
        windows += [(at, at + length) for at in range(1, blocks - length, max(length // 4, 1))]
    firsts, stops = np.array(windows, int).reshape(-1, 2).T
    return firsts, stops


def likeness(table: Table, first: int, cut: int, stop: int, columns: Ints) -> Ints:
    """For each case of a stretch, a class from 0 for those like the cases before the cut, to 4.

    The classes are ranges of a naive Bayes classifier's log-odds, which takes these traits.
    """
    counts = table.counts([first, cut, stop])
    parents = table.parents[columns]
    shares = (counts[:, columns] + 0.5) / (counts[:, parents] + 1)
    [present], [absent] = np.diff(np.log(shares), axis=0), np.diff(np.log1p(-shares), axis=0)
    weights = np.zeros(counts.shape[1])
    weights[columns] = present - absent
    np.add.at(weights, parents, absent)
    return np.digitize(table.matrix @ weights, _CLASSES)[table.rows[first:stop]]


def placed(table: Table, first: int, cut: int, stop: int, columns: Ints) -> int:
    """The likeliest place for a cut that is about right, to the case."""
    classes = likeness(table, first, cut, stop, columns)
    sides = np.split(classes, [cut - first])
    old, new = (np.bincount(side, minlength=len(_CLASSES) + 1) + 0.1 for side in sides)
    gains = np.cumsum(np.log(old / old.sum() / (new / new.sum()))[classes])
    places = table.within(first, stop)
    return int(places[gains[places - first - 1].argmax()] if len(places) else cut)


def telling(table: Table, first: int, cut: int, stop: int) -> Ints:
    """The columns of the traits that differ beyond chance between the two sides of a cut."""
    stretch = Stretch(table, first, stop, cut)
    return stretch.columns[stretch.at(cut) > 0]


def find_cuts(table: Table, first: int, stop: int, progress: Progress) -> list[int]:
    """The bounds of the steady stretches from `first` to `stop`, with those two."""
    bounds, stretches, settled = [first, stop], [(first, stop)], 0
    while stretches:
        progress("finding changes", settled / max(stop - first, 1))
        left, right = stretches.pop()
        cut = Stretch(table, left, right).strongest() if right - left >= 2 * table.least else None
        if cut is None:
            settled += right - left
        else:
            bounds.append(cut)
            stretches += [(left, cut), (cut, right)]
    return _reviewed(table, sorted(bounds), progress)


def _reviewed(table: Table, bounds: list[int], progress: Progress) -> list[int]:
    """Move each cut to its best place between its neighbours, or drop it if they do not differ."""
    place = 1
    while place < len(bounds) - 1:
        progress("placing changes", place / len(bounds))
        first, cut, stop = bounds[place - 1 : place + 2]
        columns = telling(table, first, cut, stop)
        if len(columns):
            bounds[place] = placed(table, first, cut, stop, columns)
            place += 1
        else:
            del bounds[place]
            place = max(place - 1, 1)
    return bounds
