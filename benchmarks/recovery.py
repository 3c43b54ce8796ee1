"""How well known groups are recovered, unaided and with examples, beside the simplest rivals.

    python recovery.py [parts | probabilities]

The score is the mean adjusted Rand index. The logs are those in the folder `groups` of
COTRACE_LOGS, and generated ones. `parts` leaves out one part of the default at a time, and
`probabilities` checks those that examples give.
"""

import logging
import os
import sys
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, pairwise_distances, silhouette_score
from threadpoolctl import threadpool_limits

import cotrace
from cotrace._utils.text import table
from cotrace.clustering.behaviour import rows, search, separation, starts

HELD_OUT = ["bpic11_treatment", "bpic15_years", "chess_games", "openstack_vms", "ostovar_structure"]
"""No constant was chosen on these. The last is simulated, and the others are real."""
HELD_OUT_SEEDS = range(1000, 1024)
"""The constants were chosen on generated logs with seeds under 200."""
EXAMPLES_A_GROUP = 5

WITHOUT = {
    "uniqueness": (rows.Rows, "uniqueness", property(lambda rows: rows.importance)),
    "the information": (separation, "INFORMATION", 0),
    "the two terms of the gain": (separation, "DEPENDENCE", 0),
    "the term for sizes": (separation, "SIZES", 0),
    "the overlap, with a fixed cost a cluster": (separation, "overlap", lambda c: 0.55 * len(c)),
    "merging": (search.Search, "_merged", lambda *_: []),
    "CoTraDiC's start": (starts, "cotrained", lambda rows, *_: np.zeros(len(rows), int)),
}


def held_out(logs):
    return [logs / "groups" / "more" / f"{name}.parquet" for name in HELD_OUT]


def prepared(events):
    """The log without its groups, and each case's group."""
    log = cotrace.read(events.drop(columns="group"))
    groups = events.groupby("case")["group"].first().rename(str)
    return log, groups[log.case_ids].astype(str)


def unaided(log, groups):
    """With the number of groups given, and with it chosen."""
    results = cotrace.cluster(log, k=groups.nunique()), cotrace.cluster(log)
    return [adjusted_rand_score(groups, result.labels) for result in results]


def by_k_means(log, groups):
    """The same, with k from 2 to 10 chosen by silhouette."""
    matrix, ks = features(log), range(2, 11)
    splits = {
        k: KMeans(k, n_init=10, random_state=0).fit_predict(matrix) for k in {*ks, groups.nunique()}
    }
    silhouette = partial(silhouette_score, pairwise_distances(matrix), metric="precomputed")
    chosen = max((splits[k] for k in ks), key=silhouette)
    return [adjusted_rand_score(groups, labels) for labels in (splits[groups.nunique()], chosen)]


def steered(log, groups):
    """With the examples that cotrace asks for, and with random ones. They are not scored."""

    def score(examples):
        if examples.nunique() < 2:
            return 0
        labels = cotrace.cluster(log, examples=examples).labels
        others = ~groups.index.isin(examples.index)
        return adjusted_rand_score(groups[others], labels[others])

    return [score(asked(log, groups)), mean(map(score, draws(groups)))]


def by_regression(log, groups):
    """A logistic regression on the same random examples."""
    matrix, scores = features(log), []
    for examples in draws(groups):
        known = groups.index.isin(examples.index)
        model = LogisticRegression(C=10, max_iter=500).fit(matrix[known], groups[known])
        scores.append(adjusted_rand_score(groups[~known], model.predict(matrix[~known])))
    return [mean(scores)]


def asked(log, groups):
    return groups[cotrace.examples(log, n=EXAMPLES_A_GROUP * groups.nunique())["case"]]


def draws(groups):
    shuffles = (groups.sample(frac=1, random_state=seed) for seed in range(3))
    return [shuffled.groupby(shuffled).head(EXAMPLES_A_GROUP) for shuffled in shuffles]


def features(log):
    """Which activities and steps each case has."""
    traces = map(log.traces.named, range(len(log)))
    cases = [dict.fromkeys([*t, *map(str, pairwise([None, *t, None]))], 1) for t in traces]
    return DictVectorizer(sparse=False, dtype=np.float32).fit_transform(cases)


def means(logs, method):
    return [mean(column) for column in zip(*(method(*log) for log in logs), strict=True)]


def print_parts(sets):
    lines = []
    for name, target in {"nothing": None, **WITHOUT}.items():
        with ExitStack() as stack:
            if target:
                stack.enter_context(patch.object(*target))
            lines.append([name, *(score for logs in sets for score in means(logs, unaided))])
    print(table(["without", "all public, given", "chosen", "generated, given", "chosen"], lines))


def print_probabilities(logs):
    frames = []
    for log, groups in logs:
        for examples in [asked(log, groups), *draws(groups)]:
            if examples.nunique() > 1:
                cases = cotrace.cluster(log, examples=examples).to_frame().set_index("case")
                frames.append(cases.assign(right=cases["name"] == groups).drop(examples.index))
    cases = pd.concat(frames)
    bins = pd.cut(cases["probability"], [0, 0.5, 0.7, 0.9, 1])
    print(cases.groupby(bins, observed=True)[["probability", "right"]].agg(["mean", "size"]))


def main():
    from process_trees import Recipe, made_log, unrelated_log

    folder = Path(os.environ["COTRACE_LOGS"])
    paths = sorted(folder.glob("groups/**/*.parquet"))
    public = {p.stem: prepared(pd.read_parquet(p)) for p in paths if p.stem != "teams_wabo"}
    generated = [prepared(made_log(Recipe.drawn(seed), seed)) for seed in HELD_OUT_SEEDS]
    if sys.argv[1:] == ["parts"]:
        return print_parts([list(public.values()), generated])
    if sys.argv[1:] == ["probabilities"]:
        return print_probabilities([*(public[name] for name in HELD_OUT), *generated])
    shares = [[1] * 15, [1] * 20, [1] * 30, [50, 47, 3], [40, 30, 27, 3], [25, 24, 24, 24, 3]]
    sets = {
        "held out, real": [public[name] for name in HELD_OUT[:-1]],
        "held out, simulated": [public[HELD_OUT[-1]]],
        "generated versions": generated,
        "generated, unrelated": [prepared(unrelated_log(s, 2000, 1000 + len(s))) for s in shares],
        "tuned on": [log for name, log in public.items() if name not in HELD_OUT],
    }
    methods = (unaided, by_k_means, steered, by_regression)
    header = ["logs", "", "given", "chosen", "k-means", "chosen", "asked", "random", "regression"]
    lines = [
        [name, len(logs), *(score for method in methods for score in means(logs, method))]
        for name, logs in sets.items()
    ]
    return print(table(header, lines))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    threadpool_limits(1)
    main()
