"""Reading and writing CSV and TSV. Every value is read as text, so no id is changed."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import IO

import numpy as np
import polars as pl

from cotrace._utils.arrays import Ints
from cotrace._utils.errors import InputError, NotUtf8, listing, spell
from cotrace.io import limits
from cotrace.io.options import ReadOptions
from cotrace.io.tabular.names import ROWS_SEARCHED, find_header, unnamed
from cotrace.io.tabular.table import Dialect, Table

_SEPARATORS = ",;\t|"
_SAMPLE = 1 << 20
"""The first bytes, which show the separator, line ends and header, even of 16,384 columns."""
_ROWS_AT_ONCE = 100_000
"""Rows that are written at once, which bounds the buffer."""
_LARGEST_FIELD = 2**31 - 1
"""The most that `csv.field_size_limit` takes everywhere. `limits.FIELD` is the real limit."""
_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
"""The encodings that a byte-order mark declares. UTF-32's begins with UTF-16's, so it is first."""
_USUAL_ENCODINGS = {
    "cp1252": "Western",
    "cp1250": "Central European",
    "cp1254": "Turkish",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "euc_jp": "Japanese",
    "cp949": "Korean",
    "gb18030": "Chinese",
    "big5": "Chinese",
    "cp850": "MS-DOS",
    "mac_roman": "Macintosh",
}
"""What systems that do not write UTF-8 export in."""


def read(data: bytes, options: ReadOptions) -> Table:
    """Read a file's bytes. The separator is the one that gives the likeliest header."""
    csv.field_size_limit(max(csv.field_size_limit(), min(len(data) * 4, _LARGEST_FIELD)))
    data, encoding = _as_utf8(data, options.encoding)
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    ends_open = not data.endswith((b"\n", b"\r"))
    line_end = "\r\n" if b"\r\n" in data[:_SAMPLE] else "\n"
    separator, top = _top(data, options)
    *above, header = top
    parsed = _strict_rows(data, separator, top)
    rows, widths = parsed or _loose_rows(data, separator, top)
    ragged = np.flatnonzero(widths != len(header))
    if options.header:
        table = Table.of(rows[1:], header, first=len(top) + 1)
    else:
        table = Table.of(rows, unnamed(len(header)), first=len(top))
    if len(data) > limits.FIELD:
        for cells in table.frame:
            if len(long := (cells.str.len_bytes() > limits.FIELD).arg_true()):
                raise limits.too_long(table.place(long[0]))
    dialect = Dialect(separator, line_end, encoding, options.header)
    return replace(
        table,
        dialect=dialect,
        untyped=frozenset(table.frame.columns),
        ragged=np.column_stack([ragged + len(top), widths[ragged]]),
        ends_open=ends_open,
    ).below(above)


def write(stream: IO[bytes], header: Sequence[str], text: pl.DataFrame, dialect: Dialect) -> None:
    """Write rows of text as they are."""
    encode = codecs.getincrementalencoder(dialect.encoding)().encode
    top = pl.DataFrame([[name or None for name in header]], text.schema, orient="row")
    blocks = [top] if dialect.header else []
    for rows in (*blocks, *text.iter_slices(_ROWS_AT_ONCE)):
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
    marked = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    encoding = marked or encoding or "utf-8"
    if encoding == "utf-8" and b"\0" in data[:4]:
        raise _other_encoding("it is not utf-8 text", data, 0)
    if encoding == "utf-8" and data.isascii():
        return data, encoding
    try:
        text = data.decode(encoding)
    except LookupError:
        raise InputError(
            f"{spell('encoding')} {encoding!r} is not known; try cp1252 or utf-16"
        ) from None
    except UnicodeError as error:
        start = getattr(error, "start", 0)
        line = data.count(b"\n", 0, start) + 1
        cause = f"line {line} is not {encoding} text"
        if marked:
            raise InputError(f"{cause}, as its byte-order mark says; export it again") from None
        raise _other_encoding(cause, data, start) from None
    if encoding == "utf-8":
        return data, encoding
    return text.removeprefix("\ufeff").encode(errors="backslashreplace"), encoding


def _other_encoding(cause: str, data: bytes, start: int) -> InputError:
    """The error for text that is undecodable from the byte at `start`.

    A few words fit several encodings, so it shows them in each, for the user to pick.
    """
    if b"\0" in data[:4]:
        words, encodings = [data[:60]], {"utf-16-le": "Unicode", "utf-16-be": "Unicode"}
    else:
        values = re.split(rb'[,;\t"\r\n]', data[data.rfind(b"\n", 0, start) + 1 :][:_SAMPLE])
        foreign = dict.fromkeys(value for value in values[:-1] or values if not value.isascii())
        words = sorted(foreign, key=lambda word: -len(set(word) - set(range(128))))
        encodings = _USUAL_ENCODINGS
    readings: dict[str, str] = {}
    for encoding, region in encodings.items():
        with suppress(UnicodeError):
            texts = [word.decode(encoding)[:30] for word in words]
            shown = listing(texts[:3])
            readings[shown] = f"{readings.get(shown, '')}, {encoding} ({region})".lstrip(", ")
    lines = [f"  {names}: {shown}" for shown, names in readings.items()]
    remedy = f"save it as UTF-8, or give the {spell('encoding')} in which its words read right"
    return NotUtf8("\n".join([f"{cause}; {remedy}", *lines]))


