"""Graphs laid out by Graphviz, in which a log's text stays text."""

import functools
import os
import textwrap
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from cotrace._utils.text import printable

Attributes = Mapping[str, object]
Point = tuple[float, float]

INCH = 72
"""Points to the inch, in which Graphviz measures."""
FONT = "Helvetica,Arial,sans-serif"
_ESCAPES = str.maketrans(
    {
        "\\": "\\\\",
        "&": "&amp;",
        '"': "&quot;",
        "<": "&lt;",
        ">": "&gt;",
        "\ufffe": "\ufffd",
        "\uffff": "\ufffd",
    }
)
_BLANK = "\N{NO-BREAK SPACE}"  # an empty line in a label can crash Graphviz
_graphviz = threading.Lock()  # Graphviz keeps its state in globals


class Node(NamedTuple):
    """A node with its Graphviz attributes. Its `name` must not come from a log."""

    name: str
    attributes: Attributes


class Edge(NamedTuple):
    """An edge between two named nodes, with its Graphviz attributes."""

    tail: str
    head: str
    attributes: Attributes


class Route(NamedTuple):
    """An edge's cubic Bézier curve from its tail to its head, and the middle of its label."""

    points: list[Point]
    label: Point | None


class Placement(NamedTuple):
    """The middle of each node by name, and the edges' routes in the order given. y runs down."""

    nodes: dict[str, Point]
    routes: list[Route]


def label(*lines: str, width: int = 24, most: int = 4) -> str:
    """A label that shows this text as it is, each line wrapped onto `most` lines of `width`."""
    parts = (part for line in lines for part in wrapped(printable(line), width, most))
    return "\\n".join(part.translate(_ESCAPES) for part in parts)


def blank_label(width: float, height: float) -> str:
    """A label that only takes up room, for text that the caller draws. It needs no font."""
    size = f'FIXEDSIZE="TRUE" WIDTH="{width:.0f}" HEIGHT="{height:.0f}"'
    return f'<<TABLE BORDER="0" CELLSPACING="0" {size}><TR><TD></TD></TR></TABLE>>'


def wrapped(text: str, width: int, most: int | None = None) -> list[str]:
    """The text in lines of `width`. A word is broken only if it is more than twice as long."""
    width = max([width, *(len(word) for word in text.split() if len(word) <= 2 * width)])
    return textwrap.wrap(text, width, max_lines=most, placeholder="…") or [_BLANK]


def svg(nodes: Iterable[Node], edges: Iterable[Edge], **layout: object) -> str:
    """Lay a directed graph out with dot; gives one `<svg>` element, for a page or a file.

    `layout` has the graph's own attributes, such as `rankdir`.
    """
    _load_fonts()
    drawn = _drawn(nodes, edges, layout, "svg").decode()
    return drawn[drawn.index("<svg") :]


def png(nodes: Iterable[Node], edges: Iterable[Edge], **layout: object) -> bytes:
    """The same as `svg`, as a PNG file."""
    _load_fonts()
    return _drawn(nodes, edges, layout, "png")


def place(nodes: Iterable[Node], edges: Sequence[Edge], **layout: object) -> Placement:
    """Where dot puts the nodes and edges, in points. Their only labels are `blank_label`s."""
    # Graphviz lists the edges in its own order, so each carries its number as its colour.
    numbered = (
        Edge(edge.tail, edge.head, {**edge.attributes, "color": f"#{number:06x}"})
        for number, edge in enumerate(edges)
    )
    middles: dict[str, Point] = {}
    routes = [Route([], None)] * len(edges)
    text = _drawn(nodes, numbered, layout, "plain").decode()
    for kind, *fields in map(str.split, text.splitlines()):
        if kind == "node":
            middles[fields[0]] = _points(fields[1:3])[0]
        elif kind == "edge":
            stop = 3 + 2 * int(fields[2])
            middle = _points(fields[-4:-2])[0] if len(fields) > stop + 2 else None
            routes[int(fields[-1].strip('"#'), 16)] = Route(_points(fields[3:stop]), middle)
    return Placement(middles, routes)


def _points(inches: list[str]) -> list[Point]:
    pairs = zip(inches[::2], inches[1::2], strict=True)
    return [(INCH * float(x), -INCH * float(y)) for x, y in pairs]


def _drawn(nodes: Iterable[Node], edges: Iterable[Edge], layout: Attributes, kind: str) -> bytes:
    """The graph goes in as one text, which is three times as quick as a call for each part."""
    import pygraphviz

    font = {"fontname": FONT}
    statements = [
        f"graph{_listed({**layout, **font})}",
        f"node{_listed({'label': '', **font})}",
        f"edge{_listed(font)}",
        *(f'"{node.name}"{_listed(node.attributes)}' for node in nodes),
        *(f'"{edge.tail}"->"{edge.head}"{_listed(edge.attributes)}' for edge in edges),
    ]
    with _graphviz:
        graph = pygraphviz.AGraph(string=f"digraph {{{';'.join(statements)}}}")
        drawn: bytes = graph.draw(format=kind, prog=str(layout.get("layout", "dot")))
        graph.close()
    return drawn


def _listed(attributes: Attributes) -> str:
    """Attributes in the DOT language. Only a `blank_label` is left unquoted, as HTML."""
    return "[" + ",".join(f"{k}={_quoted(v)}" for k, v in attributes.items()) + "]"


def _quoted(value: object) -> str:
    text = str(value)
    return text if text.startswith("<<TABLE") else '"' + text.replace('"', '\\"') + '"'


@functools.cache
def _load_fonts() -> None:
    """Load Graphviz's fonts quietly: its own fontconfig warns about newer systems' settings."""
    import pygraphviz

    with _graphviz, open(os.devnull, "wb") as nowhere:
        stderr = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            pygraphviz.AGraph({"a": "b"}).layout("dot")
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
