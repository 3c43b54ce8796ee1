"""Reading XES: from the tokens of its traces to columns of attributes."""

import io
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain

import numpy as np
from lxml import etree
from numpy.typing import NDArray

from cotrace._utils.arrays import Flags, Ints, factorize, first_of_each, offsets_of, runs
from cotrace._utils.errors import InputError, counted, listing
from cotrace._utils.parallel import thread_map
from cotrace.io.options import ReadOptions
from cotrace.io.xes.document import XesOrigin, xml_of
from cotrace.io.xes.times import timed
from cotrace.io.xes.tokens import NotPlain, PlainDocument, Stamps, Templates, Tokens
from cotrace.io.xes.values import (
    DECLARATION,
    JAVA_SPELLINGS,
    common_type,
    respelled,
    split_keys,
)
from cotrace.io.xes.xml import Element, Readable, batches, local_name
from cotrace.log.columns import MISSING, Attributes, Column
from cotrace.log.model import Contents, Keys
from cotrace.values.numbers import MARKS

BEFORE_STAMP = f'<date key="{Keys.time}" value="'.encode()
SIMILAR_INSTANCES = "numSimilarInstances"
"""The attribute by which ProM 5 lets one process instance stand for several."""

_BEFORE_VALUES = {4: rb'<[a-z]+ key="[^"]*" value="'}


def read_xes(stream: Readable, options: ReadOptions | None = None) -> Contents:
    """Read an XES document: directly if it is plainly written, and else through lxml's tree."""
    options = options or ReadOptions()
    try:
        frame, traces = _read_plain(stream)
    except (NotPlain, InputError):
        stream.seek(0)
        frame = Frame()
        tokens = Tokens.join(frame.sift(batches(stream, "log", "XES")))
        traces = Traces.of(tokens, frame.opening, checked=True)
    return contents(frame, traces, options)


def _read_plain(stream: Readable) -> tuple["Frame", "Traces"]:
    document, frame = PlainDocument(stream, b"trace"), Frame()
    # The head must be whole on its own, or its `<trace` was in a comment or an attribute.
    before = list(frame.sift(batches(io.BytesIO(document.head + b"</log>"), "log", "XES")))

    def after() -> Iterator[Tokens]:
        yield from frame.sift(batches(io.BytesIO(frame.opening + document.foot), "log", "XES"))

    body = thread_map(partial(Tokens.scan, before_stamp=BEFORE_STAMP), document.chunks())
    tokens = Tokens.join(chain(before, body, after()))
    return frame, Traces.of(tokens, frame.opening, checked=False)


@dataclass(eq=False)
class Frame:
    """All of a document but its traces: the root's tags, the header, and events without a trace.

    `odd` has the XES type, key and value of each attribute in these that OpenXES may misread.
    The log's `name` is kept apart from the `header`, as the XML `name_line`.
    """

    opening: bytes = b""
    closing: bytes = b""
    header: list[bytes] = field(default_factory=list)
    name: str = ""
    name_line: bytes = b""
    loose_events: list[bytes] = field(default_factory=list)
    classifiers: dict[str, str] = field(default_factory=dict)
    odd: list[tuple[str, str | None, str]] = field(default_factory=list)

    def sift(self, parts: Iterable[tuple[Element, list[Element]]]) -> Iterator[Tokens]:
        """From successive lists of the root's children, yield the traces and keep the rest."""
        for root, children in parts:
            if not self.opening:
                shell = etree.Element(root.tag, dict(root.attrib), nsmap=root.nsmap)
                shell.text = "\n"
                self.opening, self.closing = etree.tostring(shell, encoding="utf-8").split(b"\n")
            traces = []
            for child in children:
                if local_name(child) == "trace":
                    traces.append(xml_of(child, root) + b"\n\t")
                elif local_name(child):
                    self._keep(child, b"\t%s\n" % xml_of(child, root))
            if traces:
                yield Tokens.scan(b"".join(traces), BEFORE_STAMP)

    def _keep(self, child: Element, text: bytes) -> None:
        name = local_name(child)
        if name == "event":
            self.loose_events.append(text)
        elif child.get("key") == Keys.name:
            self.name, self.name_line = child.get("value", ""), text
        else:
            self.header.append(text)
        if name == "classifier" and child.get("scope", "event") == "event":
            self.classifiers[child.get("name", "")] = child.get("keys", "")
        for kind, suits_java in JAVA_SPELLINGS.items():
            for element in child.iter("{*}" + kind):
                value = element.get("value")
                if value is not None and not suits_java(value):
                    self.odd.append((kind, element.get("key"), value))


