"""Token-replay fitness and escaping-edges precision, from one walk over the prefix tree.

Which silent transitions to fire is a heuristic choice. The choices here are those of pm4py's
token replay, so that fitness and precision can be compared with published figures.

A marking is one integer with a field of bits for each place: firing is one addition, and a
marking can be a dictionary's key.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

from cotrace.log.sequences import Sequences
from cotrace.models.net import Net

Language = Mapping[tuple[str, ...], int]
"""A log's variants, each with its number of cases."""

RECENT_NETS = 32
"""How many nets keep their replayed steps. A search by models often mines the same net again within
a few rounds: with fewer it would replay those anew, and more would only take memory."""

Marking = int
Route = tuple[int, ...]
"""Silent transitions that lead from one place to another."""

_BITS = 32
"""The width of a place's field. Its top bit stays free for tests, so it holds 2³¹ − 1 tokens."""
_FULL = (1 << _BITS) - 1
_TOP = 1 << (_BITS - 1)

_LONGEST_ROUTE = 51
"""The most silent transitions in a route, as pm4py's MAX_REC_DEPTH of 50 allows."""

_DEPTH = 2
"""How deep a silent transition may be enabled by others; pm4py's MAX_REC_DEPTH_HIDTRANSENABL."""

_CLOSING_ROUNDS = 5
"""How often the routes to the final marking are tried; pm4py's MAX_IT_FINAL1 and MAX_IT_FINAL2."""


@dataclass(frozen=True, kw_only=True)
class Conformance:
    """How well a net and a log agree.

    `fitness` is ½(1 − missing/consumed) + ½(1 − remaining/produced), with the tokens summed over
    the log. `precision` is ETConformance (Muñoz-Gama and Carmona): of the activities that the net
    offers after each fitting prefix, the share that the log takes. `f_score` is their harmonic
    mean. A net that never offers an activity has neither.

    `event_share` is the share of the events whose activity is in the net. `fitting_share` is the
    share of the cases that fit whole: the net has each of their activities, and no token is missing
    or remains. If rare activities were taken out of the cases before mining, these two still count
    the whole cases, and `shortened_fitting_share` is the share that fit once shortened.
    """

    fitness: float
    event_share: float
    fitting_share: float
    shortened_fitting_share: float | None = None
    precision: float | None
    f_score: float | None


class _Prefix:
    """A prefix that `cases` cases have, of which `ending` go no further."""

    __slots__ = ("cases", "ending", "next")

    def __init__(self) -> None:
        self.cases = self.ending = 0
        self.next: dict[str, _Prefix] = {}


def language(traces: Sequences) -> Language:
    """The variants of these traces, in order of first appearance."""
    variants = traces.variants
    counts = enumerate(variants.counts.tolist())
    return {tuple(variants.sequences.named(index)): count for index, count in counts}


def replay(net: Net, variants: Language) -> Conformance:
    """Replay each distinct prefix once, and work out each distinct step once."""
    replayer, step, close, offered = _remembering(net)
    root = _prefix_tree(variants)
    consumed, produced, missing, remaining = 0, root.cases * len(net.initial), 0, 0
    allowed = escaping = fitting_cases = events = covered = 0
    labels = {transition.label for transition in net.transitions}
    # Each entry: a prefix, its marking, whether no token was missing, and no activity unknown.
    pending = [(root, replayer.initial, True, True)]
    while pending:
        prefix, marking, fits, in_net = pending.pop()
        # As in pm4py, an empty trace counts among those that go on from the start.
        going_on = prefix.cases if prefix is root else prefix.cases - prefix.ending
        if fits and going_on:
            activities = offered(marking)
            allowed += going_on * len(activities)
            escaping += going_on * len(activities.difference(prefix.next))
        for activity, longer in prefix.next.items():
            after, taken, given, lacking = step(marking, activity)
            consumed += longer.cases * taken
            produced += longer.cases * given
            missing += longer.cases * lacking
            events += longer.cases
            known = activity in labels
            if known:
                covered += longer.cases
            pending.append((longer, after, fits and not lacking, in_net and known))
        if prefix.ending:
            left, taken, given, lacking = close(marking)
            consumed += prefix.ending * taken
            produced += prefix.ending * given
            missing += prefix.ending * lacking
            remaining += prefix.ending * replayer.count(left)
            if fits and in_net and not lacking and not left:
                fitting_cases += prefix.ending
    fitness = 1 - (missing / consumed + remaining / produced) / 2 if consumed and produced else 0.0
    precision = f_score = None
    if allowed or not root.next:  # empty traces need nothing offered
        precision = 1 - escaping / allowed if allowed else 1.0
        f_score = 2 * fitness * precision / (fitness + precision) if fitness and precision else 0.0
    return Conformance(
        fitness=fitness,
        event_share=covered / events if events else 1.0,
        fitting_share=fitting_cases / root.cases if root.cases else 0.0,
        precision=precision,
        f_score=f_score,
    )


@lru_cache(maxsize=RECENT_NETS)
def _remembering(net: Net) -> tuple["TokenReplayer", Any, Any, Any]:
    """A net's replayer, and its `step`, `close` and `offered`, each of which keeps its answers."""
    replayer = TokenReplayer(net)
    return replayer, cache(replayer.step), cache(replayer.close), cache(replayer.offered)


def _prefix_tree(variants: Language) -> _Prefix:
    root = _Prefix()
    for trace, count in variants.items():
        prefix = root
        root.cases += count
        for activity in trace:
            if (longer := prefix.next.get(activity)) is None:
                longer = prefix.next[activity] = _Prefix()
            longer.cases += count
            prefix = longer
        prefix.ending += count
    return root


class Move(NamedTuple):
    """The marking after a step, and the tokens that the step counted."""

    marking: Marking
    consumed: int
    produced: int
    missing: int


class TokenReplayer:
    """The moves that replay makes on one net."""

    def __init__(self, net: Net) -> None:
        self.net = net
        self.initial = _tokens(net.initial)
        transitions = net.transitions
        self._by_label = {t.label: n for n, t in enumerate(transitions) if t.label is not None}
        self._change = [_tokens(t.outputs) - _tokens(t.inputs) for t in transitions]
        # Adding `lift` carries into the top bit of each input's field if it has enough tokens.
        self._tops = [_tokens(set(t.inputs)) * _TOP for t in transitions]
        self._lift = [
            top - _tokens(t.inputs) for top, t in zip(self._tops, transitions, strict=True)
        ]
        self._all_tops = _tokens(range(net.places)) * _TOP
        self._all_lift = self._all_tops - _tokens(range(net.places))
        self._final = _tokens(set(net.final)) * _TOP
        self._consumers: list[list[int]] = [[] for _ in range(net.places)]
        for number, transition in enumerate(transitions):
            for place in transition.inputs:
                self._consumers[place].append(number)
        self._without_inputs = [number for number, t in enumerate(transitions) if not t.inputs]
        self._paths: dict[int, dict[int, Route]] = {}
        self._routes: dict[tuple[int, int], list[Route]] = {}
        self._enabled: dict[Marking, list[int]] = {}

    def step(self, marking: Marking, activity: str) -> Move:
        """Fire the activity's transition, by force if need be. An unknown activity is skipped."""
        goal = self._by_label.get(activity)
        if goal is None:
            return Move(marking, 0, 0, 0)
        fired, missing = [goal], 0
        if not self._is_enabled(goal, marking):
            marking = self._enable(goal, marking, fired, set(), _DEPTH)
            lacking = self._lacking(goal, marking)
            marking, missing = marking + (lacking >> (_BITS - 1)), lacking.bit_count()
        return self._move(marking + self._change[goal], fired, missing)

    def close(self, marking: Marking) -> Move:
        """Head for the final marking by silent steps and consume it; the rest remains."""
        fired: list[int] = []
        marking = self._towards_final(marking, fired)
        if not self._is_final(marking) and len(set(self.net.final)) == 1:
            routes = self._between(self._marked(marking), self._final)
            for route in routes * _CLOSING_ROUNDS:
                for silent in route:
                    if not self._is_enabled(silent, marking):
                        break
                    marking += self._change[silent]
                    fired.append(silent)
        missing = 0
        for place in self.net.final:
            if marking >> (_BITS * place) & _FULL:
                marking -= 1 << (_BITS * place)
            else:
                missing += 1
        move = self._move(marking, fired, missing)
        return move._replace(consumed=move.consumed + len(self.net.final))

    def offered(self, marking: Marking) -> frozenset[str]:
        """The activities that can come next, at once or after silent steps.

        Each silent transition is followed from the latest marking that enabled it, which keeps
        the walk from visiting every interleaving of concurrent branches.
        """
        queue = list(self._enabled_in(marking))
        latest = dict.fromkeys(queue, marking)
        followed = set()
        transitions = self.net.transitions
        for number in queue:
            if transitions[number].label is not None:
                continue
            before = latest[number]
            if (number, before) not in followed:
                followed.add((number, before))
                after = before + self._change[number]
                for successor in self._enabled_in(after):
                    latest[successor] = after
                    queue.append(successor)
        return frozenset(label for n in latest if (label := transitions[n].label) is not None)

    @staticmethod
    def count(marking: Marking) -> int:
        """The number of tokens. As with digits and nines, the fields' sum is the remainder."""
        return marking % _FULL

    def _enable(
        self, goal: int, marking: Marking, fired: list[int], tried: set[int], depth: int
    ) -> Marking:
        """Fire silent transitions on the way to the goal's empty inputs, each at most once."""
        tried.add(goal)
        lacking = self._lacking(goal, marking)
        marking = self._walk(goal, marking, fired, tried)
        if self._is_enabled(goal, marking):
            return marking
        for route in self._between(self._marked(marking), lacking):
            for silent in route:
                if silent in tried:
                    continue
                if depth > 1 and not self._is_enabled(silent, marking):
                    marking = self._enable(silent, marking, fired, tried, depth - 1)
                if self._is_enabled(silent, marking):
                    marking += self._change[silent]
                    fired.append(silent)
                    tried.add(silent)
        return marking

    def _walk(self, goal: int, marking: Marking, fired: list[int], tried: set[int]) -> Marking:
        """Follow the routes, shortest first, until the goal is enabled or a route is stuck."""
        for route in self._between(self._marked(marking), self._lacking(goal, marking)):
            before = len(fired)
            for silent in route:
                if silent not in tried and self._is_enabled(silent, marking):
                    marking += self._change[silent]
                    fired.append(silent)
                    tried.add(silent)
                    if self._is_enabled(goal, marking):
                        return marking
            if len(fired) == before:
                break
        return marking

    def _towards_final(self, marking: Marking, fired: list[int]) -> Marking:
        for _ in range(_CLOSING_ROUNDS):
            for route in self._between(self._marked(marking), self._final):
                if self._is_final(marking):
                    return marking
                for silent in route:
                    if self._is_enabled(silent, marking):
                        marking += self._change[silent]
                        fired.append(silent)
        return marking

    def _between(self, sources: int, targets: int) -> list[Route]:
        """A shortest route from each source to each target, shortest first. Both are top bits."""
        if (routes := self._routes.get((sources, targets))) is None:
            ends = _places(targets)
            starts = map(self._paths_from, _places(sources))
            routes = sorted((paths[e] for paths in starts for e in ends if e in paths), key=len)
            self._routes[sources, targets] = routes
        return routes

    def _paths_from(self, start: int) -> dict[int, Route]:
        """A shortest route to each place that silent transitions reach, by breadth-first search."""
        if start in self._paths:
            return self._paths[start]
        paths = self._paths[start] = {}
        queue: list[tuple[int, Route]] = [(start, ())]
        for place, route in queue:
            if len(route) == _LONGEST_ROUTE:
                break
            for number in self._consumers[place]:
                transition = self.net.transitions[number]
                if transition.label is not None:
                    continue
                for reached in transition.outputs:
                    if reached not in paths:
                        paths[reached] = (*route, number)
                        queue.append((reached, paths[reached]))
        return paths

    def _enabled_in(self, marking: Marking) -> list[int]:
        if (enabled := self._enabled.get(marking)) is None:
            near = {n for place in _places(self._marked(marking)) for n in self._consumers[place]}
            enabled = sorted(
                n for n in near.union(self._without_inputs) if self._is_enabled(n, marking)
            )
            self._enabled[marking] = enabled
        return enabled

    def _is_enabled(self, number: int, marking: Marking) -> bool:
        tops = self._tops[number]
        return (marking + self._lift[number]) & tops == tops

    def _lacking(self, number: int, marking: Marking) -> int:
        """The top bits of the transition's inputs that have too few tokens."""
        return ~(marking + self._lift[number]) & self._tops[number]

    def _marked(self, marking: Marking) -> int:
        """The top bits of the places that have a token."""
        return (marking + self._all_lift) & self._all_tops

    def _is_final(self, marking: Marking) -> bool:
        return self._marked(marking) & self._final == self._final

    def _move(self, marking: Marking, fired: list[int], missing: int) -> Move:
        consumed = produced = 0
        for transition in map(self.net.transitions.__getitem__, fired):
            consumed += len(transition.inputs)
            produced += len(transition.outputs)
        return Move(marking, consumed, produced, missing)


def _tokens(places: Iterable[int]) -> Marking:
    return sum(1 << (_BITS * place) for place in places)


def _places(tops: int) -> list[int]:
    """The places whose top bit is set, in order."""
    found = []
    while tops:
        length = tops.bit_length()
        found.append(length // _BITS - 1)
        tops ^= 1 << (length - 1)
    return found[::-1]
