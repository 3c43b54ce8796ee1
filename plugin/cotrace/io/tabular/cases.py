"""From a table and its layout to cases of ordered events, and attributes from a table of cases.

The sublogs of such a log are the table's own rows.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import call
from typing import Any

import numpy as np
import polars as pl

from cotrace._utils.arrays import Ints, Times, first_of_each, offsets_of, runs
from cotrace._utils.errors import InputError, Tally, counted, listing
from cotrace._utils.parallel import thread_map
from cotrace._utils.text import unused
from cotrace.io.ordering import event_order
from cotrace.io.tabular import timestamps
from cotrace.io.tabular.fields import Field, Fields, coded, declared, inferred, local
from cotrace.io.tabular.layout import Layout
from cotrace.io.tabular.names import case_key, plain, recognised
from cotrace.io.tabular.rows import check_rounding, screened
from cotrace.io.tabular.table import Table
from cotrace.io.tabular.timestamps import TimestampReader
from cotrace.io.xes.values import is_text
from cotrace.log.columns import MISSING, Attributes, Column
from cotrace.log.model import Contents, Keys, Log
from cotrace.values import numbers
from cotrace.values.parsing import NO_TIME
from cotrace.values.strays import Timing, without_strays


@dataclass(frozen=True, eq=False, kw_only=True)
class TableOrigin:
    """A table whose case `i` has the rows `order[offsets[i]:offsets[i + 1]]`.

    `case_cells` has, for each case attribute, its column and the row with each case's value.
    `skipped` are the source's rows that were set aside.
    """

    table: Table
    layout: Layout
    order: Ints
    offsets: Ints
    case_cells: Mapping[str, tuple[str, Ints]]
    skipped: pl.DataFrame | None = None

    def native(self, log: Log) -> Any:
        """A file's sublog is a `Log`."""
        return log

    def rows(self, log: Log) -> Ints:
        """The row of each event of a sublog."""
        return self.order[runs(self.offsets[log.positions], np.diff(log.offsets))]

    def fields(self, log: Log) -> tuple[Fields, Fields]:
        """A sublog's attributes, each of the type that it has throughout the table."""
        rows = self.rows(log)
        cases = {
            key: self.field(name, cells[log.positions])
            for key, (name, cells) in self.case_cells.items()
        }
        names = (name for name in log.event_attributes if name not in self.layout.names)
        events = {name: self.field(name, rows) for name in names}
        if self.layout.time:
            events[self.layout.time.name] = self._times(self.layout.time, rows, log.times)
        return cases, events

    def field(self, name: str, rows: Ints) -> Field:
        """Some rows of a column, or of the columns of a time, with the column's type."""
        readers = {reader.name: reader for reader in self.layout.timestamps}
        if name in readers:
            return self._times(readers[name], rows)
        is_name = name in self.layout.names or is_text(name)
        if not is_name and name not in self.table.untyped:
            return declared(self.table.typed[name])[rows]
        if name not in self._coded:
            codes, texts = self.table.coded(name)
            texts = texts.extend_constant(None, 1)
            kind = "string" if is_name else self.layout.kinds.get(name)
            point = _point(self.table, self.layout.mark_of(name))
            self._coded[name] = codes, inferred(texts, kind, point)
        codes, values = self._coded[name]
        return values[codes[rows]]

    def _times(self, reader: TimestampReader, rows: Ints, times: Times | None = None) -> Field:
        dates = reader.read(self.table, rows)
        times = dates.times if times is None else times
        if zone := getattr(self.table.frame[reader.columns[-1]].dtype, "time_zone", None):
            return Field("date", pl.Series(times).dt.convert_time_zone(zone))
        return local(times, dates.zones)

    @cached_property
    def _coded(self) -> dict[str, tuple[Ints, Field]]:
        return {}


def contents(table: Table, layout: Layout) -> Contents:
    """Group the rows into cases, in order of first appearance, each with its rows by time."""
    table, skipped = screened(table, layout)
    roles = [layout.activity, *layout.resources[:1]]
    jobs: list[Callable[[], Any]] = [partial(step, table, layout) for step in (_cases, _timing)]
    jobs += [partial(table.coded, name) for name in roles]
    (ids, owners, first_rows), timing, *codings = thread_map(call, jobs)
    order, is_reversed = event_order(owners, timing.times, _ties(table, layout, timing))
    notices = [*table.notices, *layout.notices, *timing.notices]
    if is_reversed:
        notices.append("the rows run from newest to oldest, so read each case from its last row up")
    origin = TableOrigin(
        table=table,
        layout=layout,
        order=order,
        offsets=offsets_of(np.bincount(owners)),
        case_cells=_case_cells(table, layout, owners, first_rows),
        skipped=skipped,
    )
    own = {
        key: partial(column_of, table, *cells, layout.mark_of(cells[0]))
        for key, cells in origin.case_cells.items()
    }
    ready = {
        name: partial(Column, codes[origin.order], texts.to_list())
        for name, (codes, texts) in zip(roles, codings, strict=True)
    }
    return Contents(
        ids=ids,
        offsets=origin.offsets,
        times=timing.times[order],
        start_times=None if timing.starts is None else timing.starts[order],
        event_attributes=Attributes(_event_attributes(origin) | ready),
        case_attributes=Attributes({Keys.case: partial(Column, ids.codes, ids.names), **own}),
        keys=_keys(table, layout),
        notices=tuple(notices),
        origin=origin,
    )


