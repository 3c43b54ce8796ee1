"""Reading MXML, by turning each process instance into an XES trace as ProM does.

Each template of a tag is translated once, and the XES reader takes over from the translated tokens.
As for XES, a plainly written file is scanned directly: through lxml's tree it takes six to nine
times as long.
"""

import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, compress

import numpy as np
from lxml import etree

from cotrace._utils.arrays import offsets_of, runs
from cotrace._utils.errors import InputError
from cotrace._utils.parallel import thread_map
from cotrace.io import limits
from cotrace.io.options import ReadOptions
from cotrace.io.xes.document import xml_of
from cotrace.io.xes.reading import BEFORE_STAMP, SIMILAR_INSTANCES, Frame, Traces, contents
from cotrace.io.xes.tokens import BLANK, STAMP, NotPlain, PlainDocument, Templates, Tokens
from cotrace.io.xes.values import EXTENSIONS, NAMESPACE, mended_stamps, quoted, respelled
from cotrace.io.xes.xml import Element, Readable, batches, local_name
from cotrace.log.model import Contents, Keys
from cotrace.values.times import Format

_STANDARD = {
    "WorkflowModelElement": Keys.name,
    "EventType": Keys.lifecycle,
    "Originator": Keys.resources[0],
    "Timestamp": Keys.time,
}
_CLASSIFIERS = {
    "MXML Legacy Classifier": f"{Keys.name} {Keys.lifecycle}",
    "Event Name": Keys.name,
    "Resource": Keys.resources[0],
}
_XES_NAMES = {"ProcessInstance": "trace", "AuditTrailEntry": "event"}
_GROUPED_IDS = "GroupedIdentifiers"
_GROUPING = (SIMILAR_INSTANCES, _GROUPED_IDS)
_BYTES_AT_ONCE = 1 << 21
"""Bounds the text in memory while a grouped instance is repeated."""
_LINE_END = "\n\t\t"
_BEFORE_VALUES = {2: b'<ProcessInstance id="', 4: rb'<Attribute name="[^"]*">'}
"""What stands before ids and data, which are the values that seldom repeat."""

_Properties = Iterable[tuple[str, str]]
"""An element's XML attributes."""
_scan = partial(Tokens.scan, before_stamp=b"<Timestamp>", join_leaves=True)
_batches = partial(batches, root_tag="WorkflowLog", kind="MXML", within="Process")


def read(stream: Readable, options: ReadOptions) -> Contents:
    """Read an MXML document. The instances of all its processes make up one log."""
    own: dict[str, None] = {}
    try:
        tokens = _read_plain(stream, own)
    except (NotPlain, InputError):
        stream.seek(0)
        own.clear()
        tokens = Tokens.join(_sift(_batches(stream), own))
    frame = Frame()
    root = etree.fromstring(f'<log xes.version="1.0" xmlns="{NAMESPACE}"/>')
    list(frame.sift([(root, [*_declarations(), *_numbered(map(etree.fromstring, own))])]))
    tokens = Tokens(tokens.codes, tokens.tags, mended_stamps(tokens.stamps, Format()))
    return contents(frame, Traces.of(tokens, frame.opening, checked=True), options)


def _read_plain(stream: Readable, own: dict[str, None]) -> Tokens:
    """The traces of a plainly written document that has one process and no grouped instances."""
    document = PlainDocument(stream, b"ProcessInstance")
    root, _ = next(_batches(io.BytesIO(document.head + b"</Process></WorkflowLog>")))
    process = root[-1].get("id")
    opening = etree.tostring(etree.Element("instances", nsmap=root.nsmap))[:-2] + b">"
    tokens = Tokens.join(thread_map(_scan, document.chunks()))
    traces = _translated(tokens, opening, process, checked=False)
    if list(_sift(_batches(io.BytesIO(document.head + document.foot)), own)):
        raise NotPlain
    return traces


