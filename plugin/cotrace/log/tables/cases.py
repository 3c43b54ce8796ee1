"""From a table and its layout to cases of ordered events, whose sublogs are the table's rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from cotrace.arrays import Ints, Times, first_of_each, offsets_of, runs
from cotrace.errors import InputError, counted
from cotrace.log.assemble import Contents
from cotrace.log.columns import MISSING, Attributes, Column
from cotrace.log.model import Keys, Log
from cotrace.log.tables import dates
from cotrace.log.tables.clocks import Clock
from cotrace.log.tables.fields import Field, declared, inferred
from cotrace.log.tables.flat import Fields, is_text
from cotrace.log.tables.layout import Layout
from cotrace.log.tables.names import case_key
from cotrace.log.tables.table import Table


@dataclass(frozen=True, eq=False, kw_only=True)
class TableOrigin:
    """A table whose case `i` has the rows `order[offsets[i]:offsets[i + 1]]`.

    `case_cells` has, for each case attribute, its column and the row with each case's value.
    """

    table: Table
    layout: Layout
    order: Ints
    offsets: Ints
    case_cells: Mapping[str, tuple[str, Ints]]

    def native(self, log: Log) -> Any:
        """A file's sublog is a `Log`."""
        return log

    def rows(self, log: Log) -> Ints:
        """The row of each event of a sublog."""
        return self.order[runs(self.offsets[log.positions], np.diff(log.offsets))]

    def fields(self, log: Log) -> tuple[Fields, Fields]:
        """A sublog's attributes, each of the type that it has throughout the table."""
        rows = pl.Series(self.rows(log))
        cases = {
            key: self.field(name)[pl.Series(cells[log.positions])]
            for key, (name, cells) in self.case_cells.items()
        }
        events = {name: self.field(name)[rows] for name in log.event_attributes}
        if (clock := self.layout.time) and len(clock.columns) == 1:
            times = self.field(clock.name)[rows]
            if times.values.count() == log.events - np.isnat(log.times).sum():
                events[clock.name] = times
        return cases, events

    def field(self, name: str) -> Field:
        """A whole column with its type. Times keep their UTC offsets where ISO 8601 gives them."""
        layout, table = self.layout, self.table
        for clock in (layout.time, layout.start):
            if clock and clock.name == name:
                return _time_field(table, clock)
        roles = (layout.case, layout.activity, layout.lifecycle, *layout.resources)
        is_name = name in roles or is_text(name, Keys())
        if not is_name and name not in table.untyped:
            return declared(table.typed[name])
        codes, texts = table.coded(name)
        texts = texts.extend_constant(None, 1)
        return (Field("string", texts) if is_name else inferred(texts))[pl.Series(codes)]


def contents(table: Table, layout: Layout) -> Contents:
    """Group the rows into cases, in order of first appearance, each with its rows by time."""
    codes, ids = table.coded(layout.case)
    _check_ids(table, layout, codes)
    first_rows = first_of_each(codes)
    cases = np.argsort(first_rows).astype(np.int32)
    places = np.empty_like(cases)
    places[cases] = np.arange(len(cases))
    owners = places[codes]
    times, ties, notices = _times(table, layout)
    origin = TableOrigin(
        table=table,
        layout=layout,
        order=_order(owners, times, ties),
        offsets=offsets_of(np.bincount(owners)),
        case_cells=_case_cells(table, layout, owners, first_rows[cases]),
    )
    named = Column(cases, ids.to_list())
    own = {key: partial(_column, table, *cells) for key, cells in origin.case_cells.items()}
    return Contents(
        ids=named,
        offsets=origin.offsets,
        times=times[origin.order],
        event_attributes=_event_attributes(origin),
        case_attributes=Attributes({Keys.case: partial(Column, cases, named.names), **own}),
        keys=_keys(layout),
        notices=(*table.notices, *layout.notices, *notices),
        origin=origin,
    )


def _keys(layout: Layout) -> Keys:
    return Keys(
        case=layout.case,
        name=layout.activity,
        lifecycle=layout.lifecycle or "",
        resources=layout.resources,
        time=layout.time.name if layout.time else Keys.time,
        start=layout.start.name if layout.start else "",
    )


def _check_ids(table: Table, layout: Layout, codes: Ints) -> None:
    """Refuse a row without a case id, and one with nothing else, such as a line of totals."""
    nameless = np.flatnonzero(codes == MISSING)
    if len(nameless):
        more = f" (nor have {len(nameless) - 1:,} more)" * (len(nameless) > 1)
        raise InputError(
            f"{table.place(nameless[0])} has no case id in the column {layout.case!r}{more}; fill "
            "it in or delete the row"
        )
    bare = table.frame[layout.activity].is_null().arg_true()
    for cells in table.frame.drop(layout.case) if layout.case != layout.activity else ():
        bare = bare.filter(cells.gather(bare).is_null()) if len(bare) else bare
    if len(bare):
        raise InputError(
            f"{table.place(bare[0])} holds only {table.frame[layout.case][bare[0]]!r}, which is not "
            "an event; complete the row or delete it"
        )


