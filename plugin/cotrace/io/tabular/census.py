"""What the parts of a large table must agree on: which times are strays, and the decimal marks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from cotrace._utils.arrays import Ints
from cotrace.io.tabular.layout import Layout
from cotrace.io.tabular.table import Table
from cotrace.values import numbers, strays


@dataclass(frozen=True, eq=False)
class Census:
    """A part's `days` for each column of times, and the `spellings` of each column's numbers."""

    days: Sequence[Ints]
    spellings: Mapping[str, set[str]]

    @classmethod
    def of(cls, table: Table, layout: Layout) -> "Census":
        """The census of one part. It stays small however many rows that has."""
        days = [strays.census(reader.read(table).times) for reader in layout.timestamps]
        texts = table.frame.drop(*layout.names, *layout.dated).select(pl.col(pl.String))
        return cls(days, {cells.name: _spellings(cells) for cells in texts})


def agreed(layout: Layout, parts: Sequence[Census]) -> Layout:
    """The layout under which each part is read as it would be within the whole table."""
    days = [each for part in parts for each in part.days]
    marks = {}
    for name in () if layout.decimal_mark else parts[0].spellings:
        spellings = sorted({text for part in parts for text in part.spellings[name]})
        if point := numbers.decimal_mark(spellings, ""):
            marks[name] = "point" if point == "." else "comma"
    return replace(layout, era=strays.era_of(*days) if days else None, marks=marks)


def _spellings(cells: pl.Series) -> set[str]:
    """A column's numbers, with only so much of their digits as can tell the decimal mark."""
    amounts = cells.filter(cells.str.contains(r"^\D{0,6}\d[\d.,'’\s]*\D{0,6}$")).unique()
    return set(amounts.str.replace_all(r"\d{4,}", "1111").str.replace_all("[1-9]", "1").unique())
