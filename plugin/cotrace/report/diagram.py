"""A diagram on its layout, drawn as SVG or as PNG."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from cotrace._utils import drawing
from cotrace._utils.drawing import INCH, Point
from cotrace._utils.markup import Markup, escaped, markup, tag
from cotrace.document import palette
from cotrace.report.layout import (
    END,
    FONT_SIZE,
    LINE,
    MARGIN,
    MARK_RADIUS,
    PADDING,
    START,
    Arrow,
    Box,
    Diagram,
    Layout,
    lines_of,
    node_name,
)

MODES = {"cases": "Share of cases", "steps": "Number of steps", "time": "Median time"}
"""What the figures on a map can be. The first is shown until the reader chooses another."""
LEAST_FILE_WIDTH = 420
"""A narrower picture is widened in a file of its own, to leave room for its title."""
_RED = f'fill="{palette.SLOW}" font-weight="bold"'
_BOX_FIGURE = f'fill="{palette.MUTED}" text-anchor="end"'
_ROUNDED = {"style": "rounded,filled"}


class Picture(NamedTuple):
    """A diagram at a level of detail."""

    diagram: Diagram
    layout: Layout
    level: int = 0

    def svg(self) -> Markup:
        """An element for the page, whose script can show the other levels and modes."""
        left, top, right, bottom = self.layout.bounds(self.diagram)
        view = f"{left:.0f} {top:.0f} {right - left:.0f} {bottom - top:.0f}"
        look = {"style": f"--w:{right - left:.0f}", "role": "img", "aria_label": self.diagram.title}
        return _root(self._shapes(self.diagram), viewBox=view, **look)

    def file(self, legend: Sequence[str] = ()) -> str:
        """An SVG file with the title above the picture and the `legend` below it."""
        left, top, right, bottom = self.layout.bounds(self.diagram)
        width = max(right - left, LEAST_FILE_WIDTH)
        left, characters = (left + right - width) / 2, int(width / (0.6 * FONT_SIZE))
        title = drawing.wrapped(self.diagram.title, characters)
        below = [line for said in legend for line in drawing.wrapped(said, characters)]
        top -= LINE * (len(title) + 1)
        height = bottom + LINE * (len(below) + 1) - top
        content = [
            tag("rect", x=left, y=top, width=width, height=height, fill="#fff"),
            tag("g", _lines(title, left + MARGIN, top + MARGIN), font_weight="bold"),
            _lines(below, left + MARGIN, bottom),
            self._shapes(self._shown),
        ]
        view = f"{left:.0f} {top:.0f} {width:.0f} {height:.0f}"
        return _root(markup(content), viewBox=view, width=round(width), height=round(height))

    def png(self) -> bytes:
        """A PNG file under the title, which Graphviz paints on the places that it gave before."""
        shown, middles = self._shown, self.layout.middles
        mark = {"style": "filled", "fillcolor": palette.INK, "width": 0.16}
        nodes = [
            drawing.Node(node_name(key), {**mark, "shape": shape, "pos": _upright([middles[key]])})
            for key, shape in ((START, "circle"), (END, "doublecircle"))
        ]
        nodes += map(self._painted_box, shown.boxes)
        edges = map(self._painted_arrow, shown.arrows)
        title = {"label": drawing.label(shown.title, width=60), "labelloc": "t"}
        paper = {"bgcolor": "white", "pad": 0.2, "dpi": 96, "outputorder": "edgesfirst"}
        return drawing.png(nodes, edges, layout="nop2", **paper, **title)

    @property
    def _shown(self) -> Diagram:
        boxes = [box for box in self.diagram.boxes if box.level <= self.level]
        arrows = [arrow for arrow in self.diagram.arrows if arrow.level <= self.level]
        return Diagram(boxes, arrows, self.diagram.title)

    def _shapes(self, diagram: Diagram) -> Markup:
        (start_x, start_y), (x, y) = self.layout.middles[START], self.layout.middles[END]
        shapes = [
            *map(self._arrow, sorted(diagram.arrows, key=lambda arrow: arrow.weight)),
            f'<g fill="{palette.MUTED}" stroke="#fff" stroke-width="3" paint-order="stroke">',
            *map(self._label, diagram.arrows),
            "</g>",
            *map(self._box, diagram.boxes),
            tag("circle.start", tag("title", "start"), cx=start_x, cy=start_y, r=MARK_RADIUS),
            tag("circle", cx=x, cy=y, r=MARK_RADIUS, fill="#fff", stroke=palette.INK),
            tag("circle", tag("title", "end"), cx=x, cy=y, r=MARK_RADIUS - 3),
        ]
        return Markup("".join(shapes))

    def _group(self, kind: str, part: Box | Arrow, tip: str, content: str) -> str:
        """A part's element, with the level from which the script is to show it."""
        level = f' data-from="{part.level}"' if part.level else ""
        hidden = ' display="none"' if part.level > self.level else ""
        title = f"<title>{escaped(tip)}</title>" if tip else ""
        return f'<g class="{kind}"{level}{hidden}>{title}{content}</g>'

    def _arrow(self, arrow: Arrow) -> str:
        curve, colour = self.layout.curves[arrow.source, arrow.target], _colour(arrow)
        shapes = (
            f'<path d="M{_joined(curve.points[:1])}C{_joined(curve.points[1:])}" fill="none" '
            f'stroke="{colour}" stroke-width="{_thickness(arrow)}"{_dashes(arrow)}/>'
            f'<path d="M{_joined(curve.head)}Z" fill="{colour}"/>'
        )
        return self._group("arrow", arrow, arrow.tip, shapes)

    def _label(self, arrow: Arrow) -> str:
        place = self.layout.curves[arrow.source, arrow.target].label
        if place is None or not arrow.figures:
            return ""
        x, y = place[0], place[1] + FONT_SIZE / 3 - (LINE / 2 if arrow.note else 0)
        texts = _figure(arrow.figures, x, y) + _text(arrow.note, x, y + LINE, _RED)
        return self._group("label", arrow, arrow.tip, texts)

    def _box(self, box: Box) -> str:
        (x, y), (width, height) = self.layout.middles[box.key], self.layout.sizes[box.key]
        left, top, lines = x - width / 2, y - height / 2, lines_of(box.name)
        outline, fill, thickness = _box_look(box)
        base = top + 1 + len(lines) * LINE
        parts = [
            f'<rect x="{left:.0f}" y="{top:.0f}" width="{width:.0f}" height="{height:.0f}" rx="6" '
            f'fill="{fill}" stroke="{outline}" stroke-width="{thickness}"{_dashes(box)}/>',
            _lines(lines, left + PADDING, top + 1, 'class="name"'),
            _figure(box.figures, left + width - PADDING, base, _BOX_FIGURE),
            _text(box.note, left + PADDING, base + LINE, _RED),
        ]
        if box.badge and box.cluster:
            colour = palette.cluster(box.cluster)
            ink = f'fill="{palette.ink_on(colour)}" text-anchor="middle"'
            parts.append(f'<circle cx="{left - 3:.0f}" cy="{top:.0f}" r="8" fill="{colour}"/>')
            parts.append(_text(str(box.cluster), left - 3, top + 4, ink))
        return self._group("node", box, box.tip, "".join(parts))

    def _painted_box(self, box: Box) -> drawing.Node:
        width, height = self.layout.sizes[box.key]
        outline, fill, thickness = _box_look(box)
        *upper, last = lines_of(box.name)
        lines = filter(None, (*upper, f"{last} {box.figures['cases']}", box.note))
        look = {"color": outline, "fillcolor": fill, "penwidth": thickness}
        size = {"width": width / INCH, "height": height / INCH, "margin": 0}
        text = {"label": drawing.label(*lines, width=100), "fontsize": FONT_SIZE - 1}
        place = {"pos": _upright([self.layout.middles[box.key]]), "shape": "box"}
        return drawing.Node(node_name(box.key), look | size | text | place | _ROUNDED)

    def _painted_arrow(self, arrow: Arrow) -> drawing.Edge:
        curve = self.layout.curves[arrow.source, arrow.target]
        look: dict[str, object] = {
            "pos": f"e,{_upright([curve.head[0], *curve.points])}",
            "color": _colour(arrow),
            "penwidth": _thickness(arrow),
            "style": "dotted" if arrow.dashes else "solid",
            "arrowsize": 0.6,
        }
        if curve.label and arrow.figures:
            lines = list(filter(None, (arrow.figures["cases"], arrow.note)))
            middle = curve.label[0] + max(map(len, lines)) * FONT_SIZE / 3.5, curve.label[1]
            look |= {"label": drawing.label(*lines), "lp": _upright([middle])}
            look |= {"fontsize": FONT_SIZE - 1, "fontcolor": arrow.colour or palette.MUTED}
        return drawing.Edge(node_name(arrow.source), node_name(arrow.target), look)


