"""Logs on the wire: the arrays that `Columns.java` sends, and what `Sublogs.java` builds."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from cotrace import InputError, Log, Result, hosting
from cotrace.hosting import (
    MISSING,
    Attributes,
    Column,
    Contents,
    Ints,
    Keys,
    ReadOptions,
    Times,
    XesOrigin,
    counted,
    event_times,
    parse_dates,
    read_xes,
    recognised,
)
from cotrace_prom.wire import Message

_NO_TIME = np.iinfo(np.int64).min
_BRIEF = 20
"""Bounds a name within another, of which the workspace shows about 60 characters."""
_NO_TEXT = "\1"
"""What `Columns.java` sends for a list or a container."""


class DeferredXes(XesOrigin):
    """An `XLog` as an XES document, which OpenXES writes when a file is first asked for.

    With it, saved sublogs have the types and nested attributes that the columns lack.
    """

    def __init__(self, read: Callable[[], XesOrigin]) -> None:
        self.load = cache(read)

    def __getattr__(self, name: str) -> Any:
        if name not in {field.name for field in fields(XesOrigin)}:
            raise AttributeError(name)
        return getattr(self.load(), name)


def xes_document(path: Path) -> XesOrigin:
    """The document in a file that `Snapshot.java` wrote."""
    with path.open("rb") as stream:
        document = read_xes(stream).origin
    assert isinstance(document, XesOrigin)
    return document


def log_of(contents: Contents, name: str | None, options: ReadOptions) -> Log:
    """An XLog's contents with their roles. Its name stands in for a file's."""
    return hosting.log_of(contents, re.sub(r"[/\\\0]", "_", name or "log"), options)


def contents_of(flat: Message, origin: XesOrigin) -> Contents:
    """What a flattened XLog holds, as the XES reader would find it in the log's file."""
    offsets = flat["offsets"].astype(np.int64)
    count, length = len(offsets) - 1, int(offsets[-1])
    events = dict(flat["events"])
    timed = events.pop(Keys.time, None)
    cases = _columns(flat["cases"], count)
    times = _times(timed, length) if timed else np.full(length, "NaT", "datetime64[us]")
    times, notices = event_times(times, "time")
    starts = _start_times(events, length)
    if starts is not None:
        starts, more = event_times(starts, "start time")
        notices += more
    return Contents(
        ids=cases[Keys.case] if Keys.case in cases else Column.of([None] * count),
        offsets=offsets,
        times=times,
        start_times=starts,
        notices=tuple(notices),
        event_attributes=_columns(events, length),
        case_attributes=cases,
        classifiers={name: tuple(keys) for name, keys in flat["classifiers"].items()},
        origin=origin,
        # ProM's CSV importer keeps a column's name, such as Resource.
        keys=Keys(
            resources=tuple(dict.fromkeys([*Keys.resources, *recognised("resource", events)]))
        ),
    )


def _columns(by_key: Message, rows: int) -> Attributes:
    return Attributes({key: partial(_column, cells, rows) for key, cells in by_key.items()})


def _column(cells: Message, rows: int) -> Column:
    codes = _spread(cells["codes"], rows, MISSING)
    names: list[str | None] = cells["names"].split("\0")
    if _NO_TEXT in cells["names"]:
        names = [None if name == _NO_TEXT else name for name in names]
    if len(cells["dates"]["values"]):
        dates = _dates(cells, rows)
        dated = ~np.isnat(dates)
        distinct, which = np.unique(dates[dated], return_inverse=True)
        codes[dated] = len(names) + which
        names += [f"{text}+00:00" for text in np.datetime_as_string(distinct, "ms").tolist()]
    return Column.coded(codes, names)


def _times(cells: Message, rows: int) -> Times:
    """The events' times, including those that the log declares as strings."""
    times = _dates(cells, rows)
    if not len(cells["codes"]["values"]):
        return times
    codes = _spread(cells["codes"], rows, MISSING)
    written = parse_dates(cells["names"].replace(_NO_TEXT, "").split("\0")).times
    return np.where(np.isnat(times) & (codes != MISSING), written[codes], times)


def _start_times(events: Message, rows: int) -> Times | None:
    """The events' starts, if they have pm4py's attribute for them and it holds dates."""
    try:
        return _times(events[Keys.start], rows) if Keys.start in events else None
    except InputError:
        return None


def _dates(cells: Message, rows: int) -> Times:
    return _spread(cells["dates"], rows, _NO_TIME).view("datetime64[ms]").astype("datetime64[us]")


def _spread(sparse: Message, rows: int, filler: int) -> Ints:
    values = np.full(rows, filler, np.int64)
    given = sparse["values"]
    values[slice(len(given)) if sparse["rows"] is None else sparse["rows"]] = given
    return values


def cut(log: Log, cases: Ints, name: str, **changes: Any) -> Message:
    """A log of the source's own traces. `changes` are such as new `tags` for the cases."""
    activity = log.as_read.roles.activity
    return {"name": name, "traces": log.positions[cases], "activity": activity, **changes}


def with_new_events(log: Log, name: str, attributes: Sequence[Message]) -> Message:
    """A log of the source's cases whose events are those of `log`, with these attributes."""
    events = {"offsets": log.offsets, "columns": attributes, "times": log.times}
    return cut(log, np.arange(len(log)), name, events=events)


def clusters(result: Result, origin: str, log: Log | None = None) -> list[Message]:
    """A log for each cluster of the result's `log`, named by its number, origin, size and name."""
    specs = []
    for number, name in enumerate(result.names, 1):
        cases = np.flatnonzero(result.labels == number)
        title = f"Cluster {number} of {origin} ({counted(len(cases), 'case')}): {name}"
        specs.append(cut(result.log if log is None else log, cases, title))
    return specs


def numbered(log: Log, number: str | None) -> str:
    """A log's name, with the number that the window has given to one of its splits."""
    return f"#{number} {brief(log.name)}" if number else brief(log.name)


def columns(attributes: Mapping[str, Column], *, whole: Sequence[str] = ()) -> list[Message]:
    """New attributes, which are text but for the `whole` numbers."""
    return [
        {"key": key, "names": list(column.names), "codes": column.codes, "whole": key in whole}
        for key, column in attributes.items()
    ]


def brief(name: str) -> str:
    """A name, cut to leave room for more in a line of ProM's workspace."""
    return name if len(name) <= _BRIEF else name[: _BRIEF - 1].rstrip() + "…"
