"""Writing a pm4py `EventLog` as XES, with its header and its nested attributes.

pm4py's own writer is not used: it writes `nan` values and dates without an offset.
"""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from numbers import Integral, Real
from typing import IO, Any

import numpy as np

from cotrace.log.eventlog import text_of
from cotrace.log.model import Keys, Log, Tag
from cotrace.log.opening import announce
from cotrace.log.tables.flat import is_text
from cotrace.log.tables.markup import FORBIDDEN, classifiers, header, quoted, replaced
from cotrace.log.xes import EXTENSIONS
from cotrace.log.xes_cells import microseconds


def write(source: Any, log: Log, stream: IO[bytes], tag: Tag | None) -> None:
    """Write the traces of `source` that are in `log`, each with its value of `tag`."""
    damaged: set[str] = set()

    def put(lines: Iterable[str]) -> None:
        stream.write("\n".join([*lines, ""]).encode(errors="replace"))

    extensions = {each["name"]: each for each in EXTENSIONS}
    extensions |= {name: {"name": name, **each} for name, each in source.extensions.items()}
    put(header(extensions.values()))
    for scope, defaults in source.omni_present.items():
        put([f"\t<global scope={quoted(scope)}>", *_lines(defaults, 2, damaged), "\t</global>"])
    put([*classifiers(log.classifiers), *_lines(source.attributes, 1, damaged)])
    for case, position in enumerate(log.positions.tolist()):
        added = {} if tag is None else {tag.key: tag.values[case]}
        lines = ["\t<trace>", *_lines({**source[position].attributes, **added}, 2, damaged)]
        for event in source[position]:
            lines += ["\t\t<event>", *_lines(event, 3, damaged), "\t\t</event>"]
        put([*lines, "\t</trace>"])
    put(["</log>"])
    announce(map(replaced, sorted(damaged)))


def _lines(attributes: Any, depth: int, damaged: set[str]) -> Iterator[str]:
    """Attributes from a mapping, or from the pairs that pm4py keeps in a list or container."""
    indent = "\t" * depth
    for key, value in attributes.items() if isinstance(attributes, Mapping) else attributes:
        children = None
        if isinstance(value, dict):
            is_nested = value.keys() == {"value", "children"}
            value, children = (value["value"], value["children"]) if is_nested else (None, value)
        kind, text = _typed(str(key), value)
        if text and FORBIDDEN.search(text):
            damaged.add(str(key))
        if text is None:
            kind = "list" if isinstance(children, list) else "container"
        opening = f"{indent}<{kind} key={quoted(str(key))}"
        opening += "" if text is None else f" value={quoted(text)}"
        if children:
            within = ("<values>", "</values>") if kind == "list" else ("", "")
            yield f"{opening}>{within[0]}"
            yield from _lines(children, depth + 1, damaged)
            yield f"{indent}{within[1]}</{kind}>"
        elif text is not None:
            yield f"{opening}/>"


def _typed(key: str, value: Any) -> tuple[str, str | None]:
    """A value's XES type and text."""
    text = text_of(value)
    if text is None or is_text(key, Keys()):
        return "string", text
    if key == Keys.time and not isinstance(value, datetime):
        moment = np.datetime64(microseconds(text), "us")
        return "date", None if np.isnat(moment) else f"{moment}+00:00"
    if isinstance(value, datetime):
        return "date", text if value.tzinfo else f"{text}+00:00"
    if isinstance(value, bool | np.bool_):
        return "boolean", text
    if isinstance(value, Integral):
        return "int" if abs(int(value)) < 2**63 else "string", text
    if isinstance(value, Real):
        return "float", text.replace("inf", "Infinity")
    return "string", text
