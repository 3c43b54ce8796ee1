"""Boxes and arrows as a picture: placed by Graphviz, and drawn as SVG or PNG."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from cotrace._utils import drawing
from cotrace._utils.drawing import INCH, Point
from cotrace._utils.markup import Markup, markup, tag
from cotrace.document import palette

START, END = -1, -2
"""The keys of the two marks that are no activity."""
MODES = {"cases": "Share of cases", "steps": "Number of steps", "time": "Median time"}
"""What the figures on a map can be. The first is shown until the reader chooses another."""

# Sizes in points. The style sheet scales them, and keeps the text legible.
FONT_SIZE, LINE = 13, 14
NAME_CHARACTERS = 28
MARK_RADIUS, HEAD, MARGIN, PADDING = 7, 7, 12, 7
LEAST_FILE_WIDTH = 560
_INDENT = "\N{NO-BREAK SPACE}" * 2
"""Keeps the figures in a PNG file clear of their arrows."""
_SPACING = {"ranksep": 0.19, "nodesep": 0.16, "nslimit": 8, "mclimit": 0.5}

Bounds = tuple[float, float, float, float]
"""Left, top, right and bottom."""


@dataclass(frozen=True, kw_only=True)
class Box:
    """An activity, with its figure in each mode. It is drawn from the `level` of detail on."""

    key: int
    name: str
    figures: Mapping[str, str]
    tip: str = ""
    cluster: int = 0
    badge: bool = False
    dashed: bool = False
    level: int = 0


@dataclass(frozen=True, kw_only=True)
class Arrow:
    """A path between two keys, with its figure in each mode and a `note` below that in red.

    `weight` is from 0 to 1. It is drawn from the `level` of detail on.
    """

    source: int
    target: int
    figures: Mapping[str, str]
    weight: float
    note: str = ""
    tip: str = ""
    colour: str | None = None
    dashed: bool = False
    level: int = 0


@dataclass(frozen=True)
class Diagram:
    """What a map shows. The `title`, the `key` and each level's caption go into a saved file."""

    boxes: Sequence[Box]
    arrows: Sequence[Arrow]
    title: str = ""
    key: Sequence[str] = ()
    captions: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Picture:
    """An `<svg>` element for a page, its width in points, and the same as a file of its own."""

    svg: Markup
    width: float
    file: str


@dataclass(frozen=True)
class _Curve:
    """An arrow's shapes as SVG data, the middle of its label, and the room that it all takes."""

    line: str
    head: str
    label: Point
    bounds: Bounds


