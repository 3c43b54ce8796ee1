"""Boxes and arrows, and the places that Graphviz gives them. Sizes are in points."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from cotrace._utils import drawing
from cotrace._utils.drawing import INCH, Point

START, END = -1, -2
"""The keys of the two marks that are no activity."""

FONT_SIZE, LINE = 13, 14
NAME_CHARACTERS = 24
MARK_RADIUS, HEAD, MARGIN, PADDING = 7, 7, 12, 7
_BOLD = 1.08
"""How much wider bold text is."""
_SPACING = {"ranksep": 0.14, "nodesep": 0.16, "nslimit": 8, "mclimit": 0.5}

Bounds = tuple[float, float, float, float]
"""Left, top, right and bottom."""


class Box(NamedTuple):
    """An activity, with its figure in each mode and a `note` below that in red.

    It is drawn from the `level` of detail on.
    """

    key: int
    name: str
    figures: Mapping[str, str]
    note: str = ""
    tip: str = ""
    cluster: int = 0
    badge: bool = False
    dashes: str = ""
    level: int = 0


class Arrow(NamedTuple):
    """A path between two keys, with its figure in each mode and a `note` below that in red.

    `weight` is from 0 to 1. It is drawn from the `level` of detail on. A `loose` one is a plain arc
    that has no say in the layout, and no room for its figures.
    """

    source: int
    target: int
    figures: Mapping[str, str] = {}
    weight: float = 0
    note: str = ""
    tip: str = ""
    colour: str | None = None
    dashes: str = ""
    loose: bool = False
    level: int = 0


class Diagram(NamedTuple):
    """What a map shows."""

    boxes: Sequence[Box]
    arrows: Sequence[Arrow]
    title: str = ""


class Curve(NamedTuple):
    """An arrow's cubic Bézier curve up to its head, the left middle of its label, and its room."""

    points: Sequence[Point]
    label: Point | None
    bounds: Bounds

    @property
    def head(self) -> list[Point]:
        """The tip of the arrow's head, and its two other corners."""
        x, y = self.points[-1]
        behind = next((point for point in self.points[::-1] if point != (x, y)), (x, y - 1))
        angle = math.atan2(y - behind[1], x - behind[0])
        along, across = HEAD * math.cos(angle), HEAD * math.sin(angle)
        return [
            (x + along, y + across),
            (x - along / 4 - across * 0.55, y - across / 4 + along * 0.55),
            (x - along / 4 + across * 0.55, y - across / 4 - along * 0.55),
        ]


