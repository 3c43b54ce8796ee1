"""XML as an array of codes into its distinct tags, made without a Python object for each tag.

A token is a tag with the text up to the next one. A log has millions of tokens but few distinct
ones, once its timestamps are set aside; and these have fewer templates still, once their plain
values are. So numpy numbers the tokens, libxml2 checks and decodes each template, and numpy checks
that the tags nest. The tokens keep every byte of the text.

Comments, CDATA, entities of a DTD and encodings other than UTF-8 raise `NotPlain`, as does damage.
The readers then go through lxml's tree, which writes the traces plainly or explains the damage.
The two ways are kept because this one is about five times as fast as lxml's, and nearly every
log is plainly written.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
from lxml import etree
from numpy.typing import NDArray

from cotrace._utils.arrays import Flags, Ints, factorize, numbering, offsets_of, runs
from cotrace.io import limits
from cotrace.io.xes.xml import Element, Readable
from cotrace.values.times import Stamps as Stamps
from cotrace.values.twins import WIDEST, twins

Bytes = NDArray[np.uint8]

STAMP = b"\0"
"""Stands in a token for the timestamp that was taken out of it. XML cannot hold this byte."""
BLANK = "\ufdd0"
"""Stands in a template for the value that was taken out. Unicode reserves it for such uses."""

_IS_MARKUP = np.isin(np.arange(256), [*b'"<>&', *range(32)])
"""The bytes that may mean more than themselves in XML. A value without them needs no parser."""
_NONCHARACTERS = "|".join([BLANK, "\ufffe", "\uffff"]).encode()
"""A text with one of these keeps its values: libxml2 must refuse the last two."""
_LONGEST_VALUE = 10_000
"""Longer values are rare, and are left to libxml2, which has the limit on their length."""
_CHUNK = 1 << 20
"""Bytes that one thread scans at a time: the best of 0.25 to 2 MB over four public logs."""
_LARGE_BLOCK = 30_000_000
"""Just under the 32 MB up to which glibc adapts its threshold for returning memory."""
_TAGS_AT_ONCE = 20_000
"""Bounds the tree that lxml builds while it decodes distinct tags, to a few MB."""
_WIDTHS = (32, 64, 128, 256, WIDEST)
"""Tokens are compared as rows of these many bytes. Longer ones are rare, and go to a dictionary."""
_STAMP_WIDTH = 40
"""More than the 35 bytes of a date with nanoseconds and an offset."""
_DEEPEST = 255
"""libxml2's limit on nesting, less the root."""

_TAG = re.compile(rb"""<(/?)([^\s/>!?]++)(?:[^>"'/]++|"[^"]*+"|'[^']*+')*+(/?)>""")
_OTHER_ENCODING = re.compile(rb"""encoding\s*=\s*["'](?!utf-8["'])""", re.IGNORECASE)


class NotPlain(Exception):
    """The document is not plainly written, or is damaged."""


class PlainDocument:
    """A document as its `head`, the `chunks` from its first to its last `unit`, and its `foot`.

    The foot is known when the chunks have been read.
    """

    def __init__(self, stream: Readable, unit: bytes) -> None:
        # glibc hands freed memory back to the system until it has seen a larger block freed. With
        # this one, which is never touched, each chunk reuses the pages of the one before.
        np.empty(_LARGE_BLOCK, np.uint8)
        self._stream = stream
        self._closing = b"</%s>" % unit
        opening = b"<" + unit
        start, found = b"", -1
        while found < 0 and (more := self._more(start)):
            searched = max(len(start) - len(opening), 0)
            start += more
            if b"\0" in more or b"<" not in start:
                raise NotPlain
            found = start.find(opening, searched)
        self.head, self.foot = start[:found], start[found:]
        if found < 0 or b"<!DOCTYPE" in self.head or _OTHER_ENCODING.search(self.head[:200]):
            raise NotPlain

    def chunks(self) -> Iterator[bytes]:
        """Successive parts of the text, each of which starts at a tag."""
        while more := self._more(self.foot):
            text = self.foot + more
            cut = max(text.rfind(self._closing), 0)
            self.foot = text[cut:]
            if cut:
                yield text[:cut]
        text, found, self.foot = self.foot.rpartition(self._closing)
        if not found:
            raise NotPlain
        yield text + found + b"\n"

    def _more(self, held: bytes) -> bytes:
        if len(held) > limits.TRACE / 2:
            raise NotPlain
        return self._stream.read(max(_CHUNK, len(held)))


