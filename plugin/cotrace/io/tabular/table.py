"""A table as it was read: its own rows and header, before any column has a role."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from cotrace._utils.arrays import Ints
from cotrace._utils.errors import InputError, Tally
from cotrace._utils.text import unused
from cotrace.io.spreadsheet import FORMULA, NUMBER, unguarded
from cotrace.io.tabular.fields import as_text, coded

_first_user: list[int] = []
"""The id of the process that first worked on a table. A fork inherits it, but not the threads."""


@dataclass(frozen=True)
class Dialect:
    """How a CSV file is written."""

    separator: str = ","
    line_end: str = "\n"
    encoding: str = "utf-8"
    header: bool = True


@dataclass(frozen=True, eq=False, kw_only=True)
class Table:
    """Rows under a header. `frame` has the header's names trimmed and made distinct.

    `numbers` are the rows' numbers as the user sees them. `untyped` columns hold text that may
    stand for other types. A workbook is read as text, and `load_typed` gives its cells' own types.
    `serial_days` is the unit of the dates that it holds as plain numbers.

    `ragged` has a line for each row of a CSV file with more or fewer values than the header: its
    number and its count of values. A file `ends_open` if its last row has no line end.
    `in_pandas` is the code that reads the table, for messages.
    """

    frame: pl.DataFrame
    header: Sequence[str]
    numbers: Ints
    untyped: frozenset[str] = frozenset()
    dialect: Dialect | None = None
    load_typed: Callable[["Table"], pl.DataFrame] | None = None
    notices: tuple[str, ...] = ()
    ragged: Ints = field(default_factory=lambda: np.zeros((0, 2), np.int64))
    ends_open: bool = False
    in_pandas: str = "...  # your table, as a pandas DataFrame"
    serial_days: str = "excel"

    @classmethod
    def of(cls, frame: pl.DataFrame, header: Sequence[str], *, first: int) -> "Table":
        """The table whose first row has the number `first`, less blank rows and extra headers."""
        frame = frame.rename(dict(zip(frame.columns, _names(header), strict=True)))
        numbers = np.arange(first, first + frame.height, dtype=np.int32)
        table = cls(frame=frame, header=header, numbers=numbers)
        titles = dict(zip(frame.columns, header, strict=True))
        blank = rows_where(frame, is_blank)
        again = rows_where(frame, lambda cells: _repeats(cells, titles[cells.name]))
        again = np.setdiff1d(again, blank)
        if len(blank) or len(again):
            table = table.without(np.concatenate([blank, again]))
        return table.noting(Tally("skipped {} of the header", len(again), "repeat"))

    def noting(self, notice: str) -> "Table":
        """The same table with a further notice, unless that counts nothing."""
        if isinstance(notice, Tally) and not notice.number:
            return self
        return replace(self, notices=(*self.notices, notice))

    def below(self, rows: Sequence[Sequence[str]]) -> "Table":
        """The same table, with a notice for the rows above its header that are not blank."""
        count = sum(any(cell.strip() for cell in row) for row in rows)
        return self.noting(Tally("skipped {} above the header", count, "row"))

    def without(self, rows: Ints) -> "Table":
        """The same table less these rows."""
        kept = np.delete(np.arange(self.frame.height), rows)
        return replace(self, frame=self.frame[kept], numbers=self.numbers[kept], ends_open=False)

    def head(self, count: int) -> "Table":
        """The first rows."""
        return replace(self, frame=self.frame.head(count), numbers=self.numbers[:count])

    def ragged_rows(self) -> tuple[Ints, Ints]:
        """The rows with more or fewer values than the header, and how many each has."""
        numbers, widths = self.ragged.T
        rows = np.searchsorted(self.numbers, numbers)
        present = rows < len(self.numbers)
        present[present] = self.numbers[rows[present]] == numbers[present]
        return rows[present], widths[present]

    @cached_property
    def typed(self) -> pl.DataFrame:
        """The rows with the types that the source gives them."""
        return self.load_typed(self) if self.load_typed else self.frame

    def place(self, row: int) -> str:
        """A row's name in a message."""
        return f"row {self.numbers[row]}"

    def coded(self, name: str) -> tuple[Ints, pl.Series]:
        """A column as codes into its sorted distinct texts, trimmed; a blank cell gets -1."""
        check_not_forked()
        values = self.frame[name]
        if values.dtype.is_float() and ((values % 1 == 0) & (values.abs() < 2**53)).all():
            values = values.cast(pl.Int64)  # pandas turns whole numbers into floats beside a gap
        return coded(as_text(values), self._cleaned)

    def coded_together(self, names: Sequence[str]) -> tuple[Ints, pl.Series]:
        """Like `coded`, for the values of several columns joined with `+`; -1 without the first."""
        if len(names) == 1:
            return self.coded(names[0])
        first, *others = (
            texts.str.replace_all("+", "%2B", literal=True).extend_constant(None, 1).gather(codes)
            for codes, texts in map(self.coded, names)
        )
        for other in others:
            first = first + "+" + other.fill_null("")
        return coded(first)

    def _cleaned(self, text: pl.Series) -> pl.Series:
        if text.str.contains(r"[^\x01-\x7f]").any():
            text = text.str.normalize("NFC").str.replace_all("\xa0", " ").str.strip_chars_end("\0")
        text = self.unguarded(text.str.strip_chars())
        blank = (text == "").fill_null(False)
        return text.set(blank, None) if blank.any() else text

    def unguarded(self, text: pl.Series) -> pl.Series:
        """Text without the apostrophes that keep a spreadsheet from running it."""
        if self.dialect is None or not text.str.starts_with("'").any():
            return text
        rest = text.str.slice(1)
        return rest.zip_with(text.str.starts_with("'") & _is_formula(rest), text)


