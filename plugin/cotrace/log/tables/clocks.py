"""Settling how a table's times are written, and saying where they cannot be read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cotrace.arrays import Ints, Times
from cotrace.errors import InputError, spell
from cotrace.log.tables import dates
from cotrace.log.tables.fields import as_text
from cotrace.log.tables.table import Table

_SAMPLE = 2000
_ORDERS = {"day-first": "%d", "month-first": "%m", "year-first": "%y"}
_TIME_OF_DAY = r"^(1899-12-3[01] )?\d\d?:\d\d(:\d\d([.,]\d+)?)?\s?([AaPp][Mm])?$"


@dataclass(frozen=True)
class Clock:
    """One column of times, or a date column and a time column, with the format of the dates."""

    columns: tuple[str, ...]
    format: str

    @property
    def name(self) -> str:
        """The columns' names as one."""
        return " + ".join(self.columns)

    def times(self, table: Table, rows: Ints | None = None) -> Times:
        """The time of each row, or of these `rows`; NaT where there is none."""
        values = joined(table, self.columns)
        values = values if rows is None else values.gather(rows)
        format = "%Y-%m-%d" if self.format == dates.TYPED else self.format
        times = dates.parse(values, format)
        bad = dates.unread(values, times)
        if len(bad):
            raise _not_a_date(table, self.name, values, int(bad[0]), format)
        return times

    def notices(self) -> Iterator[str]:
        """What the user should know of a format that was a judgement."""
        if self.format in dates.UNITS:
            yield f"read the numbers in {self.name!r} as {dates.UNITS[self.format][0]}"
        elif "%y" in self.format:
            yield f"read the dates in {self.name!r} as {self.format}"


def settle(table: Table, groups: Sequence[tuple[str, ...]], given: str | None) -> list[Clock]:
    """A clock for each group of columns. One that shows the order of its dates settles the rest."""
    options = [candidates(table, columns, given) for columns in groups]
    shared = [format for format in options[0] if all(format in other for other in options)]
    return [
        chosen(table, columns, shared or formats)
        for columns, formats in zip(groups, options, strict=True)
    ]


def candidates(table: Table, columns: tuple[str, ...], given: str | None) -> list[str]:
    """The formats that the columns can be in: one unless day and month cannot be told apart."""
    values = joined(table, columns)
    formats = _allowed(dates.formats_for(values), given)
    if not formats:
        first = int(dates.present(values).is_not_null().arg_max() or 0)
        raise _not_a_date(table, " + ".join(columns), values, first, None)
    for rows in (values.gather_every(len(values) // _SAMPLE + 1), values):
        if len(formats) > 1:
            formats = _fitting(rows, formats)
    return formats


def chosen(table: Table, columns: tuple[str, ...], formats: Sequence[str]) -> Clock:
    """The clock for the one candidate, or for several that agree on every row."""
    clock = Clock(columns, formats[0])
    for other in formats[1:]:
        times = clock.times(table)
        differs = (times != Clock(columns, other).times(table)) & ~np.isnat(times)
        if differs.any():
            row = int(differs.argmax())
            orders = [
                name for name, part in _ORDERS.items() if any(_leads(part, f) for f in formats)
            ]
            raise InputError(
                f"day and month cannot be told apart in the column {clock.name!r}, as in "
                f"{joined(table, columns)[row]!r} ({table.place(row)}); set "
                f"{spell('date_format')} to {' or '.join(orders)}"
            )
    return clock


def joined(table: Table, columns: tuple[str, ...]) -> pl.Series:
    """The values of one column, or those of a date column and a time column as one text."""
    if len(columns) == 1:
        return table.frame[columns[0]]
    date, time = (dates.present(table.frame[name]) for name in columns)
    date = date.str.replace(r"[T ]00:00(:00(\.0+)?)?(\+00:00)?$", "")
    time = time.str.replace(r"^1899-12-3[01] ", "")
    return dates.present(date.fill_null("") + " " + time.fill_null(""))


def holds_dates(values: pl.Series) -> bool:
    """Whether a column starts with dates that are not mere numbers."""
    sample = values.drop_nulls().head(20)
    if sample.is_empty() or not (sample.dtype.is_temporal() or sample.dtype == pl.String):
        return False
    if sample.dtype in (pl.Datetime, pl.Date):
        return True
    formats = [f for f in dates.formats_for(sample) if "%" in f and f != "%Y%m%d"]
    return any(not len(dates.unread(sample, dates.parse(sample, f))) for f in formats)


def holds_times_of_day(values: pl.Series) -> bool:
    """Whether a column starts with times that lack a date."""
    sample = dates.present(values.drop_nulls().head(20)).drop_nulls()
    return len(sample) > 0 and sample.str.contains(_TIME_OF_DAY).all()


def _allowed(formats: list[str], given: str | None) -> list[str]:
    if given is None:
        return formats
    if given in _ORDERS:
        return [f for f in formats if _leads(_ORDERS[given], f)] if len(formats) > 1 else formats
    if given not in dates.UNITS and "%" not in given:
        raise InputError(
            f"{spell('date_format')} is {given!r}; give a pattern such as %d/%m/%Y, or one of "
            + ", ".join([*_ORDERS, *dates.UNITS])
        )
    return formats if formats == [dates.TYPED] else [dates.pattern(given)]


def _leads(part: str, format: str) -> bool:
    return format.removeprefix("%A").partition("%")[2].startswith(part[1])


def _fitting(values: pl.Series, formats: list[str]) -> list[str]:
    """The formats that read every value, or failing any, the one that reads the most.

    Most dates with a short year also fit year-first, scattered over decades. So that order stays
    in question only where it puts the events closer together than the others do.
    """
    times = {format: dates.parse(values, format) for format in formats}
    failures = {format: len(dates.unread(values, times[format])) for format in formats}
    fitting = [format for format in formats if not failures[format]]
    if not fitting:
        return [min(formats, key=failures.__getitem__)]
    spans = {f: _span(times[f]) for f in fitting}
    usual = [format for format in fitting if not _leads("%y", format)]
    return usual if usual and min(map(spans.__getitem__, usual)) <= spans[fitting[-1]] else fitting


def _span(times: Times) -> int:
    known = times[~np.isnat(times)].view(np.int64)
    return int(np.ptp(known)) if len(known) else 0


def _not_a_date(
    table: Table, name: str, values: pl.Series, row: int, format: str | None
) -> InputError:
    cell = values[row : row + 1]
    typed = cell.dtype in (pl.Datetime, pl.Date)
    shown = "a year before 1000 or after 9999" if typed else repr(as_text(cell)[0][:60])
    like = f" in the column's format, {format}" if format and not typed else ""
    return InputError(
        f"{table.place(row)} has {shown} in the column {name!r}, which is not a date{like}; "
        f"correct it, give the format with {spell('date_format')}, or choose a column with "
        f"{spell('time_column')}"
    )
