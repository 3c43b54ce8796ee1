"""An SVG from Graphviz, made fit to stand in a page."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from cotrace.explain.markup import Markup, markup


@dataclass(frozen=True)
class Picture:
    """An `<svg>` element, its size in points, and a line on how much it shows."""

    svg: Markup
    width: float
    height: float
    caption: str

    @classmethod
    def of(cls, svg: str, caption: str, tips: Mapping[str, str]) -> "Picture":
        """Fit Graphviz's output for a page: no ids or comments, and `tips` for the titled nodes."""
        svg = re.sub(r'<!--.*?-->\n|(?<=<g) id="\w+"', "", svg)
        svg = re.sub(r"<title>([^<]*)</title>\n", lambda found: _title(tips.get(found[1])), svg)
        size = re.search(r'width="(\d+)pt" height="(\d+)pt"', svg)
        assert size
        return cls(Markup(svg), float(size[1]), float(size[2]), caption)


def _title(tip: str | None) -> str:
    return "" if tip is None else f"<title>{markup(tip)}</title>"
