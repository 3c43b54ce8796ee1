"""Reading and writing Excel workbooks."""

import io
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial, reduce
from itertools import chain
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

import polars as pl

from cotrace._utils.errors import InputError, listing, spell, unknown
from cotrace.io import limits
from cotrace.io.options import ReadOptions
from cotrace.io.packing import damage_reported, open_archive
from cotrace.io.tabular import delimited
from cotrace.io.tabular.fields import Field, as_text
from cotrace.io.tabular.names import ROWS_SEARCHED, find_header, unnamed
from cotrace.io.tabular.table import Table
from cotrace.values.parsing import UNITS

MOST_ROWS = 1_048_576
MOST_CHARACTERS = 32_767
"""Excel's own limits on a sheet's rows and on a cell."""

_MAYBE_ROUNDED = r"^-?0(\.\d{9}|\.000\d*)?$"
"""A number that the reader may have cut to nine decimals, at a cost to its leading digits."""
_NEWER_ERROR = r"""(t=["'])e(["'][^>]*>(?:<f[^>]*>(?:[^<]*</f>)?)?<v>#[^DNRV<][^<]*</v>)"""
"""A cell with an error such as `#SPILL!`, for which the reader would refuse the whole sheet."""
_FAR_REFERENCE = r"""r\s*=\s*["']([A-Za-z]{2,}[0-9]|[A-Za-z]*[0-9]{7})"""
"""A cell past column Z or row 999,999. A sheet with none is small enough."""
_REFERENCE = r"""\sr\s*=\s*["'][A-Za-z]*[0-9]+["'][^>]*[^/]>|\sr\s*=\s*["'][A-Za-z]*[0-9]+["']>"""


def read(data: bytes, options: ReadOptions) -> Table:
    """Read the sheet that is named, or else the first whose header has names for roles."""
    import fastexcel

    if not data.startswith(b"PK"):
        raise InputError("it is not an .xlsx workbook, or has a password; save it as plain .xlsx")
    with damage_reported():
        data, serial_days = _inspected(data)
    with _damage_reported():
        book = fastexcel.read_excel(data)
        sheets = book.sheet_names
        if options.sheet is not None and options.sheet not in sheets:
            raise unknown("sheet", options.sheet, sheets)
        names = sheets if options.sheet is None else [options.sheet]
        name, cells = _chosen(book, names, options)
        cells = _with_durations(book, name, _unrounded(book, name, cells))
    table = _table(cells, partial(_typed, data, name), options)
    table = replace(table, serial_days=serial_days)
    if len(names) == 1:
        return table
    others = listing(sheet for sheet in names if sheet != name)
    notice = f"read the sheet {name!r} and not {others}; {spell('sheet')} chooses another"
    return table.noting(notice)


def write(
    stream: IO[bytes], header: Sequence[str], fields: Sequence[Field], serial_days: str
) -> None:
    """Write one sheet. Text is written as text, never as a formula or a link."""
    cells = pl.DataFrame(
        {str(place): _cells(field, serial_days) for place, field in enumerate(fields)}
    )
    _check_fit(header, cells)
    with _workbook(stream, serial_days) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # equal logs give equal files
        sheet = book.add_worksheet("log")
        sheet.freeze_panes(1, 0)
        sheet.add_write_handler(str, _write_text)
        dates = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for place, field in enumerate(fields):
            sheet.set_column(place, place, 22, dates if field.kind == "date" else None)
        for row, values in enumerate(chain([header], cells.iter_rows())):
            sheet.write_row(row, 0, values)


@contextmanager
def _workbook(stream: IO[bytes], serial_days: str) -> Iterator[Any]:
    """A workbook whose rows wait in the temporary folder, and reach `stream` when it is whole."""
    import xlsxwriter

    buffer = io.BytesIO()
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            settings = {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}
            book = xlsxwriter.Workbook(buffer, settings | {"date_1904": serial_days != "excel"})
            yield book
            book.close()
    except (OSError, xlsxwriter.exceptions.FileCreateError) as error:
        raise InputError(
            f"cannot prepare the workbook in the temporary folder ({error}); "
            "make room there, or set TMPDIR to another"
        ) from error
    stream.write(buffer.getbuffer())


