"""Selecting by models, and comparing methods."""

import csv
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

import cotrace
from cotrace import InputError
from cotrace.clustering import model_search
from cotrace.clustering.baselines import by_frequency
from cotrace.metrics.agreement import agreement
from cotrace.models.mining import Model
from cotrace.models.surrogate import Behaviour
from tests.builders import xes_file


@pytest.fixture(scope="module")
def log(example):
    return cotrace.read(example).take(np.arange(400))


def select(log, **options):
    return cotrace.cluster(log, **{"k": 3, "select": "models", "evaluations": 60, **options})


def test_selecting_gives_better_models_within_the_constraints(tmp_path):
    rng = random.Random(0)
    noisy = ["".join(rng.sample("abcdxy", 4)) for _ in range(100)]
    log = cotrace.read(xes_file(tmp_path, ["abcd", "axyd", "abxd"] * 100 + noisy))
    plain, chosen = cotrace.cluster(log, k=3, min_share=0.1), select(log, min_share=0.1)
    evaluation = cotrace.evaluate(log, chosen)
    assert evaluation.f_score > cotrace.evaluate(log, plain).f_score
    assert evaluation == chosen.models
    assert min(chosen.sizes) >= 40
    assert chosen.silhouette >= plain.silhouette / 2 - 1e-6


def test_full_coherence_gives_up_no_silhouette(log):
    assert select(log, coherence=1).silhouette >= cotrace.cluster(log, k=3).silhouette - 1e-6


@pytest.mark.parametrize("budget", [3, 40])
def test_the_budget_is_kept_and_a_seed_repeats(log, monkeypatch, budget):
    mined, mine = [], model_search.mine
    monkeypatch.setattr(model_search, "mine", lambda c, *rest: mined.extend(c) or mine(c, *rest))
    first = select(log, evaluations=budget)
    assert budget / 2 <= len(mined) <= budget
    assert list(select(log, evaluations=budget).labels) == list(first.labels)


def test_a_sampled_search_keeps_the_floor_on_the_whole_log(log):
    assert min(select(log, sample=100, min_share=0.15).sizes) >= 60


@pytest.mark.slow
def test_the_search_ends_when_there_is_nothing_left_to_try(tmp_path):
    path = xes_file(tmp_path, ["ab"] * 5 + ["ac"] * 4 + [""] * 3)
    assert list(select(path, evaluations=10_000).sizes) == [5, 4, 3]


def test_the_search_gives_up_on_a_miner_that_gives_no_models(log, monkeypatch, caplog):
    mined = []

    def overrun(clusters, *_):
        mined.extend(clusters)
        return [Model(problem="stopped")] * len(clusters)

    monkeypatch.setattr(model_search, "mine", overrun)
    assert (select(log).k, len(mined)) == (3, 3)
    assert "ended early" in caplog.text


def test_the_stand_in_is_the_precision_of_the_directly_follows_graph(tmp_path):
    behaviour = Behaviour(cotrace.read(xes_file(tmp_path, ["abc", "xbd"])).traces)
    assert behaviour.precision(np.array([3.0, 0.0])) == 1
    # Each case is offered 2 + 1 + 2 activities, and one of the last two escapes.
    assert behaviour.precision(np.array([3.0, 1.0])) == pytest.approx(4 / 5)


def test_the_frequency_split_fills_clusters_up_to_a_floor(tmp_path):
    log = cotrace.read(xes_file(tmp_path, "aaabbcde"))
    assert by_frequency(log, np.arange(8), 3).tolist() == [0, 0, 0, 1, 1, 2, 2, 2]
    assert by_frequency(log, np.arange(8), 3, min_size=3).tolist() == [0, 0, 0, 1, 1, 1, 2, 2]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_ari_and_nmi_equal_scikit_learns(pairs):
    labels, groups = np.array(pairs).T
    found = agreement(np.append(labels, 0), np.append(groups, -1))
    assert found["ari"] == pytest.approx(adjusted_rand_score(groups, labels))
    assert found["nmi"] == pytest.approx(normalized_mutual_info_score(groups, labels), abs=1e-9)