def _cases(table: Table, layout: Layout) -> tuple[Column, Ints, Ints]:
    """The cases' ids in order of first appearance, each row's case, and each case's first row."""
    codes, ids = table.coded_together(layout.case_columns)
    if codes.min() == MISSING:  # nothing but characters that cannot be seen
        raise InputError(f"{table.place(int(codes.argmin()))} has no case id; fill it in")
    check_rounding(table, layout, codes, ids)
    first_rows = np.sort(first_of_each(codes))
    cases = codes[first_rows]
    places = np.empty_like(cases)
    places[cases] = np.arange(len(cases))
    return Column(cases, ids.to_list()), places[codes], first_rows


def _timing(table: Table, layout: Layout) -> Timing:
    """Each row's time and start. A row that has not ended takes its start."""
    if layout.time is None:
        return Timing(np.full(table.frame.height, NO_TIME), None, [])
    dates = [reader.read(table) for reader in layout.timestamps]
    times, starts, notices = without_strays(*dates, era=layout.era)
    if layout.start and starts is not None:
        if layout.start.columns[0] == layout.time.columns[0]:  # one date for both times of day
            times[times < starts] += np.timedelta64(1, "D")
        running = np.isnat(times) & ~np.isnat(starts)
        times = np.where(running, starts, times)
        if running.any():
            notices.append(Tally("{} without an end took the start", int(running.sum()), "event"))
        if backward := int((starts > times).sum()):
            ignored = "ignored the start of {}, as it is after the end"
            notices.append(Tally(ignored, backward, "event"))
    return Timing(times, starts, notices)


def _ties(table: Table, layout: Layout, timing: Timing) -> list[Ints]:
    """The keys that order rows of the same time: their counter, and then their start."""
    ties: list[Ints] = []
    if layout.sorting:
        ranks = timestamps.present(table.frame[layout.sorting]).cast(pl.Float64, strict=False)
        ties.append(ranks.rank("dense").fill_null(0).to_numpy().astype(np.int64))
    if timing.starts is not None:
        ties.append(np.where(np.isnat(timing.starts), timing.times, timing.starts).view(np.int64))
    return ties


def _keys(table: Table, layout: Layout) -> Keys:
    return Keys(
        case=" + ".join(layout.case_columns),
        name=layout.activity,
        lifecycle=layout.lifecycle or "",
        resources=layout.resources,
        time=layout.time.name if layout.time else Keys.time,
        start=layout.start.name if layout.start else "",
        date_order=layout.time.format.found_order if layout.time else None,
        serial_days=table.serial_days,
    )


def _case_cells(
    table: Table, layout: Layout, owners: Ints, first_rows: Ints
) -> dict[str, tuple[str, Ints]]:
    """The columns that are marked as case attributes and do have one value a case."""
    found: dict[str, tuple[str, Ints]] = {}
    taken = {*layout.names, *layout.dated, *layout.varying}
    for cells in table.frame:
        key = case_key(cells.name)
        if not key or key == Keys.case or key in found or cells.name in taken:
            continue
        rows = first_rows
        if cells.has_nulls():
            rows = first_rows.copy()
            filled = cells.is_not_null().arg_true().to_numpy()
            rows[owners[filled]] = filled
        if cells.dtype != pl.Object and (cells == cells.gather(rows[owners])).all():
            found[key] = cells.name, rows
    return found


def _event_attributes(origin: TableOrigin) -> dict[str, Callable[[], Column]]:
    layout, table = origin.layout, origin.table
    used = {*layout.dated, *(name for name, _ in origin.case_cells.values())}
    if len(layout.case_columns) == 1:
        used.add(layout.case)
    used.discard(layout.activity)
    makers: dict[str, Callable[[], Column]] = {
        name: partial(column_of, table, name, origin.order, layout.mark_of(name))
        for name in table.frame.columns
        if name not in used
    }
    if layout.start:
        makers[layout.start.name] = partial(_start_column, origin, layout.start.name)
    return makers


def column_of(table: Table, name: str, rows: Ints, decimal_mark: str | None = None) -> Column:
    """These rows of a column as an attribute, with the decimal mark that all its rows show."""
    codes, texts = table.coded(name)
    names = texts.to_list()
    known = _point(table, decimal_mark) if table.frame[name].dtype == pl.String else "."
    return Column(codes[rows], names, numbers.decimal_mark(names, known))


