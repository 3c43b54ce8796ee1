"""Writing a log as a table: the source's own rows if it was one, or else a row an event."""

import io
from dataclasses import replace
from typing import IO

import numpy as np
import polars as pl

from cotrace._utils.arrays import Ints
from cotrace._utils.errors import InputError, announce, counted
from cotrace._utils.text import unused
from cotrace.io import spreadsheet
from cotrace.io.packing import endings
from cotrace.io.tabular import delimited, excel
from cotrace.io.tabular.cases import TableOrigin
from cotrace.io.tabular.fields import Field, Fields, as_text, declared
from cotrace.io.tabular.flat import flatten, series
from cotrace.io.tabular.table import Dialect, check_not_forked, guarded
from cotrace.log.model import Keys, Log, Tag

CASE_COLUMN = f"case:{Keys.case}"


def write(log: Log, stream: IO[bytes], kind: str, tag: Tag | None) -> None:
    """Write `log` as the `kind` of table that a suffix such as `.csv` names."""
    check_not_forked()
    origin = log.origin
    if len(log) and not log.events and not isinstance(origin, TableOrigin):
        raise InputError("a table has a row an event, and these traces have none; write .xes")
    if isinstance(origin, TableOrigin):
        _write_rows(log, origin, stream, kind, tag)
        return
    fields = event_rows(log, tag)
    _write_fields(stream, kind, list(fields), list(fields.values()), "excel")


def event_rows(log: Log, tag: Tag | None = None) -> Fields:
    """A row an event under pm4py's column names, with notices for what a table cannot hold."""
    flat = flatten(log, tag)
    owners = log.traces.owners
    fields = {
        CASE_COLUMN: Field("string", _distinct_ids(log, flat.cases[Keys.case].values))[owners]
    }
    for name, field in flat.events.items():
        fields[unused(name, fields)] = field
    for key, field in list(flat.cases.items())[1:]:
        fields[unused(f"case:{key}", fields)] = field[owners]
    steps = log.traces.followed
    backward = steps[log.times[steps + 1] < log.times[steps]]
    unsorted = len(np.unique(owners[backward]))
    losses = {
        "without events: left out, as a table has a row an event": (log.traces.lengths == 0).sum(),
        "with events out of time order: written as they are, but a table is read by time": unsorted,
    }
    announce(f"{counted(int(count), 'trace')} {loss}" for loss, count in losses.items() if count)
    return fields


def _distinct_ids(log: Log, ids: pl.Series) -> pl.Series:
    """Ids under which no two cases become one in a table."""
    trimmed = ids.str.strip_chars().str.normalize("NFC").fill_null("")
    clashing = (~trimmed.is_first_distinct() | (trimmed == "")).arg_true()
    if clashing.is_empty():
        return ids
    taken, names = set(trimmed), []
    for case in clashing:
        names.append(unused(f"{trimmed[case] or 'trace'} #{log.positions[case] + 1}", taken))
        taken.add(names[-1])
    announce(
        [
            f"{counted(len(names), 'trace')} with a missing or repeated id "
            f"got a new one, such as {names[0]!r}"
        ]
    )
    return ids.clone().scatter(clashing, names)


def _write_rows(
    log: Log, origin: TableOrigin, stream: IO[bytes], kind: str, tag: Tag | None
) -> None:
    table = origin.table
    rows = _own_rows(log, origin)
    header, extra = list(table.header), []
    added = _added_columns(log, origin, tag)
    if added:
        owners = np.empty(table.frame.height, np.int32)
        owners[origin.rows(log)] = log.traces.owners
    for name, values in added.items():
        header.append(unused(name, [*table.frame.columns, *header]))
        extra.append(values.gather(owners[rows]).alias(header[-1]))
    if table.dialect and kind in (".csv", ".tsv"):
        text = table.frame[rows].hstack([guarded(as_text(each)).alias(each.name) for each in extra])
        delimited.write(stream, header, text, _dialect(table.dialect, log, kind))
    elif kind == ".parquet" and not table.untyped:
        _write_parquet(stream, table.typed[rows].hstack(extra))
    else:
        names = table.frame.columns + header[table.frame.width :]
        fields = [_own_field(origin, name, rows) for name in table.frame.columns]
        fields += map(declared, extra)
        header = names if table.dialect or kind == ".parquet" else header
        _write_fields(stream, kind, header, fields, table.serial_days)


def _added_columns(log: Log, origin: TableOrigin, tag: Tag | None) -> dict[str, pl.Series]:
    """What the table lacks, with a value a case: the attributes of a case table, and the tag."""
    joined = [key for key in log.case_attributes if key not in (Keys.case, *origin.case_cells)]
    columns = {f"case:{key}": series(log.case_attributes[key]) for key in joined}
    if tag is not None:
        columns[tag.key] = pl.Series(tag.values)
    return columns


def _own_rows(log: Log, origin: TableOrigin) -> Ints:
    """A sublog's rows: in the table's order, unless the cases were rearranged."""
    rows = origin.rows(log)
    return rows if (np.diff(log.positions) <= 0).any() else np.sort(rows)


def _own_field(origin: TableOrigin, name: str, rows: Ints) -> Field:
    """A column as the table has it, but with the type that its text stands for."""
    table = origin.table
    if name in origin.layout.names and table.frame[name].dtype.is_float():
        return origin.field(name, rows)  # the id 7.0 was read as 7, and must be read so again
    if name not in table.untyped:
        return declared(table.typed[name])[rows]
    if name not in origin.layout.names and (field := origin.field(name, rows)).kind != "string":
        return field
    return Field("string", table.unguarded(table.frame[name].gather(rows)))


def _dialect(own: Dialect, log: Log, kind: str) -> Dialect:
    if log.suffix.startswith(kind) and endings(log.name)[0] != ".txt":
        return own
    return replace(own, separator="\t" if kind == ".tsv" else ",")


def _write_parquet(stream: IO[bytes], frame: pl.DataFrame) -> None:
    """Through memory, since Polars would report a full disk as an error of its own."""
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    stream.write(buffer.getbuffer())


def _write_fields(
    stream: IO[bytes], kind: str, header: list[str], fields: list[Field], serial_days: str
) -> None:
    if kind == ".xlsx":
        excel.write(stream, header, fields, serial_days)
    elif kind == ".parquet":
        typed = {name: field.typed() for name, field in zip(header, fields, strict=True)}
        _write_parquet(stream, pl.DataFrame(typed))
    else:
        texts = (guarded(f.text()) if f.kind == "string" else f.text() for f in fields)
        frame = pl.DataFrame({str(place): text for place, text in enumerate(texts)})
        dialect = Dialect(separator="\t" if kind == ".tsv" else ",")
        delimited.write(stream, list(map(spreadsheet.guarded, header)), frame, dialect)