def test_compare_has_a_row_for_each_run(log):
    planted = log.case_attributes["planted"].values()
    runs = cotrace.compare(
        log, k=[2, 3], seeds=2, methods="paper", truth="planted", splits={"mine": planted}
    )
    counts = {"whole log": 1, "random": 4, "frequency": 4, "paper": 4, "mine": 1}
    assert runs.method.value_counts().to_dict() == counts
    assert runs[["ari", "nmi"]].iloc[-1].tolist() == pytest.approx([1, 1])
    row = runs.query("method == 'paper' and k == 3 and seed == 1").iloc[0]
    alone = cotrace.evaluate(log, cotrace.cluster(log, k=3, method="paper", seed=1))
    assert (row.f_score, row.silhouette) == pytest.approx((alone.f_score, alone.silhouette))


def test_compare_leaves_out_a_method_that_cannot_run(tmp_path, caplog):
    path = xes_file(tmp_path, ["ab", "ac", "ab", "acc"])
    runs = cotrace.compare(path, k=2, methods=["activity", "resource"], mining=False)
    assert list(runs.method) == ["whole log", "random", "frequency", "activity"]
    assert "left out resource" in caplog.text
    with pytest.raises(InputError, match="choose 3 or fewer"):
        cotrace.compare(path, k=9, mining=False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"truth": "plantd"}, "did you mean 'planted'"),
        ({"truth": "org:resource"}, "varies within cases"),
        ({"splits": {"pool": [1] * 400}}, "another name"),
        ({"splits": [1] * 400}, "a mapping from names"),
    ],
)
def test_compare_refuses(log, options, message):
    with pytest.raises(InputError, match=message):
        cotrace.compare(log, **options)


def test_the_compare_command_writes_every_run(run, example, tmp_path):
    words = (
        "compare",
        example,
        "-k",
        2,
        "--seeds",
        2,
        "--methods",
        "joint",
        "-o",
        tmp_path / "r.csv",
    )
    status, out, _ = run(*words)
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text().splitlines()))
    assert (status, out.count("joint"), len(rows)) == (0, 1, 7)
    assert 0 < float(rows[-1]["worst_f_score"]) <= float(rows[-1]["f_score"]) <= 1
    assert run(*words)[0] == 2


def by_turns(log, k, seed):
    return [(case + seed * (case > 9)) % k for case in range(len(log))]


def test_compare_takes_several_logs_and_functions_and_gives_the_spread(log):
    logs = {"first": log.take(np.arange(40)), "second": log.take(np.arange(40, 90))}
    halves = {"halves": lambda log, k: {case: case[-1] < "5" for case in log.case_ids}}
    options = {"k": 2, "seeds": 3, "methods": [by_turns, halves], "mining": False}
    runs = cotrace.compare(logs, **options, truth="planted")
    assert list(runs.log.unique()) == ["first", "second"]
    assert list(runs.method.unique()) == ["whole log", "random", "frequency", "by_turns", "halves"]
    table = cotrace.compare(logs, **options, truth="planted", summary=True)
    expected = runs.groupby(["log", "method"], sort=False).ari
    assert table.ari.tolist() == pytest.approx(expected.mean().tolist())
    assert table.ari_sd.tolist() == pytest.approx(expected.std().tolist(), nan_ok=True)
    assert table.ari_sd.max() > 0


def test_compare_names_the_log_or_the_function_at_fault(log, tmp_path):
    other = xes_file(tmp_path, ["ab", "ac"])
    with pytest.raises(InputError, match=f"{other.name}: .*planted"):
        cotrace.compare([log, other], truth="planted")
    with pytest.raises(InputError, match="of one log"):
        cotrace.compare([log, log], splits={"mine": [1] * 400})
    with pytest.raises(InputError, match=r"a function of \(log, k\)"):
        cotrace.compare(log, methods=lambda log: [])
    with pytest.raises(InputError, match="the split has 1 label"):
        cotrace.compare(log, k=2, methods=lambda log, k: [1], mining=False)


def test_the_compare_command_takes_several_logs_and_a_function_in_a_file(run, example, tmp_path):
    (tmp_path / "mine.py").write_text("def by_turns(log, k): return list(range(k)) * (600 // k)")
    words = ("compare", example, example, "-k", 2, "--seeds", 2, "--no-mining", "--methods")
    status, out, _ = run(*words, f"{tmp_path}/mine.py:by_turns")
    assert (status, out.count("by_turns")) == (0, 2)
    assert "± 0.000" in out
    assert "did you mean 'by_turns'" in run(*words, f"{tmp_path}/mine.py:by_turn")[2]
