"""Reading and writing CSV and TSV. Every value is read as text, so no id is changed."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import IO

import numpy as np
import polars as pl

from cotrace.errors import InputError, spell
from cotrace.log import limits
from cotrace.log.options import ReadOptions
from cotrace.log.tables.names import ROWS_SEARCHED, find_header
from cotrace.log.tables.table import Dialect, Table

_SEPARATORS = ",;\t|"
_SAMPLE = 1 << 20
_SCANNED = 1 << 17
_ROWS_AT_ONCE = 100_000


def read(data: bytes, options: ReadOptions) -> Table:
    """Read a file's bytes. The separator is the one that gives the likeliest header."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.FIELD))
    data, encoding = _as_utf8(data, options.encoding)
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    separator, top = _top(data, options)
    *above, header = top
    body = _strict_body(data, separator, top)
    body = _loose_body(data, separator, top) if body is None else body
    table = Table.of(body, header, first=len(top) + 1)
    _check_lengths(table, len(data))
    line_end = "\r\n" if b"\r\n" in data[:_SAMPLE] else "\n"
    dialect = Dialect(separator=separator, line_end=line_end, encoding=encoding)
    return replace(table, dialect=dialect, untyped=frozenset(table.frame.columns)).below(above)


def write(stream: IO[bytes], header: Sequence[str], text: pl.DataFrame, dialect: Dialect) -> None:
    """Write rows of text as they are."""
    encode = codecs.getincrementalencoder(dialect.encoding)().encode
    top = pl.DataFrame([[name or None for name in header]], text.schema, orient="row")
    for rows in (top, *text.iter_slices(_ROWS_AT_ONCE)):
        buffer = io.BytesIO()
        rows.write_csv(
            buffer,
            include_header=False,
            separator=dialect.separator,
            line_terminator=dialect.line_end,
        )
        written = buffer.getvalue()
        stream.write(written if dialect.encoding == "utf-8" else encode(written.decode()))


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8 without a byte-order mark, and the encoding that writes it back."""
    marked = data.startswith(codecs.BOM_UTF8)
    encoding = encoding or ("utf-8-sig" if marked else "utf-8")
    if encoding == "utf-8" and not marked and data.isascii():
        return data, encoding
    try:
        text = data.decode(encoding)
    except LookupError:
        raise InputError(
            f"{spell('encoding')} {encoding!r} is not known; try cp1252 or utf-16"
        ) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"line {line} is not {encoding} text; name its encoding with {spell('encoding')} "
            "(Excel writes cp1252 in Western Europe and the Americas, and utf-16 for Unicode text)"
        ) from None
    if encoding == "utf-8" and not marked:
        return data, encoding
    return text.removeprefix("\ufeff").encode(errors="backslashreplace"), encoding


def _top(data: bytes, options: ReadOptions) -> tuple[str, list[list[str]]]:
    """The separator, and the rows down to the header."""
    start = b"\n".join(data[:_SAMPLE].split(b"\n", 20 * ROWS_SEARCHED)[: 20 * ROWS_SEARCHED])
    sample = start.decode(errors="ignore")
    if not sample.strip():
        raise InputError("it is empty; export the log again")
    found = []
    for separator in _SEPARATORS:
        rows = list(
            islice(_reader(io.StringIO(sample, newline=""), separator, start), ROWS_SEARCHED)
        )
        place, likeness = find_header(rows, options)
        found.append(((likeness, len(rows[place])), separator, rows[: place + 1]))
    _, separator, top = max(found, key=lambda candidate: candidate[0])
    if any("\0" in name for name in top[-1]):
        raise InputError(f"it is not UTF-8 text; name its encoding with {spell('encoding')}")
    if not top[-1]:
        raise InputError(f"its first {ROWS_SEARCHED} rows are blank; delete them")
    return separator, top


def _strict_body(data: bytes, separator: str, top: list[list[str]]) -> pl.DataFrame | None:
    """The rows below the header, or None unless the file follows RFC 4180, as Polars needs."""
    lines, lone_returns = _line_ends(data)
    limits.check_shape(lines, len(top[-1]), len(data))
    if lone_returns or any("\n" in cell for row in top for cell in row):
        return None
    try:
        body = _parsed(data, separator, len(top[-1]), skip=len(top))
    except pl.exceptions.PolarsError:
        return None
    if b'"' not in data:
        return body
    # Polars joins the lines between two stray quotes, and takes a quote after a space as text.
    if body.height + len(top) != lines:
        return body if _is_quoted_strictly(data, separator) else None
    spaced = (cells.filter(cells.str.starts_with(" ")).str.contains('^ +"') for cells in body)
    return None if any(cells.any() for cells in spaced) else body


def _loose_body(data: bytes, separator: str, top: list[list[str]]) -> pl.DataFrame:
    """The rows as Python's more lenient reader sees them; it also says where a file is broken."""
    width = len(top[-1])
    strict = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    csv.writer(strict, delimiter=separator).writerows(_rows(data, separator, width, len(top)))
    strict.seek(0)
    return _parsed(strict.buffer.read(), separator, width, skip=1)


