"""`report.html`: one file that asks for nothing from outside, and reads without its script."""

import hashlib
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from cotrace._utils.errors import counted
from cotrace._utils.markup import Content, Markup, markup, tag
from cotrace._utils.progress import Progress, silent
from cotrace._utils.wording import percent
from cotrace.document import Cluster, Paragraph, Section, Table
from cotrace.document.html import Html, as_html, style
from cotrace.report import cases, comparison
from cotrace.report.description import Description
from cotrace.report.diagram import MODES, Picture
from cotrace.report.layout import Layout
from cotrace.report.maps import Atlas
from cotrace.report.parts import Room, figure, scripted

MOST_COMPARED = 12
"""Only so many clusters can be compared, since the pairs grow with their square."""
_STAGE = "drawing the report"


def document(description: Description, progress: Progress = silent) -> str:
    """The whole page."""
    progress(_STAGE, 0)
    page = _Page(description, progress)
    return _around(description.title, [page.body(), _viewer(description.maps)])


def notebook(description: Description) -> str:
    """The findings, the maps and the clusters, for a notebook.

    The maps are images, since a notebook that is not trusted drops inline SVG.
    """
    atlas, html = description.maps, _html(description, linked=())
    files = {number: atlas.svg(number, atlas.level).encode() for number in atlas.numbers}
    images = (
        tag("img", src=f"data:image/svg+xml;base64,{b64encode(file).decode()}", alt=atlas.title(n))
        for n, file in files.items()
    )
    each = (html.section(description.cluster(number)) for number in atlas.profiles)
    details = tag("details", tag("summary", "What sets each cluster apart"), each)
    return str(as_html(description.opening, tag("div.maps", images), details, html=html))


