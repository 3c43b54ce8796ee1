"""Streaming XML, in bounded memory and without ever loading an external entity."""

from collections.abc import Iterator
from typing import IO

from lxml import etree

from cotrace.errors import InputError

Element = etree._Element

_CHUNK = 1 << 18


def local_name(element: Element) -> str:
    """An element's tag without its namespace; empty for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def batches(stream: IO[bytes], root_tag: str, kind: str) -> Iterator[tuple[Element, list[Element]]]:
    """Yield the root with its next finished children, which are discarded afterwards."""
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
        while chunk := stream.read(_CHUNK):
            parser.feed(chunk)
            started = [element for _, element in parser.read_events()]
            root = started[0] if root is None and started else root
            if root is None or root.getparent() is not None:
                break
            if len(root) > 1:
                finished = root[:-1]
                yield root, finished
                finished.clear()  # lxml frees an element at once only if Python does not hold it
                del root[:-1]
        if root is None or root.getparent() is not None:
            raise InputError(f"it is not {kind}, whose outer element is <{root_tag}>")
        parser.close()
    except etree.XMLSyntaxError as error:
        if root is None:
            raise InputError(f"it is not {kind} ({error.msg}); check the file's type") from error
        raise InputError(f"it is cut short or damaged ({error.msg}); export it again") from error
    yield root, root[:]
