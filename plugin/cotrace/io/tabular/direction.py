"""The test by which a table's contents show its case, activity and time.

A process has a direction: within a case, `B` follows `A` far more often than `A` follows `B`. With
a wrong column as the case, the activity or the time, both orders are about equally common.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import polars as pl

from cotrace._utils.arrays import Floats, Ints, Times
from cotrace.io.tabular import timestamps
from cotrace.io.tabular.fields import as_text
from cotrace.io.tabular.table import Table

T = TypeVar("T")

ROWS = 30_000
"""The first rows, on which the tests are made. More would only make a refusal slower."""
RIVAL = 0.5
"""The share of the best evidence from which another column is a rival. With more, a wrong column
that wins narrowly is proposed; with less, the user is asked where the answer is plain."""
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
    def of(cls, cases: Ints, *keys: Times | Floats | None) -> "Steps":
        """The steps when each case's rows are sorted by the `keys`; None is no key."""
        rows = np.lexsort([key for key in (*reversed(keys), cases) if key is not None])
        inner = np.flatnonzero((np.diff(cases[rows]) == 0) & (cases[rows[1:]] >= 0))
        return cls(rows[inner], rows[inner + 1])

    def direction(self, column: Candidate) -> float:
        """The evidence that a column's values follow each other one way round; 0 for none.

        For each two values, a chance of `A` before `B` that is uniform on [0, 1] is compared with
        a chance of one half. This is the sum of the logarithms of those Bayes factors.
        """
        first, second = column.codes[self.before], column.codes[self.after]
        changes = (first != second) & (first >= 0) & (second >= 0)
        first, second = first[changes].astype(np.int64), second[changes].astype(np.int64)
        pairs = np.minimum(first, second) * len(column.values) + np.maximum(first, second)
        _, pair, both = np.unique(pairs, return_inverse=True, return_counts=True)
        rising = np.bincount(pair[first < second], minlength=len(both))
        log_factorial = np.log(np.arange(len(pairs) + 2).clip(1)).cumsum()
        uniform = log_factorial[rising] + log_factorial[both - rising] - log_factorial[both + 1]
        return max(float((uniform + both * np.log(2)).sum()), 0)


def needed(tests: int) -> float:
    """The evidence that the best of so many tests must have."""
    return float(np.log(max(tests, 1) / _FALSE_ALARMS))


def times_in(table: Table, group: tuple[str, ...]) -> Times | None:
    """Each row's time in any format that fits, which is enough to put the rows in order."""
    return next(iter(timestamps.readings(table.frame, group).values()), None)


def contenders(evidence: Mapping[T, float], least: float) -> list[T]:
    """The best and its rivals, the best first; none unless the best has the `least` evidence."""
    best = max(evidence.values(), default=0)
    ranked = sorted(evidence, key=evidence.__getitem__, reverse=True)
    return [key for key in ranked if best >= least and evidence[key] >= RIVAL * best]


def numeric(table: Table, columns: Sequence[str], kind: type[pl.DataType]) -> dict[str, Floats]:
    """Those of the columns that have a number of this kind in every row that is not blank."""
    found = {}
    for cells in map(table.frame.get_column, columns):
        is_plain = cells.dtype == pl.String or cells.dtype.is_numeric()
        if is_plain and re.match(r"\s*-?\d", str(cells[0])):
            text = as_text(cells).str.strip_chars().str.replace(",", ".", literal=True)
            numbers = text.cast(kind, strict=False)
            if numbers.count() == cells.count():
                found[cells.name] = numbers.to_numpy()
    return found