@dataclass(frozen=True, eq=False)
class _Tags:
    """The distinct tags, decoded: each one's value, and each template's XES type and key."""

    templates: Templates
    kinds: list[str]
    keys: list[str]
    values: NDArray[np.object_]
    has_value: Flags

    @classmethod
    def of(cls, tokens: Tokens, root: bytes, *, checked: bool) -> "_Tags":
        templates = Templates.of(tokens.tags, _BEFORE_VALUES)
        kinds, keys, own_values = [], [], []
        for element in templates.elements(root, checked=checked):
            kinds.append(local_name(element))
            keys.append(element.get("key", ""))
            own_values.append(element.get("value"))
        pairs = zip(keys, own_values, strict=True)
        has_value = np.array([key != "" and value is not None for key, value in pairs], bool)
        values = np.array(own_values, object).take(templates.of_tag)
        taken_out = np.not_equal(templates.values, None)  # type: ignore[call-overload]
        values[taken_out] = templates.values[taken_out]
        return cls(templates, kinds, keys, values, has_value.take(templates.of_tag))

    @cached_property
    def steps(self) -> Ints:
        """For each tag, 1 if it opens an element, -1 if it closes one, and 0 if it does both."""
        return self.templates.steps.take(self.templates.of_tag)

    def named(self, kind: str) -> Flags:
        """Which tags are of this kind."""
        return np.array([each == kind for each in self.kinds], bool).take(self.templates.of_tag)

    def odd(self) -> Iterator[tuple[str, str | None, str]]:
        """The XES type, key and value of each tag that OpenXES may refuse or misread."""
        for kind, suits_java in JAVA_SPELLINGS.items():
            tags = np.flatnonzero(self.named(kind) & self.has_value)
            for tag, value in zip(tags.tolist(), self.values[tags].tolist(), strict=True):
                if not suits_java(value):
                    yield kind, self.keys[self.templates.of_tag[tag]], value


@dataclass(frozen=True, eq=False, kw_only=True)
class _Cells:
    """The attributes directly on `count` traces or events: the row and the tag of each.

    Those whose value was taken out as a timestamp are apart, in `stamp_rows` and `stamps`.
    """

    count: int
    tags: _Tags
    rows: Ints
    codes: Ints
    stamp_rows: Ints
    stamps: Stamps

    @cached_property
    def _used(self) -> list[int]:
        """The templates that occur, in order of first appearance."""
        templates = self.tags.templates.of_tag.take(self.codes)
        first = np.sort(first_of_each(templates))
        return list(templates[first[first < len(templates)]].tolist())

    def types(self) -> dict[str, str]:
        """The XES type that each key is declared to have."""
        kinds = {Keys.time: {"date"}} if len(self.stamps) else {}
        for used in self._used:
            kinds.setdefault(self.tags.keys[used], set()).add(self.tags.kinds[used])
        return {key: common_type(found) for key, found in kinds.items()}

    def columns(self, point: str | None) -> Attributes:
        """A column for each key, made when it is asked for. Text has this decimal mark, if any."""
        key_codes, keys = factorize(self.tags.keys[used] for used in self._used)
        key_of_template = np.zeros(len(self.tags.keys), np.min_scalar_type(len(keys)))
        key_of_template[self._used] = key_codes
        key_of_cell = key_of_template.take(self.tags.templates.of_tag).take(self.codes)
        values = self.tags.values.tolist()
        order = np.argsort(key_of_cell, kind="stable")
        bounds = offsets_of(np.bincount(key_of_cell)).tolist()
        rows, codes = self.rows.take(order), self.codes.take(order)
        types = self.types()
        makers = {
            key: partial(
                _column, self.count, rows[start:stop], codes[start:stop], values, types[key], point
            )
            for key, start, stop in zip(keys, bounds, bounds[1:], strict=False)
        }
        if len(self.stamps):
            others = makers.get(Keys.time)
            makers[Keys.time] = partial(_times, self.count, self.stamp_rows, self.stamps, others)
        return Attributes(makers)

    def timestamps(self) -> Stamps | None:
        """Each row's `time:timestamp`; None if some are written so that they stayed in the tags."""
        if Keys.time in map(self.tags.keys.__getitem__, self._used):
            return None
        stamps = np.zeros(self.count, self.stamps.dtype)
        stamps[self.stamp_rows] = self.stamps
        return stamps