@dataclass(frozen=True, eq=False)
class Tokens:
    """Text as `codes` into `tags`. The n-th token that has a `STAMP` had `stamps[n]` there."""

    codes: Ints
    tags: Sequence[bytes]
    stamps: Stamps

    @classmethod
    def scan(cls, text: bytes, before_stamp: bytes, *, join_leaves: bool = False) -> "Tokens":
        """Cut `text`, which starts at a tag, into tokens.

        A timestamp is taken out of each token that starts with `before_stamp`. With `join_leaves`,
        an element such as `<a>text</a>` is one token.
        """
        if STAMP in text:
            raise NotPlain
        data = np.frombuffer(text + bytes(max(_WIDTHS)), np.uint8)
        starts = np.flatnonzero(data == ord("<"))
        if join_leaves:
            before = data[starts - 1]
            after_text = (before > ord(" ")) & (before != ord(">"))
            starts = starts[~(after_text & (data[starts + 1] == ord("/")))]
        stops = np.append(starts[1:], len(text))
        stamped, stamps, lengths = _find_stamps(data, starts, stops, before_stamp)
        plain = np.ones(len(starts), bool)
        plain[stamped] = False
        codes = np.empty(len(starts), np.int32)
        codes[plain], tags = _number(text, data, starts[plain], stops[plain])
        rest = starts[stamped] + len(before_stamp) + lengths
        endings, after_stamps = _number(text, data, rest, stops[stamped])
        codes[stamped] = len(tags) + endings
        return cls(codes, tags + [before_stamp + STAMP + end for end in after_stamps], stamps)

    @classmethod
    def join(cls, parts: Iterable["Tokens"]) -> "Tokens":
        """These tokens one after the other, with each distinct tag listed once."""
        numbers = numbering()
        codes: list[Ints] = [np.empty(0, np.int32)]
        stamps = [np.empty(0, "S1")]
        for part in parts:
            recode = np.fromiter(map(numbers.__getitem__, part.tags), np.int32, len(part.tags))
            codes.append(recode.take(part.codes))
            stamps.append(part.stamps)
        return cls(np.concatenate(codes), list(numbers), np.concatenate(stamps))

    @cached_property
    def has_stamp(self) -> Flags:
        """For each tag, whether a timestamp was taken out of it."""
        return np.array([0 in tag for tag in self.tags], bool)


