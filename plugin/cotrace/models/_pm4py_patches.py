"""Quicker twins of the helpers in which pm4py's miners spend most of their time.

The miners' decisions are unchanged. The twins are put in place only in cotrace's own worker
processes, never in the user's pm4py.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, groupby, pairwise
from types import SimpleNamespace
from typing import Any

import pm4py
from pm4py.algo.discovery.inductive.cuts.concurrency import ConcurrencyCut
from pm4py.algo.discovery.inductive.cuts.loop import LoopCut
from pm4py.algo.discovery.inductive.cuts.sequence import SequenceCut, SequenceCutUVCL
from pm4py.algo.discovery.inductive.cuts.xor import ExclusiveChoiceCut
from pm4py.algo.discovery.inductive.dtypes.im_ds import IMDataStructureUVCL
from pm4py.algo.discovery.inductive.fall_through.activity_concurrent import ActivityConcurrentUVCL
from pm4py.objects.conversion.heuristics_net.variants import to_petri_net
from pm4py.objects.dfg import util as graphs
from pm4py.objects.dfg.obj import DFG
from pm4py.objects.petri_net.utils.petri_utils import remove_transition
from pm4py.util.compression import util as logs

from cotrace.models.conformance import Language

Relation = dict[str, set[str]]
_CUTS = (ExclusiveChoiceCut, SequenceCut, ConcurrencyCut, LoopCut)

_RECENT_GRAPHS = 512
"""How many graphs keep their answer: those of about thirty models, as with `RECENT_NETS`."""


def install() -> None:
    """Make pm4py use the twins, for the rest of this process."""
    _replace(logs, "discover_dfg_uvcl", directly_follows)
    _replace(graphs, "get_vertices", activities_of)
    _replace(graphs, "get_transitive_relations", reachability)
    _replace(ExclusiveChoiceCut, "holds", staticmethod(choice_groups))
    _replace(LoopCut, "_compute_connected_components", staticmethod(loop_parts))
    _replace(SequenceCutUVCL, "project", staticmethod(sequence_sublogs))
    _replace(ActivityConcurrentUVCL, "_get_candidate", staticmethod(concurrent_activity))
    _replace(to_petri_net, "remove_rendundant_invisible_transitions", without_subsumed)


def _replace(owner: Any, name: str, twin: Any) -> None:
    """Replace an attribute that must exist: a twin that nobody calls would go unnoticed."""
    if not hasattr(owner, name):
        raise ImportError(
            f"pm4py {pm4py.__version__} has no {owner.__name__}.{name}, which cotrace replaces; "
            "install pm4py 2.7.23"
        )
    setattr(owner, name, twin)


def directly_follows(variants: Language) -> Any:
    """The directly-follows graph with its counts."""
    dfg = DFG()
    pairs = dfg.graph
    pairs.update(chain.from_iterable(map(pairwise, variants)))  # each variant's first case
    starts: Counter[str] = Counter()
    ends: Counter[str] = Counter()
    for trace, cases in variants.items():
        if cases > 1:
            for pair in pairwise(trace):
                pairs[pair] += cases - 1
        if trace:
            starts[trace[0]] += cases
            ends[trace[-1]] += cases
    dfg.start_activities.update(dict(sorted(starts.items())))
    dfg.end_activities.update(dict(sorted(ends.items())))
    return dfg


def reachability(dfg: Any) -> tuple[Relation, Relation]:
    """For each activity, the others that lead to it and the others that it leads to."""
    activities = activities_of(dfg)
    successors: Relation = {activity: set() for activity in activities}
    for tail, head in dfg.graph:
        successors[tail].add(head)
    after = _closure(successors)
    before = {head: {tail for tail in activities if head in after[tail]} for head in activities}
    return before, after


def activities_of(dfg: Any) -> set[str]:
    """The activities in a directly-follows graph."""
    return {*chain.from_iterable(dfg.graph), *dfg.start_activities, *dfg.end_activities}


def choice_groups(log: Any, parameters: Any = None) -> list[set[str]] | None:
    """The exclusive-choice cut: the graph's connected components, if it has several."""
    groups = _components(activities_of(log.dfg), log.dfg.graph)
    return sorted(groups, key=sorted) if len(groups) > 1 else None


def loop_parts(dfg: Any, starts: set[str], ends: set[str], parameters: Any = None) -> list[Any]:
    """The candidates for a loop's redo part: the components left without the starts and ends."""
    inner = activities_of(dfg) - starts - ends
    pairs = (pair for pair in dfg.graph if inner.issuperset(pair))
    return [SimpleNamespace(nodes=group) for group in _components(inner, pairs)]


