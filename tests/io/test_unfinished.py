import pickle
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import cotrace

START = datetime(2024, 1, 1)
FLOWS = ("open check approve pay", "open check reject", "open ask check approve pay")


def events(cases=300):
    """A case starts every eight hours, and its events are about two days apart."""
    rng = np.random.default_rng(0)
    rows = []
    for case in range(cases):
        time = START + timedelta(hours=8 * case)
        for activity in FLOWS[case % 3].split():
            rows.append((f"c{case:03}", activity, time))
            time += timedelta(days=rng.uniform(1, 3))
    return pl.DataFrame(rows, ["case", "activity", "timestamp"], orient="row")


def exported(frame, day=60):
    return frame.filter(pl.col("timestamp") < START + timedelta(days=day))


def stop_early(log):
    return np.array([log.traces.named(i)[-1] not in ("pay", "reject") for i in range(len(log))])


def test_the_cases_that_an_export_cuts_are_marked():
    log = cotrace.read(exported(events()))
    assert log.unfinished.sum() >= 0.8 * stop_early(log).sum() > 10
    assert not (log.unfinished & ~stop_early(log)).any()


def test_a_whole_log_and_one_without_times_have_none():
    assert not cotrace.read(events()).unfinished.any()
    assert not cotrace.read(exported(events()).drop("timestamp")).unfinished.any()


def test_a_case_that_was_given_up_long_ago_is_not_running():
    frame = exported(events()).filter((pl.col("case") != "c000") | (pl.col("activity") == "open"))
    assert not cotrace.read(frame).unfinished[0]


@pytest.mark.parametrize("typo", [datetime(2042, 1, 7), START + timedelta(days=90)])
def test_one_mistyped_date_does_not_move_the_end(typo):
    frame = exported(events())
    mistyped = frame.with_columns(frame["timestamp"].clone().scatter(3, typo))
    assert (cotrace.read(mistyped).unfinished == cotrace.read(frame).unfinished).all()


def test_a_sublog_keeps_the_whole_logs_marks_also_when_it_is_sent():
    log = cotrace.read(exported(events()))
    cases = np.flatnonzero(log.unfinished)
    sublog = log.take(cases).without(["check"])
    assert sublog.unfinished.all()
    assert sublog.end == log.end
    sent = pickle.loads(pickle.dumps(log.take(cases)))
    assert sent.parent is None
    assert sent.unfinished.all()


@pytest.mark.parametrize("learned_from", [120, 10**6])
def test_the_order_of_the_rows_changes_nothing(monkeypatch, learned_from):
    monkeypatch.setattr("cotrace.log.model.SAMPLE_CASES", learned_from)
    frame = exported(events())
    logs = [cotrace.read(rows) for rows in (frame, frame.sample(fraction=1, shuffle=True, seed=1))]
    marked = [set(np.array(log.case_ids)[log.unfinished]) for log in logs]
    assert marked[0] == marked[1] != set()