@dataclass(frozen=True, eq=False)
class Templates:
    """Distinct tags without their values: tag `t` is `texts[of_tag[t]]` with `values[t]` in it.

    A tag that nothing was taken out of has the value None. `steps` has for each template 1 if it
    opens an element, -1 if it closes one and 0 if it does both; `names` has that element's name.
    """

    texts: list[bytes]
    of_tag: Ints
    values: NDArray[np.object_]
    steps: Ints
    names: list[bytes]

    @classmethod
    def of(cls, tags: Sequence[bytes], before_values: Mapping[int, bytes]) -> "Templates":
        """Take a value without markup out of each tag that starts in a given way.

        `before_values` has patterns for such starts, by how many bytes of markup they hold.
        """
        text = b"".join(tags)
        data = np.frombuffer(text + bytes(max(_WIDTHS)), np.uint8)
        bounds = offsets_of(np.fromiter(map(len, tags), np.int64, len(tags)))
        firsts, lasts = _find_values(text, data, bounds, before_values)
        heads, head_texts = _number(text, data, bounds[:-1], firsts)
        tails, tail_texts = _number(text, data, lasts, bounds[1:])
        pairs, of_tag = np.unique(heads.astype(np.int64) << 32 | tails, return_inverse=True)
        texts = []
        for head, tail in zip((pairs >> 32).tolist(), (pairs & 0xFFFFFFFF).tolist(), strict=True):
            rest = tail_texts[tail]
            texts.append(head_texts[head] + (BLANK.encode() + rest if rest else b""))
        values = np.empty(len(tags), object)
        taken = np.flatnonzero(lasts > firsts)
        values[taken] = _decoded(data, firsts[taken], lasts[taken])
        outlines = list(map(_outline, texts))
        steps = np.array([step for step, _ in outlines], np.int8)
        return cls(texts, of_tag, values, steps, [name for _, name in outlines])

    def elements(self, root: bytes, *, checked: bool) -> Iterator[Element]:
        """Each template as an element without children, under the namespaces of the `root` tag.

        Unless the text is `checked` already, one that is not well-formed raises `NotPlain`.
        """
        whole = []
        for text, step, name in zip(self.texts, self.steps.tolist(), self.names, strict=True):
            before = b"<%s>" % name if step < 0 else b""
            after = b"</%s>" % name if step > 0 else b""
            whole.append(before + text.replace(STAMP, b"1970-01-01T00:00:00") + after)
        closing = b"</%s>" % re.split(rb"[\s>]", root[1:])[0]
        for start in range(0, len(whole), _TAGS_AT_ONCE):
            some = whole[start : start + _TAGS_AT_ONCE]
            parser = etree.XMLParser(recover=True, resolve_entities=False, collect_ids=False)
            parent = etree.fromstring(b"".join([root, *some, closing]), parser)
            damaged = not checked and parser.error_log.filter_from_errors()
            if damaged or len(parent) != len(some):
                raise NotPlain
            yield from parent

    def levels(self, codes: Ints, *, checked: bool) -> Ints:
        """For each token, how many elements are around its own.

        Unless the text is `checked` already, tags that do not nest raise `NotPlain`.
        """
        steps = self.steps.take(self.of_tag).take(codes)
        levels = np.cumsum(steps, dtype=np.int16)
        if len(levels) and (levels[-1] or levels.min() < 0 or levels.max() > _DEEPEST):
            raise NotPlain
        levels -= steps > 0
        if checked:
            return levels
        name_of_tag = factorize(self.names)[0].take(self.of_tag)
        # On each level, opening and closing tags alternate, and each pair must have one name.
        paired = np.flatnonzero(steps != 0)
        by_level = np.argsort(levels[paired].astype(np.uint8), kind="stable")
        names = name_of_tag.take(codes.take(paired.take(by_level)))
        if (names[::2] != names[1::2]).any():
            raise NotPlain
        return levels


def _find_values(
    text: bytes, data: Bytes, bounds: Ints, before_values: Mapping[int, bytes]
) -> tuple[Ints, Ints]:
    """Where each tag's value starts and stops; both at the tag's end if none can be taken out."""
    firsts, lasts = bounds[1:].copy(), bounds[1:].copy()
    if b"\xef" in text and re.search(_NONCHARACTERS, text):
        return firsts, lasts
    markup = np.flatnonzero(_IS_MARKUP.take(data))  # the zeros that pad the data are among it
    openings = markup.searchsorted(bounds[:-1])
    for count, pattern in before_values.items():
        starts, stops = markup.take(openings + count - 1) + 1, markup.take(openings + count)
        ending = np.where(data.take(starts - 1) == ord('"'), ord('"'), ord("<"))
        is_whole = (stops < bounds[1:]) & (data.take(stops) == ending)
        tags = np.flatnonzero(is_whole & (stops > starts) & (stops - starts < _LONGEST_VALUE))
        codes, heads = _number(text, data, bounds[tags], starts[tags])
        matches = re.compile(pattern).fullmatch
        tags = tags[np.array([matches(head) is not None for head in heads], bool).take(codes)]
        firsts[tags], lasts[tags] = starts[tags], stops[tags]
    return firsts, lasts


