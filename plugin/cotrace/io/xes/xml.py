"""Streaming XML, in bounded memory and without ever loading an external entity."""

from collections.abc import Iterator
from typing import Protocol

from lxml import etree

from cotrace._utils.errors import InputError
from cotrace.io import limits

Element = etree._Element

_CHUNK = 1 << 18
"""Bytes that the parser is fed at a time, which bounds its tree to a few MB."""
_CODES = etree.ErrorTypes
_RESOURCE_LIMIT = 114
"""libxml2's code from version 2.13, which lxml has no name for. Earlier ones use the next three."""
_PAST_A_LIMIT = (
    _RESOURCE_LIMIT,
    _CODES.ERR_INTERNAL_ERROR,
    _CODES.ERR_ENTITY_LOOP,
    _CODES.ERR_NO_MEMORY,
)
_WRONG_ENCODING = (
    _CODES.ERR_INVALID_ENCODING,
    _CODES.ERR_UNKNOWN_ENCODING,
    _CODES.ERR_UNSUPPORTED_ENCODING,
)


class Readable(Protocol):
    """A stream of bytes."""

    def read(self, size: int, /) -> bytes:
        """Up to `size` bytes, and none at the end."""

    def seek(self, place: int, /) -> object:
        """Go back to an earlier byte."""


def local_name(element: Element) -> str:
    """An element's tag without its namespace or prefix; empty for a comment."""
    tag = element.tag
    return tag.rpartition("}")[2].rpartition(":")[2] if isinstance(tag, str) else ""


def batches(
    stream: Readable, root_tag: str, kind: str, *, within: str | None = None
) -> Iterator[tuple[Element, list[Element]]]:
    """Yield the root with its next finished children, which are discarded afterwards.

    A child named `within` is yielded with its own children in the same way while it is open.
    """
    held = 0
    for root, fed in _growing(stream, root_tag, kind):
        held += fed
        is_within = len(root) and local_name(root[-1]) == within
        for parent in [root, root[-1]] if is_within else [root]:
            if len(parent) < 2:
                continue
            finished, held = parent[:-1], 0
            yield parent, finished
            finished.clear()  # lxml frees an element at once only if Python does not hold it
            del parent[:-1]
        if held > limits.TRACE:
            raise InputError(
                f"one trace takes more than the limit of {limits.TRACE // 10**6} MB of XML; "
                "divide that case, or give the log as CSV or Parquet"
            )
    yield root, root[:]


def _growing(stream: Readable, root_tag: str, kind: str) -> Iterator[tuple[Element, int]]:
    """Yield the root each time that the parser has been fed, with the number of bytes."""
    parser = etree.XMLPullParser(
        events=("start",),
        tag="{*}" + root_tag,
        resolve_entities="internal",
        load_dtd=False,
        no_network=True,
        collect_ids=False,
        remove_comments=True,
        remove_pis=True,
    )
    root = None
    try:
        chunk = stream.read(_CHUNK).lstrip(b" \t\r\n")
        while chunk:
            parser.feed(chunk)
            started = [element for _, element in parser.read_events()]
            root = started[0] if root is None and started else root
            if root is None or root.getparent() is not None:
                break
            if faults := parser.feed_error_log.filter_from_errors():  # such as a bad namespace
                fault = next(iter(faults))
                raise InputError(f"line {fault.line} is damaged ({fault.message}); export it again")
            yield root, len(chunk)
            chunk = stream.read(_CHUNK)
        if root is None or root.getparent() is not None:
            raise InputError(
                f"it is not {kind}, whose outer element is <{root_tag}>; check the file's type"
            )
        parser.close()
    except etree.XMLSyntaxError as error:
        begun = root is not None or any(True for _ in parser.read_events())
        raise InputError(_explained(error, kind, begun)) from error


def _explained(error: etree.XMLSyntaxError, kind: str, begun: bool) -> str:
    """The cause and a remedy; `begun` tells whether the root element was found."""
    reason = " ".join(error.msg.split())
    if error.code in _PAST_A_LIMIT:
        return (
            f"line {error.lineno} is past a limit: 256 levels of nesting, "
            f"{limits.FIELD // 10**6} MB in a value, or entities that multiply; remove that part"
        )
    if error.code in _WRONG_ENCODING:
        return (
            f"it is not in the encoding that it declares ({reason}); save it as UTF-8, or name the "
            "right encoding in its first line"
        )
    if not begun:
        return f"it is not {kind} ({reason}); check the file's type"
    return f"it is cut short or damaged ({reason}); export it again"
