"""The test by which a table's contents show its case, activity and time.

A process has a direction: within a case, `B` follows `A` far more often than `A` follows `B`. With
a wrong column as the case, the activity or the time, both orders are about equally common.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from cotrace._utils.arrays import Floats, Ints, Times
from cotrace.io.tabular import timestamps
from cotrace.io.tabular.table import Table

ROWS = 30_000
"""The first rows, on which the tests are made. More would only make a refusal slower."""
_FALSE_ALARMS = 0.01
"""How often a table without any direction may pass the test."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """Columns that hold no dates: a code for each row, -1 if blank, into their distinct values."""

    group: tuple[str, ...]
    codes: Ints
    values: pl.Series

    @classmethod
    def of(cls, table: Table, *group: str) -> "Candidate":
        """The column of this name, or several that make up an id."""
        return cls(group, *table.coded_together(group))

    @property
    def name(self) -> str:
        """The columns' names."""
        return " + ".join(self.group)

    def share(self, pattern: str) -> float:
        """The share of distinct values that match a regular expression."""
        return float(self.values.str.contains(pattern).to_numpy().mean())

    def joint(self, other: "Candidate") -> Ints:
        """A code for each row's pair of values in this column and another."""
        pairs = (self.codes + 1).astype(np.int64) * (len(other.values) + 1) + other.codes
        return np.unique(pairs, return_inverse=True)[1]

    def spread(self, order: Times | None) -> float:
        """The share of the log that lies between the first and the last row with a row's value."""
        ranks = np.arange(len(self.codes))
        codes = (self.codes if order is None else self.codes[np.argsort(order, kind="stable")]) + 1
        first, last = np.zeros((2, len(self.values) + 1))
        first[codes[::-1]], last[codes] = ranks[::-1], ranks
        return float((last - first)[codes].mean() / len(codes))

    def determines(self, other: "Candidate") -> bool:
        """Whether rows with one value here all have one value in the `other` column."""
        return int(self.joint(other).max()) == int(self.joint(self).max())


@dataclass(frozen=True, eq=False)
class Steps:
    """The pairs of rows that follow each other within a case."""

    before: Ints
    after: Ints

    @classmethod
    def of(cls, cases: Ints, order: Times | Floats | None) -> "Steps":
        """The steps when each case's rows are sorted by `order`, or left as they are."""
        rows = np.lexsort([cases] if order is None else [order, cases])
        inner = np.flatnonzero((np.diff(cases[rows]) == 0) & (cases[rows[1:]] >= 0))
        return cls(rows[inner], rows[inner + 1])

    def direction(self, column: Candidate) -> float:
        """The evidence that a column's values follow each other one way round; 0 for none.

        For each two values, a chance of `A` before `B` that is uniform on [0, 1] is compared with
        a chance of one half. This is the sum of the logarithms of those Bayes factors.
        """
        from scipy.special import betaln

        first, second = column.codes[self.before], column.codes[self.after]
        changes = (first != second) & (first >= 0) & (second >= 0)
        first, second = first[changes].astype(np.int64), second[changes].astype(np.int64)
        pairs = np.minimum(first, second) * len(column.values) + np.maximum(first, second)
        _, pair, both = np.unique(pairs, return_inverse=True, return_counts=True)
        rising = np.bincount(pair, first < second, len(both))
        return max(float((betaln(rising + 1, both - rising + 1) + both * np.log(2)).sum()), 0)


def needed(tests: int) -> float:
    """The evidence that the best of so many tests must have."""
    return float(np.log(max(tests, 1) / _FALSE_ALARMS))


def times_in(table: Table, group: tuple[str, ...]) -> Times | None:
    """Each row's time in any format that fits, which is enough to put the rows in order."""
    return next(iter(timestamps.readings(table.frame, group).values()), None)
