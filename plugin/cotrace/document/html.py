"""Sections as HTML, for the report's page and for notebooks."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from cotrace._utils.errors import counted
from cotrace._utils.markup import Content, Markup, markup, tag
from cotrace._utils.wording import percent, short_labels
from cotrace.document import palette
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

LONGEST_NAME = 32
"""The characters of an activity in a trace, so that three or more fit on a line."""
HEAD, TAIL = 6, 6
"""A long trace is folded to so many of its first and last steps: about two lines."""
MOST_ROWS = 500
"""The rows of a table that a page holds, at about 150 kB."""
MOST_OPENED = 200
"""A folded trace of more chips than this cannot be opened, which bounds the page's size."""


def as_html(sections: Iterable[Section], *more: Content, html: "Html | None" = None) -> Markup:
    """A fragment for a notebook, with styles that touch nothing outside it."""
    drawn = map((html or Html()).section, sections)
    # The last two classes keep a notebook from reading `$` in a name as a formula.
    frame = "div.cotrace.notebook.tex2jax_ignore.mathjax_ignore"
    return tag(frame, tag("style", style()), drawn, more)


def style() -> Markup:
    """The style rules for what `Html` draws."""
    colours = enumerate(palette.ACTIVITIES)
    chips = "".join(f".cotrace .a{rank}{{background:{colour}}}" for rank, colour in colours)
    return Markup(Path(__file__).with_name("content.css").read_text("utf-8") + chips)


def filled(number: int) -> str:
    """The style of text on a cluster's colour."""
    colour = palette.cluster(number)
    return f"background:{colour};color:{palette.ink_on(colour)}"


@lru_cache(maxsize=4096)
def _bar(share: float, words: str, cluster: int) -> Markup:
    bar = tag("span", style=f"width:{share:.1%};background:{palette.cluster(cluster)}")
    return tag("span.share", tag("span.bar", bar), tag("span", words))


class Html:
    """Draws blocks and their cells.

    Parameters
    ----------
    activities
        All of the log's activities, so that long ones can be shortened and still told apart.
        The first ones get colours.
    linked
        The clusters whose names link to their sections.
    """

    def __init__(self, activities: Sequence[str] = (), linked: Collection[int] = ()) -> None:
        coloured = activities[: len(palette.ACTIVITIES)]
        self._classes = {name: f"chip a{rank}" for rank, name in enumerate(coloured)}
        self._labels = short_labels(activities, LONGEST_NAME)
        self._linked = linked

    def section(self, section: Section, *more: Content) -> Markup:
        """A section, with `more` after its blocks."""
        title: Content = section.title
        if section.cluster:
            title = tag("span.named", self.cell(Cluster(section.cluster)), tag("span", title))
        heading = tag("h2", title) if section.title else None
        blocks = map(self.block, section.blocks)
        return tag("section", heading, blocks, more, id=section.key)

    def block(self, block: Block) -> Content:
        """A paragraph, list, command or table."""
        match block:
            case Paragraph(words, tone):
                return tag(f"p.{tone}", words)
            case Command(line):
                return tag("pre", line)
            case Bullets(items, title):
                listed = tag("ul", (tag("li", self.cell(item)) for item in items))
                return [tag("h3", title) if title else None, listed]
            case Table():
                return block.chart(self, block) if block.chart else self.table(block)

    def table(self, table: Table) -> Markup:
        """A table's rows. Those beyond the first `shown` open without a script, and in print."""

        def row(opening: str, name: str, cells: Sequence[Cell]) -> Markup:
            parts = zip(table.kinds, map(markup, map(self.cell, cells)), strict=True)
            written = "".join([f'<{name} class="{kind}">{cell}</{name}>' for kind, cell in parts])
            return tag(opening, Markup(written))

        total = len(table.rows)
        shown = MOST_ROWS if table.shown is None else table.shown
        opener = f"all {total:,}" if total <= MOST_ROWS else f"{MOST_ROWS} of {total:,}"
        first = (row("tr", "td", cells) for cells in table.rows[:shown])
        others = [row("tr.more", "td", cells) for cells in table.rows[shown:MOST_ROWS]]
        header = tag("thead", row("tr", "th", table.header)) if any(table.header) else None
        return tag(
            "div.rows",
            tag("h3", table.title) if table.title else None,
            tag("table", header, tag("tbody", first, others)),
            tag("details", tag("summary", opener)) if total > shown else None,
        )

    def cell(self, cell: Cell) -> Content:
        """A table's cell, or a list's item."""
        match cell:
            case Cluster(number, name):
                badge = tag("span.badge", str(number), style=filled(number))
                link = f"#cluster-{number}" if number in self._linked else None
                words = tag("a" if link else "span", name, href=link)
                return tag("span.named", badge, words) if name else badge
            case Share(value, cluster):
                return _bar(round(value, 3) if value > 0 else 0, percent(value), cluster)
            case Case(text):
                return tag("b", text)
            case Command(line):
                return tag("code", line)
            case Steps():
                return self._trace(cell)
            case Noted(main, remark):
                return [self.cell(main), " ", tag("small", remark) if str(remark) else None]
            case _:
                return cell

    def look(self, activity: str) -> str:
        """The classes of an activity's chip."""
        return self._classes.get(activity, "chip")

    def _trace(self, steps: Steps) -> Markup:
        """A row of chips. If it is folded, it still shows the first of each telling activity."""
        runs = [(name, len(list(run))) for name, run in groupby(steps.activities)]
        firsts = {name: place for place, (name, _) in reversed(list(enumerate(runs)))}
        kept = {*range(HEAD), *range(len(runs) - TAIL, len(runs))}
        kept.update(firsts[name] for name in steps.telling if name in firsts)
        if len(runs) <= len(kept) + TAIL:
            return tag("div.chips", [self._chip(*run) for run in runs] or "no events")
        folded = tag("span.chips.folded", self._folded(runs, kept))
        if len(runs) > MOST_OPENED:
            return folded
        whole = [self._chip(*run) for run in runs]
        opener = tag("span.opener", f"all {len(steps.activities):,} events")
        return tag("details", tag("summary", folded, opener), tag("div.chips", whole))

    def _folded(self, runs: Sequence[tuple[str, int]], kept: Collection[int]) -> Iterator[Markup]:
        for shown, places in groupby(range(len(runs)), kept.__contains__):
            if shown:
                yield from (self._chip(*runs[place]) for place in places)
            else:
                events = sum(runs[place][1] for place in places)
                yield tag("span.gap", f"… {counted(events, 'event')} …")

    def _chip(self, name: str, times: int) -> Markup:
        label = self._labels.get(name, name)
        return tag(
            f"span.{self.look(name).replace(' ', '.')}",
            label or "(empty)",
            tag("b", f" ×{times:,}") if times > 1 else None,
            title=name if label != name else None,
        )
