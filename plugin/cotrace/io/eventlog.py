"""Reading a pm4py `EventLog`, and giving its traces back as an `EventLog` or as XES."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from numbers import Integral, Real
from typing import IO, Any

import numpy as np

from cotrace._utils.arrays import Ints, offsets_of
from cotrace._utils.errors import announce
from cotrace.io.options import ReadOptions
from cotrace.io.xes.times import timed
from cotrace.io.xes.values import (
    EXTENSIONS,
    FORBIDDEN,
    classifiers,
    common_type,
    format_date,
    header,
    is_text,
    quoted,
    replaced,
    respelled,
)
from cotrace.log.columns import Attributes, Column
from cotrace.log.model import Contents, Keys, Log, Tag

_HEADER = ("attributes", "extensions", "omni_present", "classifiers", "properties")

Values = dict[str, Any]


@dataclass(frozen=True, eq=False)
class EventLogOrigin:
    """A copy of the user's `EventLog` as it was when it was read.

    `cases` has each trace's attributes and properties. Trace `i` has the `events` from
    `offsets[i]` to `offsets[i + 1]`.
    """

    header: Mapping[str, Values]
    cases: Sequence[tuple[Values, Values]]
    events: Sequence[Values]
    offsets: Ints

    @property
    def name(self) -> str:
        """The log's own name; empty if it has none."""
        return _text_of(self.header["attributes"].get(Keys.name)) or ""

    def native(self, log: Log) -> Any:
        """A new `EventLog` of these traces under the source's header. It shares nothing."""
        from pm4py.objects.log.obj import Event, EventLog, Trace

        traces = []
        for position in log.positions.tolist():
            attributes, properties = map(_copied, self.cases[position])
            events = [Event(_copied(event)) for event in self.events_of(position)]
            traces.append(Trace(events, attributes=attributes, properties=properties))
        return EventLog(traces, **deepcopy(self.header))

    def events_of(self, position: int) -> Sequence[Values]:
        """The events of one trace."""
        return self.events[self.offsets[position] : self.offsets[position + 1]]


def read(source: Any, options: ReadOptions) -> Contents:
    """Read an `EventLog`. Nothing that is done to it afterwards changes the result."""
    traces = list(source)
    own = [(_copied(trace.attributes), _copied(trace.properties)) for trace in traces]
    rows = [_copied(event) for trace in traces for event in trace]
    offsets = offsets_of(np.array([len(trace) for trace in traces], np.int64))
    cases, case_types = _gathered([attributes for attributes, _ in own])
    events, types = _gathered(rows)
    types |= {f"case:{key}": kind for key, kind in case_types.items()}
    untimed = Contents(
        ids=_column(cases.get(Keys.case, {}), len(traces)),
        offsets=offsets,
        times=np.empty(0, "datetime64[us]"),
        event_attributes=_attributes(events, len(rows)),
        case_attributes=_attributes(cases, len(traces)),
        keys=Keys(types=types),
        classifiers={name: tuple(keys) for name, keys in source.classifiers.items()},
    )
    timing = timed(untimed, options)
    if timing.order is not None:
        rows = [rows[place] for place in timing.order.tolist()]
    own_header = {part: deepcopy(dict(getattr(source, part))) for part in _HEADER}
    return replace(timing.contents, origin=EventLogOrigin(own_header, own, rows, offsets))


def _copied(values: Mapping[str, Any]) -> Values:
    """A copy that shares no nested attribute, list or container with the original."""
    return {
        key: deepcopy(value) if isinstance(value, dict | list | set) else value
        for key, value in zip(values, map(values.__getitem__, values), strict=True)
    }


def _gathered(rows: Sequence[Values]) -> tuple[dict[str, dict[int, str]], dict[str, str]]:
    """The text of each key's values by row, and each key's XES type."""
    cells: dict[str, dict[int, str]] = defaultdict(dict)
    kinds: dict[str, set[str]] = defaultdict(set)
    for number, row in enumerate(rows):
        for key, value in row.items():
            if type(value) is str:
                cells[key][number] = value
                kinds[key].add("string")
            elif (text := _text_of(value)) is not None:
                cells[key][number] = text
                kinds[key].add(_type_of(value))
    texts = {str(key): found for key, found in cells.items()}
    return texts, {str(key): common_type(found) for key, found in kinds.items()}


def _type_of(value: Any) -> str:
    """The XES type of a Python value."""
    if isinstance(value, dict):
        return _type_of(value.get("value"))
    if isinstance(value, datetime):
        return "date"
    if isinstance(value, bool | np.bool_):
        return "boolean"
    if isinstance(value, Integral):
        return "int"
    return "float" if isinstance(value, Real) else "string"


def _text_of(value: Any) -> str | None:
    """A value as XES writes it; None for NaN and its like, and for a list or container."""
    if isinstance(value, dict):
        return _text_of(value.get("value"))
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    is_date = isinstance(value, datetime) and value == value  # pandas' NaT differs from itself
    text = format_date(value) if is_date else str(value)
    return text if isinstance(value, str) or text not in ("None", "nan", "NaT", "<NA>") else None


def _attributes(cells: Mapping[str, dict[int, str]], rows: int) -> Attributes:
    return Attributes({key: partial(_column, found, rows) for key, found in cells.items()})


def _column(cells: Mapping[int, str], rows: int) -> Column:
    return Column.of(map(cells.get, range(rows)))


def write_xes(
    source: EventLogOrigin, log: Log, stream: IO[bytes], tag: Tag | None, name: str | None
) -> None:
    """Write the traces of `source` that are in `log`, each with its value of `tag`.

    pm4py's own writer is not used: it writes `nan` values and dates without an offset.
    """
    damaged: set[str] = set()

    def put(lines: Iterable[str]) -> None:
        stream.write("\n".join([*lines, ""]).encode(errors="replace"))

    extensions = {each["name"]: each for each in EXTENSIONS}
    extensions |= {key: {"name": key, **each} for key, each in source.header["extensions"].items()}
    put(header(extensions.values()))
    declared = dict(source.header["omni_present"])
    classified = {key: "" for keys in log.classifiers.values() for key in keys}
    if classified:
        declared["event"] = classified | dict(declared.get("event", {}))
    for scope, defaults in declared.items():
        put([f"\t<global scope={quoted(scope)}>", *_lines(defaults, 2, damaged), "\t</global>"])
    own = source.header["attributes"] | ({} if name is None else {Keys.name: name})
    put([*classifiers(log.classifiers), *_lines(own, 1, damaged)])
    for case, position in enumerate(log.positions.tolist()):
        added = {} if tag is None else {tag.key: tag.values[case]}
        lines = ["\t<trace>", *_lines({**source.cases[position][0], **added}, 2, damaged)]
        for event in source.events_of(position):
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
    text = _text_of(value)
    if text is None or is_text(key):
        return "string", text
    if isinstance(value, datetime):
        return "date", format_date(value if value.tzinfo else value.replace(tzinfo=UTC))
    kind, text = respelled("date" if key == Keys.time else _type_of(value), text)
    is_naive = kind == "date" and text and not re.search(r"(Z|[+-]\d\d:\d\d)$", text)
    return kind, f"{text}+00:00" if is_naive else text