def _point(table: Table, decimal_mark: str | None) -> str | None:
    """What is known of the decimal mark. Commas that separate no columns may well be one."""
    is_open = table.dialect is not None and table.dialect.separator != ","
    return numbers.MARKS.get(decimal_mark or "", "" if is_open else None)


def _start_column(origin: TableOrigin, name: str) -> Column:
    codes, texts = coded(origin.field(name, origin.order).text())
    return Column(codes, texts.to_list())


@dataclass(frozen=True, eq=False)
class CaseTable:
    """A table that messages call `name`, whose columns `key` have the id `ids[i]` in `rows[i]`."""

    table: Table
    name: str
    key: tuple[str, ...]
    ids: pl.Series
    rows: Ints

    @classmethod
    def of(cls, table: Table, name: str, case_column: str, ids: Sequence[str]) -> "CaseTable":
        """Find the column that holds these `ids`, which the log has in its `case_column`."""
        if table.frame.is_empty():
            raise InputError("there is no row below the header; export it again")
        key = tuple(case_column.split(" + "))
        if len(key) == 1 or not set(key) <= set(table.frame.columns):
            key = (_key_column(table, pl.Series(ids, dtype=pl.String), case_column),)
        codes, keys = table.coded_together(key)
        return cls(table, name, key, keys, _first_rows(table, key, codes, keys))

    def joined(self, log: Log) -> Log:
        """`log` with the table's other columns as case attributes."""
        row_of_id = np.append(self.rows, MISSING)[self._places(log)]
        rows = np.append(row_of_id, MISSING)[log.ids.codes]
        makers = {own: partial(log.case_attributes.__getitem__, own) for own in log.case_attributes}
        taken, mark = {*makers, *log.event_attributes}, log.options.get("decimal_mark")
        for column in self.table.frame.drop(self.key).columns:
            attribute = unused(case_key(column) or column, taken)
            taken.add(attribute)
            makers[attribute] = partial(_attribute, self.table, column, rows, mark)
        return replace(log, case_attributes=Attributes(makers))

    def matches(self, log: Log) -> int:
        """How many of a log's distinct ids have a row."""
        return int((self._places(log) != MISSING).sum())

    def notices(self, ids: int, matches: int) -> list[str]:
        """What has no match, given the number of the log's distinct `ids` and their `matches`."""
        notices = [f"joined {self.name} by its column {' + '.join(self.key)!r}"]
        if lacking := ids - matches:
            notices.append(f"kept {counted(lacking, 'case')} without a row in {self.name}")
        if spare := len(self.ids) - matches:
            notices.append(f"passed over {counted(spare, 'case')} of {self.name} without events")
        return notices

    def _places(self, log: Log) -> Ints:
        """The place of each of a log's distinct ids among the table's, or `MISSING`."""
        ids, places = pl.Series(log.ids.names, dtype=pl.String), np.arange(len(self.ids))
        found = ids.replace_strict(self.ids, places, default=MISSING, return_dtype=pl.Int64)
        return found.to_numpy()


def _key_column(table: Table, ids: pl.Series, case_column: str) -> str:
    """The column with the most of the log's case ids; one named like the log's comes first."""
    columns = table.frame.columns
    namesakes = [column for column in columns if plain(column) == plain(case_column)]
    for among in (namesakes, recognised("case", columns), columns):
        found = {column: ids.is_in(table.coded(column)[1].implode()).sum() for column in among}
        if any(found.values()):
            return max(found, key=found.__getitem__)
    raise InputError(
        f"no column has any of the log's case ids, such as {listing(ids[:3])}; give a table with a "
        f"row for each case. The columns are {listing(columns)}"
    )


def _first_rows(table: Table, key: tuple[str, ...], codes: Ints, keys: pl.Series) -> Ints:
    """The row of each of the `keys`. Refuses a case with rows that differ."""
    distinct, first = np.unique(codes, return_index=True)
    first = first[distinct != MISSING]
    repeats = np.setdiff1d(np.flatnonzero(codes != MISSING), first)
    if not len(repeats):
        return first
    for cells in table.frame.drop(key):
        differs = cells.gather(repeats).ne_missing(cells.gather(first[codes[repeats]]))
        if differs.any():
            row = int(repeats[differs.arg_true()[0]])
            raise InputError(
                f"{table.place(first[codes[row]])} and {table.place(row)} give the case "
                f"{keys[int(codes[row])]!r} different values of {cells.name!r}; keep one row a case"
            )
    return first


def _attribute(table: Table, name: str, rows: Ints, decimal_mark: str | None) -> Column:
    whole = column_of(table, name, np.arange(table.frame.height), decimal_mark)
    return replace(whole, codes=np.append(whole.codes, MISSING)).take(rows)
