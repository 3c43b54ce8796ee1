"""HTML and SVG in which every string is escaped, unless it was built here."""

import re
from collections.abc import Iterable
from functools import lru_cache
from html import escape
from typing import TypeAlias

from cotrace._utils.text import printable
from cotrace._utils.wording import Phrase

_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_VOID = frozenset({"br", "img", "input", "link", "meta"})


class Markup(str):
    """Finished markup."""


Content: TypeAlias = "str | Phrase | Iterable[Content] | None"


def tag(name: str, /, *content: Content, **attributes: str | float | None) -> Markup:
    """An element. `"td.a.b"` gives it classes; a `_` in an attribute's name stands for `-`."""
    opening, closing = _element(name)
    for key, value in attributes.items():
        if value is not None:
            written = escaped(value) if isinstance(value, str) else f"{round(value, 2):g}"
            opening += f' {key.replace("_", "-")}="{written}"'
    return Markup(f"{opening}>{_written(content)}{closing}")


def markup(content: Content) -> Markup:
    """Any content as markup. The log's names in a phrase are set in italics."""
    return Markup(_written(content))


@lru_cache(maxsize=4096)
def escaped(text: str) -> str:
    """Text as it is written in an element or an attribute."""
    return escape(text if text.isprintable() else _NOT_XML.sub("\ufffd", printable(text)))


def _written(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Markup) else escaped(content)
    if isinstance(content, Phrase):
        return content.filled(escaped, lambda name: f"<i>{escaped(name)}</i>")
    return "".join([_written(part) for part in content or ()])


@lru_cache(maxsize=256)
def _element(name: str) -> tuple[str, str]:
    """An element's opening up to its further attributes, and its closing."""
    name, *classes = name.split(".")
    opening = f'<{name} class="{" ".join(classes)}"' if classes else f"<{name}"
    return opening, "" if name in _VOID else f"</{name}>"