def _root(content: Markup, **attributes: str | float) -> Markup:
    look = {"font_family": drawing.FONT, "font_size": str(FONT_SIZE), "fill": palette.INK}
    return tag("svg", content, xmlns="http://www.w3.org/2000/svg", **look, **attributes)


def _text(text: str, x: float, y: float, look: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {look}>{escaped(text)}</text>' if text else ""


def _lines(lines: Iterable[str], x: float, top: float, look: str = "") -> Markup:
    rows = enumerate(lines, 1)
    return Markup("".join(_text(line, x, top + row * LINE, look) for row, line in rows))


def _figure(figures: Mapping[str, str], x: float, y: float, look: str = "") -> str:
    """A text that shows the first mode's figure, and holds the others' for the script."""
    choices = "".join(f' data-{mode}="{escaped(said)}"' for mode, said in figures.items())
    return _text(figures["cases"], x, y, look + choices)


def _dashes(part: Box | Arrow) -> str:
    return f' stroke-dasharray="{part.dashes}"' if part.dashes else ""


def _colour(arrow: Arrow) -> str:
    return arrow.colour or _grey(round(math.sqrt(arrow.weight if arrow.figures else 0.5), 1))


@lru_cache
def _grey(strength: float) -> str:
    return palette.tint("#39455a", 0.42 + 0.58 * strength)


def _thickness(arrow: Arrow) -> float:
    return round((1.3 if arrow.colour or arrow.dashes else 0.8) + 2.2 * arrow.weight, 1)


def _box_look(box: Box) -> tuple[str, str, int]:
    """A box's outline, its fill, and the outline's thickness."""
    colour = palette.cluster(box.cluster)
    fill = palette.tint(colour, 0.2 if box.cluster else 0.08)
    return (palette.SLOW, fill, 3) if box.note else (colour, fill, 2 if box.cluster else 1)


def _joined(points: Iterable[Point]) -> str:
    return " ".join([f"{x:.1f},{y:.1f}" for x, y in points])


def _upright(points: Iterable[Point]) -> str:
    """Points as Graphviz takes them, with y running up."""
    return _joined((x, -y) for x, y in points)