class Layout:
    """Places for the boxes and arrows of some diagrams, each of which can be drawn on it.

    Attributes
    ----------
    middles, sizes
        Of each box and mark, by its key.
    curves
        Of each arrow, by its source and target.
    width
        Of the first diagram.
    """

    def __init__(self, *diagrams: Diagram) -> None:
        self.sizes = dict.fromkeys((START, END), (2.0 * MARK_RADIUS, 2.0 * MARK_RADIUS))
        for box in (box for diagram in diagrams for box in diagram.boxes):
            self.sizes[box.key] = max(_box_size(box), self.sizes.get(box.key, (0, 0)))
        every = [arrow for diagram in diagrams for arrow in diagram.arrows]
        alike: dict[tuple[int, int], list[Arrow]] = {}
        for arrow in (arrow for arrow in every if not arrow.loose):
            alike.setdefault((arrow.source, arrow.target), []).append(arrow)
        arrows = [max(same, key=lambda arrow: arrow.weight) for same in alike.values()]
        rooms = [max(map(_label_size, same)) for same in alike.values()]
        upward = _upward(arrows)
        nodes = [_node(key, *size) for key, size in self.sizes.items()]
        placed = drawing.place(nodes, _edges(arrows, upward, rooms), **_SPACING)
        self.middles = {key: placed.nodes[node_name(key)] for key in self.sizes}
        self.curves = {(a.source, a.target): self._arc(a) for a in every if a.loose}
        for number, ends in enumerate(alike):
            self.curves[ends] = _curve(placed.routes[number], rooms[number], number in upward)
        left, _, right, _ = self.bounds(diagrams[0])
        self.width = right - left

    def bounds(self, diagram: Diagram) -> Bounds:
        """The room that one of the diagrams takes."""
        keys = (START, END, *(box.key for box in diagram.boxes))
        rooms = [_around(self.middles[key], self.sizes[key]) for key in keys]
        rooms += [self.curves[arrow.source, arrow.target].bounds for arrow in diagram.arrows]
        left, top, right, bottom = _union(rooms)
        return left - MARGIN, top - MARGIN, right + MARGIN, bottom + MARGIN

    def _arc(self, arrow: Arrow) -> Curve:
        """A curve that bends to one side, so that the way back lies on the other."""
        start, end = (complex(*self.middles[key]) for key in (arrow.source, arrow.target))
        if start == end:
            reach = self.sizes[arrow.source][0] / 2 + 2 * MARGIN
            first, second = start - reach + MARGIN * 1j, end - reach - MARGIN * 1j
        else:
            first, second = (start + (end - start) * (part + 0.15j) for part in (0.3, 0.7))
        start, end = self._border(arrow.source, first, 0), self._border(arrow.target, second, HEAD)
        points = [(place.real, place.imag) for place in (start, first, second, end)]
        return Curve(points, None, _union((x, y, x, y) for x, y in points))

    def _border(self, key: int, towards: complex, gap: float) -> complex:
        """The point at a `gap` from a box, on the line from its middle towards another point."""
        middle, (width, height) = complex(*self.middles[key]), self.sizes[key]
        way = (towards - middle) / abs(towards - middle)
        return middle + way * (gap + 0.5 / max(abs(way.real) / width, abs(way.imag) / height))


@lru_cache(maxsize=1024)
def lines_of(name: str) -> list[str]:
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
    *upper, last = map(_text_width, lines_of(box.name))
    figure = max(map(_text_width, box.figures.values()))
    widest = max(*upper, last + PADDING / FONT_SIZE + figure, _BOLD * _text_width(box.note))
    lines = len(upper) + (2 if box.note else 1)
    return FONT_SIZE * widest + 2 * PADDING, LINE * lines + 7


def _label_size(arrow: Arrow) -> Point:
    widest = max([_BOLD * _text_width(arrow.note), *map(_text_width, arrow.figures.values())])
    return FONT_SIZE * widest + 6, LINE * (2 if arrow.note else 1)


def node_name(key: int) -> str:
    """What Graphviz calls a box or a mark."""
    return {START: "start", END: "end"}.get(key, f"a{key}")


def _node(key: int, width: float, height: float) -> drawing.Node:
    shape = "circle" if key in (START, END) else "box"
    size = {"width": width / INCH, "height": height / INCH, "fixedsize": "true"}
    return drawing.Node(node_name(key), {"shape": shape, **size})


def _edges(arrows: Sequence[Arrow], upward: set[int], rooms: list[Point]) -> list[drawing.Edge]:
    """An edge for each arrow, laid downwards, and then unseen ones that keep the end below all."""
    edges = []
    for number, (arrow, room) in enumerate(zip(arrows, rooms, strict=True)):
        tail, head = node_name(arrow.source), node_name(arrow.target)
        weight = 1 + round(20 * arrow.weight)
        look = {"label": drawing.blank_label(*room), "weight": weight, "arrowsize": 0.6}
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


def _curve(route: drawing.Route, room: Point, reverse: bool) -> Curve:
    assert route.label is not None
    label = _around(route.label, room)
    bounds = _union([label, *((x, y, x, y) for x, y in route.points)])
    points = route.points[::-1] if reverse else route.points
    return Curve(points, (label[0] + 5, route.label[1]), bounds)


def _around(middle: Point, size: Point) -> Bounds:
    (x, y), (width, height) = middle, size
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _union(rooms: Iterable[Bounds]) -> Bounds:
    lefts, tops, rights, bottoms = zip(*rooms, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
