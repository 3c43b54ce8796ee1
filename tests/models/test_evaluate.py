import csv
import json
import pickle
import random
import shutil
from pathlib import Path

import pytest

import cotrace
from cotrace.models.mining import Model, events_of
from cotrace.models.net import Net, Transition
from cotrace.models.options import ModelOptions
from cotrace.models.scores import Evaluation, Score
from tests.builders import xes_file

TRACES = ["abc"] * 6 + ["axy", "ayx", "axyx"]
LABELS = [2] * 6 + [1] * 3


@pytest.fixture
def log(tmp_path):
    return xes_file(tmp_path, TRACES)


@pytest.fixture
def assignments(tmp_path):
    rows = (f"c{case},{label}" for case, label in reversed(list(enumerate(LABELS))))
    (tmp_path / "split.csv").write_text("\n".join(["case,cluster", *rows]))
    return tmp_path / "split.csv"


def test_means_are_weighted_by_size(log):
    evaluation = cotrace.evaluate(log, LABELS)
    large, small = (cluster.to_dict() for cluster in evaluation.clusters)
    assert (large["label"], large["cases"], large["f_score"], large["arcs"]) == ("2", 6, 1, 6)
    assert small["f_score"] == evaluation.worst_f_score < 1
    assert evaluation.f_score == pytest.approx((6 + 3 * small["f_score"]) / 9)
    assert list(evaluation.to_frame().index) == [1, 2, "weighted mean", "whole log"]
    assert pickle.loads(pickle.dumps(evaluation)) == evaluation


def test_one_cluster_is_the_whole_log(log):
    evaluation = cotrace.evaluate(log, [1] * 9)
    assert evaluation.silhouette is None
    assert evaluation.f_score == pytest.approx(evaluation.whole.to_dict()["f_score"])


def test_a_result_keeps_its_silhouette_and_numbers(example):
    result = cotrace.cluster(example, k=3)
    evaluation = cotrace.evaluate(example, result)
    assert evaluation.silhouette == pytest.approx(result.silhouette, abs=1e-6)
    assert [cluster.label for cluster in evaluation.clusters] == ["1", "2", "3"]


def test_the_command_prints_json_and_saves_the_nets(run, log, assignments, tmp_path):
    status, out, err = run("evaluate", log, assignments, "--json", "-o", tmp_path / "nets")
    assert status == 0
    assert json.loads(out) == cotrace.evaluate(log, LABELS).to_dict()
    assert "pm4py" not in err.lower()
    stems = ("cluster-1", "cluster-2", "whole-log")
    expected = {f"{stem}.{kind}" for stem in stems for kind in ("pnml", "svg", "bpmn")}
    expected |= {"evaluation.json", "scores.csv"}
    assert {path.name for path in (tmp_path / "nets").iterdir()} == expected
    rows = list(csv.DictReader((tmp_path / "nets" / "scores.csv").read_text().splitlines()))
    assert [row["cluster"] for row in rows] == ["1", "2", "weighted mean", "whole log"]
    assert float(rows[2]["f_score"]) == json.loads(out)["f_score"]


def test_the_command_refuses_another_logs_split(run, example, assignments):
    status, out, err = run("evaluate", example, assignments)
    assert (status, out) == (2, "")
    assert "does not match orders.xes.gz" in err


@pytest.mark.slow
def test_a_cluster_past_the_time_limit_is_reported_and_the_rest_appears(tmp_path):
    rng = random.Random(0)
    tangle = [[f"a{rng.randrange(400)}" for _ in range(60)] for _ in range(100)]
    log = xes_file(tmp_path, ["abc"] * 200 + tangle)
    evaluation = cotrace.evaluate(log, [1] * 200 + [2] * 100, time_limit=1)
    assert [cluster.to_dict()["f_score"] for cluster in evaluation.clusters] == [1, None]
    assert evaluation.f_score is None
    assert evaluation.silhouette > 0
    assert "cluster 2 has no model: stopped at the time limit of 1 s" in str(evaluation)
    assert "use miner='split' and activities=25" in str(evaluation)


