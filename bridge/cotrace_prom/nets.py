"""Petri nets, between ProM's objects and cotrace's plain data."""

from dataclasses import dataclass
from typing import Any

from cotrace.models.net import Net
from cotrace_prom.jvm import prom_class


@dataclass(frozen=True)
class MarkedNet:
    """ProM's `Petrinet` with its two `Marking`s."""

    net: Any
    initial: Any
    final: Any


def from_prom(net: Any, initial: Any, final: Any = None) -> Net:
    """ProM's net as data. Without a final marking, it is the places that no arc leaves."""
    places, transitions = list(net.getPlaces()), list(net.getTransitions())
    name = {node: f"{number:09}" for number, node in enumerate(places + transitions)}
    if final is None:
        final = [place for place in places if net.getOutEdges(place).isEmpty()]
    return Net.named(
        places=[name[place] for place in places],
        transitions={name[t]: None if t.isInvisible() else str(t.getLabel()) for t in transitions},
        inputs=[(name[t], name[arc.getSource()]) for t in transitions for arc in net.getInEdges(t)],
        outputs=[(name[t], name[a.getTarget()]) for t in transitions for a in net.getOutEdges(t)],
        initial=[name[place] for place in initial],
        final=[name[place] for place in final],
    )


def to_prom(net: Net) -> MarkedNet:
    """A net as ProM's objects."""
    factory = prom_class("models.graphbased.directed.petrinet.impl.PetrinetFactory")
    built = factory.newPetrinet("cotrace")
    places = [built.addPlace(f"p{number}") for number in range(net.places)]
    for transition in net.transitions:
        node = built.addTransition("tau" if transition.label is None else transition.label)
        node.setInvisible(transition.label is None)
        for place in transition.inputs:
            built.addArc(places[place], node)
        for place in transition.outputs:
            built.addArc(node, places[place])
    marking = prom_class("models.semantics.petrinet.Marking")
    initial, final = ([places[place] for place in side] for side in (net.initial, net.final))
    return MarkedNet(built, marking(initial), marking(final))
