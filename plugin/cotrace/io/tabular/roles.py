"""What a table's contents show beside its names: the lifecycle, a counter, and what is no log."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cotrace._utils.errors import OptionsNeeded, listing
from cotrace.io.options import ReadOptions
from cotrace.io.packing import object_centric
from cotrace.io.tabular import names, timestamps
from cotrace.io.tabular.direction import ROWS, Steps, needed, numeric, times_in
from cotrace.io.tabular.fields import as_text
from cotrace.io.tabular.table import Table
from cotrace.log.lifecycle import PREPARING, STANDARD, meaning

_LIST = r"""^[\[{]\s*(['"].*['"]|\d+(,\s*\d+)+)?\s*[\]}]$"""
_COUNTING = 0.95
"""The share of steps at which a counter rises. Parallel work makes it fall at a few."""
_ROWS_COMPARED = 200
"""The rows below a header that it is compared with: enough for a case's id to come again."""


def lifecycle(table: Table, names: Sequence[str]) -> str | None:
    """The first of these columns that holds only transitions, with starts and ends among them."""
    for cells in map(table.frame.get_column, names):
        is_text = cells.dtype in (pl.String, pl.Categorical, pl.Enum)
        if is_text and meaning(cells[0] or "") in STANDARD:
            words = set(map(meaning, cells.drop_nulls().unique()))
            if "complete" in words and words & {"start", *PREPARING} and words <= set(STANDARD):
                return cells.name
    return None


def counter(
    table: Table, case: tuple[str, ...], groups: Sequence[tuple[str, ...]], free: Sequence[str]
) -> str | None:
    """A column of whole numbers that rises with time in each case, and reorders rows that tie.

    `groups` are the columns of the time and then, if there is one, of the start.
    """
    table = table.head(ROWS)
    dated = {name for group in groups for name in group}
    columns = numeric(table, [name for name in free if name not in dated], pl.Int64)
    orders = [times_in(table, group) for group in groups if columns]
    if not orders or orders[0] is None:
        return None
    cases, ends = table.coded_together(case)[0], orders[0]
    steps = Steps.of(cases, ends)
    tied = ends[steps.before] == ends[steps.after]
    for name, numbers in columns.items():
        if not (numbers[steps.before] > numbers[steps.after])[tied].any():
            continue
        for order in (times for times in orders if times is not None):
            by_time = Steps.of(cases, order)
            changes = numbers[by_time.after] - numbers[by_time.before]
            later = (order[by_time.after] > order[by_time.before]) & ~np.isnan(changes)
            rises = np.count_nonzero(changes[later] > 0)
            if rises >= _COUNTING * later.sum() and rises * np.log(2) > needed(1):
                return name
    return None


def check_kind(table: Table, options: ReadOptions) -> None:
    """Refuse a table of an object-centric log, and one whose first row is an event."""
    _check_not_object_centric(table, options)
    from_file = table.dialect is not None or table.load_typed is not None
    if from_file and options.header and _header_is_event(table):
        raise OptionsNeeded(
            f"there seems to be no header, as the first row ({listing(table.header, limit=4)}) is "
            "like those below it; the columns are then called 'column 1', 'column 2' and so on",
            {"header": False},
        )


def _check_not_object_centric(table: Table, options: ReadOptions) -> None:
    """Refuse OCEL's columns of objects in place of a case, or a case column of lists of ids."""
    columns = table.frame.columns
    if options.case_column:
        suspects = [name for name in columns if name in options.case_column]
    else:
        suspects = names.recognised("case", columns)
        suspects = suspects or [name for name in columns if name.startswith("ocel:type:")]
    for name in suspects:
        values = as_text(table.frame[name].drop_nulls().head(_ROWS_COMPARED))
        if values.str.contains(_LIST).all() and len(values):
            raise object_centric(f"{name!r} holds lists of ids, such as {values[0][:40]}")


def _header_is_event(table: Table) -> bool:
    """Whether a cell of the header is a date above dates, or two recur in their columns."""
    if names.likeness(table.header, ReadOptions()) >= 2:
        return False
    recurring = []
    for title, cells in zip(table.header[:50], table.frame.head(_ROWS_COMPARED), strict=False):
        if any(map(str.isdigit, title)) and timestamps.holds_dates(pl.Series([title])):
            if timestamps.holds_dates(cells):
                return True
        elif title.strip() and (cells == title).any():
            recurring.append(title)
    return len(recurring) >= 2 and not all(map(str.isdigit, recurring))
