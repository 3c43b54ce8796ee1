"""Split Miner, mining on the commonest activities, and BPMN."""

import math
import random
import shlex
from itertools import combinations

import pm4py
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from pm4py.objects.log.obj import Event, EventLog, Trace

import cotrace
from cotrace.models import _split_miner, mining
from cotrace.models.bpmn import bpmn
from cotrace.models.net import Net, Transition
from cotrace.models.options import ModelOptions
from tests.builders import xes_file

LANGUAGES = st.dictionaries(
    st.lists(st.sampled_from("abcde"), min_size=1, max_size=6).map(tuple),
    st.integers(1, 4),
    min_size=1,
    max_size=6,
)
PARALLEL = {tuple("abcd"): 10, tuple("acbd"): 10, tuple("aed"): 5, tuple("aeed"): 2}


def runs_of(net, longest=5):
    """The activities of each run of up to this length that ends in the final marking."""
    found, states = set(), [((), net.initial)]
    seen = set(states)
    for trace, marking in states:
        if marking == net.final:
            found.add(trace)
        for transition in net.transitions:
            if set(transition.inputs) <= set(marking):
                left = [place for place in marking if place not in transition.inputs]
                longer = (*trace, transition.label) if transition.label else trace
                state = longer, tuple(sorted([*left, *transition.outputs]))
                if len(longer) <= longest and state not in seen:
                    seen.add(state)
                    states.append(state)
    return found


def net_of(model):
    return mining._from_pm4py(*pm4py.convert_to_petri_net(model))


@settings(max_examples=25)
@given(LANGUAGES)
def test_split_miners_net_has_the_runs_of_pm4pys_model_or_a_notice(variants):
    net, notice = _split_miner.discover(variants)
    traces = [trace for trace, cases in variants.items() for _ in range(cases)]
    log = EventLog([Trace([Event({"concept:name": a}) for a in trace]) for trace in traces])
    theirs = pm4py.discover_bpmn_split_miner(log, epsilon=0 if notice else 0.1)
    assert runs_of(net) == runs_of(net_of(theirs))
    assert _split_miner._is_sound(net)


def test_split_miner_finds_parallel_branches_and_loops():
    net, notice = _split_miner.discover(PARALLEL)
    assert notice is None
    assert runs_of(net, longest=4) == set(PARALLEL)


def test_activities_may_have_the_names_of_split_miners_own_nodes():
    variants = {("__start__", "xor_1", "__end__"): 2, ("__start__", "xor_2", "__end__"): 2}
    assert runs_of(_split_miner.discover(variants)[0]) == set(variants)


def test_a_choice_into_a_parallel_join_is_not_sound():
    steps = Transition("a", (0,), (1,)), Transition("b", (0,), (2,)), Transition("c", (1, 2), (3,))
    assert not _split_miner._is_sound(Net(places=4, transitions=steps, initial=(0,), final=(3,)))


def test_the_shares_count_whole_cases_and_the_scores_shortened_ones(tmp_path):
    log = xes_file(tmp_path, ["abc"] * 6 + ["axbc"] * 2 + ["abyc", "z"])
    evaluation = cotrace.evaluate(log, [1] * 10, miner="split", activities=3)
    figures = evaluation.to_dict()
    assert [t.label for t in evaluation.whole.net.transitions] == ["a", "b", "c"]
    assert figures["precision"] == 1
    assert figures["event_share"] == pytest.approx(27 / 31)
    assert (figures["fitting_share"], figures["shortened_fitting_share"]) == (0.6, 0.9)
    assert "3 commonest activities" in str(evaluation)


def test_each_cluster_keeps_its_own_commonest_activities(tmp_path):
    log = xes_file(tmp_path, ["aab"] * 3 + ["byyyy"] * 2)
    evaluation = cotrace.evaluate(log, [1, 1, 1, 2, 2], activities=1)
    assert [cluster.net.transitions[0].label for cluster in evaluation.clusters] == ["a", "y"]
    assert evaluation.mean("event_share") == pytest.approx(14 / 19)


@pytest.mark.slow
def test_the_command_proposed_for_an_unreadable_net_gives_readable_ones(run, tmp_path):
    rng = random.Random(0)
    steps = [f"step {number}" for number in range(120)]
    log = xes_file(tmp_path, [[s for s in steps if rng.random() < 0.9] for _ in range(20)])
    (tmp_path / "my split.csv").write_text("cluster\n" + "1\n2\n" * 10)
    _, out, _ = run("evaluate", log, tmp_path / "my split.csv", "--time-limit", 20)
    _, *words = shlex.split(out.splitlines()[-1])
    assert words[3:] == ["--miner", "split", "--activities", "25", "--time-limit", "20.0"]
    status, out, _ = run(*words)
    assert (status, "For models that can be read" in out) == (0, False)


@settings(max_examples=15)
@given(LANGUAGES, st.booleans())
def test_bpmn_that_is_read_back_has_the_nets_runs(tmp_path_factory, variants, by_split):
    inductive = mining.discover(variants, ModelOptions())
    net = _split_miner.discover(variants)[0] if by_split else inductive
    path = tmp_path_factory.mktemp("model") / "model.bpmn"
    path.write_bytes(bpmn(net, "model"))
    assert runs_of(net_of(pm4py.read_bpmn(str(path))), 4) == runs_of(net, 4)


def test_bpmn_draws_every_element_apart_with_flows_from_source_to_target():
    name = '<b> & "\x01" ' + "long " * 30
    net, _ = _split_miner.discover({(*trace, name): cases for trace, cases in PARALLEL.items()})
    document = etree.fromstring(bpmn(net, name))
    process, diagram = document
    drawn = {element.get("bpmnElement"): element for element in diagram[0]}
    assert drawn.keys() == {element.get("id") for element in process}
    assert name.replace("\x01", "\\x01") in [element.get("name") for element in process]
    boxes = {
        key: [float(shape[0].get(side)) for side in ("x", "y", "width", "height")]
        for key, shape in drawn.items()
        if shape.tag.endswith("Shape")
    }
    for (x, y, w, h), (x2, y2, w2, h2) in combinations(boxes.values(), 2):
        assert x + w < x2 or x2 + w2 < x or y + h < y2 or y2 + h2 < y
    for flow in process.iterfind("{*}sequenceFlow"):
        for end, index in (("sourceRef", 0), ("targetRef", -1)):
            x, y, w, h = boxes[flow.get(end)]
            point = [float(drawn[flow.get("id")][index].get(axis)) for axis in "xy"]
            assert math.isclose(point[0], x + w / 2, abs_tol=w / 2 + 3)
            assert math.isclose(point[1], y + h / 2, abs_tol=h / 2 + 3)


@pytest.mark.parametrize("name", ["bpic15_1", "bpic11_hospital"])
def test_hard_logs_get_sound_models_that_fit_a_page(logs, name):
    log = cotrace.read(logs / f"{name}.xes.gz")
    evaluation = cotrace.evaluate(log, cotrace.cluster(log, k=4), miner="split", activities=25)
    assert not evaluation.remedy
    assert all(_split_miner._is_sound(cluster.net) for cluster in evaluation.clusters)


def test_a_missing_pm4py_is_named_with_the_remedy(example, monkeypatch):
    monkeypatch.setattr(mining, "find_spec", lambda name: None)
    with pytest.raises(cotrace.InputError, match="pip install"):
        cotrace.evaluate(example, [1, 2] * 300)