def _sift(parts: Iterable[tuple[Element, list[Element]]], own: dict[str, None]) -> Iterator[Tokens]:
    """Yield the traces among children of the log, its source or a process.

    The rest becomes attributes of the log, whose XML goes to `own`.
    """
    for parent, children in parts:
        own.update(dict.fromkeys(_properties(parent.items(), id=Keys.name, program="source")))
        instances = []
        for child in children:
            name = local_name(child)
            if name == "ProcessInstance":
                instances.append(child)
            elif name == "Data":
                own.update(dict.fromkeys("".join(_datum(item)) for item in child))
            else:
                yield from _sift([(child, list(child))], own)
        cases = chain.from_iterable(_cases(instance, parent) for instance in instances)
        for text in _in_chunks(cases):
            yield _translated(_scan(text), b"<instances>", parent.get("id"), checked=True)


def _in_chunks(texts: Iterable[bytes]) -> Iterator[bytes]:
    chunk = bytearray()
    for text in texts:
        chunk += text
        if len(chunk) > _BYTES_AT_ONCE:
            yield bytes(chunk)
            chunk.clear()
    if chunk:
        yield bytes(chunk)


def _cases(instance: Element, process: Element) -> Iterator[bytes]:
    """The XML of a process instance, once for each case that it stands for."""
    grouping = {}
    for item in instance.findall("{*}Data/*"):
        if item.get("name") in _GROUPING:
            grouping[item.attrib["name"]] = (item.text or "").strip()
            item.getparent().remove(item)  # type: ignore[union-attr]
    for element in instance.iter():
        element.tail = None
    text = xml_of(instance, process)
    if not grouping:
        yield text
        return
    for name in _case_ids(instance.get("id"), grouping, len(text)):
        instance.set("id", name)
        yield xml_of(instance, process)


def _case_ids(name: str | None, grouping: dict[str, str], size: int) -> Iterable[str]:
    """The ids of the cases in a grouped instance, each of which takes `size` bytes.

    They are those that ProM listed when it grouped them, or else `id`, `id #2`, `id #3` and so on.
    """
    written = grouping.get(SIMILAR_INSTANCES) or "1"
    if not re.fullmatch(r"0*[1-9]\d{0,17}(\.0*)?", written):
        raise InputError(
            f"the process instance {name!r} has {SIMILAR_INSTANCES} {written[:30]!r}; correct it "
            "to a whole number of 1 or more"
        )
    count = int(written.partition(".")[0])
    if count * size > limits.GROUPED:
        raise InputError(
            f"the process instance {name!r} stands for {count:,} cases, which is past the limit "
            f"of {limits.GROUPED // 10**6:,} MB of XML; lower its {SIMILAR_INSTANCES}"
        )
    listed = [each.strip() for each in grouping.get(_GROUPED_IDS, "").split(",")]
    if len(listed) == count and all(listed):
        return listed
    name = name or ""
    return chain([name], (f"{name} #{number}" for number in range(2, count + 1)))


def _translated(tokens: Tokens, root: bytes, process: str | None, *, checked: bool) -> Tokens:
    """The tokens of process instances as those of XES traces."""
    in_process = [] if process is None else _attribute("string", "mxml:process", process)
    templates = Templates.of(tokens.tags, _BEFORE_VALUES)
    translations, is_instance = [], []
    elements = templates.elements(root, checked=checked)
    for element, text, step in zip(
        elements, templates.texts, templates.steps.tolist(), strict=True
    ):
        name = local_name(element)
        if not checked and element.get("name") in _GROUPING:
            raise NotPlain
        if STAMP in text:
            tags = [f'{BEFORE_STAMP.decode()}{STAMP.decode()}"/>']
        else:
            tags = _as_xes(element, name, step, in_process)
        translations.append([tag + _LINE_END for tag in tags])
        is_instance.append(name == "ProcessInstance")
    outermost = templates.levels(tokens.codes, checked=checked) == 0
    if (np.array(is_instance).take(templates.of_tag).take(tokens.codes) != outermost).any():
        if not checked:
            raise NotPlain
        raise InputError("it has a process instance within another; export the log again")
    return _replaced(tokens, templates, translations)


