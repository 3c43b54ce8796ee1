"""A table's columns as times: what a column holds, and its way to the reader in `values/`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, cast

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
_FRACTION = r"^0([.,]\d+)?$"
"""A time of day as Excel holds it: 0.375 is nine o'clock."""
_ROUNDING = 0.05
"""The seconds by which such a fraction may miss a whole second, if written with six decimals."""
_MIDNIGHT = r"[T ](0?0:00(:00(\.0+)?)?|12:00(:00)? ?AM)(Z|\+00:00)?$"
_MAY_BE_TIME = re.compile(
    r"(?m)^\s*(\d{8}|[345]\d{4}\b)|\d:\d\d|\d[^\d\n]+\d+[^\d\n]+\d|\d[^\d\n]{2,}\d\d"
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
            return Dates.at(_moments(values), self.format)
        if self.given and "%" in self.given:
            values = _respelled(present(values), self.given)

        def place(row: int) -> str:
            return table.place(row if rows is None else rows[row])

        format = replace(self.format, serial_days=table.serial_days)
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
    text = as_text(values)
    if values.dtype.is_float():  # pandas turns whole numbers into floats beside a gap
        text = text.str.strip_suffix(".0")
    return cast(Stamps, _Blocks(text))


def _moments(typed: pl.Series) -> Times:
    epochs = typed.dt.epoch("us").fill_null(np.iinfo(np.int64).min)
    return epochs.to_numpy(writable=True).view("datetime64[us]")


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
    if are_serial_days(sample(date)):
        days = parse(stamps(date), Format(unit=serial_days)).times
        date = pl.Series(days).dt.to_string("%F").fill_null(date)
    date = date.str.replace(_MIDNIGHT, "")
    time = time.str.replace(_DAY_ZERO, "")
    if time.str.contains(r"^\d{1,6}$").all():
        time = _with_colons(time)
    elif time.str.contains(_FRACTION).all():
        seconds = _seconds(time).round().clip(0, 86_399).cast(pl.Int64)
        time = (seconds * 10**9).cast(pl.Time).dt.to_string("%T")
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


def present(values: pl.Series) -> pl.Series:
    """The values as trimmed text, null where they stand for no value."""
    text = as_text(values).str.strip_chars()
    if values.dtype.is_float():
        text = text.str.strip_suffix(".0")
    return text.set(text.str.contains(GAP).fill_null(False), None)


def readings(frame: pl.DataFrame, columns: tuple[str, ...]) -> dict[str, Times]:
    """The times in each format that fits the columns best. They are empty if none fits any."""
    found = times.fittest(times.readings(stamps(joined(frame, columns))))
    return {str(each.format): times.of_events(each)[0] for each in found if not each.unread.all()}


def sample(values: pl.Series, like: re.Pattern[str] = _MAY_BE_TIME) -> pl.Series:
    """A column's first values as text, less the marks for no time; none if none is `like` it."""
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary, pl.Boolean, pl.Duration):
        return pl.Series(dtype=pl.String)
    first = (values.drop_nulls() if values.has_nulls() else values).head(ROWS_SEARCHED)
    if not like.search("\n".join(map(str, first.unique().to_list()))):
        return pl.Series(dtype=pl.String)
    text = present(first).drop_nulls()
    is_zero_date = text.str.contains(r"^(0{8}|0{2,4}[-/.]00[-/.]00)[\W0TZ]*$")
    return text.filter(~is_zero_date).head(_FIRST_VALUES)


def holds_dates(values: pl.Series) -> bool:
    """Whether most of a column's first values are, or look like, dates that are not counted."""
    first = sample(values)
    if first.is_empty() or holds_times_of_day(first):
        return False
    share = times.share_of_dates(first.to_list())
    return share == 1 if holds_dotted_times(first) else share > 0.5  # 14.03.24 is both


def are_counted_dates(values: pl.Series) -> bool:
    """Whether these are numbers which, but for zeros, count some unit up to times of our age."""
    return _counted(values) is not None


def are_serial_days(values: pl.Series) -> bool:
    """Whether these are whole days of our age, as Excel counts them."""
    dates = _counted(values)
    if dates is None or dates.format.unit != "excel":
        return False
    return not (dates.times > dates.times.astype("datetime64[D]")).any()


def _counted(values: pl.Series) -> Dates | None:
    for dates in times.readings(stamps(values.filter(values != "0"))):
        known = dates.times[~np.isnat(dates.times)]
        if dates.format.unit and 2 * len(known) > len(values) and times.are_recent(known):
            return dates
    return None


def holds_whole_days(values: pl.Series) -> bool:
    """Whether a column of dates starts with ones that have no time of day."""
    days = sample(values).str.replace(_MIDNIGHT, "")
    return not days.str.contains(r"\d:\d|\d{9}|\d[T ]\d\d?\.?\d\d\.?\d\d").any()


def holds_times_of_day(values: pl.Series) -> bool:
    """Whether most of a column's first values are times that lack a date."""
    first = sample(values).str.replace(_DAY_ZERO, "")
    return 2 * first.str.contains(_TIME_OF_DAY).sum() > len(first)


def holds_dotted_times(values: pl.Series) -> bool:
    """Whether a column starts with what may be times of day such as `09.30` or `9.30.15`."""
    text = sample(values, re.compile(r"\d\.\d\d"))
    fits = text.str.contains(r"^([01]?\d|2[0-3])(\.[0-5]\d){1,2}$").all()
    return fits and not text.str.contains(_FRACTION).all()


def holds_day_fractions(values: pl.Series, *, exact: bool) -> bool:
    """Whether a column starts with fractions of a day; `exact` ones come to whole seconds."""
    text = sample(values, re.compile(r"0[.,]\d{5}" if exact else r"0[.,]\d{3}"))
    if text.is_empty() or not text.str.contains(_FRACTION).all():
        return False
    seconds = _seconds(text)
    return not exact or ((seconds - seconds.round()).abs() < _ROUNDING).all()


def resembles_times(values: pl.Series) -> bool:
    """Whether most of a column's first distinct values are dates or hold a day and a time."""
    first = sample(values).unique()
    has_day_and_time = first.str.contains(r"^.{0,12}\d\D+\d\d?:\d\d.{0,12}$")
    return 2 * has_day_and_time.sum() > len(first) or holds_dates(first)


def packed_times(values: pl.Series) -> pl.Series | None:
    """A column's first values if they are times of day such as `093000`, `93000` or `0930`."""
    text = sample(values, re.compile(r"\d{4}"))
    if text.is_empty() or not text.str.contains(r"^\d{1,6}$").all():
        return None
    are_times = _with_colons(text).str.contains(r"^([01]\d|2[0-3]):[0-5]\d:[0-5]\d$").all()
    return text if are_times else None


def _seconds(fractions: pl.Series) -> pl.Series:
    return fractions.str.replace(",", ".", literal=True).cast(pl.Float64) * 86_400


def _with_colons(digits: pl.Series) -> pl.Series:
    has_seconds = (digits.str.len_bytes() > len("2359")).any()
    full = digits.str.zfill(6) if has_seconds else digits.str.zfill(4) + "00"
    return full.str.slice(0, 2) + ":" + full.str.slice(2, 2) + ":" + full.str.slice(4, 2)
