"""Finding the rows of a table that are no events, and refusing them or setting them aside."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cotrace._utils.arrays import Flags, Ints
from cotrace._utils.errors import InputError, OptionsNeeded, Tally, counted, spell
from cotrace._utils.text import unused
from cotrace.io.tabular.fields import as_text
from cotrace.io.tabular.layout import Layout
from cotrace.io.tabular.table import Table, is_blank

_ROUNDED_ID = r"^[1-9]([.,]\d{1,6})?[Ee]\+0?[1-9]\d$"
_SHOWN = 5
"""The short rows whose numbers a notice gives, which keeps it to one line."""
_DATE_LIKE = r"\d.*\d\d"


@dataclass(frozen=True, eq=False)
class _Fault:
    """Some rows with one `problem`, which is worded to follow a row's name."""

    rows: Ints
    problem: str
    remedy: str


def screened(table: Table, layout: Layout) -> tuple[Table, pl.DataFrame | None]:
    """The table's good rows, and the bad ones with their places and problems, if there are any.

    Unless the layout says to skip bad rows, the first one raises.
    """
    if layout.is_screened:
        return table, None
    faults = [fault for fault in _faults(table, layout) if len(fault.rows)]
    bad, first = np.unique(_joined([fault.rows for fault in faults]), return_index=True)
    rows, widths = table.ragged_rows()
    short = np.setdiff1d(rows[widths < table.frame.width], bad)
    if len(short):
        places = ", ".join(map(table.place, short[:_SHOWN]))
        more = f" and {len(short) - _SHOWN:,} more" if len(short) > _SHOWN else ""
        kept = f"kept {counted(len(short), 'row')} with fewer values than the header"
        table = table.noting(f"{kept}: {places}{more}")
    if not faults:
        return table, None
    if len(bad) == table.frame.height:
        raise InputError(_described(table, faults[0]))
    if not layout.skip_bad_rows:
        raise OptionsNeeded(
            f"{_described(table, faults[0])}. Or set such rows aside with "
            f"{spell('skip_bad_rows')}: this table has {len(bad):,}",
            {"skip_bad_rows": True},
        )
    problems = np.repeat([f.problem for f in faults], [len(f.rows) for f in faults])[first]
    notes = {"place": list(map(table.place, bad)), "problem": problems.tolist()}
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


def _described(table: Table, fault: _Fault) -> str:
    row = int(fault.rows[0])
    cells = (as_text(cells)[0] or "" for cells in table.frame[row : row + 1, :3])
    start = ", ".join(cell[:30] for cell in cells if cell.strip())
    return f"{table.place(row)} {fault.problem} (it starts {start!r}); {fault.remedy}"


def _joined(parts: Sequence[Ints]) -> Ints:
    return np.concatenate([np.zeros(0, np.int64), *parts])


def _faults(table: Table, layout: Layout) -> Iterator[_Fault]:
    width, delete = table.frame.width, "complete the row or delete it"
    yield _Fault(_rule(table, layout), "is a rule or a row of units, not an event", "delete it")
    yield _Fault(_bare(table, layout), "has neither an activity nor a time", delete)
    yield _Fault(_totals(table, layout), "has no time, and looks like a line of totals", delete)
    rows, widths = table.ragged_rows()
    yield _Fault(
        rows[widths > width],
        f"has more values than the header's {width}",
        "put quotes around a value that holds the separator, or complete the header",
    )
    yield _Fault(
        _cut(table, layout, rows[widths < width], widths[widths < width]),
        f"has fewer values than the header's {width}",
        "complete it if it is cut short, or put quotes around a value that holds a line break",
    )
    yield _Fault(_cut_time(table, layout), "ends the file within its time", delete)
    yield _Fault(_cut_activity(table, layout), "ends the file within its activity", delete)
    nameless = is_blank(_text_or_null(table.frame[layout.case])).arg_true().to_numpy()
    yield _Fault(nameless, f"has no case id in the column {layout.case!r}", delete)