class Layout:
    """Places for the boxes and arrows of some diagrams, each of which can be drawn on it."""

    def __init__(self, *diagrams: Diagram) -> None:
        self._sizes = dict.fromkeys((START, END), (2.0 * MARK_RADIUS, 2.0 * MARK_RADIUS))
        for box in (box for diagram in diagrams for box in diagram.boxes):
            self._sizes[box.key] = max(_box_size(box), self._sizes.get(box.key, (0, 0)))
        alike: dict[tuple[int, int], list[Arrow]] = {}
        for arrow in (arrow for diagram in diagrams for arrow in diagram.arrows):
            alike.setdefault((arrow.source, arrow.target), []).append(arrow)
        arrows = [max(same, key=_weight) for same in alike.values()]
        rooms = [_largest(map(_label_size, same)) for same in alike.values()]
        upward = _upward(arrows)
        nodes = [_node(key, *size) for key, size in self._sizes.items()]
        looks = ({"label": drawing.blank_label(*room)} for room in rooms)
        placed = drawing.place(nodes, _edges(arrows, upward, looks), **_SPACING)
        self._middles = {key: placed.nodes[_name(key)] for key in self._sizes}
        self._curves = {
            ends: _curve(placed.routes[number], rooms[number], reverse=number in upward)
            for number, ends in enumerate(alike)
        }
        left, _, right, _ = self._bounds(diagrams[0])
        self.width = right - left

    def draw(self, diagram: Diagram, level: int = 0) -> Picture:
        """The diagram at this level of detail; the script can show the other levels and modes."""
        left, top, right, bottom = self._bounds(diagram)
        width, height = right - left, bottom - top
        shapes = [
            *(self._arrow(arrow, level) for arrow in sorted(diagram.arrows, key=_weight)),
            *(self._label(arrow, level) for arrow in diagram.arrows),
            *(self._box(box, level) for box in diagram.boxes),
            self._marks(),
        ]
        file_width = max(width, LEAST_FILE_WIDTH)
        file_left = left - (file_width - width) / 2
        legend, above, below = _legend(
            diagram, level, (file_left, top, file_left + file_width, bottom)
        )
        view = f"{left:.0f} {top:.0f} {width:.0f} {height:.0f}"
        file_view = (
            f"{file_left:.0f} {top - above:.0f} {file_width:.0f} {height + above + below:.0f}"
        )
        opening = (
            f'<svg xmlns="http://www.w3.org/2000/svg" font-family="{drawing.FONT}" '
            f'font-size="{FONT_SIZE}" fill="{palette.INK}"'
        )
        body = "".join(shapes)
        inline = (
            f'{opening} viewBox="{view}" data-file="{file_view}" style="--w:{width:.0f}" '
            f'width="{width:.0f}" role="img" aria-label="{markup(diagram.title)}">'
            f'<g class="legend" display="none">{legend}</g>'
        )
        file = f'{opening} viewBox="{file_view}" width="{file_width:.0f}">{legend}{body}</svg>'
        return Picture(Markup(f"{inline}{body}</svg>"), width, file)

    def _bounds(self, diagram: Diagram) -> Bounds:
        keys = (START, END, *(box.key for box in diagram.boxes))
        rooms = [_around(self._middles[key], self._sizes[key]) for key in keys]
        rooms += [self._curves[arrow.source, arrow.target].bounds for arrow in diagram.arrows]
        left, top, right, bottom = _union(rooms)
        return left - MARGIN, top - MARGIN, right + MARGIN, bottom + MARGIN

    def _arrow(self, arrow: Arrow, level: int) -> str:
        curve = self._curves[arrow.source, arrow.target]
        colour, dashes = _colour(arrow), ' stroke-dasharray="6 3"' if arrow.dashed else ""
        return (
            f'<g class="arrow"{_shown_from(arrow.level, level)}>{_tip(arrow.tip)}'
            f'<path d="{curve.line}" fill="none" stroke="{colour}" '
            f'stroke-width="{_thickness(arrow):.1f}"{dashes}/>'
            f'<path d="{curve.head}" fill="{colour}"/></g>'
        )

    def _label(self, arrow: Arrow, level: int) -> str:
        x, y = self._curves[arrow.source, arrow.target].label
        y += FONT_SIZE / 3 - (LINE / 2 if arrow.note else 0)
        texts = _figure(arrow.figures, x, y)
        if arrow.note:
            look = f'fill="{palette.SLOW}" font-weight="bold"'
            texts += f'<text x="{x:.0f}" y="{y + LINE:.0f}" {look}>{markup(arrow.note)}</text>'
        return (
            f'<g class="label" fill="{palette.MUTED}" stroke="#fff" '
            f'stroke-width="3" paint-order="stroke"{_shown_from(arrow.level, level)}>'
            f"{_tip(arrow.tip)}{texts}</g>"
        )

    def _box(self, box: Box, level: int) -> str:
        (x, y), (width, height) = self._middles[box.key], self._sizes[box.key]
        left, top, lines = x - width / 2, y - height / 2, _lines(box.name)
        outline, fill = _box_colours(box)
        dashes = ' stroke-dasharray="6 3"' if box.dashed else ""
        parts = [
            f'<g class="node"{_shown_from(box.level, level)}>{_tip(box.tip)}'
            f'<rect x="{left:.0f}" y="{top:.0f}" width="{width:.0f}" height="{height:.0f}" rx="6" '
            f'fill="{fill}" stroke="{outline}" stroke-width="{2 if box.cluster else 1}"{dashes}/>'
        ]
        for row, line in enumerate(lines, 1):
            place = f'x="{left + PADDING:.0f}" y="{top + 1 + row * LINE:.0f}"'
            parts.append(f'<text class="name" {place}>{markup(line)}</text>')
        figure = _figure(box.figures, left + width - PADDING, top + 1 + len(lines) * LINE)
        parts.append(f'<g fill="{palette.MUTED}" text-anchor="end">{figure}</g>')
        if box.badge and box.cluster:
            ink = palette.ink_on(outline)
            parts.append(tag("circle", cx=left - 3, cy=top, r=8, fill=outline))
            parts.append(
                tag("text", str(box.cluster), x=left - 3, y=top + 4, fill=ink, text_anchor="middle")
            )
        return "".join([*parts, "</g>"])

    def _marks(self) -> str:
        (start_x, start_y), (x, y) = self._middles[START], self._middles[END]
        return markup(
            [
                tag("circle.start", tag("title", "start"), cx=start_x, cy=start_y, r=MARK_RADIUS),
                tag("circle", cx=x, cy=y, r=MARK_RADIUS, fill="#fff", stroke=palette.INK),
                tag("circle", tag("title", "end"), cx=x, cy=y, r=MARK_RADIUS - 3),
            ]
        )


