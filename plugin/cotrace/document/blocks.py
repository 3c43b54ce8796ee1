"""Findings as plain data: sections of sentences, lists and tables, for any viewer to draw."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from cotrace._utils.markup import Content
from cotrace._utils.wording import Phrase

Words: TypeAlias = str | Phrase
"""Text and never markup. `str` gives a phrase's words, in which the log's own names are marked."""


@dataclass(frozen=True)
class Cluster:
    """A cluster's number, from 1, and its name if that is to be shown."""

    number: int
    name: Words = ""


@dataclass(frozen=True)
class Share:
    """A share from 0 to 1, which may be drawn as a bar in the colour of a `cluster`, or grey."""

    value: float
    cluster: int = 0


@dataclass(frozen=True)
class Case:
    """A case: its id as it is shown, and its position in the log."""

    id: str
    position: int


@dataclass(frozen=True)
class Steps:
    """A trace. A viewer that shortens it should keep the `telling` activities in sight."""

    activities: Sequence[str]
    telling: Collection[str] = ()


@dataclass(frozen=True)
class Command:
    """A line to paste into a shell."""

    line: str


@dataclass(frozen=True)
class Noted:
    """A cell with a smaller remark below it."""

    cell: "Cell"
    remark: Words


Cell: TypeAlias = Words | Cluster | Share | Case | Steps | Command | Noted


@dataclass(frozen=True)
class Paragraph:
    """Some sentences: a `finding` stands out, and a `note` is small print."""

    words: Words
    tone: Literal["plain", "finding", "note"] = "plain"


@dataclass(frozen=True)
class Bullets:
    """A list."""

    items: Sequence[Cell]
    title: Words = ""


@dataclass(frozen=True)
class Table:
    """Rows under a header.

    Attributes
    ----------
    kinds
        A letter for each column: `t` for text, `n` for figures.
    shown
        The number of rows to show until the reader asks for the rest; None for all.
    chart
        Given an `html.Html` and the table, it draws what a page shows in place of the rows.
        Other viewers need only the rows.
    """

    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    kinds: str
    title: Words = ""
    shown: int | None = None
    chart: Callable[[Any, "Table"], Content] | None = None


Block: TypeAlias = Paragraph | Bullets | Table | Command


@dataclass(frozen=True)
class Section:
    """Blocks under a title. `key` names it in links, and `cluster` is the one it is about, or 0."""

    key: str
    title: Words
    blocks: Sequence[Block]
    cluster: int = 0