@contextmanager
def _damage_reported() -> Iterator[None]:
    import fastexcel

    try:
        yield
    except BaseException as error:
        # A panic of the Rust reader has a class that cannot be imported.
        if isinstance(error, fastexcel.FastExcelError) or type(error).__name__ == "PanicException":
            reason = str(error).partition("\n")[0][:200]
            raise InputError(f"the workbook is damaged ({reason}); save it again") from error
        raise


def _inspected(data: bytes) -> tuple[bytes, str]:
    """The workbook with `_NEWER_ERROR` as text, and the unit of its dates: from 1900 or 1904.

    A sheet whose cells lie too far apart is refused, as the reader would allocate all between.
    """
    archive, has_errors, serial_days = open_archive(io.BytesIO(data)), False, "excel"
    for member in archive.infolist():
        is_far = False
        for piece in _pieces(archive, member):
            is_far |= piece.str.contains(_FAR_REFERENCE).any()
            has_errors |= piece.str.contains(_NEWER_ERROR).any()
            if piece.str.contains("""<[^<>]*date1904=["'](1|true)""").any():
                serial_days = "excel-1904"
        if is_far:
            rows, columns = map(max, zip(*map(_extent, _pieces(archive, member)), strict=True))
            limits.check_shape(rows, columns, member.file_size // 10)
    if not has_errors:
        return data, serial_days
    mended = io.BytesIO()
    with ZipFile(mended, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, re.sub(_NEWER_ERROR.encode(), rb"\1str\2", archive.read(name)))
    return mended.getvalue(), serial_days


def _pieces(archive: ZipFile, member: ZipInfo) -> Iterator[pl.Series]:
    """A member's text in pieces that overlap, each as a column of one value."""
    rest = b""
    with archive.open(member) as part:
        while chunk := part.read(1 << 22):
            yield pl.Series([(rest + chunk).decode(errors="ignore")])
            rest = chunk[-1000:]


def _extent(xml: pl.Series) -> tuple[int, int]:
    """The last row and column that a piece of a sheet's XML has a filled cell in."""
    found = xml.str.extract_all(_REFERENCE).explode()
    parts = found.str.extract_groups(r"""["']([A-Za-z]*)([0-9]+)""").struct.unnest()
    rows = parts["2"].cast(pl.Float64).clip(0, 1e15).max()
    letters = max(parts["1"].drop_nulls().unique().str.to_uppercase(), key=_column, default="")
    return int(rows or 0), _column(letters)  # type: ignore[arg-type]


def _column(letters: str) -> int:
    return reduce(lambda number, letter: 26 * number + ord(letter) - 64, letters[:9], 0)


def _chosen(book: Any, names: Sequence[str], options: ReadOptions) -> tuple[str, pl.DataFrame]:
    first = None
    for name in names:
        cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        if any(column.count() for column in cells):
            if find_header(_top(cells), options)[1] >= 2:
                return name, cells
            first = first or (name, cells)
    if first is None:
        raise InputError("it is empty; export the log again")
    return first


def _unrounded(book: Any, sheet: str, cells: pl.DataFrame) -> pl.DataFrame:
    """The cells with all digits of their small numbers, which the reader cuts to nine decimals."""
    if not any(column.str.contains(_MAYBE_ROUNDED).any() for column in cells):
        return cells
    numbers = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for text, exact in zip(cells, numbers, strict=True):
        rounded = (text.cast(pl.Float64, strict=False) != exact) & (exact.abs() < 1)
        # Excel shows 15 digits; the rest is the noise of binary fractions.
        shown = exact.round_sig_figs(15).cast(pl.String)
        columns.append(shown.zip_with(rounded.fill_null(False), text).alias(text.name))
    return pl.DataFrame(columns)


def _with_durations(book: Any, sheet: str, cells: pl.DataFrame) -> pl.DataFrame:
    """The cells with durations and times of day as `h:mm:ss`, not as dates just after day zero."""
    early = r"^(1899|190\d)-\d\d-\d\d \d\d:"
    found = [
        place
        for place, text in enumerate(cells)
        if text.filter(text != "1900-01-01 00:00:00").str.contains(early).any()
        and text.str.contains(early).sum() == text.str.contains(r"^\d{4}-\d\d-").sum()
    ]
    if not found:
        return cells
    lengths = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="duration").to_polars()
    for place in found:
        text, clock = cells.to_series(place), as_text(lengths.to_series(place))
        clock = clock.zip_with(text.str.contains(early).fill_null(False), text)
        cells = cells.with_columns(clock.fill_null(text).alias(text.name))
    return cells


