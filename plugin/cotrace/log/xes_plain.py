"""Cutting plainly written XES into runs of traces without building a tree, which halves the time.

Nearly every tool writes plain XES: UTF-8, double quotes, and no DTD or comment among the traces.
libxml2 still checks every byte. At anything else, `NotPlain` is raised and the general reader
starts again.
"""

import re
from collections.abc import Iterator

from lxml import etree

from cotrace.log import limits
from cotrace.log.xml import Readable

_CHUNK = 1 << 19
_END = b"</trace>"
_OTHER_ENCODING = re.compile(rb"""encoding\s*=\s*["'](?!utf-8["'])""", re.IGNORECASE)


class NotPlain(Exception):
    """The document is not plainly written, or is damaged."""


class Pieces:
    """A document as its `head`, then runs of whole traces, and when those are done its `rest`."""

    def __init__(self, stream: Readable) -> None:
        self._stream = stream
        start = b""
        while b"<trace" not in start and (chunk := self._more(start)):
            start += chunk
            if b"\0" in chunk or b"<" not in start:
                raise NotPlain
        self.head, found, rest = start.partition(b"<trace")
        if not found or b"<!DOCTYPE" in self.head or _OTHER_ENCODING.search(self.head[:200]):
            raise NotPlain
        self.rest = found + rest

    def __iter__(self) -> Iterator[bytes]:
        while True:
            traces, end, self.rest = self.rest.rpartition(_END)
            if end:
                yield traces + end
            if not (chunk := self._more(self.rest)):
                return
            self.rest += chunk

    def _more(self, held: bytes) -> bytes:
        if len(held) > limits.TRACE / 2:
            raise NotPlain
        return self._stream.read(max(_CHUNK, len(held)))


class _Nothing:
    """A parser target with no callbacks, so that the parser only checks."""

    def close(self) -> None:
        """End the document."""


def parted(run: bytes, opening: bytes) -> tuple[bytes, int]:
    """A checked run of traces with NUL between them, and their number. `opening` is the root's."""
    traces = [trace.lstrip() for trace in run.split(_END)[:-1]]
    if not all(trace.startswith((b"<trace>", b"<trace ")) for trace in traces):
        raise NotPlain
    parser = etree.XMLParser(target=_Nothing(), resolve_entities=False, no_network=True)  # type: ignore[call-overload]
    try:
        etree.fromstring(b"".join([opening, run, b"</log>"]), parser)
    except etree.XMLSyntaxError:
        raise NotPlain from None
    if parser.error_log.filter_from_errors():
        raise NotPlain
    return (_END + b"\0").join(traces) + _END, len(traces)
