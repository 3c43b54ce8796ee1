"""Reading XES. Each trace's own XML is kept, compressed, and sublogs are copied from it."""

import html
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import IO

import numpy as np
from isal import isal_zlib
from lxml import etree

from cotrace.arrays import Ints, offsets_of, runs
from cotrace.errors import InputError, counted
from cotrace.log.assemble import Contents, Keys
from cotrace.log.columns import Column
from cotrace.log.model import Log, Tag
from cotrace.log.packing import Unpacked
from cotrace.log.xes_cells import Cells
from cotrace.log.xes_plain import NotPlain, Pieces, parted
from cotrace.log.xml import Element, Readable, batches, local_name
from cotrace.parallel import thread_map

NAMESPACE = "http://www.xes-standard.org/"
EXTENSIONS = tuple(
    {"name": name, "prefix": prefix, "uri": f"{NAMESPACE}{prefix}.xesext"}
    for name, prefix in [
        ("Concept", "concept"),
        ("Time", "time"),
        ("Lifecycle", "lifecycle"),
        ("Organizational", "org"),
    ]
)
"""The standard extensions, which every document that cotrace composes declares."""


@dataclass(frozen=True, eq=False)
class XesOrigin:
    """An XES document as UTF-8: what precedes the traces, blocks of them, and what follows.

    Block `b` holds the traces `starts[b]:starts[b + 1]`, parted by NUL, which XML cannot hold.
    `zones` has each event's UTC offset in minutes, and `offsets` each trace's first event.
    """

    head: bytes
    blocks: Sequence[bytes]
    starts: Ints
    foot: bytes
    offsets: Ints
    zones: Ints

    def native(self, log: Log) -> Log:
        """A file's sublog is a `Log`."""
        return log

    def zones_of(self, log: Log) -> Ints:
        """The UTC offsets of a sublog's events."""
        return self.zones[runs(self.offsets[log.positions], np.diff(log.offsets))]

    def traces(self, positions: Ints) -> Iterator[list[bytes]]:
        """The XML of the traces at these positions, some at a time."""
        blocks = np.searchsorted(self.starts, positions, side="right") - 1
        places = zip(blocks.tolist(), (positions - self.starts[blocks]).tolist(), strict=True)
        for block, group in groupby(places, key=lambda place: place[0]):
            texts = isal_zlib.decompress(self.blocks[block]).split(b"\0")
            yield [texts[index] for _, index in group]

    def write(self, stream: IO[bytes], positions: Ints, tag: Tag | None) -> None:
        """Write these traces under the source's header, each with its value of `tag`."""
        additions = None if tag is None else _attributes(tag)
        stream.write(self.head)
        for texts in self.traces(positions):
            if additions is not None:
                texts = [_with_attribute(text, next(additions)) for text in texts]
            stream.write(b"\t" + b"\n\t".join(texts) + b"\n")
        stream.write(self.foot)


def read_xes(stream: Unpacked | IO[bytes]) -> Contents:
    """Read an XES document: quickly if it is plainly written, and else through lxml's tree."""
    with suppress(NotPlain, InputError):
        return _read_plain(stream)
    stream.seek(0)
    return collect(batches(stream, "log", "XES"))


def _read_plain(stream: Readable) -> Contents:
    pieces, collector = Pieces(stream), _Collector()
    for root, children in batches(io.BytesIO(pieces.head + b"</log>"), "log", "XES"):
        collector.add(root, children)
    opening = collector.opening

    def prepared(run: bytes) -> tuple[bytes, bytes, int]:
        block, count = parted(run, opening)
        return block, isal_zlib.compress(block, 1), count

    for block in thread_map(prepared, pieces):
        collector.add_block(*block)
    for root, children in batches(io.BytesIO(opening + pieces.rest), "log", "XES"):
        collector.add(root, children)
    return collector.contents()


def collect(parts: Iterable[tuple[Element, list[Element]]]) -> Contents:
    """Gather an XES log from its root element and successive lists of its children.

    The elements must hold no comments, processing instructions or CDATA sections.
    """
    collector = _Collector()
    for root, children in parts:
        collector.add(root, children)
    return collector.contents()


class _Collector:
    def __init__(self) -> None:
        self._cells = Cells()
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
        traces = []
        for child in children:
            text = etree.tostring(child, encoding="utf-8", with_tail=False)
            text = text.replace(inherited, b"", 1) if inherited else text
            if (name := local_name(child)) == "trace":
                traces.append(text)
            elif name:
                (self._loose_events if name == "event" else self._head).append(b"\t%s\n" % text)
                if name == "classifier" and child.get("scope", "event") == "event":
                    self._classifiers[child.get("name", "")] = child.get("keys", "")
        if traces:
            block = b"\0".join(traces)
            self.add_block(block, isal_zlib.compress(block, 1), len(traces))

    def add_block(self, block: bytes, compressed: bytes, count: int) -> None:
        self._cells.add(block)
        self._blocks.append(compressed)
        self._block_sizes.append(count)

    @property
    def opening(self) -> bytes:
        return self._root.partition(b"\n")[0]

    def contents(self) -> Contents:
        cases, events = self._cells.cases.columns(), self._cells.events.columns()
        offsets = self._cells.offsets()
        opening, closing = self._root.split(b"\n")
        declaration = b'<?xml version="1.0" encoding="UTF-8"?>\n'
        loose = counted(len(self._loose_events), "event")
        return Contents(
            ids=cases[Keys.case] if Keys.case in cases else Column.of([None] * (len(offsets) - 1)),
            offsets=offsets,
            times=self._cells.times(),
            event_attributes=events,
            case_attributes=cases,
            keys=Keys(texts=frozenset(self._cells.cases.texts | self._cells.events.texts)),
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
                offsets=offsets,
                zones=self._cells.zones(),
            ),
        )


def _classifier_keys(text: str, known: Iterable[str]) -> tuple[str, ...]:
    """Split a classifier's keys at spaces, except in quotes or within a key that the log has."""
    spaced = sorted((key for key in known if " " in key), key=len, reverse=True)
    pattern = "|".join([r"'[^']*'", *(re.escape(key) + r"(?!\S)" for key in spaced), r"\S+"])
    return tuple(key.strip("'") for key in re.findall(pattern, text))


def _attributes(tag: Tag) -> Iterator[bytes]:
    key = html.escape(tag.key).encode()
    return (b'int key="%s" value="%d"/>' % (key, value) for value in tag.values.tolist())


def _with_attribute(trace: bytes, attribute: bytes) -> bytes:
    """Put an attribute, given from its name on, first in a trace and in the trace's namespace."""
    opening, _, rest = trace.partition(b">")
    name = opening[1:].removesuffix(b"/").split()[0]
    if opening.endswith(b"/"):
        opening, rest = opening[:-1], b"</%s>" % name
    return b"%s>\n\t\t<%s%s%s" % (opening, name.removesuffix(b"trace"), attribute, rest)
