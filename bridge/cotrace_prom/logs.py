"""Logs on the wire: the arrays that `Columns.java` sends, and what `Sublogs.java` builds."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cotrace import Log, Result
from cotrace.hosting import DeferredXes, HeldLog, counted
from cotrace_prom.wire import Message

_NO_TIME = np.iinfo(np.int64).min
_BRIEF = 20
"""Bounds a name within another, of which the workspace shows about 60 characters."""
_NO_TEXT = "\1"
"""What `Columns.java` sends for a list or a container."""


def held(flat: Message, origin: DeferredXes) -> HeldLog:
    """The log that `Snapshot.java` describes."""
    offsets = flat["offsets"].astype(np.int64)

    def attributes(by_key: Message, rows: int) -> dict[str, Any]:
        return {key: partial(_values, cells, rows) for key, cells in by_key.items()}

    cases = attributes(flat["cases"], len(offsets) - 1)
    events = attributes(flat["events"], offsets[-1])
    classifiers = {name: tuple(keys) for name, keys in flat["classifiers"].items()}
    return HeldLog(flat["name"] or "log", offsets, cases, events, classifiers, origin)


def _values(cells: Message, rows: int) -> tuple[Any, list[str | None], Any]:
    texts = [None if text == _NO_TEXT else text for text in cells["names"].split("\0")]
    dates = None
    if len(cells["dates"]["values"]):
        dates = _spread(cells["dates"], rows, _NO_TIME).view("datetime64[ms]")
    return _spread(cells["codes"], rows, -1), texts, dates


def _spread(sparse: Message, rows: int, filler: int) -> NDArray[np.int64]:
    values = np.full(rows, filler, np.int64)
    given = sparse["values"]
    values[slice(len(given)) if sparse["rows"] is None else sparse["rows"]] = given
    return values


def cut(log: Log, name: str, cases: Any = slice(None), **changes: Any) -> Message:
    """A log of the source's own traces. `changes` are such as new `tags` for the cases."""
    activity = log.as_read.roles.activity
    return {"name": name, "traces": log.positions[cases], "activity": activity, **changes}


def with_new_events(log: Log, name: str, attributes: Sequence[Message]) -> Message:
    """A log of the source's cases whose events are those of `log`, with these attributes."""
    events = {"offsets": log.offsets, "columns": attributes, "times": log.times}
    return cut(log, name, events=events, activity=["concept:name"])


def clusters(result: Result, origin: str, log: Log) -> list[Message]:
    """A part of `log` for each cluster, named by its number, origin, size and name."""
    specs = []
    labels = result.labels
    for number, name in enumerate(result.names, 1):
        cases = np.flatnonzero(labels == number)
        title = f"Cluster {number} of {origin} ({counted(len(cases), 'case')}): {name}"
        specs.append(cut(log, title, cases))
    return specs


def numbered(log: Log, number: str | None) -> str:
    """A log's name, with the number that the window has given to one of its splits."""
    return f"#{number} {brief(log.name)}" if number else brief(log.name)


def column(key: str, values: Sequence[Any], codes: Any = None, *, whole: bool = False) -> Message:
    """A new attribute of texts or `whole` numbers: one for each row, or as its `codes` pick."""
    codes = np.arange(len(values)) if codes is None else codes
    return {"key": key, "names": list(values), "codes": codes, "whole": whole}


def brief(name: str) -> str:
    """A name, cut to leave room for more in a line of ProM's workspace."""
    return name if len(name) <= _BRIEF else name[: _BRIEF - 1].rstrip() + "…"
