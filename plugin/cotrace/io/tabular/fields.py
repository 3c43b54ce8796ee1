"""One column of values: with its XES type, as text or typed, and as codes into its values."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cotrace._utils.arrays import Ints, Times
from cotrace.values import numbers
from cotrace.values.parsing import Format, parse
from cotrace.values.times import LONGEST, offset_text
from cotrace.values.twins import twins

Kind = Literal["string", "int", "float", "boolean", "date"]

ABSENT = ("", "-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "None", "NULL", "null", r"\N")
"""How tools write a missing number or time. In a column of text these are ordinary values."""

# Leading zeros and long runs of digits mark identifiers, which a number would change.
_SHAPES: dict[Kind, str] = {
    "int": r"^(0|-?[1-9][0-9]{0,17})$",
    "float": r"^-?((0|[1-9][0-9]{0,14})(\.[0-9]+)?|[0-9](\.[0-9]+[eE][+-]?|[eE][+-])[0-9]{1,2})$",
    "boolean": r"^(true|false|True|False|TRUE|FALSE)$",
    "date": r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:[0-5]\d(\.\d+)?(Z|[+-]\d\d:\d\d)?$",
}

_SAMPLE = 4000
"""Values that show whether a column has few distinct ones. It changes only the speed of coding."""
_LONGEST_ID = 64
"""Longer texts are not laid out as rows of one width, which would take too much memory."""


@dataclass(frozen=True, eq=False)
class Field:
    """`values` are of the type that `kind` names, or else are text as XES writes that type."""

    kind: Kind
    values: pl.Series

    def __getitem__(self, rows: slice | Ints) -> "Field":
        values = self.values
        return Field(self.kind, values[rows] if isinstance(rows, slice) else values.gather(rows))

    def text(self) -> pl.Series:
        """The values as XES writes them."""
        return as_text(self.values)

    def typed(self) -> pl.Series:
        """The values as numbers, flags, times or text."""
        if self.values.dtype != pl.String or self.kind == "string":
            return self.values
        if self.kind == "date":
            return self.values.str.to_datetime("%+", time_unit="us", strict=False, cache=False)
        if self.kind == "boolean":
            return self.values == "true"
        return self.values.cast(pl.Int64 if self.kind == "int" else pl.Float64)


Fields = dict[str, Field]


def declared(values: pl.Series) -> Field:
    """The field for a column whose type is known."""
    dtype = values.dtype
    if dtype.is_integer() and values.cast(pl.Int64, strict=False).count() == values.count():
        return Field("int", values)
    if dtype.is_float() or dtype.is_decimal():
        return Field("float", values.fill_nan(None) if dtype.is_float() else values)
    if dtype == pl.Boolean:
        return Field("boolean", values)
    if dtype in (pl.Datetime, pl.Date):
        return Field("date", values)
    return Field("string", as_text(values))


def inferred(text: pl.Series, known: Kind | None = None, point: str | None = None) -> Field:
    """The field for a column of text: of the `known` type, or the first that every value has.

    `point` is what is known of the decimal mark, as `numbers.decimal_mark` takes it.
    """
    if known == "string":
        return Field("string", text)
    present = text.set(text.is_in(ABSENT).fill_null(False), None)
    has_marks = known in (None, "float") and present.str.contains(r"^[^:]*\d[.,]\d").any()
    point = numbers.decimal_mark(present.drop_nulls().to_list(), point) if has_marks else "."
    if point != "." or (known == "float" and not present.str.contains(_SHAPES[known]).all()):
        return _plain_numbers(present, point) or Field("string", text)
    if known:
        return _as_kind(present, known) or Field("string", text)
    sample = present.drop_nulls().head(20)
    for kind, shape in _SHAPES.items():
        if len(sample) and sample.str.contains(shape).all() and present.str.contains(shape).all():
            return _as_kind(present, kind) or Field("string", text)
    return _plain_numbers(present, point) or Field("string", text)


def _plain_numbers(text: pl.Series, point: str) -> Field | None:
    """The field for amounts such as `1.234,5` or `400-`, unless a number would lose something.

    A currency would be lost, and so would the zeros in front of a code or the digits of a long id.
    """
    if not point or text.str.contains(r"^\W*0\d|[^\d\s.,'’+()-]|\d{16}|^\+").any():
        return None
    read = numbers.read(text.fill_null("").to_list(), point)
    values = list(takewhile(lambda value: value is not None, read))
    amounts = pl.Series(values, dtype=pl.Float64).fill_nan(None)
    if len(amounts) < len(text) or not amounts.count() or (amounts.abs() >= 1e15).any():
        return None
    return Field("float", amounts)


def local(times: Times, zones: Ints) -> Field:
    """The field for UTC times that are to be shown with these offsets, in minutes."""
    if not zones.any():
        return Field("date", pl.Series(times).dt.replace_time_zone("UTC"))
    distinct = np.unique(zones)
    endings = list(map(offset_text, distinct.tolist()))
    shown = _iso(pl.Series(times + zones.astype("timedelta64[m]")), "")
    return Field("date", shown + pl.Series(endings).gather(np.searchsorted(distinct, zones)))


def as_text(values: pl.Series) -> pl.Series:
    """Any column as text. NaN is missing, and a time without a zone counts as UTC."""
    dtype = values.dtype
    if dtype == pl.String:
        return values
    if dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.replace("inf", "Infinity", literal=True)
    if dtype in (pl.Datetime, pl.Date):
        zone = getattr(dtype, "time_zone", None)
        if zone in (None, "UTC"):
            return _iso(values.dt.epoch("us").cast(pl.Datetime("us")), "+00:00")
        return _iso(values.dt.cast_time_unit("us"), "%:z")
    if dtype == pl.Duration:
        return _clock(values.dt.total_microseconds())
    if dtype == pl.Binary:
        with suppress(pl.exceptions.PolarsError):  # some writers store text as plain bytes
            return values.cast(pl.String)
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        return pl.Series(values.name, map(_written, values.to_list()), pl.String)
    return values.cast(pl.String)


def as_bytes(text: pl.Series, longest: int) -> NDArray[np.bytes_]:
    """Text as UTF-8 of one width, cut to `longest` characters. Null is empty."""
    text = text.fill_null("") if text.has_nulls() else text
    sizes = text.str.len_bytes().to_numpy()
    if sizes.max(initial=0) > longest:
        text = text.str.head(longest)
        sizes = text.str.len_bytes().to_numpy()
    width = int(sizes.max(initial=1))
    if sizes.min(initial=width) < width:
        text += pl.Series(["\0" * size for size in range(width + 1)]).gather(width - sizes)
    rows = text.cast(pl.Binary).bin.reinterpret(dtype=pl.Array(pl.UInt8, width))
    return np.ascontiguousarray(rows.to_numpy()).view(f"S{width}").reshape(len(text))


def _iso(moments: pl.Series, offset: str) -> pl.Series:
    """Times with a fraction of three digits, or of six where they need them."""
    if (moments.to_physical() % 1000 == 0).all():
        return moments.dt.to_string(f"%FT%T%.3f{offset}")
    return moments.dt.to_string(f"%FT%T%.6f{offset}").str.replace(r"(\.\d{3})000", "$1")


def _clock(microseconds: pl.Series) -> pl.Series:
    """Lengths of time as `h:mm:ss`, which the reader of numbers takes for hours."""
    length, hour = microseconds.abs(), 3_600_000_000
    rest = (length % hour * 1000).cast(pl.Time).dt.to_string(":%M:%S%.f")
    text = (length // hour).cast(pl.String).str.zfill(2) + rest
    return ("-" + text).zip_with(microseconds < 0, text).alias(microseconds.name)


def _written(value: object) -> str | None:
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, list | dict):
        return json.dumps(value, default=str, ensure_ascii=False)
    return None if value is None else str(value)


def _as_kind(text: pl.Series, kind: Kind) -> Field | None:
    """The field for text that has the shape of a type; None for a date that does not exist."""
    if kind != "date":
        return Field(kind, text.str.to_lowercase() if kind == "boolean" else text)
    dates = parse(as_bytes(text, LONGEST), Format())
    return None if dates.unread.any() else local(dates.times, dates.zones)


def coded(
    text: pl.Series, clean: Callable[[pl.Series], pl.Series] = pl.Series.clone
) -> tuple[Ints, pl.Series]:
    """Each row's code, -1 for null, and the values. `clean` is applied to each distinct one."""
    sample = text.gather_every(len(text) // _SAMPLE + 1)
    few = sample.n_unique() < len(sample) / 2
    codes, values = _by_dictionary(text) if few else _by_runs(text)
    values = clean(values)
    known = values.is_not_null().arg_true().to_numpy()
    order = known[values.drop_nulls().arg_sort().to_numpy()]
    ordered = values.gather(order)
    fresh = ordered.ne_missing(ordered.shift())
    recode = np.full(len(values), -1, np.int32)
    recode[order] = fresh.cum_sum().to_numpy() - 1
    return recode[codes], ordered.filter(fresh)


def _by_dictionary(text: pl.Series) -> tuple[Ints, pl.Series]:
    cells = text.cast(pl.Categorical(pl.Categories.random()))
    distinct = cells.unique().drop_nulls()
    known = distinct.to_physical().to_numpy()
    values = pl.repeat(None, int(known.max(initial=0)) + 2, dtype=pl.String, eager=True)
    codes = cells.to_physical().fill_null(len(values) - 1).to_numpy()
    return codes, values.scatter(known, distinct.cast(pl.String))


def _by_runs(text: pl.Series) -> tuple[Ints, pl.Series]:
    """For many distinct values, such as case ids, whose rows often follow one another.

    On two million rows of 200,000 ids, this takes a sixth to half of a dictionary's time.
    """
    starts = text.ne_missing(text.shift(fill_value=None if text[:1].count() else ""))
    heads = text.filter(starts).rechunk()
    codes = starts.cum_sum().to_numpy() - 1
    if len(heads) < len(text) / 2 or (heads.str.len_bytes() > _LONGEST_ID).any():
        return codes, heads  # the sort that follows brings any repeats together
    equal = twins(as_bytes(heads, _LONGEST_ID))
    own = equal == np.arange(len(equal))
    return (np.cumsum(own, dtype=np.int32) - 1)[equal][codes], heads.filter(own)
