"""The attributes of XES traces as columns, without a Python call for each attribute.

The input is checked XML in UTF-8. It must be as plain as lxml writes it, with double quotes and
with `<` only where a tag starts. Most tags recur, so each distinct one is decoded once and the
rest is array work.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial

import numpy as np

from cotrace.arrays import Flags, Ints, Times, factorize, numbering
from cotrace.errors import InputError
from cotrace.log.assemble import Keys
from cotrace.log.columns import MISSING, Attributes, Column
from cotrace.log.xes_plain import NotPlain

_TAG = re.compile(
    r"<(/?)(?:[^\s/>:!?]*+:)?([^\s/>!?]++)"
    r'(?: key="([^"\t\n\r]*+)"| value=("[^"\t\n\r]*+)"| (?!key=|value=)[^\s=>]++="[^"]*+")* ?(/?)>',
    re.ASCII,
)
_REFERENCE = re.compile(r"&(?:#x(\w+)|#(\d+)|(\w+));")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_NO_TIME = np.iinfo(np.int64).min


@dataclass(frozen=True, eq=False)
class _Tags:
    """A run of tags: each one's `depth` and its code in the lists of distinct tags.

    `values` keep their opening quote, which tells an empty value from none. `parted` are the
    places of the tags before a NUL.
    """

    codes: Ints
    depth: Ints
    is_event: Flags
    has_value: Flags
    is_time: Flags
    parted: Ints
    names: tuple[str, ...]
    keys: tuple[str, ...]
    values: tuple[str, ...]

    @classmethod
    def of(cls, xml: bytes) -> "_Tags":
        codes, distinct = factorize(xml.split(b"<")[1:])
        found = _TAG.findall(b"<".join([b"", *distinct]).decode())
        if len(found) != len(distinct):
            raise NotPlain
        closing, names, keys, values, empty = zip(*found, strict=True)
        closes, ends = (np.array(marks, object) == "/" for marks in (closing, empty))
        after = np.cumsum((1 - 2 * closes - ends)[codes])
        opening = ~closes[codes]
        named = np.array(keys, object)
        return cls(
            codes=codes,
            depth=np.where(opening, after - 1 + ends[codes], -1),
            is_event=(np.array(names, object) == "event")[codes],
            has_value=((named != "") & (np.array(values, object) != ""))[codes],
            is_time=(named == Keys.time)[codes],
            parted=np.flatnonzero(np.array([tag[-1] == 0 for tag in distinct])[codes]),
            names=names,
            keys=keys,
            values=values,
        )

    def distinct(self, where: Flags) -> tuple[list[int], Ints]:
        """The distinct tags among those marked, and each marked tag's place in that list."""
        codes = self.codes[where]
        used = np.bincount(codes) > 0
        return np.flatnonzero(used).tolist(), (np.cumsum(used) - 1)[codes]


class _Table:
    """Cells of successive rows, events or traces, as (row, key, value) codes.

    `texts` are the keys whose first value is declared as text.
    """

    def __init__(self) -> None:
        self.rows = 0
        self.texts: set[str] = set()
        self._keys, self._values = numbering(), numbering()
        self._cells: list[Ints] = []

    def add(self, tags: _Tags, starts: Flags, cells: Flags) -> None:
        distinct, index = tags.distinct(cells)
        known = len(self._keys)
        keys = np.array([self._keys[tags.keys[code]] for code in distinct], np.int32)
        values = np.array([self._values[tags.values[code]] for code in distinct], np.int32)
        for new in range(known, len(self._keys)):
            code = distinct[np.argmax(keys == new)]
            if tags.names[code] in ("string", "id"):
                self.texts.add(_unescaped(tags.keys[code]))
        rows = np.cumsum(starts, dtype=np.int32)[cells] + (self.rows - 1)
        self._cells.append(np.stack([rows, keys[index], values[index]]))
        self.rows += int(starts.sum())

    def columns(self) -> Attributes:
        cells = np.concatenate([np.empty((3, 0), np.int32), *self._cells], axis=1)
        names = [_unescaped(value[1:]) for value in self._values]
        column = partial(_column, self.rows, cells, names)
        return Attributes({_unescaped(k): partial(column, c) for k, c in self._keys.items()})


