"""Petri nets as plain data, and the counts by which CoTraDiC measures their complexity."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, Self, TypeVar

Name = TypeVar("Name", str, int)


@dataclass(frozen=True)
class Transition:
    """A transition with the numbers of its places; a silent one has no label."""

    label: str | None
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class Complexity:
    """The counts of section 6.2.1 of Appice and Malerba.

    A control flow is a pair of transitions with a place between them. AND splits and joins are
    transitions with several outputs or inputs; XOR splits and joins are such places.
    """

    control_flows: float
    and_splits: float
    and_joins: float
    xor_splits: float
    xor_joins: float
    arcs: float
    places: float
    transitions: float


@dataclass(frozen=True, kw_only=True)
class Net:
    """A Petri net with the places `0 .. places - 1`. A marking lists a place once for each token.

    Replay breaks ties by the order of the places and transitions.
    """

    places: int
    transitions: tuple[Transition, ...]
    initial: tuple[int, ...]
    final: tuple[int, ...]

    @classmethod
    def named(
        cls,
        *,
        places: Iterable[Name],
        transitions: Mapping[Name, str | None],
        inputs: Iterable[tuple[Name, Name]],
        outputs: Iterable[tuple[Name, Name]],
        initial: Iterable[Name],
        final: Iterable[Name],
    ) -> Self:
        """A net from named parts, ordered by name; visible transitions lead, ordered by label.

        `transitions` gives each name's label; `inputs` and `outputs` are (transition, place).
        """
        number = {name: place for place, name in enumerate(sorted(places))}
        sides: dict[Name, tuple[list[int], list[int]]] = {name: ([], []) for name in transitions}
        for side, arcs in enumerate((inputs, outputs)):
            for name, place in sorted(set(arcs)):
                sides[name][side].append(number[place])
        order = sorted((label is None, label or "", name) for name, label in transitions.items())
        return cls(
            places=len(number),
            transitions=tuple(
                Transition(transitions[name], *map(tuple, sides[name])) for _, _, name in order
            ),
            initial=tuple(sorted(number[name] for name in initial)),
            final=tuple(sorted(number[name] for name in final)),
        )

    def to_pm4py(self) -> tuple[Any, Any, Any]:
        """The net, its initial marking and its final marking, as pm4py's miners give them."""
        from pm4py.objects.petri_net.obj import Marking, PetriNet
        from pm4py.objects.petri_net.utils.petri_utils import add_arc_from_to

        places = [PetriNet.Place(place_id(number)) for number in range(self.places)]
        net = PetriNet("net", places=set(places))
        for number, own in enumerate(self.transitions):
            transition = PetriNet.Transition(transition_id(number), own.label)
            net.transitions.add(transition)
            for place, weight in Counter(own.inputs).items():
                add_arc_from_to(places[place], transition, net, weight)
            for place, weight in Counter(own.outputs).items():
                add_arc_from_to(transition, places[place], net, weight)
        initial = Marking(places[place] for place in self.initial)
        final = Marking(places[place] for place in self.final)
        return net, initial, final

    def complexity(self) -> Complexity:
        """Count the net's parts."""
        consumers: list[list[int]] = [[] for _ in range(self.places)]
        producers: list[list[int]] = [[] for _ in range(self.places)]
        for number, transition in enumerate(self.transitions):
            for place in transition.inputs:
                consumers[place].append(number)
            for place in transition.outputs:
                producers[place].append(number)
        flows = {
            pair for sides in zip(producers, consumers, strict=True) for pair in product(*sides)
        }
        return Complexity(
            control_flows=len(flows),
            and_splits=sum(len(t.outputs) > 1 for t in self.transitions),
            and_joins=sum(len(t.inputs) > 1 for t in self.transitions),
            xor_splits=sum(len(side) > 1 for side in consumers),
            xor_joins=sum(len(side) > 1 for side in producers),
            arcs=sum(map(len, consumers + producers)),
            places=self.places,
            transitions=len(self.transitions),
        )


def place_id(number: int) -> str:
    """A place's name outside cotrace. Ids sort as numbers do, so pm4py breaks ties as we do."""
    return f"p{number:05}"


def transition_id(number: int) -> str:
    """A transition's name outside cotrace."""
    return f"t{number:05}"