class _Page:
    """Lays the description out, and adds what only a script can show while there is room."""

    def __init__(self, description: Description, progress: Progress) -> None:
        self._description, self._progress = description, progress
        self._atlas = description.maps
        self._html = _html(description, linked=list(self._atlas.profiles))
        self._pairs = list(combinations(list(self._atlas.profiles)[:MOST_COMPARED], 2))

    def body(self) -> Content:
        """The findings, then the maps, the comparison, each cluster, and the rest."""
        description, html, room = self._description, self._html, Room()
        opening = room.spend(map(html.section, description.opening))
        maps = room.spend(self._maps())
        self._progress(_STAGE, 0.5)
        each = room.spend(html.section(_cut(description.cluster(n))) for n in self._atlas.profiles)
        details = room.spend(map(self._detail, description.details))
        pair = room.spend(self._first_pair(room) if self._pairs else None)

        find = self._finder(room)
        levels = room.data("levels", list(map(self._levels, self._atlas.numbers)))
        self._progress(_STAGE, 0.8)
        others = room.data("pairs", self._other_pairs()) if len(self._pairs) > 1 else None
        steps = cases.steps(description.explanation.cases.log, html, room) if find else None
        self._progress(_STAGE, 1)

        where = "The run's assignments.csv has every case's cluster."
        parts = {
            "maps": ("Process maps", maps),
            "compare": ("Two clusters compared", pair and [others and self._pickers(), pair]),
            "each": ("Each cluster", tag("div.columns", each)),
            "find": ("Find a case", [find, tag("p.note", where)]),
        }
        shown = {key: part for key, part in parts.items() if part[1]}
        titles = {key: title for key, (title, _) in shown.items()}
        titles |= {section.key: str(section.title) for section in description.details}
        links = (tag("li", tag("a", title, href=f"#{key}")) for key, title in titles.items())
        return [
            tag("h1", description.title),
            tag("p.note", description.size),
            tag("nav", tag("ul", links), aria_label="Contents"),
            tag("div.opening", opening),
            [self._framed(key, title, content) for key, (title, content) in shown.items()],
            tag("div.columns", details),
            [levels, others, steps],
        ]

    def _framed(self, key: str, title: str, content: Content) -> Markup:
        note = self._description.sample_note if key != "find" else ""
        return self._html.section(
            Section(key, title, [Paragraph(note, "note")] if note else []), content
        )

    def _named(self, number: int) -> Content:
        return self._html.cell(Cluster(number, self._atlas.profiles[number].title))

    def _maps(self) -> Iterator[Content]:
        atlas, figures = self._atlas, list[Markup]()
        for number in atlas.numbers:
            self._progress(_STAGE, 0.4 * len(figures) / len(atlas.numbers))
            name, heading, size = "whole-log", markup("The whole log"), counted(atlas.cases, "case")
            if profile := atlas.profiles.get(number):
                name, heading = f"cluster-{number}-map", markup(self._named(number))
                size = f"{counted(profile.size, 'case')} ({percent(profile.share)})"
            simplicity, caption = self._texts(number, atlas.level)
            above = [heading, tag("small", size, " · ", tag("span.simplicity", simplicity))]
            figures.append(figure(atlas.picture(number, atlas.level).svg(), name, above, caption))
        key = dict.fromkeys(said for number in atlas.numbers for said in atlas.key(number))
        meanings = (
            tag("span", f"Figures: {words.lower()}. ", data_mode=mode, hidden="" if place else None)
            for place, (mode, words) in enumerate(MODES.items())
        )
        yield tag("p.note.key", meanings, " ".join(key))
        if len(atlas.profiles) < sum(map(bool, self._description.clustering.partition.sizes)):
            yield tag(
                "p.note", f"Only the first {len(atlas.profiles)} clusters are shown from here on."
            )
        yield scripted("div.controls", _choices(atlas))
        yield tag("div.maps", figures)

    def _texts(self, number: int, level: int) -> tuple[Markup, Markup]:
        """The words above and below a map."""
        atlas = self._atlas
        caption: Content = [atlas.extent(number, level), " ", atlas.lacking(number, level)]
        return markup(atlas.simplicity(number, level)), markup(caption)

    def _levels(self, number: int) -> dict[str, object]:
        """A map's words at each level, and its picture above the first if that adds anything."""
        atlas, top = self._atlas, len(self._atlas.levels) - 1
        grows = len(atlas.links(number, top)) > len(atlas.links(number, atlas.level))
        return {
            "texts": [self._texts(number, level) for level in range(top + 1)],
            "picture": atlas.picture(number, top).svg() if grows else None,
        }

    def _first_pair(self, room: Room) -> Markup:
        """The first pair is printed, so it has a layout of its own that fits a page."""
        numbers = self._pairs[0]
        diagram = comparison.Pair(self._atlas, self._description.explanation, numbers).diagram
        picture, lists = Picture(diagram, Layout(diagram)), self._description.comparison(*numbers)
        drawn = self._pair(numbers, picture, lists)
        if 2 * len(drawn.encode()) > room.left:
            drawn = self._pair(numbers, picture, _cut(lists))
        return tag("div", drawn, id="pair", data_pair="-".join(map(str, numbers)))

    def _other_pairs(self) -> dict[str, Markup]:
        """The other pairs share one layout."""
        explanation = self._description.explanation
        diagrams = {
            numbers: comparison.Pair(self._atlas, explanation, numbers).diagram
            for numbers in self._pairs[1:]
        }
        layout = Layout(*diagrams.values())
        return {
            f"{a}-{b}": self._pair(
                (a, b), Picture(diagram, layout), self._description.comparison(a, b)
            )
            for (a, b), diagram in diagrams.items()
        }

    def _pair(self, numbers: tuple[int, int], picture: Picture, lists: Section) -> Markup:
        first, second = numbers
        heading = [self._named(first), tag("span.versus", " against "), self._named(second)]
        caption = f"Figures: share of cases in cluster {first} | {second}. {comparison.KEY}"
        drawn = figure(picture.svg(), f"clusters-{first}-{second}", heading, caption)
        return tag("div.pair", drawn, tag("div.said", map(self._html.block, lists.blocks)))

    def _pickers(self) -> Markup:
        profiles = list(self._atlas.profiles.values())[:MOST_COMPARED]
        options = [tag("option", f"{p.number}: {p.title}", value=p.number) for p in profiles]
        select = tag("select.side", options, autocomplete="off")
        return scripted(
            "div.controls", tag("label", "Compare", select), tag("label", "with", select)
        )

    def _finder(self, room: Room) -> Content:
        description, clustering = self._description, self._description.clustering
        if description.anonymous or description.sample_note:
            return None
        labels = clustering.partition.labels
        return cases.finder(clustering.log, description.explanation, labels, self._html, room)

    def _detail(self, section: Section) -> Markup:
        """A section of the description; that of the models also gets their nets."""
        description = self._description
        evaluation = description.clustering.partition.models
        if section.key != "models" or evaluation is None or description.anonymous:
            return self._html.section(section)
        from cotrace.report.nets import figures

        return self._html.section(section, figures(evaluation, description.explanation, self._html))


