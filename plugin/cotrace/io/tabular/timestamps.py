"""A table's columns as times: what a column holds, and its way to the reader in `values/`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal, cast

import numpy as np
import polars as pl

from cotrace._utils.arrays import Ints, Times
from cotrace._utils.errors import InputError
from cotrace.io.tabular.fields import as_bytes, as_text
from cotrace.io.tabular.table import Table
from cotrace.values import times
from cotrace.values.numbers import GAP
from cotrace.values.parsing import parse
from cotrace.values.times import Dates, Format, Stamps

ROWS_SEARCHED = 1000
"""Columns are chosen by this many first values, which Dask's sample of a table also holds."""
_FIRST_VALUES = 50
"""What a column holds is told by the majority of this many. More would slow wide tables."""
_DAY_ZERO = r"^1899-12-3[01] "
"""The date that Excel and Access give a time of day."""
_TIME_OF_DAY = r"^\D{0,5}([01]?\d|2[0-4]) ?[:hH時时시] ?[0-5]?\d(\D{1,2}[\d.,]+)?\D{0,8}[\d:]{0,5}$"
_CLOCK = r"^([01]?\d|2[0-3])[:.]([0-5]\d)([:.][0-5]\d)?$"
_FRACTION = r"^0([.,]\d+)?$"
"""A time of day as Excel holds it: 0.375 is nine o'clock."""
_ROUNDING = 0.05
"""The seconds by which such a fraction may miss a whole second, if written with six decimals."""
_PRICES = 3
"""So few values such as 12.50 may all be prices. Of more, some would end in .60 or above."""
_MIDNIGHT = r"[T ](0?0:00(:00(\.0+)?)?|12:00(:00)? ?AM)(Z|\+00:00)?$"
_MAY_BE_TIME = (
    r"^\s*(\d{8}|[345]\d{4}\b)|\d:\d\d|\d[^\d\n]+\d+[^\d\n]+\d|\d[^\d\n]{2,}\d\d"
    r"|\d[h時时시]\d\d|\(\d{12}"
)
"""A quick first test, which every date and time passes, and most other text and numbers fail."""


@dataclass(frozen=True)
class TimestampReader:
    """One column of times, or a column of dates and one of times of day, with their `format`.

    `given` is the user's `date_format`.
    """

    columns: tuple[str, ...]
    format: Format
    given: str | None = None

    @property
    def name(self) -> str:
        """The columns' names as one."""
        return " + ".join(self.columns)

    def read(self, table: Table, rows: Ints | None = None, *, check: bool = True) -> Dates:
        """The dates in each row, or in these `rows`. Without a `check`, some may stay unread."""
        values = joined(table.frame, self.columns, table.serial_days)
        values = values if rows is None else values.gather(rows)
        if values.dtype in (pl.Datetime, pl.Date):
            epochs = values.dt.epoch("us").fill_null(np.iinfo(np.int64).min)
            return Dates.at(epochs.to_numpy(writable=True).view("datetime64[us]"), self.format)
        if self.given and "%" in self.given:
            values = _respelled(present(values), self.given)

        def place(row: int) -> str:
            return table.place(row if rows is None else rows[row])

        unit = table.serial_days if self.format.unit == "excel" else self.format.unit
        format = replace(self.format, unit=unit, serial_days=table.serial_days)
        reading = times.read if check else times.settle
        return reading(stamps(values), format, f"the column {self.name!r}", place)

    def notices(self) -> Iterator[str]:
        """What the user should know of how the format was chosen."""
        return times.notices(self.format, Format.given(self.given), self.name)


