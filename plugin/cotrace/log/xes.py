"""Reading XES. Each trace's own XML is kept, compressed, and sublogs are copied from it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import groupby
from typing import IO

import numpy as np
from isal import isal_zlib
from lxml import etree

from cotrace.arrays import Ints, Times, numbering, offsets_of
from cotrace.errors import InputError, counted
from cotrace.log.assemble import Contents, Keys
from cotrace.log.columns import MISSING, Attributes, Column
from cotrace.log.model import Log
from cotrace.log.xml import Element, batches, local_name

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_NO_TIME = np.iinfo(np.int64).min


@dataclass(frozen=True, eq=False)
class XesOrigin:
    """An XES document as UTF-8: what precedes the traces, blocks of them, and what follows.

    Block `b` holds the traces `starts[b]:starts[b + 1]`, parted by NUL, which XML cannot hold.
    """

    head: bytes
    blocks: Sequence[bytes]
    starts: Ints
    foot: bytes

    def native(self, log: Log) -> Log:
        """A file's sublog is a `Log`."""
        return log

    def traces(self, positions: Ints) -> Iterator[list[bytes]]:
        """The XML of the traces at these positions, some at a time."""
        blocks = np.searchsorted(self.starts, positions, side="right") - 1
        places = zip(blocks.tolist(), (positions - self.starts[blocks]).tolist(), strict=True)
        for block, group in groupby(places, key=lambda place: place[0]):
            texts = isal_zlib.decompress(self.blocks[block]).split(b"\0")
            yield [texts[index] for _, index in group]

    def write(self, stream: IO[bytes], positions: Ints, extra: Iterable[bytes] | None) -> None:
        """Write these traces under the source's header; `extra` has an attribute for each."""
        additions = None if extra is None else iter(extra)
        stream.write(self.head)
        for texts in self.traces(positions):
            if additions is not None:
                texts = [_with_attribute(text, next(additions)) for text in texts]
            stream.write(b"\t" + b"\n\t".join(texts) + b"\n")
        stream.write(self.foot)


def read_xes(stream: IO[bytes]) -> Contents:
    """Read an XES document."""
    return collect(batches(stream, "log", "XES"))


def collect(parts: Iterable[tuple[Element, list[Element]]]) -> Contents:
    """Gather an XES log from its root element and successive lists of its children."""
    collector = _Collector()
    for root, children in parts:
        collector.add(root, children)
    return collector.contents()


class _Cells:
    """The attributes of successive rows (events or traces), gathered by key as codes."""

    def __init__(self) -> None:
        self.rows = 0
        self._keys = numbering()
        self._names: dict[str, dict[str | None, int]] = {}
        self._cells: dict[str, list[tuple[Ints, Ints]]] = {}

    def add(self, attributes: list[Element], counts: list[int], *, time: str | None) -> Times:
        """Add rows of `counts` attributes each. The key `time` is parsed and returned."""
        rows = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        keys = np.array([self._keys[a.get("key")] for a in attributes], np.int32)
        values = np.array([a.get("value") for a in attributes], object)
        times = np.full(len(counts), _NO_TIME)
        known = list(self._keys)
        for code in np.flatnonzero(np.bincount(keys)).tolist():
            key, cells = known[code], keys == code
            texts = values[cells].tolist()
            if key == time and key is not None:
                moments = {text: _microseconds(text) for text in set(texts)}
                times[rows[cells]] = list(map(moments.__getitem__, texts))
            elif key is not None:
                names = self._names.setdefault(key, numbering())
                codes = np.fromiter(map(names.__getitem__, texts), np.int32)
                self._cells.setdefault(key, []).append((rows[cells] + self.rows, codes))
        self.rows += len(counts)
        return times.view("datetime64[us]")

    def columns(self) -> Attributes:
        """A column for each key that has a value of its own, which lists and containers lack."""
        return Attributes(
            {
                key: partial(_column, self.rows, self._cells[key], list(names))
                for key, names in self._names.items()
                if list(names) != [None]
            }
        )


