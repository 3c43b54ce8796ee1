"""A net as PNML for ProM and pm4py, and as a picture."""

from collections import Counter
from collections.abc import Iterator, Sized

from lxml import etree
from lxml.builder import E

from cotrace._utils.drawing import Edge, Node, label, svg
from cotrace._utils.text import printable
from cotrace.models.net import Net, place_id, transition_id

_CORE_MODEL = "http://www.pnml.org/version-2009/grammar/pnmlcoremodel"
_NOT_XML = {code: printable(chr(code)) for code in range(32) if chr(code) not in "\t\n\r"}
_NOT_XML |= {0xFFFE: "\ufffd", 0xFFFF: "\ufffd"}

WRAP = 32
"""The letters in a line of an activity's name. Models run down the page in wide, flat boxes: from
left to right, 25 activities would be twenty times as wide as high."""
_MOST_ROUTED = 500
"""A good layout of more edges can take minutes. Up to here a net can be read by zooming in."""


def pnml(net: Net, name: str) -> bytes:
    """The net with both its markings, and with ProM's mark on the silent transitions."""
    page = E.page(id="page")
    tokens = Counter(net.initial)
    for place in range(net.places):
        marked = [E.initialMarking(E.text(str(tokens[place])))] if place in tokens else []
        page.append(E.place(_name(f"p{place}"), *marked, id=place_id(place)))
    for number, transition in enumerate(net.transitions):
        if transition.label is None:
            mark = E.toolspecific(tool="ProM", version="6.4", activity="$invisible$")
            page.append(E.transition(_name("tau"), mark, id=transition_id(number)))
        else:
            page.append(E.transition(_name(transition.label), id=transition_id(number)))
    for number, (source, target) in enumerate(arcs(net)):
        page.append(E.arc(id=f"a{number}", source=source, target=target))
    final = [E.place(E.text(str(n)), idref=place_id(p)) for p, n in Counter(net.final).items()]
    ending = E.finalmarkings(E.marking(*final))
    document = E.pnml(E.net(_name(name), page, ending, id="net", type=_CORE_MODEL))
    return etree.tostring(document, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def picture(net: Net) -> str:
    """The net as an `<svg>` element, from top to bottom. Silent transitions are black bars."""
    nodes = []
    for place in range(net.places):
        shape = "doublecircle" if place in net.final else "circle"
        token = "●" if place in net.initial else ""
        look = {"shape": shape, "label": token, "width": 0.22, "fixedsize": "true"}
        nodes.append(Node(place_id(place), look))
    for number, transition in enumerate(net.transitions):
        look = {"shape": "box", "style": "filled"}
        if transition.label is None:
            look |= {"fillcolor": "black", "width": 0.3, "height": 0.08, "fixedsize": "true"}
        else:
            look |= {
                "fillcolor": "#eef3fa",
                "label": label(transition.label, width=WRAP),
                "height": 0,
            }
        nodes.append(Node(transition_id(number), look | {"fontsize": 12}))
    edges = [Edge(*ends, {"arrowsize": 0.6, "color": "#555555"}) for ends in arcs(net)]
    return svg(nodes, edges, ranksep=0.17, nodesep=0.2, **haste(edges))


def haste(edges: Sized) -> dict[str, object]:
    """Graphviz's settings for a rough layout, if there are too many edges for a good one."""
    if len(edges) <= _MOST_ROUTED:
        return {}
    return {"splines": "line", "nslimit": 0.01, "nslimit1": 1, "mclimit": 0.01}


def arcs(net: Net) -> Iterator[tuple[str, str]]:
    """The ids at the two ends of each arc."""
    for number, transition in enumerate(net.transitions):
        yield from ((place_id(place), transition_id(number)) for place in transition.inputs)
        yield from ((transition_id(number), place_id(place)) for place in transition.outputs)


def xml_text(text: str) -> str:
    """The text with an escape for each character that XML cannot hold."""
    return text.translate(_NOT_XML)


def _name(text: str) -> etree._Element:
    return E.name(E.text(xml_text(text)))