def check_not_forked() -> None:
    """Raise if this process was forked from one that had worked on a table."""
    if not _first_user:
        _first_user.append(os.getpid())
    if _first_user[0] != os.getpid():
        raise InputError(
            "this process was forked after its parent had read or written a table, and Polars "
            'would hang in it; start the workers with multiprocessing.get_context("spawn").Pool()'
        )


def guarded(text: pl.Series) -> pl.Series:
    """A column as `spreadsheet.guarded` writes each value."""
    risky = _is_formula(text)
    return ("'" + text).zip_with(risky, text) if risky.any() else text


def _is_formula(text: pl.Series) -> pl.Series:
    found = text.str.contains(f"^{FORMULA}")
    return found & ~text.str.contains(f"^{NUMBER}$") if found.any() else found


def _names(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = unguarded(cell.strip()) or f"column {number}"
        is_selector = name == "*" or (name[0], name[-1]) == ("^", "$")  # as Polars would take it
        names[unused(f"[{name}]" if is_selector else name, names)] = None
    return list(names)


def rows_where(frame: Iterable[pl.Series], test: Callable[[pl.Series], pl.Series]) -> Ints:
    """The rows in which every column passes; each column sees only the rows still in question."""
    rows = None
    for cells in frame:
        passed = test(cells if rows is None else cells.gather(rows)).arg_true()
        rows = passed if rows is None else rows.gather(passed)
        if rows.is_empty():
            break
    return np.zeros(0, np.int64) if rows is None else rows.to_numpy().astype(np.int64)


def is_blank(cells: pl.Series) -> pl.Series:
    """Which cells are null or hold only white space."""
    if cells.dtype != pl.String:
        return cells.is_null()
    suspect = (cells < "!").fill_null(True)  # white space sorts first, and comparing is quick
    return (cells.str.strip_chars_start() == "").fill_null(True) if suspect.any() else suspect


def _repeats(cells: pl.Series, title: str) -> pl.Series:
    if cells.dtype != pl.String or not title:
        return cells.is_null() & (not title)
    return (cells == title) | (cells == "\ufeff" + title)