def png(diagram: Diagram) -> bytes:
    """All of a diagram under its title, with the first mode's figures."""
    mark = {"style": "filled", "fillcolor": palette.INK, "fixedsize": "true", "width": 0.16}
    nodes = [
        drawing.Node(_name(START), {**mark, "shape": "circle"}),
        drawing.Node(_name(END), {**mark, "shape": "doublecircle"}),
    ]
    for box in diagram.boxes:
        outline, fill = _box_colours(box)
        label = drawing.label(*_lines(box.name), box.figures["cases"], width=100)
        look = {"shape": "box", "style": "rounded,filled", "color": outline, "fillcolor": fill}
        size = {"fontsize": FONT_SIZE, "height": 0.3, "margin": "0.09,0.04"}
        nodes.append(drawing.Node(_name(box.key), {"label": label, **look, **size}))
    looks = (
        {
            "label": drawing.label(
                *(_INDENT + line for line in (arrow.figures["cases"], arrow.note) if line)
            ),
            "fontsize": FONT_SIZE,
            "fontcolor": palette.SLOW if arrow.note else palette.MUTED,
            "color": _colour(arrow),
            "penwidth": _thickness(arrow),
        }
        for arrow in diagram.arrows
    )
    edges = _edges(diagram.arrows, _upward(diagram.arrows), looks)
    title = {"label": drawing.label(diagram.title, width=60), "labelloc": "t"}
    return drawing.png(nodes, edges, bgcolor="white", pad=0.15, dpi=72, **title, **_SPACING)


MEANINGS = {
    "cases": "Figures: the share of the cases that have an activity or take a path.",
    "steps": "Figures: how often an activity occurs or a path is taken.",
    "time": "Figures: the median time from one event's end to the next one's start.",
}