def _column(
    count: int, rows: Ints, codes: Ints, names: list[str | None], kind: str, point: str | None
) -> Column:
    """An attribute of this XES type. Floats have a decimal point, unless some have a comma."""
    spread = np.full(count, MISSING, np.int32)
    spread[rows] = codes
    column = Column.coded(spread, names)
    is_standard = kind == "float" and "," not in "".join(column.names)
    return replace(column, point="." if is_standard else point)


def _times(count: int, rows: Ints, stamps: Stamps, others: partial[Column] | None) -> Column:
    """The column of `time:timestamp` as text: the `stamps`, and `others` that are no stamps."""
    rest = others() if others else Column(np.full(count, MISSING, np.int32), [])
    codes = rest.codes.copy()
    codes[rows] = len(rest.names) + np.arange(len(rows))
    return Column.coded(codes, [*rest.names, *map(bytes.decode, stamps.tolist())])


@dataclass(frozen=True, eq=False, kw_only=True)
class Traces:
    """The tokens of whole traces, checked and decoded.

    `levels` has each token's depth, from 0 for a trace's own tags. Trace `i` starts at the token
    `token_offsets[i]`.
    """

    tokens: Tokens
    tags: _Tags
    levels: Ints
    token_offsets: Ints

    @classmethod
    def of(cls, tokens: Tokens, root: bytes, *, checked: bool) -> "Traces":
        """Decode the tokens under the `root` tag; `checked` tells that they are well-formed."""
        tags = _Tags.of(tokens, root, checked=checked)
        levels = tags.templates.levels(tokens.codes, checked=checked)
        outermost = np.flatnonzero(levels == 0)
        starts = outermost[tags.steps[tokens.codes[outermost]] >= 0]
        if not tags.named("trace")[tokens.codes[starts]].all():
            raise NotPlain
        offsets = np.append(starts, len(levels))
        return cls(tokens=tokens, tags=tags, levels=levels, token_offsets=offsets)

    @cached_property
    def _children(self) -> tuple[Ints, Flags]:
        """The tokens that open the traces' own children, and which of these are events."""
        inner = np.flatnonzero(self.levels == 1)
        children = inner[self.tags.steps.take(self.tokens.codes.take(inner)) >= 0]
        return children, self.tags.named("event").take(self.tokens.codes.take(children))

    @cached_property
    def stamp_places(self) -> Ints:
        """The tokens that a timestamp was taken out of."""
        return np.flatnonzero(self.tokens.has_stamp.take(self.tokens.codes))

    def event_offsets(self) -> Ints:
        """Where each trace's events start, with the total last."""
        children, is_event = self._children
        return children[is_event].searchsorted(self.token_offsets)

    def case_cells(self) -> _Cells:
        """The attributes directly on the traces."""
        children, is_event = self._children
        places = children[~is_event & self.tags.has_value.take(self.tokens.codes.take(children))]
        rows = self.token_offsets.searchsorted(places) - 1
        return self._cells(len(self.token_offsets) - 1, places, rows)

    def event_cells(self) -> _Cells:
        """The attributes directly on the events. Lists and containers have no value."""
        children, is_event = self._children
        places = np.flatnonzero((self.levels == 2) & self.tags.has_value.take(self.tokens.codes))
        event_numbers = np.where(is_event, np.cumsum(is_event, dtype=np.int32) - 1, MISSING)
        sizes = np.diff(places.searchsorted(children), append=len(places))
        rows = np.repeat(event_numbers, sizes)
        if rows.min(initial=0) == MISSING:  # some are nested in an attribute of a trace
            places, rows = places[rows >= 0], rows[rows >= 0]
        return self._cells(int(is_event.sum()), places, rows)

    def _cells(self, count: int, places: Ints, rows: Ints) -> _Cells:
        codes = self.tokens.codes.take(places)
        has_stamp = self.tokens.has_stamp.take(codes)
        stamped, others = np.flatnonzero(has_stamp), np.flatnonzero(~has_stamp)
        stamps = self.tokens.stamps
        if len(stamped) < len(stamps):
            stamps = stamps.take(self.stamp_places.searchsorted(places.take(stamped)))
        return _Cells(
            count=count,
            tags=self.tags,
            rows=rows.take(others),
            codes=codes.take(others),
            stamp_rows=rows.take(stamped),
            stamps=stamps,
        )

    def reordered(self, order: Ints) -> Tokens:
        """The tokens after the event `order[i]` has taken the place of the event `i`."""
        tokens, (children, is_event) = self.tokens, self._children
        bounds = np.union1d(children, np.flatnonzero(self.levels == 0))
        lengths = np.diff(bounds, append=len(self.levels))
        events = bounds.searchsorted(children[is_event])
        pieces = np.arange(len(bounds))
        pieces[events] = events[order]
        moved = runs(bounds[pieces], lengths[pieces])
        stamps = self.stamp_places.searchsorted(moved[tokens.has_stamp[tokens.codes[moved]]])
        return Tokens(tokens.codes[moved], tokens.tags, tokens.stamps[stamps])


