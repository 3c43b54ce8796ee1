"""Finding the rows of a table that are no events, and refusing them or setting them aside."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from cotrace._utils.arrays import Flags, Ints
from cotrace._utils.errors import InputError, OptionsNeeded, Tally, counted, spell
from cotrace._utils.text import unused
from cotrace.io.tabular.fields import as_text
from cotrace.io.tabular.layout import Layout
from cotrace.io.tabular.table import Table, is_blank, rows_where

_ROUNDED_ID = r"^[1-9]([.,]\d{1,6})?[Ee]\+0?[1-9]\d$"
_SHOWN = 5
"""The short rows whose numbers a notice gives, which keeps it to one line."""
_DATE_LIKE = r"\d.*\d\d"


class _Fault(NamedTuple):
    """What is wrong with a row, worded to follow the row's name, and what to do about it."""

    problem: str
    remedy: str = "complete the row or delete it"


def screened(table: Table, layout: Layout) -> tuple[Table, pl.DataFrame | None]:
    """The table's good rows, and the bad ones with their places and problems, if there are any.

    Unless the layout says to skip bad rows, the first one raises.
    """
    if layout.is_screened:
        return table, None
    faults: dict[int, _Fault] = {}
    for found, fault in _faults(table, layout):
        faults |= {row: fault for row in found.tolist() if row not in faults}
    bad = np.array(sorted(faults), np.int64)
    rows, widths = table.ragged_rows()
    short = np.setdiff1d(rows[widths < table.frame.width], bad)
    if len(short):
        places = ", ".join(map(table.place, short[:_SHOWN]))
        more = f" and {len(short) - _SHOWN:,} more" if len(short) > _SHOWN else ""
        kept = f"kept {counted(len(short), 'row')} with fewer values than the header"
        table = table.noting(f"{kept}: {places}{more}")
    if not faults:
        return table, None
    is_most = 2 * len(bad) > table.frame.height  # as under merged cells, where skipping is no cure
    if len(bad) == table.frame.height or (is_most and not layout.skip_bad_rows):
        raise InputError(_described(table, *next(iter(faults.items()))))
    if not layout.skip_bad_rows:
        raise OptionsNeeded(
            f"{_described(table, *next(iter(faults.items())))}. Or set such rows aside with "
            f"{spell('skip_bad_rows')}: this table has {len(bad):,}",
            {"skip_bad_rows": True},
        )
    notes = {"place": list(map(table.place, bad)), "problem": [faults[row].problem for row in bad]}
    skipped = pl.DataFrame([table.unguarded(as_text(cells)) for cells in table.frame[bad]])
    skipped = skipped.hstack([pl.Series(unused(n, skipped.schema), v) for n, v in notes.items()])
    notice = Tally("skipped {} that cannot be events", len(bad), "row")
    return table.without(bad).noting(notice), skipped


def check_rounding(table: Table, layout: Layout, codes: Ints, ids: pl.Series) -> None:
    """Refuse a column whose `ids` a spreadsheet has cut to a few digits, which merges cases."""
    rounded = ids.str.contains(_ROUNDED_ID).arg_true()
    if len(rounded):
        row = int(np.argmax(codes == rounded[0]))
        raise InputError(
            f"{table.place(row)} has the case id {ids[rounded[0]]!r}: a spreadsheet has rounded "
            f"the long ids in {layout.case!r}, so that different cases look alike; export the log "
            "again with that column as text"
        )


def _described(table: Table, row: int, fault: _Fault) -> str:
    cells = (as_text(cells)[0] or "" for cells in table.frame[row : row + 1, :3])
    start = ", ".join(cell[:30] for cell in cells if cell.strip())
    return f"{table.place(row)} {fault.problem} (it starts {start!r}); {fault.remedy}"


