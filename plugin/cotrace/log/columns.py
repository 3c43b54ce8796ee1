"""Attributes as integer codes, ordered by name so that every format gives the same codes."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import filterfalse, islice
from typing import Self

import numpy as np

from cotrace._utils.arrays import Flags, Floats, Ints, factorize
from cotrace._utils.errors import InputError, spell
from cotrace._utils.lazy import Lazy
from cotrace.values import numbers as numerals

MISSING = -1
"""The code of a cell without a value."""

_DIGIT = re.compile(r"\d")
_FIRST_NAMES = 50
"""Numbers sort before words, so a column without one among this many names is text."""
_NUMBERS_PER_WORD = 10
"""A word such as `pending` is a gap in a column with this many distinct numbers for each word.
With fewer, the states `1`, `2`, `3` and `closed` would be averaged; with more, amounts would be
counted as names."""


@dataclass(frozen=True, eq=False)
class Column:
    """One text value a row: `names[code]`, or none where the code is `MISSING`.

    The names are distinct and sorted, and each one occurs. `point` is the decimal mark if the
    source's whole column has been asked for it, and is empty if that allows both.
    """

    codes: Ints
    names: Sequence[str]
    point: str | None = None

    @classmethod
    def of(cls, values: Iterable[str | None]) -> Self:
        """The column of these values."""
        return cls.coded(*factorize(values))

    @classmethod
    def coded(cls, codes: Ints, names: Sequence[str | None]) -> Self:
        """The column for codes into any list of names: unsorted, unused, repeated or None."""
        used = _used(codes, len(names))
        present = [names[code] for code in used.tolist()]
        ordered = sorted({name for name in present if name is not None})
        rank: dict[str | None, int] = {name: code for code, name in enumerate(ordered)}
        recode = np.full(len(names) + 1, MISSING, np.int32)
        recode[used] = [rank.get(name, MISSING) for name in present]
        return cls(recode[codes], ordered)

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Ints) -> "Column":
        """These rows, with only the names that they use."""
        codes = self.codes[rows]
        used = _used(codes, len(self.names))
        recode = np.full(len(self.names) + 1, MISSING, np.int32)
        recode[used] = np.arange(len(used))
        return Column(recode[codes], [self.names[code] for code in used.tolist()], self.point)

    def values(self, missing: str = "") -> list[str]:
        """Each row's text."""
        return list(map([*self.names, missing].__getitem__, self.codes.tolist()))

    @cached_property
    def checksums(self) -> Ints:
        """Each row's CRC-32, which is the same on every machine; that of no text for a gap."""
        encoded = (name.encode(errors="surrogatepass") for name in (*self.names, ""))
        return np.fromiter(map(zlib.crc32, encoded), np.uint32)[self.codes]

    def having(self, test: Callable[[str], object]) -> Flags:
        """Which rows have a value that passes a test."""
        return np.array([*(bool(test(name)) for name in self.names), False])[self.codes]

    @cached_property
    def numbers(self) -> Floats | None:
        """Each row as a number, NaN for a gap; None for a column of text. It never raises."""
        if not any(value is not None for value in islice(self._read(), _FIRST_NAMES)):
            return None
        is_text = self.is_doubtful or np.isnan(self.name_numbers).all()
        if is_text or not self.is_nearly_numeric or any(map(_DIGIT.search, self.unread)):
            return None
        return self.name_numbers[self.codes]

    @cached_property
    def name_numbers(self) -> Floats:
        """Each name as a number, NaN if it is none, and a last NaN for the code `MISSING`."""
        return np.array([*self._read(), None], float)

    @property
    def is_numeric(self) -> bool:
        """Whether most distinct values, gaps aside, are numbers. `amounts` may still refuse one."""
        return int(np.isfinite(self.name_numbers).sum()) > len(self.unread)

    @property
    def is_nearly_numeric(self) -> bool:
        """Whether so few values are not numbers that the column cannot be meant as names."""
        return len(self.unread) <= len(self.names) // (_NUMBERS_PER_WORD + 1)

    @cached_property
    def unread(self) -> list[str]:
        """The names that are neither numbers nor gaps."""
        others = np.flatnonzero(np.isnan(self.name_numbers[:-1])).tolist()
        return list(filterfalse(numerals.is_gap, map(self.names.__getitem__, others)))

    @property
    def is_doubtful(self) -> bool:
        """Whether the numbers depend on a decimal mark that is not known."""
        return not self._point and any(map(numerals.is_doubtful, self.names))

    def amounts(self, key: str, *, words_are_gaps: bool = False) -> Floats:
        """Each row as a number, NaN for a gap. Any other value of the attribute `key` raises."""
        for name in filter(_DIGIT.search, self.unread) if words_are_gaps else self.unread:
            raise InputError(
                f"{key!r} has the value {name[:60]!r}, which cannot be read as a number like its "
                "others; correct it or leave it blank"
            )
        if self.is_doubtful:
            raise InputError(
                f"{next(filter(numerals.is_doubtful, self.names))!r} in {key!r} may have decimals "
                f"or thousands; set {spell('decimal_mark')} to point or comma"
            )
        return self.name_numbers[self.codes]

    @cached_property
    def _point(self) -> str:
        return numerals.decimal_mark(self.names) if self.point is None else self.point

    def _read(self) -> Iterator[float | None]:
        return numerals.read(self.names, self._point or ".")


def joined(columns: Sequence[Column]) -> Column:
    """Join the columns' values with `+`, as an XES classifier does; no row is missing."""
    if len(columns) == 1 and columns[0].codes.min(initial=0) != MISSING:
        return columns[0]
    codes = columns[0].codes + 1
    names = ["", *columns[0].names]
    for column in columns[1:]:
        parts = ["", *column.names]
        pairs, codes = np.unique(
            codes.astype(np.int64) * len(parts) + column.codes + 1, return_inverse=True
        )
        names = [f"{names[p // len(parts)]}+{parts[p % len(parts)]}" for p in pairs.tolist()]
    return Column.coded(codes, names)


class Attributes(Lazy[Column]):
    """Columns by key, each made when it is first asked for."""


def taken(columns: Mapping[str, Column], rows: Ints) -> Attributes:
    """These rows of every column."""
    return Attributes({key: partial(_take, columns, key, rows) for key in columns})


def _take(columns: Mapping[str, Column], key: str, rows: Ints) -> Column:
    return columns[key].take(rows)


def _used(codes: Ints, count: int) -> Ints:
    seen = np.zeros(count + 1, bool)
    seen[codes] = True
    return np.flatnonzero(seen[:-1])
