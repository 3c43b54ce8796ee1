"""A few rows of a table from which the same layout is inferred as from all.

The sample of several tables' samples is that of the tables together. So the roles and the
format of the dates are inferred once, by the ordinary code, and never differ between files.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from cotrace._utils.arrays import Ints
from cotrace.io.tabular import timestamps
from cotrace.io.tabular.joined import Joined, join
from cotrace.values.times import readings

_FIRST = 1000
"""The layout depends on at most this many of a column's first values."""


def schema_sample(*tables: Joined) -> Joined:
    """The rows of these tables, taken together, that the layout can depend on."""
    table = join(tables)
    found = [rows for cells in table.frame for rows in (*_first(cells), *_on_dates(cells))]
    rows = np.unique(np.concatenate(found).astype(np.int64))
    return replace(table, frame=table.frame[rows], numbers=table.numbers[rows])


def fractions(cells: pl.Series) -> Ints:
    """The rows of a column of floats that `Table.coded` does not take for whole numbers."""
    return ((cells % 1 != 0) | (cells.abs() >= 2**53)).arg_true().to_numpy()


def _first(cells: pl.Series) -> Iterator[Ints]:
    """A column's first values, its first fraction, and the first that is no mark of a gap."""
    rows = cells.is_not_null().arg_true().head(_FIRST)
    yield rows.to_numpy()
    if cells.dtype.is_float():
        yield fractions(cells)[:1]
    if cells.dtype == pl.String and not timestamps.present(cells.gather(rows)).count():
        yield timestamps.present(cells).is_not_null().arg_true().head(1).to_numpy()


def _on_dates(cells: pl.Series) -> Iterator[Ints]:
    """Where dates could be in several formats: the rows that speak against one, or between two."""
    if cells.dtype != pl.String or not timestamps.holds_dates(cells):
        return
    found = readings(timestamps.stamps(cells))
    for dates in found if len(found) > 1 else ():
        yield np.flatnonzero(dates.unread)[:1]
        known = np.flatnonzero(~np.isnat(dates.times))
        times = dates.times[known]
        yield known[[times.argmin(), times.argmax()]] if len(known) else known
    for one, other in combinations((dates.times for dates in found), 2):
        yield np.flatnonzero((one != other) & ~np.isnat(one) & ~np.isnat(other))[:1]