def _times(table: Table, layout: Layout) -> tuple[Times, list[Ints], list[str]]:
    """Each row's time, the keys that order rows of the same time, and notices."""
    times = np.full(table.frame.height, np.datetime64("NaT"), "datetime64[us]")
    times = layout.time.times(table) if layout.time else times
    ties, notices = [], []
    if layout.sorting:
        ranks = dates.present(table.frame[layout.sorting]).cast(pl.Float64, strict=False)
        ties.append(ranks.rank("dense").fill_null(0).to_numpy().astype(np.int64))
    if layout.start:
        starts = layout.start.times(table)
        running = np.isnat(times) & ~np.isnat(starts)
        times = np.where(running, starts, times)
        ties.append(np.where(np.isnat(starts), times, starts).view(np.int64))
        if running.any():
            notices.append(f"{counted(int(running.sum()), 'event')} without an end took the start")
    return times, ties if layout.time else [], notices


def _order(owners: Ints, times: Times, ties: list[Ints]) -> Ints:
    """The rows by case, then time, then `ties`. A row without a time stays after the one before."""
    rows = (np.sort(owners.astype(np.int64) << 32 | np.arange(len(owners))) & 0xFFFFFFFF).astype(
        np.int32
    )
    owners, keys = owners[rows], [key[rows] for key in (times.view(np.int64), *ties)]
    same = owners[1:] == owners[:-1]
    untimed = np.isnat(times)[rows]
    if untimed.any():
        leads = ~untimed | np.concatenate([[True], ~same])
        leader = np.maximum.accumulate(np.where(leads, np.arange(len(rows)), 0))
        keys = [key[leader] for key in keys]
    unsorted = np.zeros(owners[-1] + 1, bool)
    for key in keys:
        unsorted[owners[1:][same & (key[1:] < key[:-1])]] = True
        same &= key[1:] == key[:-1]
    moving = np.flatnonzero(unsorted[owners])
    frame = pl.DataFrame({str(i): key[moving] for i, key in enumerate([owners, *keys, rows])})
    rows[moving] = frame.sort(frame.columns)[:, -1].to_numpy()
    return rows


def _case_cells(
    table: Table, layout: Layout, owners: Ints, first_rows: Ints
) -> dict[str, tuple[str, Ints]]:
    """The columns that are marked as case attributes and do have one value a case."""
    found: dict[str, tuple[str, Ints]] = {}
    clocks = (c for clock in (layout.time, layout.start) if clock for c in clock.columns)
    taken = {layout.case, layout.activity, layout.lifecycle, *layout.resources, *clocks}
    for cells in table.frame:
        key = case_key(cells.name)
        if key and key != Keys.case and key not in found and cells.name not in taken:
            rows = first_rows
            if cells.has_nulls():
                filled, rows = cells.is_not_null().arg_true().to_numpy(), first_rows.copy()
                rows[owners[filled]] = filled
            if cells.dtype != pl.Object and (cells == cells.gather(rows[owners])).all():
                found[key] = cells.name, rows
    return found


def _event_attributes(origin: TableOrigin) -> Attributes:
    layout, table = origin.layout, origin.table
    used = {layout.case, *(name for name, _ in origin.case_cells.values())}
    used.update(c for clock in (layout.time, layout.start) if clock for c in clock.columns)
    used.discard(layout.activity)
    makers = {
        name: partial(_column, table, name, origin.order)
        for name in table.frame.columns
        if name not in used
    }
    if layout.start:
        makers[layout.start.name] = partial(_start_column, origin, layout.start.name)
    return Attributes(makers)


def _column(table: Table, name: str, rows: Ints) -> Column:
    codes, texts = table.coded(name)
    return Column(codes[rows], texts.to_list())


def _start_column(origin: TableOrigin, name: str) -> Column:
    starts = origin.field(name).text().to_frame(name)
    return _column(Table(frame=starts, header=[name], numbers=origin.order), name, origin.order)


def _time_field(table: Table, clock: Clock) -> Field:
    if len(clock.columns) == 1:
        values = table.frame[clock.name]
        if values.dtype in (pl.Datetime, pl.Date):
            return Field("date", values)
        if clock.format == "%Y-%m-%d" and (found := inferred(dates.present(values))).kind == "date":
            return found
    return Field("date", pl.Series(clock.times(table)).dt.replace_time_zone("UTC"))
