"""Reading MXML, by turning each process instance into an XES trace as ProM does."""

from collections.abc import Iterable, Iterator

from lxml import etree

from cotrace.log.assemble import Contents
from cotrace.log.model import Keys
from cotrace.log.xes import EXTENSIONS, NAMESPACE, collect
from cotrace.log.xml import Element, Readable, batches, local_name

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


def read(stream: Readable) -> Contents:
    """Read an MXML document. The instances of all its processes make up one log."""
    return collect(_as_xes(batches(stream, "WorkflowLog", "MXML", within="Process")))


def _as_xes(
    parts: Iterable[tuple[Element, list[Element]]],
) -> Iterator[tuple[Element, list[Element]]]:
    root = etree.fromstring(f'<log xes.version="1.0" xmlns="{NAMESPACE}"/>')
    header = [etree.Element("extension", extension) for extension in EXTENSIONS]
    header += [etree.Element("classifier", name=n, keys=k) for n, k in _CLASSIFIERS.items()]
    yield root, header
    own = etree.Element("log")
    for parent, children in parts:
        yield root, list(_traces(parent, children, own))
    yield root, _distinct(own)


def _traces(parent: Element, children: Iterable[Element], own: Element) -> Iterator[Element]:
    """The traces among children of the log, its source or a process; the rest goes to `own`."""
    _add_properties(own, parent, {"id": Keys.name, "program": "source"})
    for child in children:
        name = local_name(child)
        if name == "ProcessInstance":
            yield _trace(child, parent.get("id"))
        elif name == "Data":
            _add_data(own, child)
        else:
            yield from _traces(child, child, own)


def _trace(instance: Element, process: str | None) -> Element:
    trace = etree.Element("trace")
    _add_properties(trace, instance, {"id": Keys.case})
    if process is not None:
        etree.SubElement(trace, "string", key="mxml:process", value=process)
    for data in instance.iterchildren("{*}Data"):
        _add_data(trace, data)
    for entry in instance.iterchildren("{*}AuditTrailEntry"):
        _add_event(trace, entry)
    etree.indent(trace, "\t", level=1)
    return trace


def _add_event(trace: Element, entry: Element) -> None:
    event = etree.SubElement(trace, "event")
    for part in entry:
        name = local_name(part)
        if name == "Data":
            _add_data(event, part)
        elif value := part.get("unknowntype") or (part.text or "").strip():
            kind = "date" if name == "Timestamp" else "string"
            attribute = etree.SubElement(event, kind, key=_STANDARD.get(name, name), value=value)
            _add_properties(attribute, part, {"unknowntype": None})


def _add_data(owner: Element, data: Element) -> None:
    """Add free attributes. One with a standard key is renamed, as MXML has elements for those."""
    for item in data:
        key = item.get("name") or local_name(item)
        key = f"data:{key}" if key in _STANDARD.values() else key
        attribute = etree.SubElement(owner, "string", key=key, value=(item.text or "").strip())
        _add_properties(attribute, item, {"name": None})


def _add_properties(owner: Element, source: Element, keys: dict[str, str | None]) -> None:
    """Add the XML attributes of `source`, renamed by `keys` or left out where that gives None."""
    for name, value in source.items():
        if not name.startswith("{") and (key := keys.get(name, name)):
            etree.SubElement(owner, "string", key=key, value=value)


def _distinct(own: Element) -> list[Element]:
    """The log's attributes without repeats; where a key has several values they are numbered."""
    values: dict[str, dict[str, Element]] = {}
    for attribute in own:
        values.setdefault(attribute.get("key", ""), {})[attribute.get("value", "")] = attribute
    for key, attributes in values.items():
        for number, attribute in enumerate(list(attributes.values())[1:], 2):
            attribute.set("key", f"{key} ({number})")
    return [attribute for attributes in values.values() for attribute in attributes.values()]