def infer(
    table: Table, groups: Sequence[tuple[str, ...]], given: str | None
) -> list[TimestampReader]:
    """A reader for each group of columns, under the format that the user has `given`, if any.

    A group that shows the order of day and month decides it for the others.
    """
    readers = [TimestampReader(columns, Format.given(given), given) for columns in groups]
    every = np.arange(table.frame.height, dtype=np.int32)
    spread = np.union1d(every[:ROWS_SEARCHED], every[:: len(every) // ROWS_SEARCHED + 1])
    found: dict[str, Format] = {}
    for rows, reader in product((spread, None), readers):
        if reader.name not in found or found[reader.name].is_tied:
            found.pop(reader.name, None)
            with suppress(InputError):  # other rows or the other group may settle it
                found[reader.name] = reader.read(table, rows, check=False).format
    order = next(filter(None, (format.found_order for format in found.values())), None)
    for reader in readers:
        if reader.name not in found:
            told = replace(reader.format, order=reader.format.order or order)
            found[reader.name] = replace(reader, format=told).read(table, check=False).format
    return [replace(reader, format=found[reader.name]) for reader in readers]


class _Blocks:
    """A column of text as `Stamps`, of which only the rows asked for are ever in memory."""

    def __init__(self, text: pl.Series) -> None:
        self._text = text

    def __len__(self) -> int:
        return len(self._text)

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, int):
            return self[rows : rows + 1][0]
        return as_bytes(self._text[rows], times.LONGEST)


def stamps(values: pl.Series) -> Stamps:
    """A column of any type, in the form that the reader of times takes."""
    return cast(Stamps, _Blocks(_text(values)))


def _text(values: pl.Series) -> pl.Series:
    """A column as text, less the `.0` that pandas gives whole numbers beside a gap."""
    return as_text(values).str.strip_suffix(".0") if values.dtype.is_float() else as_text(values)


def _respelled(text: pl.Series, given: str) -> pl.Series:
    """The values that fit a `strftime` pattern, year first. It may be that of the date alone."""
    pattern = re.sub(r" ?\b[A-Z]+=[+-]\S+", "", given)
    pattern = re.sub("[.,]%f", "%.f", pattern).replace("%z", "%#z")
    if re.search("%[-_]?[HIkTRXcs+]", pattern):
        date, rest, plain = text, pl.Series([""]), "%FT%T%.6f"
    else:
        rest = text.str.extract(r"(?:T|,? +)\d\d?[:.]\d\d\b.*", 0).fill_null("")
        date, plain = text.str.strip_suffix(rest), "%F"
    try:
        moments = date.str.to_datetime(pattern, time_unit="us", strict=False)
    except pl.exceptions.PolarsError:
        raise InputError(f"{given!r} is not a date pattern; give one such as %d/%m/%Y") from None
    return (moments.dt.to_string(plain) + rest).fill_null(text)


def joined(frame: pl.DataFrame, columns: tuple[str, ...], serial_days: str = "excel") -> pl.Series:
    """The values of one column, or those of a date column and a time column as one text."""
    if len(columns) == 1:
        return _with_half_of_day(frame, columns[0])
    date, time = present(frame[columns[0]]), present(_with_half_of_day(frame, columns[1]))
    if counts := _counted(sample(date)):
        unit = serial_days if counts.format.unit == "excel" else counts.format.unit
        days = parse(stamps(date), Format(unit=unit)).times
        date = pl.Series(days).dt.to_string("%F").fill_null(date)
    date, time = date.str.replace(_MIDNIGHT, ""), _with_colons(time.str.replace(_DAY_ZERO, ""))
    return (date.fill_null("") + " " + time.fill_null("")).str.strip_chars().replace("", None)


def _with_half_of_day(frame: pl.DataFrame, name: str) -> pl.Series:
    """A column of times, followed by the next column if that holds nothing but AM and PM."""
    values, following = frame[name], frame.get_column_index(name) + 1
    if values.dtype != pl.String or following == frame.width:
        return values
    marks = frame.to_series(following)
    first = as_text(marks.head(_FIRST_VALUES)).drop_nulls()
    if first.is_empty() or not first.str.contains(r"(?i)^\s*[ap]\.?m\.?\s*$").all():
        return values
    return present(values) + " " + as_text(marks).fill_null("")


def _with_colons(clocks: pl.Series) -> pl.Series:
    """Times of day as `09:30:00`, if all are written like `0930`, `93000` or `0.395833`."""
    if clocks.str.contains(r"^\d{1,6}$").all():
        has_seconds = (clocks.str.len_bytes() > len("2359")).any()
        full = clocks.str.zfill(6) if has_seconds else clocks.str.zfill(4) + "00"
        return full.str.slice(0, 2) + ":" + full.str.slice(2, 2) + ":" + full.str.slice(4, 2)
    if clocks.str.contains(_FRACTION).all():
        seconds = _seconds(clocks).round().clip(0, 86_399).cast(pl.Int64)
        return (seconds * 10**9).cast(pl.Time).dt.to_string("%T")
    return clocks


def _seconds(fractions: pl.Series) -> pl.Series:
    return fractions.str.replace(",", ".", literal=True).cast(pl.Float64) * 86_400


def present(values: pl.Series) -> pl.Series:
    """The values as trimmed text, null where they stand for no value."""
    text = _text(values).str.strip_chars()
    return text.set(text.str.contains(GAP).fill_null(False), None)


def readings(frame: pl.DataFrame, columns: tuple[str, ...]) -> dict[str, Times]:
    """The times in each format that fits the columns best. They are empty if none fits any."""
    found = times.fittest(times.readings(stamps(joined(frame, columns))))
    return {str(each.format): times.of_events(each)[0] for each in found if not each.unread.all()}


def sample(values: pl.Series, like: str = _MAY_BE_TIME) -> pl.Series:
    """A column's first values as text, less the marks for no time; none if none is `like` it."""
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary, pl.Boolean, pl.Duration):
        return pl.Series(dtype=pl.String)
    first = values.drop_nulls().head(_FIRST_VALUES if values.dtype.is_temporal() else ROWS_SEARCHED)
    if not re.search(like, "\n".join(map(str, first.unique().to_list())), re.MULTILINE):
        return pl.Series(dtype=pl.String)
    text = present(first).drop_nulls()
    is_zero_date = text.str.contains(r"^(0{8}|0{2,4}[-/.]00[-/.]00)[\W0TZ]*$")
    return text.filter(~is_zero_date).head(_FIRST_VALUES)


