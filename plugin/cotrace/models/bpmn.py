"""A net as a BPMN 2.0 process with its diagram, for modelling tools to open."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from unicodedata import east_asian_width

from lxml import etree
from lxml.builder import ElementMaker

from cotrace._utils.drawing import INCH, Edge, Node, Placement, place, wrapped
from cotrace._utils.version import __version__
from cotrace.models.export import WRAP, arcs, haste, xml_text
from cotrace.models.net import Net, place_id, transition_id

_NAMESPACES = {
    "bpmn": "http://www.omg.org/spec/BPMN/20100524/MODEL",
    "bpmndi": "http://www.omg.org/spec/BPMN/20100524/DI",
    "dc": "http://www.omg.org/spec/DD/20100524/DC",
    "di": "http://www.omg.org/spec/DD/20100524/DI",
}
_BPMN, _BPMNDI, _DC, _DI = (
    ElementMaker(namespace=name, nsmap=_NAMESPACES) for name in _NAMESPACES.values()
)
_CHOICE, _PARALLEL = "exclusiveGateway", "parallelGateway"
_GATEWAYS = (_CHOICE, _PARALLEL)
_DIRECTIONS = {(False, True): "Diverging", (True, False): "Converging", (True, True): "Mixed"}


@dataclass
class _Process:
    """Each node's BPMN element by its id, the tasks' names, and the sequence flows."""

    kinds: dict[str, str]
    flows: list[tuple[str, str]]
    names: dict[str, str] = field(default_factory=dict)

    def sources(self, node: str) -> list[str]:
        return [source for source, target in self.flows if target == node]

    def targets(self, node: str) -> list[str]:
        return [target for source, target in self.flows if source == node]

    def size(self, node: str) -> tuple[float, float]:
        """A node's width and height; a task has room for its name in letters of 12 pixels."""
        if node not in self.names:
            return 32, 32
        lines = wrapped(self.names[node], WRAP)
        widths = (sum(12 if east_asian_width(c) in "WF" else 7 for c in line) for line in lines)
        return max(100, max(widths) + 24), 15 * len(lines) + 15


def bpmn(net: Net, name: str) -> bytes:
    """The process whose complete runs are those of the net, laid out to fit a page."""
    process = _process(net)
    flows = {f"f{number}": flow for number, flow in enumerate(process.flows)}
    model = _BPMN.process(id="process", name=xml_text(name), isExecutable="false")
    model.extend(_node(process, node, flows) for node in process.kinds)
    for flow, (source, target) in flows.items():
        model.append(_BPMN.sequenceFlow(id=flow, sourceRef=source, targetRef=target))
    plane = _BPMNDI.BPMNPlane(*_drawn(process, list(flows)), id="plane", bpmnElement="process")
    document = _BPMN.definitions(
        model,
        _BPMNDI.BPMNDiagram(plane, id="diagram"),
        id="definitions",
        targetNamespace="urn:cotrace:models",
        exporter="cotrace",
        exporterVersion=__version__,
    )
    return etree.tostring(document, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _process(net: Net) -> _Process:
    """A place is a choice, and a transition is a parallel join and split around its task."""
    kinds = {"start": "startEvent", "begin": _PARALLEL, "finish": _PARALLEL, "end": "endEvent"}
    kinds |= dict.fromkeys(map(place_id, range(net.places)), _CHOICE)
    flows = [("start", "begin"), *(("begin", place_id(place)) for place in net.initial)]
    flows += [*((place_id(place), "finish") for place in net.final), ("finish", "end")]
    process = _Process(kinds, flows)
    exits = {}
    for number, transition in enumerate(net.transitions):
        join = transition_id(number)
        kinds[join] = _PARALLEL
        if transition.label is not None:
            task, split = f"{join}_task", f"{join}_split"
            kinds |= {task: "task", split: _PARALLEL}
            flows += [(join, task), (task, split)]
            process.names[task], exits[join] = transition.label, split
    flows += [(exits.get(source, source), target) for source, target in arcs(net)]
    for node in list(kinds):
        if kinds[node] in _GATEWAYS:
            _remove_if_idle(process, node)
    return process


def _remove_if_idle(process: _Process, gateway: str) -> None:
    """Remove a gateway that neither splits nor joins, and link its neighbours."""
    sources, targets = process.sources(gateway), process.targets(gateway)
    blocks = process.kinds[gateway] == _CHOICE and not sources  # a place that never gets a token
    if len(sources) <= 1 and len(targets) <= 1 and gateway not in sources and not blocks:
        del process.kinds[gateway]
        process.flows = [flow for flow in process.flows if gateway not in flow]
        process.flows += zip(sources, targets, strict=False)


def _node(process: _Process, node: str, flows: dict[str, tuple[str, str]]) -> etree._Element:
    incoming = [_BPMN.incoming(flow) for flow, (_, target) in flows.items() if target == node]
    outgoing = [_BPMN.outgoing(flow) for flow, (source, _) in flows.items() if source == node]
    element = _BPMN(process.kinds[node], *incoming, *outgoing, id=node)
    if node in process.names:
        element.set("name", xml_text(process.names[node]))
    elif direction := _DIRECTIONS.get((len(incoming) > 1, len(outgoing) > 1)):
        element.set("gatewayDirection", direction)
    return element


def _drawn(process: _Process, flows: list[str]) -> Iterator[etree._Element]:
    placement = _placed(process)
    top = min(y for route in placement.routes for _, y in route.points) - INCH
    for node, kind in process.kinds.items():
        (x, y), (width, height) = placement.nodes[node], process.size(node)
        bounds = _rounded(x=x - width / 2, y=y - top - height / 2, width=width, height=height)
        marker = {"isMarkerVisible": "true"} if kind == _CHOICE else {}
        yield _BPMNDI.BPMNShape(_DC.Bounds(bounds), marker, id=f"{node}_di", bpmnElement=node)
    for flow, route in zip(flows, placement.routes, strict=True):
        corners = dict.fromkeys(route.points[::3])  # the others only control the curve
        points = (_DI.waypoint(_rounded(x=x, y=y - top)) for x, y in corners)
        yield _BPMNDI.BPMNEdge(*points, id=f"{flow}_di", bpmnElement=flow)


def _placed(process: _Process) -> Placement:
    nodes = []
    for node, kind in process.kinds.items():
        width, height = process.size(node)
        shape = "box" if kind == "task" else "diamond" if kind in _GATEWAYS else "circle"
        look = {"shape": shape, "width": width / INCH, "height": height / INCH, "fixedsize": "true"}
        nodes.append(Node(node, look))
    edges = []
    for source, target in process.flows:
        # The gateway that repeats a task stands beside it, which saves a row of the page.
        goes_back = set(process.sources(source)) & set(process.targets(target))
        repeats = source in process.names and goes_back
        edges.append(Edge(source, target, {"arrowhead": "none", "minlen": 0 if repeats else 1}))
    return place(nodes, edges, ranksep=0.3, nodesep=0.35, **{"splines": "polyline"} | haste(edges))


def _rounded(**numbers: float) -> dict[str, str]:
    return {name: str(round(number)) for name, number in numbers.items()}
