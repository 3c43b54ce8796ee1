"""`TraceClustering` and `Result.features` among scikit-learn's tools."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import cotrace
from cotrace import InputError, TraceClustering

KINDS = random.Random(0).choices(range(3), [5, 3, 2], k=240)
TRACES = [list(["sabcme", "smxyze", "spqrme"][kind]) for kind in KINDS]
TRACES = [trace + ["late"] * (case % 7 == 0) for case, trace in enumerate(TRACES)]


def test_it_finds_the_kinds_largest_first_and_leaves_its_input_alone():
    given = [list(trace) for trace in TRACES]
    model = TraceClustering().fit(given)
    assert (model.n_clusters_, model.labels_.tolist(), given) == (3, KINDS, TRACES)
    assert model.predict([list("smxyze"), [*"spqr", "unheard of"], []])[:2].tolist() == [1, 2]
    assert model.predict_proba(TRACES).argmax(axis=1).tolist() == KINDS
    assert model.score(TRACES) == pytest.approx(model.scores_[3], abs=1e-3)
    assert pickle.loads(pickle.dumps(model)).predict(TRACES).tolist() == KINDS


def test_it_gives_the_clusters_of_the_default(example):
    log = cotrace.read(example)
    labels = TraceClustering(n_clusters=4).fit_predict(log)
    assert (labels + 1).tolist() == cotrace.cluster(log, k=4).labels.tolist()


def test_it_works_with_clone_a_pipeline_and_a_grid_search():
    copy = clone(TraceClustering(n_clusters=3, min_share=0.1).fit(TRACES))
    assert copy.get_params() == {"n_clusters": 3, "min_share": 0.1, "random_state": 0}
    assert not hasattr(copy, "labels_")
    texts = [" ".join(trace) for trace in TRACES]
    steps = make_pipeline(FunctionTransformer(lambda all: [t.split() for t in all]), copy)
    assert steps.fit(texts).predict(texts).tolist() == KINDS
    search = GridSearchCV(TraceClustering(), {"n_clusters": np.arange(2, 6)}, cv=3).fit(TRACES)
    assert search.best_params_ == {"n_clusters": 3}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TraceClustering().fit(["abc", "abd"]), "lists of activities"),
        (lambda: TraceClustering().fit([]), "lists of activities"),
        (lambda: TraceClustering().fit(np.eye(4)), "lists of activities"),
        (lambda: TraceClustering().fit([["a"]] * 9), "there are 1"),
        (lambda: TraceClustering(n_clusters=1).fit(TRACES), "from 2 up"),
        (lambda: TraceClustering(min_share=2).fit(TRACES), "from 0 to 0.5"),
        (lambda: TraceClustering().predict(TRACES), "call fit first"),
        (lambda: TraceClustering().set_params(k=3), "n_clusters"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("view", ["activity", "transition"])
def test_features_feed_k_means_and_another_log_gets_the_same_columns(view, scaled):
    def table(traces):
        rows = [(f"c{case}", activity) for case, trace in enumerate(traces) for activity in trace]
        return pd.DataFrame(rows, columns=["case", "activity"])

    result = cotrace.cluster(table(TRACES), k=3)
    first = result.features(view, scaled=scaled)
    later = result.features(view, scaled=scaled, of=table([TRACES[1], [*TRACES[2], "new"]]))
    assert later.columns == first.columns
    assert (later.matrix != first.matrix[[1, 2]]).nnz == 0
    means = KMeans(3, n_init=3, random_state=0).fit(first.matrix)
    assert means.predict(later.matrix).tolist() == means.labels_[1:3].tolist()
