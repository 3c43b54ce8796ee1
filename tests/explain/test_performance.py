import math
import random
import statistics
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest

import cotrace
from cotrace.explain.explanation import Explanation
from tests.explain.made import clustering_of, explained, log_of, timed


def test_the_time_of_each_step_is_that_of_a_plain_count():
    rng = random.Random(1)
    traces = [
        timed(rng.choices("abc", k=4), sorted(rng.sample(range(500 * n, 500 * n + 99), 4)))
        for n in range(90)
    ]
    found = Explanation(clustering_of(log_of(traces), [0, 1] * 45))
    for cluster, profile in enumerate(found.profiles):
        waits = defaultdict(list)
        for first, second in (pair for trace in traces[cluster::2] for pair in pairwise(trace)):
            waits[first["concept:name"], second["concept:name"]] += [second["hour"] - first["hour"]]
        largest = sorted(map(sum, waits.values()), reverse=True)
        assert [t.share for t in profile.time] == pytest.approx(
            np.divide(largest[:5], sum(largest))
        )
        for place in profile.time:
            own = waits[place.source, place.activity]
            assert (place.median, place.count) == (3600 * statistics.median(own), len(own))
        assert math.isnan(profile.working_share)


def test_waiting_is_apart_from_working(tmp_path):
    day = "2025-01-01"
    rows = [
        f"c{n},Repair,{day} 00:00,{day} 0{6 if n < 20 else 1}:00\n"
        f"c{n},Close,{day} 08:00,{day} 10:00"
        for n in range(30)
    ]
    (tmp_path / "log.csv").write_text("\n".join(["case,activity,start time,end time", *rows]))
    log = cotrace.read(tmp_path / "log.csv")
    found = Explanation(clustering_of(log, [int(int(case[1:]) >= 20) for case in log.case_ids]))
    assert found.clusters.working_share.tolist() == [0.8, 0.3]
    first = found.time.groupby("cluster").head(1)
    assert first[["kind", "activity", "share"]].to_numpy().tolist() == [
        ["working", "Repair", 0.6],
        ["waiting", "Close", 0.7],
    ]


def test_unfinished_cases_are_counted_and_left_out_of_the_times():
    whole = [timed("abc", [n, n + 1, n + 100]) for n in range(300)]
    cut = [timed("ab", [n, n + 1]) for n in range(300, 399)]
    other = [timed("xy", [n, n + 2]) for n in range(200)]
    found = Explanation(clustering_of(log_of(whole + cut + other), [0] * 399 + [1] * 200))
    first, second = found.profiles
    assert (first.unfinished, second.unfinished) == (99, 0)
    assert set(first.durations) == {100 * 3600}
    longest = first.time[0]
    assert (longest.activity, longest.share, longest.count) == ("c", 0.99, 300)
    assert "leave out 99 cases" in str(found.time_notes[0])


def test_work_in_parallel_counts_once(tmp_path):
    day = "2025-01-01"
    spans = {"Build": ("00", "08"), "Check": ("02", "04"), "Close": ("09", "10")}
    rows = [
        f"c{n},{name},{day} {start}:00,{day} {end}:00"
        for n in range(4)
        for name, (start, end) in spans.items()
    ]
    (tmp_path / "log.csv").write_text("\n".join(["case,activity,start time,end time", *rows]))
    found = Explanation(clustering_of(cotrace.read(tmp_path / "log.csv"), [0, 0, 1, 1]))
    assert found.profiles[0].working_share == pytest.approx(0.9)
    assert sum(place.share for place in found.profiles[0].time) == pytest.approx(1)


def test_the_time_of_activities_that_come_again_is_repeated_work():
    found = explained([timed("abcbc", [0, 1, 2, 8, 10])] * 5, [timed("abc", [0, 1, 2])] * 5)
    assert [profile.repeated_share for profile in found.profiles] == [0.8, 0]


def test_a_clean_up_that_holds_most_of_the_time_is_warned_of():
    usual = [timed("abc", [n, n + 1, n + 3]) for n in range(60)]
    swept = [timed("abc", [n, n + 1, 2400]) for n in range(20)]
    others = [timed("ax", [n, n + 2]) for n in range(2401, 2461)]
    [note] = map(str, explained(usual + swept, others).time_notes)
    assert note.startswith("20 cases have an event at the very same time, 2025-04-11 00:00:00 UTC")
    assert "end there are >99% of cluster 1's time" in note
    assert not explained(usual, others).time_notes


def test_a_comparison_says_which_step_is_slower():
    quick = [timed("abc", [n, n + 1, n + 20]) for n in range(40)]
    slow = [timed("abc", [n, n + 18, n + 37]) for n in range(40)]
    found = explained(quick, slow).compare(1, 2).times
    assert {str(shift.subject): (shift.before, shift.after) for shift in found} == {
        "the whole case": (20 * 3600, 37 * 3600),
        "the step a → b": (3600, 18 * 3600),
    }


def test_a_single_wait_that_holds_the_most_time_is_said_to_be_one():
    straggler = timed("axc", [0, 1, 5001])
    found = explained(
        [timed("abc", [0, 1, 2])] * 200 + [straggler], [timed("ad", [5002, 5004])] * 50
    )
    said = " ".join(repr(found).split())
    assert "waiting x → c (93% of its time: once, for 208 days)" in said
    assert "waiting a → d (100% of its time: 50 × 2 h on average)" in said