def _replaced(tokens: Tokens, templates: Templates, translations: list[list[str]]) -> Tokens:
    """The tokens, each replaced by its template's translation with its own value put back."""
    lines = [line for translation in translations for line in translation]
    per_template = np.array(list(map(len, translations)))
    per_tag = per_template.take(templates.of_tag)
    codes = runs(offsets_of(per_template).take(templates.of_tag), per_tag).astype(np.int32)
    values = templates.values.repeat(per_tag)
    has_blank = np.array([BLANK in line for line in lines]).take(codes)
    blanks = np.flatnonzero(has_blank & np.not_equal(values, None))  # type: ignore[call-overload]
    filled = zip(codes[blanks].tolist(), values[blanks].tolist(), strict=True)
    codes[blanks] = len(lines) + np.arange(len(blanks))
    is_id = [line.startswith(f'<string key="{Keys.case}"') for line in lines]
    lines += [lines[c].replace(BLANK, value if is_id[c] else value.strip()) for c, value in filled]
    is_used = np.bincount(codes, minlength=len(lines)) > 0
    codes = (np.cumsum(is_used, dtype=np.int32) - 1).take(codes)
    places = runs(offsets_of(per_tag).take(tokens.codes), per_tag.take(tokens.codes))
    return Tokens(
        codes.take(places), list(map(str.encode, compress(lines, is_used.tolist()))), tokens.stamps
    )


def _as_xes(element: Element, name: str, step: int, in_process: list[str]) -> list[str]:
    """The XES tags for one of MXML, which opens (`step` 1), closes (-1) or is a whole element."""
    if name in _XES_NAMES:
        opening, closing = [f"<{_XES_NAMES[name]}>"], [f"</{_XES_NAMES[name]}>"]
        if name == "ProcessInstance":
            opening += [*_properties(element.items(), id=Keys.case), *in_process]
        return {1: opening, 0: opening + closing, -1: closing}[step]
    if step < 0 or name == "Data":
        return []
    if name == "Attribute" or "name" in element.attrib:
        return _datum(element)
    kind = "date" if name == "Timestamp" else "string"
    _, value = respelled(kind, element.get("unknowntype") or (element.text or "").strip())
    nested = _properties(element.items(), unknowntype=None)
    return _attribute(kind, _STANDARD.get(name, name), value, nested) if value else []


def _datum(item: Element) -> list[str]:
    """A free attribute. One with a standard key is renamed, as MXML has elements for those."""
    key = item.get("name") or local_name(item)
    if key in _STANDARD.values():
        key = f"data:{key}"
    nested = _properties(item.items(), name=None)
    return _attribute("string", key, (item.text or "").strip(), nested)


def _properties(properties: _Properties, **keys: str | None) -> list[str]:
    """XML attributes as XES ones, renamed by `keys` or left out where that gives None."""
    return [
        f"<string key={quoted(key)} value={quoted(value)}/>"
        for name, value in properties
        if not name.startswith("{") and (key := keys.get(name, name))
    ]


def _attribute(kind: str, key: str, value: str, nested: Iterable[str] = ()) -> list[str]:
    """The tags of an XES attribute."""
    opening = f"<{kind} key={quoted(key)} value={quoted(value)}"
    return [f"{opening}>", *nested, f"</{kind}>"] if nested else [f"{opening}/>"]


def _declarations() -> list[Element]:
    """The extensions, globals and classifiers that ProM gives a log from MXML."""
    extensions = [etree.Element("extension", extension) for extension in EXTENSIONS]
    defaults = etree.Element("global", scope="event")
    for key in (Keys.name, Keys.lifecycle, Keys.resources[0]):
        etree.SubElement(defaults, "string", key=key, value="")
    classifiers = [etree.Element("classifier", name=n, keys=k) for n, k in _CLASSIFIERS.items()]
    return [*extensions, defaults, *classifiers]


def _numbered(attributes: Iterable[Element]) -> list[Element]:
    """The log's attributes; where a key has several values they are numbered."""
    by_key: dict[str, list[Element]] = {}
    for attribute in attributes:
        by_key.setdefault(attribute.get("key", ""), []).append(attribute)
    for key, group in by_key.items():
        for number, attribute in enumerate(group[1:], 2):
            attribute.set("key", f"{key} ({number})")
    return [attribute for group in by_key.values() for attribute in group]
