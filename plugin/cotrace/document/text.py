"""Sections as plain text, for a terminal."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby

from cotrace._utils.text import printable
from cotrace._utils.wording import percent
from cotrace.document.blocks import (
    Block,
    Bullets,
    Case,
    Cell,
    Cluster,
    Command,
    Noted,
    Paragraph,
    Section,
    Share,
    Steps,
    Table,
)

WIDTH = 100
MOST_STEPS = 12
"""The steps of a trace that are printed: about two lines."""


def as_text(sections: Iterable[Section]) -> str:
    """The sections one after another, each under its title."""
    paragraphs = []
    for section in sections:
        number = f"Cluster {section.cluster}: " if section.cluster else ""
        title = [number + cell_text(section.title)] if section.title else []
        lines = title
        for block in section.blocks:
            if isinstance(block, Table) and lines != title:
                lines = [*lines, ""]
            lines = [*lines, *_lines(block), *([""] if isinstance(block, Table) else [])]
        paragraphs.append(re.sub("\n\n+", "\n\n", "\n".join(lines)).rstrip())
    return "\n\n".join(filter(None, paragraphs))


def cell_text(cell: Cell) -> str:
    """A cell on one line, in which a log's text cannot drive a terminal."""
    match cell:
        case Cluster(number, name):
            return f"{number}: {cell_text(name)}" if name else str(number)
        case Share(value):
            return percent(value)
        case Case(text) | Command(text):
            return printable(text)
        case Steps(activities):
            return printable(_steps(activities))
        case Noted(main, remark):
            return f"{cell_text(main)} ({remark})" if str(remark) else cell_text(main)
        case _:
            return printable(str(cell))


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Paragraph(words):
            yield _wrapped(words)
        case Command():
            yield f"  {cell_text(block)}"
        case Bullets(items, title):
            if title:
                yield cell_text(title)
            yield from (_wrapped(item, "- ") for item in items)
        case Table():
            yield from _table(block)


def _wrapped(cell: Cell, mark: str = "") -> str:
    return textwrap.fill(
        cell_text(cell),
        WIDTH,
        initial_indent=mark,
        subsequent_indent=" " * len(mark),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _table(table: Table) -> Iterator[str]:
    """In a wide table the widest text goes last, so that long words leave the figures in line.

    A cluster's number stays in its place, and its remark goes below its row.
    """
    cells = [list(row) for row in (table.header, *table.rows[: table.shown])]
    kinds, remarks = table.kinds, [""] * len(cells)
    lengths = [max(len(cell_text(row[c])) for row in cells) for c in range(len(kinds))]
    last = max(range(len(kinds)), key=lambda column: (kinds[column] == "t", lengths[column]))
    if kinds[last] == "t" and WIDTH / 2 < sum(lengths) < 3 * lengths[last]:
        kinds = f"{kinds[:last]}n{kinds[last + 1 :]}t"
        for place, row in enumerate(cells):
            row[last], words, remarks[place] = _apart(row[last])
            row.append(words)
    rows = [[cell_text(cell) for cell in row] for row in cells]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if table.title:
        yield cell_text(table.title)
    for texts, remark in zip(rows, remarks, strict=True):
        parts = zip(texts, widths, kinds, strict=True)
        padded = [text.ljust(w) if kind == "t" else text.rjust(w) for text, w, kind in parts if w]
        yield "  ".join(padded).rstrip()
        if remark:
            yield _wrapped(remark, "     ")
    if left := len(table.rows) + 1 - len(rows):
        yield f"and {left:,} more"


def _apart(cell: Cell) -> tuple[str, Cell, str]:
    """A cell's cluster number, its words and its remark."""
    main, remark = (cell.cell, str(cell.remark)) if isinstance(cell, Noted) else (cell, "")
    if isinstance(main, Cluster):
        return str(main.number), main.name, remark
    return "", cell, ""


def _steps(activities: Iterable[str]) -> str:
    runs = [(name, len(list(run))) for name, run in groupby(activities)]
    steps = [name if times == 1 else f"{name} ×{times}" for name, times in runs[:MOST_STEPS]]
    if left := sum(times for _, times in runs[MOST_STEPS:]):
        steps.append(f"{left:,} more")
    return " → ".join(steps) or "no events"
