import random

import numpy as np
import pandas as pd
import pytest

import cotrace
from cotrace.explain import verdict
from tests.explain.made import clustering_of, explained, log_of


def frame_of(traces):
    rows = [(f"c{case}", step) for case, trace in enumerate(traces) for step in trace]
    return pd.DataFrame(rows, columns=["case", "activity"])


def test_two_parallel_steps_are_said_to_be_all_that_differs():
    found = cotrace.cluster(frame_of(["ABCD", "ACBD"] * 50), k=2).explain()
    assert found.verdict.startswith(
        "The traces of the clusters differ only in the order of steps that may be parallel "
        "(such as B and C)."
    )
    assert "every cluster" not in found.verdict


def test_a_loop_is_said_to_be_all_that_differs():
    found = explained(["abcd"] * 40, ["abcbcd", "abcbcbcd"] * 20)
    assert "differ only in how often a loop is taken (as with b)" in found.verdict


def test_clusters_with_the_same_activities_are_named_among_others():
    assert explained(["abcd"] * 40, ["axd"] * 40, ["acbd"] * 40).verdict == (
        "The traces of clusters 1 and 3 differ only in the order of steps that may be parallel "
        "(such as b and c). Otherwise the clusters differ in their activities. "
        "Yet 2 activities, such as a, are each in most cases of every cluster, as in the branches "
        "of one process."
    )


def test_only_is_not_said_if_an_activity_differs_a_little_too():
    found = explained(["abcd"] * 36 + ["abcdx"] * 4, ["acbd"] * 40)
    assert "differ mainly in the order" in found.verdict


def test_separate_processes_come_back_and_an_arbitrary_cut_does_not():
    rng = random.Random(0)
    separate = [rng.sample(letters, 4) for letters in ("abcde", "vwxyz") for _ in range(100)]
    found = cotrace.cluster(frame_of(separate), k=2).explain()
    assert found.stability.tolist() == [1, 1]
    assert "again with an overlap of 100%, where" in found.verdict
    assert "No activity is in most cases of every cluster." in found.verdict
    noise = [rng.choices("abcdefghijkl", k=6) for _ in range(300)]
    assert cotrace.cluster(frame_of(noise), k=4).explain().stability.max() < 0.6


def test_the_overlap_is_with_the_closest_cluster_of_each_half(monkeypatch):
    labels = np.array([0, 0, 1, 1, 2, 2] * 2)
    again = iter([np.array([2, 2, 0, 0, 1, 1]), np.array([0, 0, 1, 1, 1, 1])])
    monkeypatch.setattr(verdict, "rerun", lambda clustering, rows: next(again))
    clustering = clustering_of(log_of(["a"] * 12), labels)
    halves = [np.arange(6), np.arange(6, 12)]
    assert verdict.stability(clustering, halves) == pytest.approx([1, 0.75, 0.75])


def test_a_split_that_was_given_or_corrected_is_not_clustered_again(example):
    corrected = cotrace.cluster(example, k=4).merge(3, 4)
    for result in (cotrace.from_labels(example, attribute="planted"), corrected):
        assert np.isnan(result.explain().stability).all()
        assert "afresh" not in result.explain().verdict
