"""What several sections of the page are made of: tables, figures, and traces as rows of chips."""

import json
import zlib
from base64 import b64encode
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from cotrace._utils.errors import counted
from cotrace._utils.markup import Content, Markup, table, tag
from cotrace._utils.wording import percent, short_labels
from cotrace.document import palette
from cotrace.explain.explanation import Explanation
from cotrace.explain.profile import Profile
from cotrace.report.diagram import Picture

LONGEST_NAME = 32
LONGEST_OPEN, HEAD, TAIL = 30, 8, 12
"""A trace of more chips is folded to its first and last so many, until the reader opens it."""
MOST_CHIPS = 3000
"""An opened trace is cut beyond this, at about 150 kB. No public log has so long a trace."""


@dataclass(frozen=True)
class Section:
    """A part of the page, under its `title` and a `lead` on how to read it."""

    anchor: str
    title: str
    lead: Content
    content: Content

    def markup(self, note: str = "") -> Markup:
        """The `<section>` element, with a `note` after its lead."""
        lead = tag("p.lead", self.lead, f" {note}" if note else None)
        return tag("section", tag("h2", self.title), lead, self.content, id=self.anchor)


def badge(number: int) -> Markup:
    """A cluster's number on its colour."""
    return tag("span.badge", str(number), style=filled(number))


def filled(number: int) -> str:
    """The style of text on a cluster's colour."""
    colour = palette.cluster(number)
    return f"background:{colour};color:{palette.ink_on(colour)}"


def named(profile: Profile, *, linked: bool = False) -> Markup:
    """A cluster's number and name."""
    link = f"#cluster-{profile.number}" if linked else None
    name = tag("a" if linked else "span", profile.title, href=link)
    return tag("span.named", badge(profile.number), name)


def bar(share: float, colour: str) -> Markup:
    """A share as a filled track, and in per cent."""
    track = tag("span.bar", tag("span", style=f"width:{share:.1%};background:{colour}"))
    return tag("span.share", track, tag("span", percent(share)))


def wide_table(
    header: Sequence[Content], rows: Iterable[Iterable[Content]], *, texts: int = 1
) -> Markup:
    """A table of so many columns of text and then figures. On a narrow window it scrolls."""
    return tag("div.wide", table(header, rows, kinds=("t" * texts).ljust(len(header), "n")))


def stacking_table(
    header: Sequence[str], rows: Iterable[Sequence[Content]], *, kinds: str
) -> Markup:
    """A table whose rows become blocks on a narrow window, with the header before each figure."""
    labelled = (
        [
            first,
            *(
                tag("div", cell, data_label=name)
                for name, cell in zip(header[1:], rest, strict=True)
            ),
        ]
        for first, *rest in rows
    )
    return tag("div.stacking", table(header, labelled, kinds=kinds))


def scripted(name: str, *content: Content, **attributes: str) -> Markup:
    """An element that is hidden until the page's script has started."""
    return tag(f"{name}.scripted", content, hidden="", **attributes)


def packed(data: object) -> Markup:
    """Data for the script: JSON, deflated and in base 64, so nothing in it can end its element."""
    text = json.dumps(data, separators=(",", ":"))
    return Markup(b64encode(zlib.compress(text.encode(), level=1)).decode())


def data_uri(picture: Picture) -> str:
    """A picture's file as an address."""
    return "data:image/svg+xml;base64," + b64encode(picture.file.encode()).decode()


def figure(
    picture: Picture, name: str, heading: Content, caption: Content, detailed: Picture | None = None
) -> Markup:
    """A picture that can be enlarged, and saved as `name`.svg. `detailed` is for more detail."""
    enlarge = scripted("button.enlarge", "Enlarge", type="button")
    address = data_uri(picture) if picture.file else "#"  # the script then makes the file
    save = tag("a.save", "Save SVG", href=address, download=f"{name}.svg")
    return tag(
        "figure",
        tag("h3", heading),
        tag("div.canvas", picture.svg),
        tag("template.detailed", detailed.svg) if detailed else None,
        tag("figcaption", tag("span", caption), tag("span.links", enlarge, save)),
        id=name,
    )


class Chips:
    """Draws traces, with the strongest colours for the activities of the top variants."""

    def __init__(self, explanation: Explanation) -> None:
        variants = (variant for profile in explanation.profiles for variant in profile.variants)
        shown = Counter(name for variant in variants for name in dict.fromkeys(variant.activities))
        ranked = shown.most_common(len(palette.ACTIVITIES))
        self._classes = {name: f"chip a{rank}" for rank, (name, _) in enumerate(ranked)}
        self._labels = short_labels(explanation.cases.log.activity.names, LONGEST_NAME)
        self._made: dict[tuple[str, int], Markup] = {}

    def look(self, name: str) -> tuple[str, str]:
        """An activity's full name and its chip's classes."""
        return name or "(empty)", self._classes.get(name, "chip")

    def trace(self, activities: Sequence[str], telling: Collection[str] = ()) -> Content:
        """A trace. If it is folded, it still shows where each `telling` activity first occurs."""
        runs = [(name, len(list(run))) for name, run in groupby(activities)]
        if not runs:
            return tag("div.chips", tag("span.chip", "no events"))
        whole = tag("div.chips", self._row(runs, range(min(len(runs), MOST_CHIPS))))
        if len(runs) <= LONGEST_OPEN:
            return whole
        firsts = {name: place for place, (name, _) in reversed(list(enumerate(runs)))}
        kept = {*range(HEAD), *range(len(runs) - TAIL, len(runs))}
        kept.update(firsts[name] for name in telling if name in firsts)
        folded = tag("span.chips.folded", self._row(runs, kept))
        opener = tag("span.opener", f"all {len(activities):,} events")
        return tag("details", tag("summary", folded, opener), whole)

    def _row(self, runs: Sequence[tuple[str, int]], kept: Collection[int]) -> Iterator[Markup]:
        for shown, places in groupby(range(len(runs)), kept.__contains__):
            if shown:
                yield from (self._chip(*runs[place]) for place in places)
            else:
                events = sum(runs[place][1] for place in places)
                yield tag("span.gap", f"… {counted(events, 'event')} …")

    def _chip(self, name: str, times: int) -> Markup:
        if (name, times) not in self._made:
            self._made[name, times] = tag(
                f"span.{self.look(name)[1].replace(' ', '.')}",
                self._labels[name] or "(empty)",
                tag("b", f" ×{times:,}") if times > 1 else None,
                title=name if len(name) > LONGEST_NAME else None,
            )
        return self._made[name, times]


def trace_row(label: Content, note: Content, *steps: Content) -> Markup:
    """A trace with a label and a note before it."""
    return tag("div.trace", tag("div", tag("b", label), " ", tag("small", note)), tag("div", steps))


def chip_colours() -> str:
    """The style rules for the chips' classes."""
    colours = enumerate(palette.ACTIVITIES)
    return "".join(f".chip.a{rank}{{background:{colour}}}" for rank, colour in colours)