class Cells:
    """Gathers the top-level attributes of traces and events. Lists and containers have no value."""

    def __init__(self) -> None:
        self.cases, self.events = _Table(), _Table()
        self._starts: list[Ints] = [np.empty(0, np.int64)]
        self._times: list[Ints] = [np.empty(0, np.int64)]
        self._zones: list[Ints] = [np.empty(0, np.int16)]

    def add(self, traces: bytes) -> None:
        """Add the XML of some whole traces, with NUL between them."""
        tags = _Tags.of(traces)
        is_trace, in_trace = tags.depth == 0, tags.depth == 1
        if not np.array_equal(tags.parted, np.flatnonzero(is_trace)[1:] - 1):
            raise NotPlain
        is_event = in_trace & tags.is_event
        parent = np.maximum.accumulate(np.where(in_trace, np.arange(len(in_trace)), 0))
        of_event = (tags.depth == 2) & is_event[parent] & tags.has_value
        events_so_far = np.cumsum(is_event)
        timed = of_event & tags.is_time
        self._add_times(tags, timed, events_so_far)
        self._starts.append(events_so_far[is_trace] + self.events.rows)
        self.cases.add(tags, is_trace, in_trace & ~is_event & tags.has_value)
        self.events.add(tags, is_event, of_event & ~timed)

    def _add_times(self, tags: _Tags, timed: Flags, events_so_far: Ints) -> None:
        distinct, index = tags.distinct(timed)
        texts = [tags.values[code][1:] for code in distinct]
        times, zones = np.full(events_so_far[-1], _NO_TIME), np.zeros(events_so_far[-1], np.int16)
        events = events_so_far[timed] - 1
        times[events] = np.array(list(map(microseconds, texts)), np.int64)[index]
        zones[events] = np.array([_minutes(text[-6:]) for text in texts], np.int16)[index]
        self._times.append(times)
        self._zones.append(zones)

    def zones(self) -> Ints:
        """Each event's UTC offset in minutes."""
        return np.concatenate(self._zones)

    def offsets(self) -> Ints:
        """Where each trace's events start, with the total last."""
        return np.concatenate([*self._starts, [self.events.rows]])

    def times(self) -> Times:
        """Each event's time."""
        return np.concatenate(self._times).view("datetime64[us]")


def _column(count: int, cells: Ints, names: list[str], key: int) -> Column:
    rows, _, values = cells[:, cells[1] == key]
    codes = np.full(count, MISSING, np.int32)
    codes[rows] = values
    return Column.coded(codes, names)


def _unescaped(text: str) -> str:
    return _REFERENCE.sub(_character, text) if "&" in text else text


def _character(found: re.Match[str]) -> str:
    return (
        _ENTITIES[found[3]] if found[3] else chr(int(found[1], 16) if found[1] else int(found[2]))
    )


@lru_cache(maxsize=256)
def _minutes(ending: str) -> int:
    found = re.fullmatch(r"([+-])(\d\d):(\d\d)", ending)
    return int(f"{found[1]}1") * (60 * int(found[2]) + int(found[3])) if found else 0


def microseconds(text: str) -> int:
    """An XES date since 1970; one without an offset counts as UTC."""
    if text in ("", "NaT", "nan"):  # the last two are pm4py's for a missing time
        return _NO_TIME
    if "T24:00:00" in text:
        return microseconds(text.replace("T24", "T00")) + timedelta(days=1) // _MICROSECOND
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(
            f"the timestamp {text!r} is not an XES date such as 2024-03-31T14:05:00+02:00; "
            "correct it or export the log again"
        ) from None
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND
