"""Petri nets as plain data, and the counts by which CoTraDiC measures their complexity."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Self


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
    """A net with the places `0 .. places - 1`. A marking lists a place once for each token.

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
        places: Iterable[str],
        transitions: Mapping[str, str | None],
        inputs: Iterable[tuple[str, str]],
        outputs: Iterable[tuple[str, str]],
        initial: Iterable[str],
        final: Iterable[str],
    ) -> Self:
        """A net from named parts, ordered by name; visible transitions lead, ordered by label.

        `transitions` gives each name's label; `inputs` and `outputs` are (transition, place).
        """
        number = {name: place for place, name in enumerate(sorted(places))}
        sides: dict[str, tuple[list[int], list[int]]] = {name: ([], []) for name in transitions}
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

    def complexity(self) -> Complexity:
        """Count the net's parts."""
        takers: list[list[int]] = [[] for _ in range(self.places)]
        givers: list[list[int]] = [[] for _ in range(self.places)]
        for number, transition in enumerate(self.transitions):
            for place in transition.inputs:
                takers[place].append(number)
            for place in transition.outputs:
                givers[place].append(number)
        flows = {pair for sides in zip(givers, takers, strict=True) for pair in product(*sides)}
        return Complexity(
            control_flows=len(flows),
            and_splits=sum(len(t.outputs) > 1 for t in self.transitions),
            and_joins=sum(len(t.inputs) > 1 for t in self.transitions),
            xor_splits=sum(len(side) > 1 for side in takers),
            xor_joins=sum(len(side) > 1 for side in givers),
            arcs=sum(map(len, takers + givers)),
            places=self.places,
            transitions=len(self.transitions),
        )
