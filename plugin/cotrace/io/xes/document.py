"""An XES document in memory, from which sublogs are copied tag for tag."""

import html
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import IO

import numpy as np
from lxml import etree
from numpy.typing import NDArray

from cotrace._utils.arrays import Ints, offsets_of, runs, spans
from cotrace.io.xes.tokens import STAMP, Stamps, Tokens
from cotrace.io.xes.values import DECLARATION, mended_stamps, quoted, respelled, respelled_dates
from cotrace.io.xes.xml import Element, local_name
from cotrace.log.model import Keys, Log, Tag
from cotrace.values.times import Format

_TOKENS_AT_ONCE = 20_000
"""Tokens in one write, about 1 MB. Ten times as many were slower, as they leave the cache."""


@dataclass(frozen=True, eq=False, kw_only=True)
class XesOrigin:
    """An XES document as UTF-8: what precedes the traces, their `tokens`, and what follows.

    Trace `i` starts at the token `token_offsets[i]`, the timestamp `stamp_offsets[i]` and the
    event `offsets[i]`. `zones` has each event's UTC offset in minutes. `misspelled` tells whether
    OpenXES would refuse or misread any value besides the timestamps. The log's `name` is in
    the XML `name_line`, which follows the head. Both are empty if it has none.
    """

    head: bytes
    foot: bytes
    tokens: Tokens
    token_offsets: Ints
    stamp_offsets: Ints
    offsets: Ints
    zones: Ints
    date_format: Format
    misspelled: bool
    name: str
    name_line: bytes

    def native(self, log: Log) -> Log:
        """A file's sublog is a `Log`."""
        return log

    def zones_of(self, log: Log) -> Ints:
        """The UTC offsets of a sublog's events."""
        return self.zones[runs(self.offsets[log.positions], np.diff(log.offsets))]

    def write(
        self,
        stream: IO[bytes],
        positions: Ints,
        tag: Tag | None,
        *,
        mended: bool = False,
        name: str | None = None,
    ) -> None:
        """Write these traces under the source's header, each with its value of `tag`.

        If they are to be `mended`, values are respelled so that OpenXES reads them as meant.
        A `name` replaces the log's own.
        """
        mend = mended and self.misspelled
        stamps = (
            mended_stamps(self.tokens.stamps, self.date_format) if mended else self.tokens.stamps
        )
        head, foot = self._frame(mend, name)
        stream.write(head)
        for text in self._traces(positions, stamps, tag):
            stream.write(self._respelled(text) if mend else text)
        stream.write(foot)

    def _frame(self, mend: bool, name: str | None) -> tuple[bytes, bytes]:
        """The head and the foot."""
        line = self.name_line
        if name is not None:
            prefix = self.foot.rpartition(b"</")[2].partition(b"log>")[0].decode()
            line = f'\t<{prefix}string key="{Keys.name}" value={quoted(name)}/>\n'.encode()
        head = self.head + line + b"\t"
        if not mend:
            return head, self.foot
        root = etree.fromstring(head + b"<trace/>" + self.foot)
        _respell(root, self.date_format)
        text = DECLARATION + etree.tostring(root, encoding="utf-8") + b"\n"
        head, _, foot = text.rpartition(b"<trace/>")
        return head, foot

    @cached_property
    def _templates(self) -> NDArray[np.object_]:
        """Each tag as a format for `%`, which puts the timestamps back."""
        text = b"\1".join(self.tokens.tags)  # XML cannot hold this byte
        return np.array(text.replace(b"%", b"%%").replace(STAMP, b"%s").split(b"\1"), object)

    def _traces(self, positions: Ints, all_stamps: Stamps, tag: Tag | None) -> Iterator[bytes]:
        """The XML of the traces at these positions, some at a time."""
        lengths = np.diff(self.token_offsets)[positions]
        stamp_counts = np.diff(self.stamp_offsets)[positions]
        for span in spans(lengths, _TOKENS_AT_ONCE):
            traces = positions[span]
            codes = self.tokens.codes.take(runs(self.token_offsets[traces], lengths[span]))
            stamps = all_stamps.take(runs(self.stamp_offsets[traces], stamp_counts[span]))
            parts = self._templates.take(codes).tolist()
            if tag is not None:
                key = html.escape(tag.key).encode().replace(b"%", b"%%")
                firsts = offsets_of(lengths[span])[:-1].tolist()
                for first, value in zip(firsts, tag.values[span].tolist(), strict=True):
                    parts[first] = _with_number(parts[first], key, value)
            yield b"".join(parts) % tuple(stamps.tolist())

    def _respelled(self, traces: bytes) -> bytes:
        opening = self.head.split(b"\n", 2)[1]
        closing = self.foot.rsplit(b"\n", 2)[-2]
        root = etree.fromstring(opening + traces + closing)
        _respell(root, self.date_format)
        return b"".join(xml_of(trace, root) + b"\n\t" for trace in root)


def xml_of(child: Element, root: Element) -> bytes:
    """An element's XML, without the default namespace that it has from the root."""
    text = etree.tostring(child, encoding="utf-8", with_tail=False)
    if None not in root.nsmap:
        return text
    return text.replace(f' xmlns="{root.nsmap[None]}"'.encode(), b"", 1)


def _with_number(opening: bytes, key: bytes, value: int) -> bytes:
    """A trace's first token, followed by an `int` attribute in the trace's namespace."""
    start, _, rest = opening.partition(b">")
    name = start[1:].removesuffix(b"/").split()[0]
    if start.endswith(b"/"):
        start, rest = start[:-1], b"</%s>%s" % (name, rest)
    prefix = name.removesuffix(b"trace")
    return b'%s>\n\t\t<%sint key="%s" value="%d"/>%s' % (start, prefix, key, value, rest)


def _respell(parent: Element, date_format: Format) -> None:
    """Respell each value below `parent`. An empty one goes, or becomes NaN where it must stay."""
    texts = [date.attrib["value"] for date in parent.iterfind(".//{*}date[@value]")]
    dates = dict(zip(texts, respelled_dates(texts, date_format), strict=True))
    for element in list(parent.iterfind(".//*[@value]")):
        declared, value = local_name(element), element.attrib["value"]
        kind, text = (
            dates[value] if declared == "date" and value in dates else respelled(declared, value)
        )
        if text is None and declared != "float" and not len(element):
            element.getparent().remove(element)  # type: ignore[union-attr]
            continue
        if text is None:
            kind, text = "float", "NaN"
        element.tag = str(element.tag).removesuffix(declared) + kind
        element.set("value", text)
