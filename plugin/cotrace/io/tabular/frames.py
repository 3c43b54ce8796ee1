"""Reading tables whose columns have types (DataFrames, Parquet), and making ones for pm4py."""

import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from cotrace._utils.errors import InputError, announce, counted
from cotrace._utils.text import unused
from cotrace.io import limits
from cotrace.io.options import ReadOptions
from cotrace.io.tabular import cases, layout
from cotrace.io.tabular.cases import TableOrigin
from cotrace.io.tabular.flat import series, standard_keys
from cotrace.io.tabular.table import Table, check_not_forked
from cotrace.io.tabular.writing import CASE_COLUMN, event_rows
from cotrace.log.model import Contents, Keys, Log, unnamed_events


@dataclass(frozen=True, eq=False, kw_only=True)
class FrameOrigin(TableOrigin):
    """The user's own DataFrame."""

    source: Any
    lazy: bool

    def native(self, log: Log) -> Any:
        """The source's rows by case and time, with the columns that pm4py looks for."""
        rows = self.table.numbers[self.rows(log)]
        standard, displaced = self._standard(log)
        if isinstance(self.source, pl.DataFrame):
            frame = self.source[rows].rename(displaced).with_columns(**standard)
            return frame.lazy() if self.lazy else frame
        added = {name: _for_pandas(values) for name, values in standard.items()}
        frame = self.source.take(rows).rename(columns=displaced).assign(**added)
        # pm4py cannot group by a name that is both a column's and an index level's.
        frame.index = frame.index.set_names([None if n in frame else n for n in frame.index.names])
        return frame

    def _standard(self, log: Log) -> tuple[dict[str, pl.Series], dict[str, str]]:
        """The standard columns to set, and new names for those that mean something else."""
        own = self.table.frame.schema
        wanted = {CASE_COLUMN: (log.keys.case, series(log.ids).gather(log.traces.owners))}
        for name, key in standard_keys(log).items():
            if name == Keys.start:
                wanted[name] = key, self.field(key, self.rows(log)).typed()
            else:
                wanted[name] = key, series(log.event_attributes[key])
        wanted[Keys.time] = log.keys.time, _pm4py_times(log)
        standard, displaced = {}, {}
        for name, (key, values) in wanted.items():
            is_ready = (
                name == key
                and name in own
                and name in self.source.columns
                and name not in self.table.untyped
                and own[name].base_type() == values.dtype.base_type()
                and str(self.source[name].dtype) != "category"
            )
            if not is_ready:
                standard[name] = values
            if name != key and name in own:
                displaced[name] = unused(name, own)
        return standard, displaced


def read(source: Any, options: ReadOptions) -> Contents:
    """Read a DataFrame, which is left as it is. Messages number its rows from 0."""
    lazy, source = isinstance(source, pl.LazyFrame), own_copy(source)
    table = table_of(source)
    contents = cases.contents(table, layout.infer(table, options))
    return replace(contents, origin=FrameOrigin(**vars(contents.origin), source=source, lazy=lazy))


def own_copy(source: Any) -> Any:
    """A pandas or Polars DataFrame that the caller's later edits do not reach."""
    check_not_forked()
    return source.collect() if isinstance(source, pl.LazyFrame) else copy.copy(source)


def table_of(source: Any) -> Table:
    """The rows of a DataFrame. Those of pandas go column by column, which needs no PyArrow."""
    if isinstance(source, pl.DataFrame):
        return Table.of(source, source.columns, first=0)
    levels = [name for name in source.index.names if name is not None and name not in source]
    source = source.reset_index(levels) if levels else source
    converted = [_from_column(column) for _, column in source.items()]
    frame = pl.DataFrame({str(place): values for place, (values, _) in enumerate(converted)})
    table = Table.of(frame, list(map(str, source.columns)), first=0)
    named = zip(table.frame.columns, converted, strict=True)
    return replace(table, untyped=frozenset(name for name, (_, untyped) in named if untyped))


def read_parquet(data: bytes, options: ReadOptions) -> Table:
    """Read a Parquet file's bytes, once its footer shows that it is within the limits."""
    try:
        scan = pl.scan_parquet(data)
        columns = len(scan.collect_schema())
        limits.check_shape(0, columns, len(data))
        limits.check_unpacked(scan.select(pl.len()).collect().item() * columns, len(data))
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise InputError(
            f"it is not Parquet, or is cut short or damaged ({reason}); export it again"
        ) from error
    return Table.of(frame, frame.columns, first=1)


def to_pandas(log: Log) -> Any:
    """Any log as a pandas DataFrame in pm4py's form."""
    import pandas as pd

    columns = {name: field.typed() for name, field in event_rows(log).items()}
    columns[Keys.time] = _pm4py_times(log)
    return pd.DataFrame({name: _for_pandas(values) for name, values in columns.items()})


def _pm4py_times(log: Log) -> pl.Series:
    """The times for a DataFrame, with a notice for each thing that pm4py misses in the log."""
    gaps = {
        Keys.name: unnamed_events(log),
        Keys.time: int(np.isnat(log.times).sum()) if log.roles.time else 0,
    }
    announce(
        f"pm4py will refuse a DataFrame in which {key} is empty, as it is in {counted(rows, 'row')}"
        f"; fill it in, or use .dropna(subset={key!r})"
        for key, rows in gaps.items()
        if rows
    )
    times = log.times
    if log.roles.time is None:
        announce(
            [f"pm4py needs times and this log has none, so {Keys.time} counts seconds from 1970"]
        )
        times = np.arange(log.events).astype("datetime64[s]")
    return pl.Series(times.astype("datetime64[us]")).dt.replace_time_zone("UTC")


def _from_column(column: Any) -> tuple[pl.Series, bool]:
    """A pandas column, and whether its values had to be turned into text."""
    import pandas as pd

    if isinstance(column.dtype, pd.DatetimeTZDtype):
        utc = pl.Series(column.to_numpy("datetime64[us]"))
        return utc.dt.replace_time_zone("UTC"), False
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "mM":
        return pl.Series(column.to_numpy(column.dtype.char + "8[us]")), False
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy(), nan_to_null=True), False
    mixed = column.dtype == object and pd.api.types.infer_dtype(column) != "string"
    codes, distinct = pd.factorize(column.map(str, na_action="ignore") if mixed else column)
    values = distinct.tolist()
    untyped = mixed or not all(isinstance(value, str) for value in values[:100])
    return pl.Series([*map(str, values), None], dtype=pl.String).gather(codes), untyped


def _for_pandas(values: pl.Series) -> Any:
    import pandas as pd

    if values.dtype in (pl.Datetime, pl.Date):
        utc = values.dt.epoch("us").cast(pl.Datetime("us")).to_numpy()
        return pd.DatetimeIndex(utc, tz="UTC").array
    if values.dtype.is_integer() and values.has_nulls():
        numbers = values.fill_null(0).to_numpy(writable=True)
        return pd.arrays.IntegerArray(numbers, values.is_null().to_numpy())
    if values.dtype != pl.String:
        return values.to_numpy(writable=True)
    distinct = values.drop_nulls().unique()
    codes = values.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    return pd.Series([*distinct.to_list(), ""]).array.take(codes, allow_fill=True)
