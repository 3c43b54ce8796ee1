"""Steering by examples gives the same on workers as on one machine."""

import polars as pl

import cotrace
from tests.dask.scattered import assert_alike, events, files


def test_questions_and_clusters_are_those_of_one_machine(client, small_samples, tmp_path):
    frame = events(3000)
    kinds = frame.group_by("case").agg(pl.col("activity").min()).sort("case").head(40)
    answers = {case: "early" if first < "step 3" else "late" for case, first in kinds.rows()}
    named = pl.col("case").replace_strict(answers, default=None).alias("verdict")
    folder = files(frame.with_columns(named), tmp_path)
    asked = [cotrace.examples(folder, n=8, examples=answers, dask=dask) for dask in (client, None)]
    assert asked[0].equals(asked[1])
    one = cotrace.cluster(folder, examples=answers)
    for examples in (answers, "verdict"):
        many = cotrace.cluster(folder, examples=examples, dask=client)
        assert_alike(many, one)
    found = dict(zip(many.case_ids, many.labels, strict=True))
    assert {case: many.names[found[case] - 1] for case in answers} == answers
