from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import cotrace
from cotrace.explain.mix import mix_along
from cotrace.timeline.edges import Spans
from cotrace.timeline.history import History
from tests.timeline.stories import NEW, OLD, events, history
from tests.timeline.stories import drawn as traces_of

DAYS = np.arange(3660) // 10


def mix_over_time(log, labels, k=None):
    return mix_along(Spans.of(log), labels, k or labels.max() + 1, History())


def log_of(days, lasting=0):
    """A case on each of these days of 2024, which is closed so many days later."""
    starts = pl.Series(np.datetime64("2024-01-01", "us") + days.astype("timedelta64[D]"))
    ends = pl.Series(starts.to_numpy() + np.timedelta64(1, "D") * lasting)
    cases = pl.DataFrame({"case": np.arange(len(days))})
    steps = (("open", starts), ("close", ends))
    frame = pl.concat(cases.with_columns(activity=pl.lit(a), timestamp=t) for a, t in steps)
    return cotrace.read(frame.filter(pl.col("timestamp") < datetime(2024, 1, 1) + timedelta(366)))


def drawn(shares, seed=0):
    return (np.random.default_rng(seed).random(len(DAYS)) < shares).astype(int)


def test_the_cases_are_counted_by_the_month_of_their_start():
    mix = mix_over_time(log_of(DAYS), np.arange(len(DAYS)) % 2, k=3)
    assert mix.header == ["month", "cases", "cluster 1", "cluster 2", "cluster 3", "complete"]
    assert mix.rows()[1] == ["2024-02", 290, 0.5, 0.5, 0, True]
    assert len(mix.periods) == 12


def test_a_period_without_cases_is_kept():
    days = DAYS[(DAYS < 31) | (DAYS >= 60)]
    mix = mix_over_time(log_of(days), np.arange(len(days)) % 2)
    assert mix.rows()[1] == ["2024-02", 0, 0, 0, True]
    assert "in UTC" in mix.caption


def test_large_changes_are_marked_and_eras_are_told():
    traces = traces_of((OLD, 252), (NEW, 228))
    log, every = cotrace.read(events(traces)), np.arange(480)

    def mix(labels):
        return mix_along(Spans.of(log), labels, labels.max() + 1, history(log))

    eras = mix((every >= 252).astype(int))
    assert [(change.position, *span) for change, *span in eras.marks] == [(252, 10.5, 10.5)]
    assert "the start date alone tells the cluster of 100%" in eras.eras.sentence
    assert len(cotrace.read(events(traces), since=eras.eras.since)) == 228
    assert mix(every % 2).eras is None
    partly = mix(np.where((every < 252) & (every % 3 == 0), 2, every % 2)).eras
    assert partly.sentence.startswith("Cluster 3 is of an earlier era: 100% of its cases")


def test_the_end_of_the_log_is_pale():
    slow = drawn(0.4)
    log = log_of(DAYS, lasting=1 + 80 * slow)
    mix = mix_over_time(log, (log.traces.lengths == 1) * 2 + (log.durations.cases > 1e6))
    assert mix.shares[-1, 1] == 0
    assert mix.complete.tolist() == [True] * 9 + [False] * 3


@pytest.mark.parametrize(
    ("span", "unit", "second"), [(9, "day", "2024-01-02"), (70, "week", "2024-01-08")]
)
def test_the_unit_suits_the_span(span, unit, second):
    mix = mix_over_time(log_of(DAYS % span), drawn(0.5))
    assert (mix.unit, mix.periods[1]) == (unit, second)


def test_there_is_no_mix_without_two_periods():
    assert mix_over_time(log_of(DAYS * 0), drawn(0.5)) is None
    untimed = cotrace.read(pl.DataFrame({"case": [1, 2], "activity": "a"}))
    assert mix_over_time(untimed, np.arange(2)) is None