def _decoded(data: Bytes, starts: Ints, stops: Ints) -> list[str]:
    """These parts of the data as text."""
    sizes = stops - starts + 1
    joined = data.take(runs(starts, sizes))
    joined[np.cumsum(sizes) - 1] = 0
    try:
        return joined.tobytes().decode().split("\0")[:-1]
    except UnicodeDecodeError:
        raise NotPlain from None


def _outline(tag: bytes) -> tuple[int, bytes]:
    """A tag's step in depth, and its name."""
    found = _TAG.match(tag)
    if found is None:
        raise NotPlain
    closes, name, is_empty = found.groups()
    if closes:
        return -1, name
    return (0 if is_empty or b"</" in tag else 1), name


def _rows(data: Bytes, starts: Ints, width: int) -> Bytes:
    """The `width` bytes from each start on, as the rows of a new matrix."""
    windows = np.ndarray(len(data) - width + 1, f"V{width}", data, strides=(1,))
    return windows[starts].view(np.uint8).reshape(-1, width)


def _blank_from(rows: Bytes, lengths: Ints) -> None:
    """Set each row to zero from its length on."""
    rows &= _masks(rows.shape[1]).take(lengths, axis=0)


@cache
def _masks(width: int) -> Bytes:
    """Row `n` keeps the first `n` of `width` bytes."""
    return np.tri(width + 1, width, -1, np.uint8) * np.uint8(255)


def _find_stamps(
    data: Bytes, starts: Ints, stops: Ints, before: bytes
) -> tuple[Ints, Stamps, Ints]:
    """The tokens that have a timestamp after `before`, those timestamps and their lengths.

    A timestamp is a whole value of spaces and the bytes `+` to `Z`, less `<`; so it has no markup.
    """
    tokens = np.flatnonzero(data.take(starts + 1) == before[1])
    openings = _rows(data, starts[tokens], len(before)).view(f"S{len(before)}")[:, 0]
    tokens = tokens[openings == before]
    firsts = starts[tokens] + len(before)
    rows = _rows(data, firsts, _STAMP_WIDTH)
    foreign = (rows - np.uint8(ord("+")) > ord("Z") - ord("+")) | (rows == ord("<"))
    foreign &= rows != ord(" ")
    lengths = foreign.argmax(axis=1)
    ending = ord('"') if before.endswith(b'"') else ord("<")
    whole = (
        (lengths > 0) & (data.take(firsts + lengths) == ending) & (firsts + lengths < stops[tokens])
    )
    _blank_from(rows, lengths)
    stamps = rows.view(f"S{_STAMP_WIDTH}")[whole, 0].astype(f"S{lengths.max(initial=1)}")
    return tokens[whole], stamps, lengths[whole]


def _number(text: bytes, data: Bytes, starts: Ints, stops: Ints) -> tuple[Ints, list[bytes]]:
    """Codes for these parts of the text, and the part for each code. A few may be listed twice."""
    lengths = stops - starts
    equal = np.arange(len(starts))
    for narrower, width in pairwise((0, *_WIDTHS)):
        parts = np.flatnonzero((lengths > narrower) & (lengths <= width))
        if len(parts):
            rows = _rows(data, starts.take(parts), width)
            _blank_from(rows, lengths.take(parts))
            equal[parts] = parts.take(twins(rows.view(f"S{width}")[:, 0]))
    own = np.flatnonzero(equal == np.arange(len(equal)))
    codes = np.empty(len(equal), np.int32)
    codes[own] = np.arange(len(own))
    bounds = zip(starts[own].tolist(), stops[own].tolist(), strict=True)
    return codes.take(equal), [text[start:stop] for start, stop in bounds]