def _legend(diagram: Diagram, level: int, bounds: Bounds) -> tuple[str, float, float]:
    """A saved file's background, title and key, and the room they take above and below."""
    left, top, right, bottom = bounds
    characters = int((right - left - 2 * MARGIN) / (0.55 * FONT_SIZE))

    def text(said: str, y: float, size: int = FONT_SIZE) -> tuple[str, float]:
        lines = drawing.wrapped(said, characters * FONT_SIZE // size)
        x, step = left + MARGIN, size + 4
        rows = (
            f'<text x="{x:.0f}" y="{y + row * step:.0f}">{markup(line)}</text>'
            for row, line in enumerate(lines, 1)
        )
        return "".join(rows), len(lines) * step

    _, above = text(diagram.title, 0, 17)
    title, _ = text(diagram.title, top - above - MARGIN / 2, 17)
    parts, below = [f'<g font-size="16" font-weight="bold">{title}</g>'], 0.0
    modes = MEANINGS if diagram.captions else {}
    rows: list[dict[str, str]] = [
        {_shown_if("at", at, at == level): said for at, said in diagram.captions.items()},
        {_shown_if("mode", mode, mode == "cases"): said for mode, said in modes.items()},
        *({"": said} for said in diagram.key),
    ]
    for choices in rows:
        drawn = {condition: text(said, bottom + below) for condition, said in choices.items()}
        parts += [f"<g{condition}>{lines}</g>" for condition, (lines, _) in drawn.items()]
        below += max((height for _, height in drawn.values()), default=0)
    above, below = above + MARGIN, below + MARGIN
    size = {"width": right - left, "height": bottom - top + above + below}
    paper = tag("rect", x=left, y=top - above, fill="#fff", **size)
    return f"{paper}<g>{''.join(parts)}</g>", above, below


def _shown_from(least: int, level: int) -> str:
    return _shown_if("from", least, least <= level) if least else ""


def _shown_if(name: str, value: object, shown: bool) -> str:
    """The attributes by which the script shows an element for a level or mode, and its state."""
    return f' data-{name}="{value}"' + ("" if shown else ' display="none"')


def _figure(figures: Mapping[str, str], x: float, y: float) -> str:
    """A text that shows the first mode's figure, and holds the others' for the script."""
    choices = "".join(f' data-{mode}="{markup(said)}"' for mode, said in figures.items())
    return f'<text x="{x:.0f}" y="{y:.0f}"{choices}>{markup(figures["cases"])}</text>'


def _tip(tip: str) -> str:
    return f"<title>{markup(tip)}</title>" if tip else ""


def _weight(arrow: Arrow) -> float:
    return arrow.weight


def _colour(arrow: Arrow) -> str:
    return arrow.colour or palette.tint("#39455a", 0.42 + 0.58 * math.sqrt(arrow.weight))


def _thickness(arrow: Arrow) -> float:
    return round((1.3 if arrow.colour else 0.8) + 2.2 * arrow.weight, 1)


def _box_colours(box: Box) -> tuple[str, str]:
    outline = palette.cluster(box.cluster)
    return outline, palette.tint(outline, 0.2 if box.cluster else 0.08)


@lru_cache(maxsize=1024)
def _lines(name: str) -> list[str]:
    """A name in lines. One without spaces may break after `+`, as before a lifecycle."""
    if len(name) > NAME_CHARACTERS and "+" in name[1:-1]:
        task, _, stage = name.rpartition("+")
        return [
            *drawing.wrapped(task, NAME_CHARACTERS),
            *drawing.wrapped(f"+{stage}", NAME_CHARACTERS),
        ]
    return drawing.wrapped(name, NAME_CHARACTERS)


@lru_cache(maxsize=4096)
def _text_width(text: str) -> float:
    """About how wide Helvetica sets a text, as a multiple of the font's size."""
    width = 0.0
    for character in text:
        if character in "fijltI .,:;|!'()/·-r":
            width += 0.3
        elif character in "mwMW%…@" or unicodedata.east_asian_width(character) in "WF":
            width += 0.9 if character.isascii() else 1
        else:
            width += 0.7 if character.isupper() else 0.56
    return width


def _box_size(box: Box) -> Point:
    lines = _lines(box.name)
    *upper, last = (FONT_SIZE * _text_width(line) for line in lines)
    figure = FONT_SIZE * max(map(_text_width, box.figures.values()))
    return max([*upper, last + PADDING + figure]) + 2 * PADDING, LINE * len(lines) + 7


def _largest(sizes: Iterable[Point]) -> Point:
    widths, heights = zip(*sizes, strict=True)
    return max(widths), max(heights)


def _label_size(arrow: Arrow) -> Point:
    widest = max(1.08 * _text_width(arrow.note), *map(_text_width, arrow.figures.values()))
    return FONT_SIZE * widest + 6, LINE * (2 if arrow.note else 1)


def _name(key: int) -> str:
    return {START: "start", END: "end"}.get(key, f"a{key}")


def _node(key: int, width: float, height: float) -> drawing.Node:
    shape = "circle" if key in (START, END) else "box"
    size = {"width": width / INCH, "height": height / INCH, "fixedsize": "true"}
    return drawing.Node(_name(key), {"shape": shape, **size})


def _edges(
    arrows: Sequence[Arrow], upward: set[int], looks: Iterable[drawing.Attributes]
) -> list[drawing.Edge]:
    """An edge for each arrow, laid downwards, and then unseen ones that keep the end below all."""
    edges = []
    for number, (arrow, look) in enumerate(zip(arrows, looks, strict=True)):
        tail, head = _name(arrow.source), _name(arrow.target)
        look = {**look, "weight": 1 + round(20 * arrow.weight), "arrowsize": 0.6}
        if number in upward:
            edges.append(drawing.Edge(head, tail, {**look, "dir": "back"}))
        else:
            edges.append(drawing.Edge(tail, head, look))
    upper = {edge.tail for edge in edges if edge.tail != edge.head}
    lowest = sorted({edge.head for edge in edges} - upper - {"end"})
    return edges + [drawing.Edge(name, "end", {"style": "invis", "weight": 0}) for name in lowest]


def _upward(arrows: Sequence[Arrow]) -> set[int]:
    """The arrows that close a loop when a tree from the start and then the heaviest are laid.

    Left to itself, Graphviz breaks loops anywhere, and the main flow may then run up the page.
    """
    heaviest = sorted(range(len(arrows)), key=lambda number: -arrows[number].weight)
    below: dict[int, set[int]] = {key: {key} for a in arrows for key in (a.source, a.target)}
    upward = set()
    for number in (*_spanning(arrows, heaviest), *heaviest):
        source, target = arrows[number].source, arrows[number].target
        if source != target and source in below[target]:
            upward.add(number)
        elif target not in below[source]:
            for reached in below.values():
                if source in reached:
                    reached |= below[target]
    return upward


def _spanning(arrows: Sequence[Arrow], heaviest: list[int]) -> Iterator[int]:
    """Reach every box from the start, always by the heaviest arrow to a new box."""
    reached = {START}
    while True:
        leaving = (n for n in heaviest if arrows[n].source in reached)
        number = next((n for n in leaving if arrows[n].target not in reached), None)
        if number is None:
            return
        reached.add(arrows[number].target)
        yield number


def _curve(route: drawing.Route, room: Point, *, reverse: bool) -> _Curve:
    """Graphviz ends a curve where the arrow's head begins."""
    points = route.points[::-1] if reverse else route.points
    x, y = points[-1]
    behind = next((point for point in points[::-1] if point != (x, y)), (x, y - 1))
    angle = math.atan2(y - behind[1], x - behind[0])
    along, across = HEAD * math.cos(angle), HEAD * math.sin(angle)
    corners = [
        (x + along, y + across),
        (x - along / 4 - across * 0.55, y - across / 4 + along * 0.55),
        (x - along / 4 + across * 0.55, y - across / 4 - along * 0.55),
    ]
    assert route.label is not None
    xs, ys = zip(*points, strict=True)
    label = _around(route.label, room)
    return _Curve(
        line=f"M{_joined(points[:1])}C{_joined(points[1:])}",
        head=f"M{_joined(corners)}Z",
        label=(label[0] + 5, route.label[1]),
        bounds=_union([(min(xs), min(ys), max(xs), max(ys)), label]),
    )


def _joined(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _around(middle: Point, size: Point) -> Bounds:
    (x, y), (width, height) = middle, size
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _union(rooms: Iterable[Bounds]) -> Bounds:
    lefts, tops, rights, bottoms = zip(*rooms, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