def _top(cells: pl.DataFrame) -> list[tuple[str, ...]]:
    return cells.head(ROWS_SEARCHED).fill_null("").rows()


def _table(
    cells: pl.DataFrame, typed: Callable[[int, Table], pl.DataFrame], options: ReadOptions
) -> Table:
    if cells.width == 1:  # a CSV file that Excel did not split into columns
        lines = cells.to_series().fill_null("").str.join("\n").item()
        return delimited.read(lines.encode(), replace(options, encoding=None))
    top = _top(cells)
    place, _ = find_header(top, options)
    if not options.header:
        table = Table.of(cells[place:], unnamed(cells.width), first=place + 1)
        return replace(table, untyped=frozenset(table.frame.columns)).below(top[:place])
    table = Table.of(cells[place + 1 :], top[place], first=place + 2)
    return replace(table, load_typed=partial(typed, place)).below(top[:place])


def _typed(data: bytes, sheet: str, header_row: int, table: Table) -> pl.DataFrame:
    """The table with numbers, dates and flags as such, in each column that has one type alone."""
    import fastexcel

    empty: dict[Any, Any] = {
        i: "string" for i, cells in enumerate(table.frame) if not cells.count()
    }
    with _damage_reported():
        book = fastexcel.read_excel(data)
        loaded = book.load_sheet(
            sheet, header_row=header_row, schema_sample_rows=None, dtypes=empty
        )
        rows = loaded.to_polars()[table.numbers - header_row - 2]
    if rows.width != table.frame.width:
        return table.frame
    return pl.DataFrame([_exact(*pair) for pair in zip(rows, table.frame, strict=True)])


def _exact(typed: pl.Series, text: pl.Series) -> pl.Series:
    if typed.count() != text.count() or typed.dtype == pl.String:
        return text
    if typed.dtype.is_float():
        if text.cast(pl.Float64, strict=False).count() != text.count():
            return text
        if ((typed % 1 == 0) & (typed.abs() < 1e15)).all():
            typed = typed.cast(pl.Int64)
    elif text.str.contains(r"^\d+:").any():  # a duration or a time of day
        return text
    return typed.alias(text.name)


def _cells(field: Field, serial_days: str) -> pl.Series:
    """Numbers, flags or serial dates where Excel holds the values exactly; otherwise text."""
    values = field.typed()
    if field.kind == "boolean":
        return values
    if field.kind in ("int", "float"):
        numbers = values.cast(pl.Float64)
        return numbers if (numbers.abs() < 1e15).all() else field.text()
    if field.kind == "date" and field.text().str.contains(r"(Z|\+00:00)$").all():
        moments = values.dt.epoch("us")
        _, day, epoch = UNITS[serial_days]
        days = moments / day + epoch
        if ((moments % 1000 == 0) & (days > 61)).all():
            return days
    return field.text()


def _check_fit(header: Sequence[str], cells: pl.DataFrame) -> None:
    remedy = "write .csv or .parquet instead"
    if cells.height >= MOST_ROWS or cells.width > limits.COLUMNS:
        raise InputError(
            f"a sheet holds {MOST_ROWS - 1:,} rows of {limits.COLUMNS:,} columns, and this log has "
            f"{cells.height:,} of {cells.width:,}; {remedy}"
        )
    for name, column in zip(header, cells, strict=True):
        if column.dtype == pl.String and (column.str.len_chars() > MOST_CHARACTERS).any():
            raise InputError(
                f"a cell holds {MOST_CHARACTERS:,} characters, and {name!r} has more; {remedy}"
            )


def _write_text(sheet: Any, row: int, place: int, text: str, *_: object) -> Any:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
        return sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:])
    return sheet.write_string(row, place, text)
