"""What several parts of the page share: figures, controls, and the room that is left."""

import json
import zlib
from base64 import b64encode

from cotrace._utils.markup import Content, Markup, markup, tag

MOST_BYTES = 4_900_000
"""What the page may spend besides its style and script, so that it stays under 5 MB."""


class Room:
    """The bytes that a page has left. What must be shown is paid for first."""

    def __init__(self) -> None:
        self.left = MOST_BYTES

    def spend(self, content: Content) -> Markup:
        """Content that the page has in any case."""
        written = markup(content)
        self.left -= len(written.encode())
        return written

    def data(self, name: str, data: object) -> Markup | None:
        """An element with data for the script, if it fits.

        The data is JSON, deflated and in base 64, so nothing in it can end its element.
        """
        text = json.dumps(data, separators=(",", ":"))
        packed = Markup(b64encode(zlib.compress(text.encode(), level=1)).decode())
        if len(packed) > self.left:
            return None
        return self.spend(tag("script", packed, type="text/plain", id=name))


def scripted(name: str, *content: Content, **attributes: str) -> Markup:
    """An element that is hidden until the page's script has started."""
    return tag(f"{name}.scripted", content, hidden="", **attributes)


def figure(svg: Markup, name: str, heading: Content, caption: Content) -> Markup:
    """A picture that can be enlarged, and saved as `name`.svg."""
    enlarge = tag("button.enlarge", "Enlarge", type="button")
    save = tag("a.save", "Save SVG", href="#", download=f"{name}.svg")
    below = tag("figcaption", tag("span.caption", caption), scripted("span.links", enlarge, save))
    return tag("figure", tag("h3", heading), tag("div.canvas", svg), below, id=name)
