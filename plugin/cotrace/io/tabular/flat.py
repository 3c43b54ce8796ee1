"""Any log as fields under the standard XES keys, where every conversion starts, and as XES."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import IO, cast

import numpy as np
import polars as pl

from cotrace._utils.arrays import Ints, runs
from cotrace._utils.errors import InputError, announce
from cotrace._utils.parallel import thread_map
from cotrace._utils.text import unused
from cotrace.io import limits
from cotrace.io.tabular.cases import TableOrigin
from cotrace.io.tabular.fields import Field, Fields, Kind, inferred, local
from cotrace.io.xes.document import XesOrigin
from cotrace.io.xes.values import (
    ESCAPES,
    EXTENSIONS,
    FORBIDDEN,
    REPLACEMENT,
    classifiers,
    common_type,
    header,
    is_text,
    quoted,
    replaced,
    respelled,
)
from cotrace.log.columns import Column
from cotrace.log.model import Keys, Log, Tag
from cotrace.values import times

_CELLS_AT_ONCE = 200_000
"""Values that a thread writes at once, about 10 MB of XML."""
_DEFAULTS = {
    "string": "",
    "int": "0",
    "float": "0.0",
    "boolean": "false",
    "date": "1970-01-01T00:00:00.000+00:00",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Flat:
    """A log's fields: a value a case in `cases`, a value an event in `events`."""

    cases: Fields
    events: Fields
    offsets: Ints
    classifiers: Mapping[str, tuple[str, ...]]


def flatten(log: Log, tag: Tag | None = None) -> Flat:
    """The attributes of `log`. Those with a role get its standard key and come first."""
    cases, events = Fields(), Fields()
    if isinstance(log.origin, TableOrigin):
        cases, events = log.origin.fields(log)
    else:
        _check_width(log)
    own = {Keys.case: Field("string", series(log.ids))}
    for key in log.case_attributes:
        if key != Keys.case:
            own[key] = cases.get(key) or _field(log, log.case_attributes[key], f"case:{key}")
    if tag is not None:
        own[unused(tag.key, own)] = Field("int", pl.Series(tag.values))
    standard = standard_keys(log)
    renamed = {key: name for name, key in standard.items()}
    return Flat(
        cases=own,
        events=_events(log, standard, events),
        offsets=log.offsets,
        classifiers={
            name: tuple(renamed.get(key, key) for key in keys)
            for name, keys in _classifiers(log).items()
        },
    )


def series(column: Column) -> pl.Series:
    """A column's text, null where it has none."""
    return pl.Series([*column.names, None], dtype=pl.String).gather(column.codes)


def _check_width(log: Log) -> None:
    """Refuse a log with so many rare keys that a column for each would exhaust the memory."""
    width = len(log.event_attributes) + len(log.case_attributes)
    too_wide = InputError(
        f"this log has {width:,} different attribute keys, and a table with a column for each "
        "would be past the limit on columns or on empty cells; write it as .xes"
    )
    if width > limits.COLUMNS:
        raise too_wide
    spare = limits.SPARE_CELLS + limits.SPARE_COLUMNS * log.events
    if width * log.events <= spare:
        return
    for columns, weights in ((log.event_attributes, 1), (log.case_attributes, log.traces.lengths)):
        for column in columns.values():
            spare -= int(((column.codes < 0) * weights).sum())
            if spare < 0:
                raise too_wide


def standard_keys(log: Log) -> dict[str, str]:
    """For each standard key, the event attribute that plays its part."""
    keys, present = log.keys, log.event_attributes
    choices = {
        Keys.name: (keys.name, Keys.name, *log.roles.activity),
        Keys.lifecycle: (keys.lifecycle,),
        Keys.resources[0]: tuple(key for key in keys.resources[:1] if key != Keys.resources[1]),
        Keys.start: (keys.start,),
    }
    found = {name: [key for key in among if key in present] for name, among in choices.items()}
    return {name: among[0] for name, among in found.items() if among}


def _events(log: Log, standard: Mapping[str, str], known: Fields) -> Fields:
    columns = log.event_attributes
    events = {}
    for name, key in standard.items():
        if name == Keys.start:
            events[name] = known.get(key) or _field(log, columns[key], key)
        else:
            events[name] = Field("string", series(columns[key]))
    if not np.isnat(log.times).all():
        events[Keys.time] = known.get(log.keys.time) or _times(log)
    for key in columns:
        if key not in standard.values():
            events[unused(key, events)] = known.get(key) or _field(log, columns[key], key)
    return events


def _times(log: Log) -> Field:
    """The events' times, with the UTC offsets that an XES source gave them."""
    zones = log.origin.zones_of(log) if isinstance(log.origin, XesOrigin) else np.zeros(0, int)
    return local(log.times.astype("datetime64[us]"), zones)