def _cut(section: Section) -> Section:
    """A section whose tables have only their first rows."""
    blocks = [
        replace(block, rows=block.rows[: block.shown]) if isinstance(block, Table) else block
        for block in section.blocks
    ]
    return replace(section, blocks=blocks)


def _html(description: Description, linked: Sequence[int]) -> Html:
    """A writer that has the strongest colours for the activities of the top variants."""
    explanation = description.explanation
    variants = (variant for profile in explanation.profiles for variant in profile.variants)
    shown = Counter(name for variant in variants for name in dict.fromkeys(variant.activities))
    names = sorted(explanation.cases.log.activity.names, key=lambda name: -shown[name])
    return Html(names, linked)


def _choices(atlas: Atlas) -> Iterator[Markup]:
    """The controls for the level of detail and for the kind of figure.

    A browser must not restore them on Back, as it would not restore the maps.
    """
    top = len(atlas.levels) - 1
    slider = tag("input.detail", type="range", max=top, value=atlas.level, autocomplete="off")
    shown = tag("output", atlas.levels[atlas.level], data_levels="|".join(atlas.levels))
    yield tag("label", "Detail", slider, shown, hidden=None if top else "")
    modes = [mode for mode in MODES if mode != "time" or atlas.flows[0].seconds]
    options = (tag("option", MODES[mode], value=mode) for mode in modes)
    yield tag("label", "Figures", tag("select.mode", options, autocomplete="off"))


def _viewer(atlas: Atlas) -> Markup:
    """The dialog in which the script shows an enlarged picture."""
    commands = {"-": "Zoom out", "+": "Zoom in", "0": "Fit", "Escape": "Close"}
    buttons = (tag("button", name, type="button", data_key=key) for key, name in commands.items())
    keys = "Drag or use the arrow keys to move; the wheel, + and - zoom; 0 fits; Escape closes."
    return scripted(
        "dialog",
        tag("h3", id="viewer-title"),
        tag("div.controls", tag("div.choices", _choices(atlas)), tag("div.buttons", buttons)),
        tag("div.stage", tabindex="0", role="group", aria_label=keys),
        tag("p.note"),
        id="viewer",
        aria_labelledby="viewer-title",
    )


def _asset(name: str) -> Markup:
    return Markup(Path(__file__).with_name(name).read_text("utf-8"))


def _around(title: str, body: Content) -> str:
    """The page around its body. Its policy lets only its own script run, and loads nothing."""
    script = _asset("page.js")
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        "img-src data:; form-action 'none'"
    )
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("link", rel="icon", href="data:,"),
        tag("title", title),
        tag("style", style(), _asset("page.css")),
    )
    main = tag("main.cotrace", body)
    page = tag("html", head, tag("body", main, tag("script", script)), lang="en")
    return f"<!doctype html>\n{page}\n"
