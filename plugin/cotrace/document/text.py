"""Sections as plain text, for a terminal."""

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
        blocks = ["\n".join(_lines(block)) for block in section.blocks]
        paragraphs += ["\n".join([*title, *blocks[:1]]), *blocks[1:]]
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
    """The widest column of text goes last, so that long words leave the figures in line."""
    shown = table.rows[: table.shown]
    rows = [[cell_text(cell) for cell in row] for row in (table.header, *shown)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    texts = [column for column, kind in enumerate(table.kinds) if kind == "t"]
    widest = max(texts, key=widths.__getitem__, default=None)
    order = sorted(range(len(widths)), key=lambda column: column == widest)
    sides = ["<" if kind == "t" else ">" for kind in table.kinds]
    if table.title:
        yield cell_text(table.title)
    for row in rows:
        yield "  ".join(f"{row[c]:{sides[c]}{widths[c]}}" for c in order).rstrip()
    if len(shown) < len(table.rows):
        yield f"and {len(table.rows) - len(shown):,} more"


def _steps(activities: Iterable[str]) -> str:
    runs = [(name, len(list(run))) for name, run in groupby(activities)]
    steps = [name if times == 1 else f"{name} ×{times}" for name, times in runs[:MOST_STEPS]]
    if left := sum(times for _, times in runs[MOST_STEPS:]):
        steps.append(f"{left:,} more")
    return " → ".join(steps) or "no events"