def _field(log: Log, column: Column, key: str) -> Field:
    """An attribute with the type that its source declares, or else the one that its values have."""
    declared = "string" if is_text(key) else log.keys.types.get(key)
    if declared is None:
        return inferred(pl.Series([*column.names, None], dtype=pl.String))[column.codes]
    if declared == "date":
        dates = times.readings(times.stamps_of([*column.names, ""]))
        if len(dates) > 1 or dates[0].unread.any():
            return Field("string", series(column))
        return local(dates[0].times, dates[0].zones)[column.codes]
    values = [respelled(declared, name) for name in column.names]
    kind = common_type({declared, *(kind for kind, _ in values)})
    if kind == "string":
        return Field("string", series(column))
    texts = [None if text is None or text == "NaN" else text.strip().lower() for _, text in values]
    spelled = pl.Series([*texts, None], dtype=pl.String).str.replace("infinity", "Infinity")
    return Field(cast(Kind, kind), spelled)[column.codes]


def _classifiers(log: Log) -> Mapping[str, tuple[str, ...]]:
    """The log's classifiers, led by one for the activity in use."""
    if not log.roles.activity or log.roles.activity in log.classifiers.values():
        return log.classifiers
    return {unused("Activity", log.classifiers): log.roles.activity, **log.classifiers}


def write_xes(flat: Flat, stream: IO[bytes], name: str | None) -> None:
    """Write an XES document, under this `name` if there is one."""
    cases, events = _escaped(flat.cases), _escaped(flat.events)
    weight = flat.offsets * max(len(events), 1) + np.arange(len(flat.offsets)) * len(cases)
    cuts = np.flatnonzero(np.diff(weight[:-1] // _CELLS_AT_ONCE, prepend=-1)).tolist()

    def block(span: tuple[int, int]) -> bytes:
        offsets = flat.offsets[span[0] : span[1] + 1]
        openings = _elements(cases, *span, "\t<trace>", "\n\t\t", "")
        first, last = offsets[0], offsets[-1]
        lines = _elements(events, first, last, "\t\t<event>", "\n\t\t\t", "\n\t\t</event>")
        return _traces(openings, lines, offsets - first)

    head = [*header(EXTENSIONS), *_globals(flat), *classifiers(flat.classifiers)]
    if name is not None:
        head.append(f'\t<string key="concept:name" value={quoted(name)}/>')
    stream.write("\n".join(head).encode() + b"\n")
    for text in thread_map(block, pairwise([*cuts, len(flat.offsets) - 1])):
        stream.write(text)
    stream.write(b"</log>\n")


def _globals(flat: Flat) -> Iterator[str]:
    """The lines that declare the classifiers' keys as global, which the standard asks for."""
    keys = dict.fromkeys(key for keys in flat.classifiers.values() for key in keys)
    if keys:
        yield '\t<global scope="event">'
        for key in keys:
            kind = flat.events[key].kind if key in flat.events else "string"
            yield f'\t\t<{kind} key={quoted(key)} value="{_DEFAULTS[kind]}"/>'
        yield "\t</global>"


def _escaped(fields: Fields) -> Fields:
    found = dict(fields)
    for key, field in fields.items():
        text = field.values
        if field.kind != "string" or not text.str.contains('[\x00-\x1f&<>"\ufffe\uffff]').any():
            continue
        if text.str.contains(FORBIDDEN.pattern).any():
            announce([replaced(key)])
            text = text.str.replace_all(FORBIDDEN.pattern, REPLACEMENT)
        found[key] = Field("string", text.str.replace_many(ESCAPES))
    return found


def _elements(
    fields: Fields, start: int, stop: int, opening: str, indent: str, closing: str
) -> pl.Series:
    """The XML of the rows from `start` to `stop`; a missing value gives no attribute."""
    parts = [pl.repeat(opening, int(stop - start), dtype=pl.String)]
    for key, field in fields.items():
        text = field[int(start) : int(stop)].text()
        before = pl.lit(f'{indent}<{field.kind} key={quoted(key)} value="')
        if text.count():
            parts.append(pl.concat_str(before, pl.lit(text), pl.lit('"/>')))
    return pl.select(pl.concat_str(*parts, pl.lit(closing), ignore_nulls=True)).to_series()


def _traces(openings: pl.Series, events: pl.Series, offsets: Ints) -> bytes:
    """Put each trace's events between its opening and an end tag."""
    cases = np.arange(len(openings))
    starts = offsets[:-1] + 2 * cases
    order = np.full(len(events) + 2 * len(cases), len(cases) + len(events))
    order[starts] = cases
    order[runs(starts + 1, np.diff(offsets))] = len(cases) + np.arange(len(events))
    lines = pl.concat([openings, events, pl.Series(["\t</trace>"])]).gather(order)
    buffer = io.BytesIO()
    lines.to_frame().write_csv(buffer, include_header=False, quote_style="never")
    return buffer.getvalue()