def sequence_sublogs(log: Any, groups: list[set[str]], parameters: Any = None) -> list[Any]:
    """Cut each trace into one piece for each group, where that drops the fewest events."""
    rank = {activity: number for number, group in enumerate(groups) for activity in group}
    sublogs: list[Counter[tuple[str, ...]]] = [Counter() for _ in groups]
    for trace, cases in log.data_structure.items():
        ranks = [rank.get(activity, len(groups)) for activity in trace]
        start = 0
        for number, sublog in enumerate(sublogs):
            piece: tuple[str, ...] = ()
            if number in ranks:
                end = _end_of_piece(ranks, number, start)
                piece = tuple(filter(groups[number].__contains__, trace[start:end]))
                start = end
            sublog[piece] += cases
    return [IMDataStructureUVCL(sublog) for sublog in sublogs]


def _end_of_piece(ranks: list[int], group: int, start: int) -> int:
    """The first place where the group's events most outnumber those of later groups."""
    end, gain, best = start, 0, 0
    for place in range(start, len(ranks)):
        if ranks[place] > group:
            gain -= 1
        elif ranks[place] == group:
            gain += 1
            if gain > best:
                end, best = place + 1, gain
    return end


def concurrent_activity(log: Any, *_: Any, **__: Any) -> str | None:
    """The first activity without which the log has a cut.

    pm4py filters and divides the whole log for each activity. Whether there is a cut depends on
    the directly-follows graph alone, in which leaving an activity out joins its neighbours.
    """
    steps: list[str | None] = [None]  # None stands before and after each trace
    for trace in log.data_structure:
        steps += (*trace, None)
    runs = [step for step, _ in groupby(steps)]
    triples = zip(runs, runs[1:], runs[2:], strict=False)
    inner = (triple for triple in triples if triple[1] is not None)
    return _first_with_cut(frozenset(pairwise(steps)), frozenset(inner))


@lru_cache(maxsize=_RECENT_GRAPHS)
def _first_with_cut(pairs: frozenset[Any], triples: frozenset[Any]) -> str | None:
    joined = defaultdict(set)
    for before, activity, after in triples:
        joined[activity].add((before, after))
    for activity in sorted(joined):
        left = joined[activity].union(pair for pair in pairs if activity not in pair)
        rest = SimpleNamespace(dfg=_graph(left))
        if any(cut.holds(rest) is not None for cut in _CUTS):
            return activity
    return None


def _graph(pairs: set[tuple[Any, Any]]) -> Any:
    """A directly-follows graph without counts, from pairs in which None is the start or the end."""
    dfg = DFG()
    for before, after in pairs:
        if before is not None and after is not None:
            dfg.graph[before, after] = 1
        elif after is not None:
            dfg.start_activities[after] = 1
        elif before is not None:
            dfg.end_activities[before] = 1
    return dfg


def _components(activities: set[str], pairs: Iterable[tuple[str, str]]) -> list[set[str]]:
    """The connected components of a graph, whatever the directions of its edges."""
    group_of = {activity: {activity} for activity in activities}
    for first, second in pairs:
        if group_of[first] is not group_of[second]:
            merged = group_of[first] | group_of[second]
            group_of.update(dict.fromkeys(merged, merged))
    return list({id(group): group for group in group_of.values()}.values())


def without_subsumed(net: Any) -> Any:
    """Remove each silent transition that has another's inputs and only some of its outputs.

    pm4py's version can overlook one, depending on where its objects lie in memory.
    """
    alike = defaultdict(list)
    for silent in (transition for transition in net.transitions if not transition.label):
        inputs = frozenset(arc.source for arc in silent.in_arcs)
        alike[inputs].append((silent, {arc.target for arc in silent.out_arcs}))
    for group in alike.values():
        for silent, outputs in group:
            if any(outputs < others for _, others in group):
                remove_transition(net, silent)
    return net


def _closure(neighbours: Relation) -> Relation:
    closed: Relation = {}
    for start, first in neighbours.items():
        reached, pending = set(first), list(first)
        while pending:
            activity = pending.pop()
            if activity in closed:
                reached |= closed[activity]
            else:
                pending += neighbours[activity] - reached
                reached |= neighbours[activity]
        closed[start] = reached - {start}
    return closed
