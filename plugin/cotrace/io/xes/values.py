"""How XES spells dates, numbers, text and its header, and which spellings ProM's OpenXES reads."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np

from cotrace.values import times
from cotrace.values.numbers import is_gap
from cotrace.values.parsing import by_shape, parse
from cotrace.values.times import Dates, Format, Stamps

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
DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'

_TEXT_PREFIXES = ("concept:", "org:", "lifecycle:", "identity:")
ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
ESCAPES |= {space: f"&#{ord(space)};" for space in "\t\n\r"}
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
REPLACEMENT = "\ufffd"
_SPECIAL = re.compile('[\x00-\x1f&<>"\ufffe\uffff]')
_BOOLEANS = {"true": "true", "1": "true", "false": "false", "0": "false"}

_JAVA_SHAPES = {
    "int": r"[+-]?\d{1,18}",
    "float": r" *[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|NaN|Infinity) *",
    "boolean": r"(?i:true|false)",
    "date": r"\d{4}-\d\d-\d\dT\d\d:\d\d:[0-5]\d(?:\.\d{3}|\.\d{6})?(?:Z|[+-]\d\d:\d\d)?",
}
JAVA_SPELLINGS = {kind: re.compile(shape, re.A).fullmatch for kind, shape in _JAVA_SHAPES.items()}
"""For each type, a test for the values that OpenXES reads as they are meant.

On Java 8 it takes the fraction `.5` for 5 ms, and it takes the boolean `1` for false.
"""


def parse_dates(texts: Sequence[str]) -> Dates:
    """The dates of an attribute. One without an offset counts as UTC, and an empty one is NaT."""
    return times.read(times.stamps_of(texts), Format(), "an attribute", lambda _: "an event")


def mended_stamps(stamps: Stamps, format: Format) -> Stamps:
    """These dates, respelled where OpenXES would misread them. A gap becomes empty."""
    is_odd = np.zeros(len(stamps), bool)
    for shape, rows, _ in by_shape(stamps):
        is_odd[rows] = not JAVA_SPELLINGS["date"](shape)
    if not is_odd.any():
        return stamps
    dates = parse(stamps[is_odd], format)
    local = dates.times + dates.zones.astype("timedelta64[m]")
    texts = [
        "" if moment is None else format_date(moment) + ("" if naive else times.offset_text(zone))
        for moment, zone, naive in zip(
            local.tolist(), dates.zones.tolist(), dates.naive.tolist(), strict=True
        )
    ]
    mended = stamps.astype(f"S{max(stamps.itemsize, *map(len, texts))}")
    mended[is_odd] = np.where(dates.unread, stamps[is_odd], times.stamps_of(texts))
    return mended


def respelled_dates(texts: Sequence[str], format: Format) -> list[tuple[str, str | None]]:
    """What `respelled` gives for each of many dates, far more quickly."""
    mended = [
        stamp.decode(errors="replace")
        for stamp in mended_stamps(times.stamps_of(texts), format).tolist()
    ]
    return [
        ("date", new or None) if not new or JAVA_SPELLINGS["date"](new) else ("string", old)
        for old, new in zip(texts, mended, strict=True)
    ]


def format_date(moment: datetime) -> str:
    """A date with a fraction of three digits, or of six if it needs them."""
    return moment.isoformat(
        timespec="microseconds" if moment.microsecond % 1000 else "milliseconds"
    )


def respelled(kind: str, text: str) -> tuple[str, str | None]:
    """A value of the XES type `kind`, as a type and a text that OpenXES reads as they are meant.

    The text is None for a missing value. A value that is not of its type gets the type it has.
    """
    if kind not in JAVA_SPELLINGS or JAVA_SPELLINGS[kind](text):
        return kind, text
    bare = text.strip()
    if is_gap(bare):
        return kind, None
    with suppress(ValueError, KeyError):
        if kind == "boolean":
            return kind, _BOOLEANS[bare.lower()]
        if kind == "date":
            return respelled_dates([text], Format())[0]
        if kind == "int" and (whole := re.fullmatch(r"([+-]?\d+)(\.0*)?", bare)):
            number = int(whole[1])
            return (kind, str(number)) if -(2**63) <= number < 2**63 else ("string", bare)
        return "float", repr(float(bare)).replace("inf", "Infinity").replace("nan", "NaN")
    return "string", text


def common_type(kinds: set[str]) -> str:
    """The one XES type that holds the values of all these types."""
    if kinds == {"int", "float"}:
        return "float"
    kind = next(iter(kinds))
    return kind if len(kinds) == 1 and kind in JAVA_SPELLINGS else "string"


def is_text(key: str) -> bool:
    """Whether XES's extensions make an attribute text, even where its values look like numbers."""
    return key.removeprefix("case:").startswith(_TEXT_PREFIXES)


def header(extensions: Iterable[Mapping[str, str]]) -> Iterator[str]:
    """The lines that open a document."""
    yield DECLARATION.decode().rstrip()
    yield f'<log xes.version="1.0" xmlns="{NAMESPACE}">'
    for extension in extensions:
        yield f"\t<extension {' '.join(f'{k}={quoted(v)}' for k, v in extension.items())}/>"


def classifiers(declared: Mapping[str, tuple[str, ...]]) -> Iterator[str]:
    """The lines that declare classifiers."""
    for name, keys in declared.items():
        yield f"\t<classifier name={quoted(name)} keys={quoted(join_keys(keys))}/>"


def replaced(key: str) -> str:
    """The notice for an attribute with `FORBIDDEN` characters."""
    return f"{key!r} holds control characters that XML forbids; each became U+FFFD"


def quoted(text: str) -> str:
    """Text as the value of an XML attribute. Characters that XML forbids become U+FFFD."""
    if _SPECIAL.search(text):
        text = FORBIDDEN.sub(REPLACEMENT, text).translate(str.maketrans(ESCAPES))
    return f'"{text}"'


def join_keys(keys: Iterable[str]) -> str:
    """A classifier's keys as OpenXES reads them: apostrophes escaped, keys with spaces quoted."""
    escaped = (key.replace("'", r"\'") for key in keys)
    return " ".join(f"'{key}'" if " " in key or "\t" in key else key for key in escaped)


def split_keys(text: str, known: Iterable[str]) -> tuple[str, ...]:
    """A classifier's keys. Those `known` from the log are found even without quotes or escapes."""
    awkward = [key for key in known if (" " in key or "'" in key) and key in text]
    longest_first = map(re.escape, sorted(awkward, key=len, reverse=True))
    literal = "|".join(longest_first) or "(?!)"
    token = rf"'({literal})'(?!\S)|({literal})(?!\S)|'((?:\\'|[^'])*)'|(\S+)"
    return tuple("".join(groups).replace(r"\'", "'") for groups in re.findall(token, text))