def kind_of(values: pl.Series) -> Literal["dates", "counts", "clocks", ""]:
    """What most of a column's first values are.

    Counts are numbers that would be times of our age, as Unix or Excel counts them, and clocks are
    times of day without a date.
    """
    first = sample(values)
    if first.is_empty():
        return ""
    if 2 * first.str.replace(_DAY_ZERO, "").str.contains(_TIME_OF_DAY).sum() > len(first):
        return "clocks"
    share = times.share_of_dates(first.to_list())
    if share == 1 or (share > 0.5 and not first.str.contains(_CLOCK).all()):  # 14.03.24 is both
        return "dates"
    return "counts" if _counted(first) else ""


def holds_dates(values: pl.Series) -> bool:
    """Whether most of a column's first values are, or look like, dates that are not counted."""
    return kind_of(values) == "dates"


def _counted(first: pl.Series) -> Dates | None:
    """These values as times, if they are numbers that count some unit up to our age."""
    for dates in times.readings(stamps(first.filter(first != "0"))):
        known = dates.times[~np.isnat(dates.times)]
        if dates.format.unit and 2 * len(known) > len(first) and times.are_recent(known):
            return dates
    return None


def holds_whole_days(values: pl.Series) -> bool:
    """Whether a column starts with dates that have no time of day."""
    moments = times.fittest(times.readings(stamps(sample(values))))[0].times
    known = moments[~np.isnat(moments)]
    return len(known) > 0 and bool((known == known.astype("datetime64[D]")).all())


def holds_bare_clocks(values: pl.Series, is_named: bool, follows_dates: bool) -> bool:
    """Whether a column starts with times of day that look like numbers: `093000`, `9.30`, `0.375`.

    Unless it `is_named` like a time, its hours and minutes must vary as codes and prices do not,
    and it must have six digits or be the column that `follows_dates`.
    """
    like = r"\d{4}|\d\.\d\d|0,\d{3}" if is_named else r"^\d{6}|\d\.\d\d|0,\d{5}"
    first = sample(values, like if is_named or follows_dates else r"^\d{6}")
    clocks = _with_colons(first)
    if first.is_empty() or not clocks.str.contains(_CLOCK).all():
        return False
    if first.str.contains(_FRACTION).all():
        misses = (_seconds(first) - _seconds(first).round()).abs()
        is_exact = first.str.contains(r"\d{5}").any() and (misses < _ROUNDING).all()
        return first.str.contains(r"\d{3}").any() if is_named else is_exact
    variety = min(clocks.str.extract(_CLOCK, part).n_unique() for part in (1, 2))
    return is_named or (first.n_unique() > _PRICES and variety > (1 if follows_dates else _PRICES))