def _faults(table: Table, layout: Layout) -> Iterator[tuple[Ints, _Fault]]:
    """Each kind of fault, with the rows that have it."""
    frame, width = table.frame, table.frame.width
    first, last = np.array([0]), np.array([frame.height - 1])
    roles = frame[:1, list({layout.case, layout.activity, *layout.dated})]
    if layout.time and not any(as_text(cells).str.contains(r"[\pL\pN]")[0] for cells in roles):
        yield first, _Fault("is a rule or a row of units, not an event", "delete it")
    others = [frame[layout.activity], *frame.drop(layout.case)]
    yield rows_where(others, pl.Series.is_null), _Fault("has neither an activity nor a time")
    if _ends_in_totals(frame, layout):
        yield last, _Fault("has no time, and looks like a line of totals")

    rows, widths = table.ragged_rows()
    remedy = "put quotes around a value that holds the separator, or complete the header"
    yield rows[widths > width], _Fault(f"has more values than the header's {width}", remedy)
    if (are_short := widths < width).any():
        cut = _cut(table, layout, rows[are_short], widths[are_short])
        remedy = "complete it if it is cut short, or put quotes around a value with a line break"
        yield cut, _Fault(f"has fewer values than the header's {width}", remedy)
    ending = frame[:, -1]
    if table.dialect and ending.name in layout.dated and _ends_within_time(ending, table.ends_open):
        yield last, _Fault("ends the file within its time")
    if table.ends_open and ending.name == layout.activity and _ends_within_name(ending):
        yield last, _Fault("ends the file within its activity")

    ids = frame[layout.case]
    if ids.dtype.is_float():
        ids = ids.fill_nan(None)
    nameless = is_blank(ids if ids.dtype.is_numeric() else as_text(ids)).arg_true().to_numpy()
    yield nameless, _Fault(f"has no case id in the column {layout.case!r}")


def _ends_in_totals(frame: pl.DataFrame, layout: Layout) -> bool:
    """Whether the last row is a case by itself with no time, and a count or no activity."""
    if not all(frame[name][-1:].has_nulls() for name in layout.dated):
        return False
    first, last = as_text(frame[layout.activity][[0, -1]])
    is_count = layout.time and not (first or "").isdigit() and any(map(str.isdigit, last or ""))
    if last is not None and not is_count:
        return False
    unique = [layout.case] if last is None else [layout.case, layout.activity]
    columns = (as_text(frame[name]) for name in unique)
    return all(cells.eq_missing(cells[-1]).sum() == 1 for cells in columns)


def _cut(table: Table, layout: Layout, rows: Ints, widths: Ints) -> Ints:
    """Those of the short `rows` in which the case, the activity or a time is lost or in doubt.

    Many tools leave out the empty values at a row's end, so a short row alone is no fault.
    """
    frame = table.frame
    place = frame.get_column_index
    named = max(place(layout.case), place(layout.activity)) + 1
    enough = max([named, *(place(name) + 1 for name in layout.dated)])
    lacking = rows[(widths < enough) & (widths != named)]

    # A row that ends with its activity or its time is whole if other rows are like it.
    ending = rows[(widths == named) & ((named < enough) | (rows == frame.height - 1))]
    stumps = [ending[_unlike_the_rest(frame[layout.activity], ending)]]
    bare = rows[widths == named]
    is_new = [_unlike_the_rest(frame[name], bare) for name in (layout.case, layout.activity)]
    stumps.append(bare[is_new[0] & is_new[1]])
    if named < enough:
        ending = rows[widths == enough]
        stumps.append(ending[_unlike_the_rest(frame[:, enough - 1].str.len_bytes(), ending)])

    # A line break in a value without quotes makes two rows that share that value.
    completes = (np.diff(rows) == 1) & (widths[:-1] + widths[1:] - 1 == frame.width)
    halves = rows[1:][completes]
    if layout.time:
        times = frame[layout.time.columns[0]].gather(halves)
        strange = ~times.str.contains(_DATE_LIKE).fill_null(False).to_numpy()
    else:
        strange = _unlike_the_rest(frame[layout.case], halves)
    return np.unique(np.concatenate([lacking, *stumps, halves[strange]]))


def _unlike_the_rest(values: pl.Series, rows: Ints) -> Flags:
    """For each of `rows`, whether no other row has its value. Most of a table is never unlike."""
    if 2 * len(rows) > len(values):
        return np.zeros(len(rows), bool)
    others = np.ones(len(values), bool)
    others[rows] = False
    known = values.filter(others).unique()
    return ~values.gather(rows).is_in(known.implode()).fill_null(False).to_numpy()


def _ends_within_time(times: pl.Series, ends_open: bool) -> bool:
    """Whether the last time is shorter than all others, and ends the file or within a number."""
    lengths = times.str.len_bytes()
    others = lengths[:-1].drop_nulls().unique()
    if len(times) < 3 or len(others) != 1 or not 0 < (lengths[-1] or 0) < others[0]:
        return False
    usual, last = times.drop_nulls()[[0, -1]].str.replace_all(r"\d", "0")
    return ends_open or (not last.isdigit() and usual.startswith(last + "0"))


def _ends_within_name(names: pl.Series) -> bool:
    """Whether the last name is new, and the beginning of an earlier one."""
    others, last = names[:-1], names[-1]
    return bool(last and not (others == last).any() and others.str.starts_with(last).any())