def contents(frame: Frame, traces: Traces, options: ReadOptions) -> Contents:
    """What a document holds, with the times and the order that `options` ask for."""
    case_cells, event_cells = traces.case_cells(), traces.event_cells()
    point = MARKS.get(options.decimal_mark or "")
    cases, events = case_cells.columns(point), event_cells.columns(point)
    case_types = {f"case:{key}": kind for key, kind in case_cells.types().items()}
    odd = [*frame.odd, *traces.tags.odd()]
    untimed = Contents(
        ids=cases[Keys.case] if Keys.case in cases else Column.of([None] * case_cells.count),
        offsets=traces.event_offsets(),
        times=np.empty(0, "datetime64[us]"),
        event_attributes=events,
        case_attributes=cases,
        keys=Keys(types=event_cells.types() | case_types),
        classifiers={name: split_keys(keys, events) for name, keys in frame.classifiers.items()},
        notices=tuple(_notices(frame, cases, odd)),
    )
    timing = timed(untimed, options, event_cells.timestamps())
    origin = XesOrigin(
        head=b"".join([DECLARATION, frame.opening, b"\n", *frame.header]),
        name=frame.name,
        name_line=frame.name_line,
        foot=b"".join([*frame.loose_events, frame.closing, b"\n"]),
        tokens=traces.tokens if timing.order is None else traces.reordered(timing.order),
        token_offsets=traces.token_offsets,
        stamp_offsets=traces.stamp_places.searchsorted(traces.token_offsets),
        offsets=untimed.offsets,
        zones=timing.dates.zones,
        date_format=timing.dates.format,
        misspelled=bool(odd),
    )
    return replace(timing.contents, origin=origin)


def _notices(
    frame: Frame, cases: Mapping[str, Column], odd: Iterable[tuple[str, str | None, str]]
) -> Iterator[str]:
    """Notices on the document. `odd` has the type, key and value of oddly spelled attributes."""
    if frame.loose_events:
        loose = counted(len(frame.loose_events), "event")
        yield f"{loose} outside any trace: not analysed, but copied to every XES sublog"
    refused = {
        key: value
        for kind, key, value in odd
        if kind in ("int", "float") and respelled(kind, value) != (kind, value)
    }
    if refused:
        yield (
            "ProM will refuse this log and its XES sublogs alike, as Java cannot read numbers "
            f"such as {next(iter(refused.values()))[:30]!r} in {listing(refused, limit=3)}; "
            "`cotrace convert LOG NEW.xes` writes a copy that ProM opens"
        )
    if SIMILAR_INSTANCES in cases and set(cases[SIMILAR_INSTANCES].names) != {"1"}:
        yield (
            f"each trace counts once, as in ProM 6, whatever its {SIMILAR_INSTANCES}; give the "
            "grouped MXML file to count them all"
        )