def test_an_activity_that_the_net_lacks_costs_no_fitness_but_its_cases_do_not_fit(tmp_path):
    log = xes_file(tmp_path, ["abc"] * 18 + ["xabc"] * 2)
    variants = {tuple("abc"): 18, tuple("xabc"): 2}
    net = cotrace.evaluate(log, [1] * 18 + [2] * 2).clusters[0].net
    evaluation = judged_by(net, variants)
    assert (evaluation.fitness, evaluation.fitting_share) == (1, 0.9)
    assert "96.8%      90.0%" in str(evaluation)


def test_a_net_that_cannot_start_has_no_f_score_and_a_note_says_why():
    net = Net(places=3, transitions=(Transition("a", (0, 1), (2,)),), initial=(0,), final=(2,))
    evaluation = judged_by(net, {("a",): 4})
    assert evaluation.fitness > 0
    assert (evaluation.precision, evaluation.f_score, evaluation.worst_f_score) == (None,) * 3
    assert "cluster 1 has no precision or F-score: its net cannot start" in str(evaluation)


def judged_by(net, variants):
    sizes = {
        "cases": sum(variants.values()),
        "events": events_of(variants),
        "variants": len(variants),
    }
    score = Score(label="1", **sizes, silhouette=None, model=Model.scored(net, variants))
    return Evaluation(clusters=(score,), whole=score, silhouette=None, options=ModelOptions())


def test_an_evaluation_that_0_1_0_saved_is_replaced_and_its_figures_stay(log, tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("saved-by-0.1.0"), tmp_path / "nets")
    old = json.loads((folder / "evaluation.json").read_text())
    cotrace.evaluate(log, LABELS).save(folder)
    new = json.loads((folder / "evaluation.json").read_text())
    assert new["format"] == old["format"] == 1
    assert new["files"].keys() > old["files"].keys()
    for before, after in zip(old["clusters"], new["clusters"], strict=True):
        assert {name: after[name] for name in before} == pytest.approx(before)


@pytest.mark.parametrize("source", ["result", "out", "out/assignments.csv"])
def test_a_result_keeps_the_users_names_and_its_own_numbers(log, tmp_path, source):
    result = cotrace.from_labels(log, LABELS).rename({1: "Odd ones", 2: "Plain"})
    result.save(tmp_path / "out", report=False)
    evaluation = cotrace.evaluate(log, result if source == "result" else tmp_path / source)
    assert [(each.name, each.cases) for each in evaluation.clusters] == [
        ("Odd ones", 3),
        ("Plain", 6),
    ]
    assert str(evaluation).splitlines()[1].split()[:4] == ["1", "Odd", "ones", "3"]


def activities_in(evaluation):
    return {each.label for each in evaluation.whole.net.transitions} - {None}


def test_starts_are_steps_of_their_own_until_they_are_folded(tmp_path, caplog):
    events = [(step, moment) for step in "ab" for moment in ("start", "complete")]
    rows = [f"{case},{step},{moment}" for case in "12" for step, moment in events]
    log = tmp_path / "log.csv"
    log.write_text("\n".join(["case,activity,lifecycle:transition", *rows]))
    assert activities_in(cotrace.evaluate(log, [1, 2], fold=True)) == {"a", "b"}
    assert "fold" not in caplog.text
    assert activities_in(cotrace.evaluate(log, [1, 2])) == set(map("+".join, events))
    assert "set fold= to make them one" in caplog.text


def test_what_a_run_ignored_is_mined_with_a_note_until_it_is_ignored_again(log, caplog):
    result = cotrace.cluster(log, k=2, ignore=["b"])
    without = cotrace.evaluate(log, result, ignore=["b"])
    assert activities_in(without) == set("acxy")
    assert without.silhouette == pytest.approx(result.silhouette, abs=1e-6)
    assert "the run ignored" not in caplog.text
    assert activities_in(cotrace.evaluate(log, result)) == set("abcxy")
    assert "the run ignored ('b'); give them to ignore=" in caplog.text
    with pytest.raises(cotrace.InputError, match="no activity 'z'"):
        cotrace.evaluate(log, result, ignore=["z"])
