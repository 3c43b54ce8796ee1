"""Sections of `cotrace.document` as the pages of `Viewer.java`, in the HTML 3.2 that Swing shows.

A link is a kind and a number: `case:` and a position in the log, `show:` and the number of
one of the result's logs or nets, or `whole:0` for all rows of a page.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from cotrace import document
from cotrace.document import (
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
from cotrace.hosting import Markup, tag
from cotrace_prom.wire import Message

MOST_ROWS = 200
"""Bounds a table. Swing lays out every row before it shows any, and the window stands still."""
_BAR = 8
"""The strokes in the bar of a whole share. With more, few clusters fit side by side."""

_STYLE = """
body { font-family: sans-serif; font-size: 12pt; margin: 8px; color: #202020 }
h1 { font-size: 16pt; margin-top: 0; margin-bottom: 0 }
h2 { font-size: 14pt; margin-top: 14px; margin-bottom: 2px }
h3 { font-size: 12pt; margin-top: 10px; margin-bottom: 2px }
p { margin-top: 4px; margin-bottom: 6px }
ul { margin-top: 4px; margin-bottom: 0; margin-left: 14px }
small, .note { font-size: 11pt; color: #555555 }
td, th { padding: 1px 5px; vertical-align: top }
th { background-color: #e4e8ec }
.finding { font-weight: bold }
.t { text-align: left }
.n { text-align: right }
"""

Part: TypeAlias = Section | Block | Markup


def page(
    label: str,
    parts: Iterable[Part],
    *,
    cluster: int = 0,
    maps: Sequence[int] = (),
    buttons: Sequence[Message] = (),
) -> Message:
    """A page under this label in the viewer's list, with the `maps` of these clusters beside it."""
    listed = list(parts)
    short, whole = (_Drawer(all_rows).html(listed) for all_rows in (False, True))
    return {
        "label": label,
        "colour": document.colour(cluster) if cluster else None,
        "html": short,
        "whole": whole if whole != short else None,
        "maps": np.array(maps, np.int32),
        "buttons": buttons,
    }


def link(words: str, kind: str, number: int) -> Markup:
    """Words that the user can click."""
    return tag("a", words, href=f"{kind}:{number}")


@dataclass(frozen=True)
class _Drawer:
    """Draws blocks and cells. It leaves out commands, as a log in ProM has no file to name."""

    all_rows: bool

    def html(self, parts: Sequence[Part]) -> str:
        head = tag("head", tag("style", Markup(_STYLE)))
        drawn = tag("html", head, tag("body", map(self._part, parts)))
        # Character references, since Swing refuses a page that declares its encoding.
        return drawn.encode("ascii", "xmlcharrefreplace").decode()

    def _part(self, part: Part) -> Any:
        match part:
            case Section(_, title, blocks, cluster):
                heading = tag("h1", _badge(cluster), " ", title) if cluster else tag("h2", title)
                drawn = [self._part(block) for block in _without_commands(blocks)]
                return [heading if title else None, drawn] if any(drawn) else None
            case Paragraph(words, tone):
                return tag(f"p.{tone}", words)
            case Bullets(items, title):
                listed = tag("ul", (tag("li", self._cell(item)) for item in items))
                return [tag("h3", title) if title else None, listed]
            case Table():
                return self._table(part)
            case Command():
                return None
            case _:
                return part

    def _table(self, table: Table) -> Any:
        def row(name: str, cells: Sequence[Cell]) -> Markup:
            kinds = zip(table.kinds, cells, strict=True)
            return tag("tr", (tag(f"{name}.{kind}", self._cell(cell)) for kind, cell in kinds))

        most = table.rows[:MOST_ROWS]
        shown = most if self.all_rows else most[: table.shown]
        header = row("th", table.header) if any(table.header) else None
        more: str = f"and {len(table.rows) - len(shown):,} more"
        if len(shown) < len(most):
            more = link(more, "whole", 0)
        return [
            tag("h3", table.title) if table.title else None,
            tag("table", header, (row("td", cells) for cells in shown)),
            tag("p", more) if len(shown) < len(table.rows) else None,
        ]

    def _cell(self, cell: Cell) -> Any:
        match cell:
            case Cluster(number, name):
                return [_badge(number), " ", name]
            case Case(text, position):
                return link(text, "case", position)
            case Noted(main, remark):
                return [
                    self._cell(main),
                    [tag("br"), tag("small", remark)] if str(remark) else None,
                ]
            case Share(value, cluster) if cluster:
                style = f"color: {document.colour(cluster)}; font-size: 8pt"
                bar = tag("span", "▌" * round(value * _BAR), style=style)
                return [bar, Markup("&nbsp;"), document.cell_text(cell)]
            case Share() | Steps() | Command():
                return document.cell_text(cell)
            case _:
                return cell


def _without_commands(blocks: Sequence[Block]) -> Iterator[Block]:
    """The other blocks, without the words that led up to a command, unless those are all."""
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if isinstance(block, Paragraph) and isinstance(following, Command):
            words = re.sub(r"\. [^.]*:$|:$", ".", str(block.words))
            yield replace(block, words=words)
        elif not isinstance(block, Command):
            yield block


def _badge(cluster: int) -> Markup:
    colour = document.colour(cluster)
    style = f"background-color: {colour}; color: {document.ink_on(colour)}"
    return tag("span", Markup(f"&nbsp;{cluster}&nbsp;"), style=style)