def _top(data: bytes, options: ReadOptions) -> tuple[str, list[list[str]]]:
    """The separator, and the rows down to the header."""
    most_lines = 20 * ROWS_SEARCHED  # a row can span lines
    start = b"\n".join(data[:_SAMPLE].split(b"\n", most_lines)[:most_lines])
    sample = start.decode(errors="ignore")
    if not sample.strip():
        raise InputError("it is empty; export the log again")
    found = []
    for separator in _SEPARATORS:
        reader = _reader(io.StringIO(sample, newline=""), separator, start)
        rows = list(islice(reader, ROWS_SEARCHED))
        place, likeness = find_header(rows, options)
        found.append(((likeness, len(rows[place])), separator, rows[: place + 1]))
    _, separator, top = max(found, key=lambda candidate: candidate[0])
    if any("\0" in name for name in top[-1]):
        raise InputError(f"it is not UTF-8 text; name its encoding with {spell('encoding')}")
    if not top[-1]:
        raise InputError(f"its first {ROWS_SEARCHED} rows are blank; delete them")
    return separator, top


def _strict_rows(
    data: bytes, separator: str, top: list[list[str]]
) -> tuple[pl.DataFrame, Ints] | None:
    """The rows from the header down, and how many values each has.

    Gives None unless the file follows RFC 4180, as Polars needs. This path is kept beside
    `_loose_rows` because it takes under a twentieth of the time, measured on 400,000 rows.
    """
    octets = np.frombuffer(data, np.uint8)
    feeds = np.flatnonzero(octets == ord("\n"))
    lines = len(feeds) + (not data.endswith(b"\n"))
    returns = np.count_nonzero(octets == ord("\r")) if b"\r" in data else 0
    lone_returns = returns and returns > np.count_nonzero(octets[feeds[feeds > 0] - 1] == ord("\r"))
    limits.check_shape(lines, len(top[-1]), len(data))
    if lone_returns or any("\n" in cell for row in top[:-1] for cell in row):
        return None
    skip = len(top) - 1
    try:
        rows = _parsed(data, separator, len(top[-1]), skip=skip)
    except pl.exceptions.PolarsError:
        return None
    if b'"' in data:
        # Polars joins the lines between two stray quotes, and takes a quote after a space as text.
        if rows.height + skip != lines and not _is_quoted_strictly(data, separator):
            return None
        is_padded = pl.all().filter(pl.all().str.starts_with(" ")).str.contains('^ +"').any()
        if b' "' in data and rows.select(pl.any_horizontal(is_padded)).item():
            return None
    widths = np.full(rows.height, rows.width, np.int32)
    doubtful = rows[:, -1].is_null().arg_true().to_numpy()
    if len(doubtful):  # count the separators in their lines, less those within their values
        last_lines = skip + np.arange(rows.height)
        if rows.height + skip != lines:
            last_lines += np.cumsum(_count(rows, "\n"))
        separators = np.flatnonzero(octets == ord(separator))
        before = separators.searchsorted(np.concatenate([[0], feeds, [len(data)]]))
        counts = np.diff(before.take(last_lines + 1, mode="clip"), prepend=before[skip])[doubtful]
        within = _count(rows[doubtful], separator) if b'"' in data else 0
        widths[doubtful] = np.minimum(counts - within + 1, rows.width)
    return rows, widths


def _count(rows: pl.DataFrame, character: str) -> Ints:
    """How often each row's values hold a character."""
    counts = pl.all().str.count_matches(character, literal=True)
    return rows.select(pl.sum_horizontal(counts)).to_series().to_numpy().astype(np.int64)


def _loose_rows(data: bytes, separator: str, top: list[list[str]]) -> tuple[pl.DataFrame, Ints]:
    """Like `_strict_rows`, by Python's more lenient reader; it also says where a file is broken.

    The surplus of a row with too many values stays in its last cell.
    """
    width, widths = len(top[-1]), []
    strict = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    writer = csv.writer(strict, delimiter=separator)
    for row in _rows(data, separator, width, len(top) - 1):
        if any(cell.strip() for cell in row[width:]):
            widths.append(len(row))
            writer.writerow([*row[: width - 1], separator.join(row[width - 1 :])])
        else:
            widths.append(min(len(row), width))
            writer.writerow(row[:width] + [""] * (width - len(row)))
    strict.seek(0)
    return _parsed(strict.buffer.read(), separator, width, skip=0), np.array(widths)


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
    )


def _reader(
    lines: IO[str], separator: str, data: bytes, *, strict: bool = False
) -> Iterator[list[str]]:
    """Python's reader. Spaces before a value are kept, unless `data` has some before a quote."""
    space_and_quote = rb'(?:^|[%s\r\n]) +"' % re.escape(separator).encode()
    padded = b' "' in data and re.search(space_and_quote, data)
    return csv.reader(lines, delimiter=separator, skipinitialspace=bool(padded), strict=strict)


def _rows(data: bytes, separator: str, width: int, skip: int) -> Iterator[list[str]]:
    """The rows after the first `skip`. The first of them is the header, of `width` values."""
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    *_, header = islice(_reader(lines, separator, data), skip + 1)
    yield header
    number = skip + 1
    try:
        for row in _reader(lines, separator, data, strict=True):
            number += 1
            limits.check_shape(number, width, len(data))
            yield row
    except csv.Error:
        raise InputError(
            f"row {number + 1} has a quote that is not closed at the end of its value, or the file "
            'is cut short; write a quote within a quoted value as ""'
        ) from None
