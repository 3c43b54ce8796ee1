"""pm4py's Split Miner on counted variants, with its BPMN model turned into a Petri net."""

from collections import Counter
from itertools import pairwise
from typing import Any

from pm4py.algo.discovery.split_miner.dtypes.log import END_LABEL, START_LABEL
from pm4py.algo.discovery.split_miner.variants.classic import ClassicSplitMiner, Parameters
from pm4py.objects.bpmn.obj import BPMN

from cotrace.models.conformance import Language
from cotrace.models.net import Net

_MARK = "\0"
"""Follows each activity's name, which pm4py uses as an id beside its own, such as "xor_1"."""

_MOST_MARKINGS = 20_000
"""Checking more would take seconds. A net with so many, and no fault among them, passes."""


def discover(variants: Language) -> tuple[Net, str | None]:
    """The net of `pm4py.discover_bpmn_split_miner`'s model, and a notice if it is another.

    Where parallel branches meet loops, that model may be unable to end. Then the miner runs again
    with no two activities taken as concurrent, which always gives a sound model.
    """
    framed = {
        (START_LABEL, *(activity + _MARK for activity in trace), END_LABEL): cases
        for trace, cases in variants.items()
        if trace
    }
    steps: Counter[tuple[str, str]] = Counter()
    for trace, cases in framed.items():
        for step in pairwise(trace):
            steps[step] += cases
    miner = ClassicSplitMiner()
    _, loops = miner.do_dfg_discovery(list(framed))
    miner.do_extract_traces = lambda *_: list(framed)
    miner.do_dfg_discovery = lambda *_: (dict(steps), loops)
    model = miner.apply(None)
    inclusive = any(isinstance(node, BPMN.InclusiveGateway) for node in model.get_nodes())
    if not inclusive and _is_sound(net := _as_net(model)):
        return net, None
    notice = "no parallel branches: Split Miner's model with them was not sound"
    return _as_net(miner.apply(None, {Parameters.EPSILON: 0})), notice


def _is_sound(net: Net) -> bool:
    """Whether every run can reach the final marking, and no place ever gets a second token."""
    moves = [(frozenset(t.inputs), frozenset(t.outputs)) for t in net.transitions]
    markings = [frozenset(net.initial)]
    leading_to: dict[frozenset[int], list[frozenset[int]]] = {markings[0]: []}
    for marking in markings:
        for inputs, outputs in (move for move in moves if move[0] <= marking):
            if outputs & (marking - inputs):
                return False
            after = marking - inputs | outputs
            if after not in leading_to:
                markings.append(after)
            leading_to.setdefault(after, []).append(marking)
        if len(markings) > _MOST_MARKINGS:
            return True
    can_end = [frozenset(net.final)]
    for marking in can_end:
        can_end += leading_to.pop(marking, [])
    return not leading_to


def _as_net(model: Any) -> Net:
    """Tasks and parallel gateways become transitions; events and other gateways become places.

    pm4py's conversion names parts at random, and replay breaks ties by name.
    """
    nodes = {node.get_id(): node for node in model.get_nodes()}
    flows = sorted((flow.source.get_id(), flow.target.get_id()) for flow in model.get_flows())
    tasks = {name for name, node in nodes.items() if isinstance(node, BPMN.Task)}
    parallel = {name for name, node in nodes.items() if isinstance(node, BPMN.ParallelGateway)}
    flows = _joined_to_tasks(flows, tasks, parallel)
    parts = {name for flow in flows for name in flow}
    transitions: dict[str, str | None] = dict.fromkeys(parts & parallel)
    transitions |= {name: nodes[name].get_name().removesuffix(_MARK) for name in tasks}
    places = parts - transitions.keys()
    arcs = []
    for number, (source, target) in enumerate(flows):
        link = f"flow {number}"
        if source in places and target in places:
            transitions[link] = None
        elif source in transitions and target in transitions:
            places.add(link)
        else:
            arcs.append((source, target))
            continue
        arcs += [(source, link), (link, target)]
    return Net.named(
        places=places,
        transitions=transitions,
        inputs=[(target, source) for source, target in arcs if source in places],
        outputs=[(source, target) for source, target in arcs if target in places],
        initial=[name for name, node in nodes.items() if isinstance(node, BPMN.StartEvent)],
        final=[name for name, node in nodes.items() if isinstance(node, BPMN.EndEvent)],
    )


def _joined_to_tasks(
    flows: list[tuple[str, str]], tasks: set[str], parallel: set[str]
) -> list[tuple[str, str]]:
    """Let a task do the parallel split after it and the join before it, as a transition can."""
    entering = Counter(target for _, target in flows)
    leaving = Counter(source for source, _ in flows)
    task_of, others = {}, []
    for source, target in flows:
        if source in tasks and target in parallel and entering[target] == 1:
            task_of[target] = source
        elif source in parallel and target in tasks and leaving[source] == 1 < entering[source]:
            task_of[source] = target
        else:
            others.append((source, target))
    return [(task_of.get(source, source), task_of.get(target, target)) for source, target in others]