class _Collector:
    def __init__(self) -> None:
        self._events, self._cases = _Cells(), _Cells()
        self._lengths: list[int] = []
        self._times: list[Times] = []
        self._blocks: list[bytes] = []
        self._block_sizes: list[int] = []
        self._head: list[bytes] = []
        self._loose_events: list[bytes] = []
        self._classifiers: dict[str, str] = {}
        self._root = b""

    def add(self, root: Element, children: list[Element]) -> None:
        if not self._root:
            shell = etree.Element(root.tag, dict(root.attrib), nsmap=root.nsmap)
            shell.text = "\n"
            self._root = etree.tostring(shell, encoding="utf-8")
        inherited = f' xmlns="{root.nsmap.get(None)}"'.encode() if None in root.nsmap else b""
        traces, texts = [], []
        for child in children:
            text = etree.tostring(child, encoding="utf-8", with_tail=False)
            text = text.replace(inherited, b"", 1) if inherited else text
            if (name := local_name(child)) == "trace":
                traces.append(child)
                texts.append(text)
            elif name:
                (self._loose_events if name == "event" else self._head).append(b"\t%s\n" % text)
                if name == "classifier" and child.get("scope", "event") == "event":
                    self._classifiers[child.get("name", "")] = child.get("keys", "")
        if traces:
            self._add_traces(traces)
            self._blocks.append(isal_zlib.compress(b"\0".join(texts), 1))
            self._block_sizes.append(len(traces))

    def _add_traces(self, traces: list[Element]) -> None:
        events: list[Element] = []
        own: list[Element] = []
        own_counts = []
        for trace in traces:
            found = list(trace.iterchildren("{*}event"))
            others = [child for child in trace if not str(child.tag).endswith("event")]
            self._lengths.append(len(found))
            own_counts.append(len(others))
            events += found
            own += others
        self._cases.add(own, own_counts, time=None)
        attributes = [attribute for event in events for attribute in event]
        self._times.append(self._events.add(attributes, list(map(len, events)), time=Keys.time))

    def contents(self) -> Contents:
        cases, events = self._cases.columns(), self._events.columns()
        opening, closing = self._root.split(b"\n")
        declaration = b'<?xml version="1.0" encoding="UTF-8"?>\n'
        loose = counted(len(self._loose_events), "event")
        return Contents(
            ids=cases[Keys.case] if Keys.case in cases else Column.of([None] * self._cases.rows),
            offsets=offsets_of(np.array(self._lengths, np.int64)),
            times=np.concatenate([np.empty(0, "datetime64[us]"), *self._times]),
            event_attributes=events,
            case_attributes=cases,
            classifiers={
                n: _classifier_keys(keys, events) for n, keys in self._classifiers.items()
            },
            notices=(f"{loose} outside any trace: not analysed, but copied to every XES sublog",)
            * bool(self._loose_events),
            origin=XesOrigin(
                head=b"".join([declaration, opening, b"\n", *self._head]),
                blocks=self._blocks,
                starts=offsets_of(np.array(self._block_sizes, np.int64)),
                foot=b"".join([*self._loose_events, closing, b"\n"]),
            ),
        )


def _column(rows: int, cells: list[tuple[Ints, Ints]], names: list[str | None]) -> Column:
    codes = np.full(rows, MISSING, np.int32)
    for places, found in cells:
        codes[places] = found
    return Column.coded(codes, names)


def _microseconds(text: str | None) -> int:
    """An XES date since 1970; one without an offset counts as UTC."""
    if not text:
        return _NO_TIME
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(
            f"the timestamp {text!r} is not an XES date such as 2024-03-31T14:05:00+02:00; "
            "correct it or export the log again"
        ) from None
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND


def _classifier_keys(text: str, known: Iterable[str]) -> tuple[str, ...]:
    """Split a classifier's keys at spaces, except in quotes or within a key that the log has."""
    spaced = sorted((key for key in known if " " in key), key=len, reverse=True)
    pattern = "|".join([r"'[^']*'", *(re.escape(key) + r"(?!\S)" for key in spaced), r"\S+"])
    return tuple(key.strip("'") for key in re.findall(pattern, text))


def _with_attribute(trace: bytes, attribute: bytes) -> bytes:
    opening, _, rest = trace.partition(b">")
    if opening.endswith(b"/"):
        opening = opening[:-1]
        rest = b"</%s>" % opening[1:].split()[0]
    return b"%s>\n\t\t%s%s" % (opening, attribute, rest)