def _line_ends(data: bytes) -> tuple[int, bool]:
    """The number of lines, and whether some CR has no LF after it."""
    octets, returns = np.frombuffer(data, np.uint8), b"\r" in data
    lines, lone = 1, False
    for start in range(0, len(data), _SCANNED):
        piece = octets[start : start + _SCANNED + 1]
        feeds = piece[1:] == ord("\n")
        lines += int(np.count_nonzero(feeds))
        lone = lone or (returns and bool(((piece[:-1] == ord("\r")) & ~feeds).any()))
    return lines + data.startswith(b"\n") - data.endswith(b"\n"), lone


def _is_quoted_strictly(data: bytes, separator: str) -> bool:
    """Whether each quote opens a field, closes one, or is doubled within one."""
    edge = re.escape(separator).encode() + rb"\r\n"
    field = rb'(?<![^%s])"[^"]*+(?:""[^"]*+)*+"(?![^%s])' % (edge, edge)
    return re.fullmatch(rb'[^"]*+(?:%s[^"]*+)*+' % field, data) is not None


def _parsed(data: bytes, separator: str, width: int, *, skip: int) -> pl.DataFrame:
    return pl.read_csv(
        data,
        has_header=False,
        skip_lines=skip,
        separator=separator,
        schema=dict.fromkeys(map(str, range(width)), pl.String),
        missing_columns="insert",
    )


def _reader(
    lines: IO[str], separator: str, data: bytes, *, strict: bool = False
) -> Iterator[list[str]]:
    """Python's reader. Spaces before a value are kept, unless `data` has some before a quote."""
    padded = (
        re.search(rb'(?:^|[%s\r\n]) +"' % re.escape(separator).encode(), data)
        if b' "' in data
        else None
    )
    return csv.reader(lines, delimiter=separator, skipinitialspace=bool(padded), strict=strict)


def _rows(data: bytes, separator: str, width: int, skip: int) -> Iterator[list[str]]:
    """A blank first row and then the rows after the first `skip`, each of `width` values."""
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    number = len(list(islice(_reader(lines, separator, data), skip)))
    yield []
    try:
        for row in _reader(lines, separator, data, strict=True):
            number += 1
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"row {number} has {len(row)} values, but the header has {width}; put quotes "
                    f"around a value that holds {separator!r}, or complete the header"
                )
            limits.check_shape(number, width, len(data))
            yield row[:width] + [""] * (width - len(row))
    except csv.Error as error:
        if "limit" in str(error):
            raise limits.too_long(f"row {number + 1}") from None
        raise InputError(
            f"row {number + 1} has a quote that is not closed at the end of its value, or the file "
            'is cut short; write a quote within a quoted value as ""'
        ) from None


def _check_lengths(table: Table, size: int) -> None:
    for cells in table.frame if size > limits.FIELD else ():
        long = cells.str.len_bytes() > limits.FIELD
        if long.any():
            raise limits.too_long(table.place(long.arg_true()[0]))