def _text_or_null(cells: pl.Series) -> pl.Series:
    """A column in which every gap is null or blank text."""
    if cells.dtype.is_float():
        return cells.fill_nan(None)
    return cells if cells.dtype.is_numeric() else as_text(cells)


def _rule(table: Table, layout: Layout) -> Ints:
    """The first row, if it has no letter or digit where the case, activity and time belong."""
    columns = (layout.case, layout.activity, *layout.dated)
    text = "".join(as_text(table.frame[name][:1])[0] or "" for name in columns)
    is_rule = layout.time is not None and not any(map(str.isalnum, text))
    return np.flatnonzero([is_rule])


def _bare(table: Table, layout: Layout) -> Ints:
    """The rows with nothing but a case id."""
    frame = table.frame
    rows = frame[layout.activity].is_null().arg_true()
    for cells in frame:
        if len(rows) and cells.name != layout.case:
            rows = rows.filter(cells.gather(rows).is_null())
    return rows.to_numpy().astype(np.int64)


def _totals(table: Table, layout: Layout) -> Ints:
    """The last row, if it is a case by itself with no time, and a count or no activity."""
    frame, last = table.frame, table.frame.height - 1
    activity = as_text(frame[layout.activity][last:])[0]
    are_coded = (as_text(frame[layout.activity][:1])[0] or "").isdigit()
    is_count = layout.time is not None and not are_coded and any(map(str.isdigit, activity or ""))
    if not all(frame[name][last:].has_nulls() for name in layout.dated):
        return np.zeros(0, np.int64)
    unique = [layout.case] if activity is None else [layout.case, layout.activity]
    columns = (as_text(frame[name]) for name in unique)
    is_totals = (activity is None or is_count) and all(
        cells.eq_missing(cells[last]).sum() == 1 for cells in columns
    )
    return np.array([last] if is_totals else [], np.int64)


def _cut(table: Table, layout: Layout, rows: Ints, widths: Ints) -> Ints:
    """Those of the short `rows` in which the case, the activity or a time is lost or in doubt.

    Many tools leave out the empty values at a row's end, so a short row alone is no fault.
    """
    if not len(rows):
        return rows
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
    return np.unique(_joined([lacking, *stumps, halves[strange]]))


def _unlike_the_rest(values: pl.Series, rows: Ints) -> Flags:
    """For each of `rows`, whether no other row has its value. Most of a table is never unlike."""
    if 2 * len(rows) > len(values):
        return np.zeros(len(rows), bool)
    others = np.ones(len(values), bool)
    others[rows] = False
    known = values.filter(others).unique()
    return ~values.gather(rows).is_in(known.implode()).fill_null(False).to_numpy()


def _cut_time(table: Table, layout: Layout) -> Ints:
    """The last row, if its time is shorter than all others and ends the file or within a number."""
    last = table.frame.columns[-1]
    if table.dialect is None or last not in layout.dated or table.frame.height < 3:
        return np.zeros(0, np.int64)
    lengths = table.frame[last].str.len_bytes()
    others = lengths[:-1].drop_nulls().unique()
    is_cut = len(others) == 1 and 0 < (lengths[-1] or 0) < others[0]
    if is_cut and not table.ends_open:
        shapes = table.frame[last].drop_nulls()[[0, -1]].str.replace_all(r"\d", "0")
        is_cut = not shapes[1].isdigit() and shapes[0].startswith(shapes[1] + "0")
    return np.array([table.frame.height - 1] if is_cut else [], np.int64)


def _cut_activity(table: Table, layout: Layout) -> Ints:
    """The last row of a file without a last line end, if it has only the start of an activity."""
    if not table.ends_open or table.frame.columns[-1] != layout.activity:
        return np.zeros(0, np.int64)
    others, last = table.frame[layout.activity][:-1], table.frame[layout.activity][-1]
    is_cut = last and not (others == last).any() and others.str.starts_with(last).any()
    return np.array([table.frame.height - 1] if is_cut else [], np.int64)
