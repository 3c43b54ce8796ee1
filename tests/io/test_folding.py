import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import cotrace
from tests.builders import xes
from tests.io.test_durations import hours, timed


def traces(log):
    return [log.traces.named(case) for case in range(len(log))]


def lifecycle_log(read, *cases, **options):
    return read(xes([timed(*case.split(", ")) for case in cases]), "log.xes", **options)


@pytest.mark.parametrize(
    ("events", "steps"),
    [
        ("a START 1, b complete 2, a COMPLETE 3", ["b", "a"]),
        ("a schedule 1, a assign 2, a start 3, a complete 4", ["a"]),
        ("a complete 1, b SCHEDULE 2", ["a", "b+schedule"]),
        ("a start 1, b start 2", ["a", "b"]),
        ("a start 1, a suspend 2, a resume 3, a complete 4", ["a", "a+resume"]),
        ("a start 1, a ate_abort 2", ["a+ate_abort"]),
        ("a Wait 1, a Assigned 2, b complete 3", ["a+Wait", "a+Assigned", "b"]),
    ],
)
def test_a_case_folds_alike_alone_and_among_others(read, events, steps):
    assert traces(lifecycle_log(read, events).folded) == [steps]
    among = lifecycle_log(read, "a start 1, c Wait 2", events, "a complete 9")
    assert traces(among.folded)[1] == steps


def test_a_status_that_all_events_share_is_no_part_of_their_names(read):
    assert traces(lifecycle_log(read, "a Done 1, b Done 2").folded) == [["a", "b"]]


def test_grouping_leaves_the_same_cases_unfinished(read):
    events = [(n, step, n + 9 * at) for n in range(200) for at, step in enumerate("abc")]
    rows = [f"{n},{step},{1_700_000_000 + 3600 * at}" for n, step, at in events if at < 200]
    plain = read("\n".join(["case,activity,timestamp", *rows]))
    grouped = cotrace.read(plain, group="*=all")
    assert plain.unfinished.any()
    for log in (grouped, grouped.as_read, replace(grouped, parent=None).as_read):
        assert_array_equal(log.unfinished, plain.unfinished)


def test_a_log_is_itself_without_transitions_or_with_an_activity_of_the_users(read):
    plain = lifecycle_log(read, "a complete 1, b complete 2")
    assert plain.folded is plain
    own = lifecycle_log(read, "a start 1, a complete 2", activity=["concept:name"])
    assert own.folded is own
    folded = lifecycle_log(read, "a start 1, a complete 2").folded
    assert folded.folded is folded


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 4), st.integers(0, 3)), min_size=1))
def test_a_row_with_two_times_and_its_two_events_are_the_same(rows):
    import polars as pl

    def at(hour):
        return f"2024-01-13T{hour:02}:00:00Z"

    rows = sorted(rows, key=lambda row: row[1] + row[2])
    spans = [("1", name, at(start), at(start + length)) for name, start, length in rows]
    table = cotrace.read(pl.DataFrame(spans, ["case", "activity", "start", "end"], orient="row"))
    events = [
        ("1", span[1], transition, time, str(instance))
        for instance, span in enumerate(spans)
        for transition, time in zip(("start", "complete"), span[2:], strict=True)
    ]
    names = ["case", "activity", "lifecycle", "time", "concept:instance"]
    folded = cotrace.read(
        pl.DataFrame(events, names, orient="row").sort("time", maintain_order=True)
    ).folded
    assert traces(folded) == traces(table)
    assert_array_equal(folded.start_times, table.start_times)
    assert_array_equal(folded.times, table.times)
    spent = np.nansum(table.durations.waiting) + np.nansum(table.durations.busy)
    assert spent == table.durations.cases[0]


def test_time_in_which_any_activity_runs_is_not_waiting(read):
    case = "open complete 0, build start 1, check complete 2, call start 7, call complete 8"
    durations = lifecycle_log(
        read, f"{case}, build complete 10, close complete 12"
    ).folded.durations
    assert_array_equal(hours(durations.waiting), [np.nan, 1, 0, 0, 2])
    assert_array_equal(hours(durations.working), [np.nan, np.nan, 1, 9, np.nan])
    assert_array_equal(hours(durations.busy), [np.nan, np.nan, 0, 9, np.nan])


def test_patterns_leave_activities_out(read):
    log = lifecycle_log(read, "W_a start 1, [x] complete 2, W_a complete 3, b start 4")
    assert traces(log.seen(["W_*"])) == [["[x]", "b"]]
    assert traces(log.seen(["[x]", "?"])) == [["W_a"]]
    assert traces(log.without(["W_a+start"])) == [["[x]+complete", "W_a+complete", "b+start"]]


PERMITS = (
    "case,activity,time,fee\n"
    "1,apply,2024-01-13 01:00,1\n1,check a,2024-01-13 02:00,2\n1,check b,2024-01-13 04:00,3\n"
    "1,call,2024-01-13 05:00,4\n1,call,2024-01-13 06:00,5\n1,check a,2024-01-13 08:00,6\n"
    "2,check b,2024-01-13 01:00,7\n2,check a,2024-01-13 03:00,8\n"
)


def test_a_run_of_a_group_is_one_step_that_keeps_its_start(read, tmp_path):
    log = read(PERMITS, group={"check*": "review"})
    log.write(tmp_path / "grouped.xes")
    for each in (log, cotrace.read(tmp_path / "grouped.xes"), pickle.loads(pickle.dumps(log))):
        assert traces(each) == [["apply", "review", "call", "call", "review"], ["review"]]
        assert_array_equal(hours(each.durations.cases), [7, 2])
    assert traces(log.seen(["call"])) == [["apply", "review"], ["review"]]
    assert traces(log.take(np.array([1])).as_read) == [["check b", "check a"]]


def test_a_name_in_full_comes_before_patterns_and_groups_can_be_replaced(read):
    log = read(PERMITS, group=["c*=c", "check*=never", "check b=b"])
    assert traces(log)[0] == ["apply", "c", "b", "c"]
    assert traces(cotrace.read(log, resource="fee")) == traces(log)
    assert traces(cotrace.read(log, group="*=all")) == [["all"], ["all"]]


def test_a_results_groups_hold_for_its_split(read, tmp_path):
    result = cotrace.cluster(read(PERMITS, group={"check*": "review"}), k=2)
    result.save(tmp_path / "out", report=False)
    for split in (result, tmp_path / "out", tmp_path / "out" / "assignments.csv"):
        assert traces(cotrace.from_labels(read(PERMITS), split).log) == traces(result.log)


def test_a_start_cannot_be_grouped_apart_from_its_completion(read):
    case = "a start 1, a complete 2, b start 3, b complete 4"
    assert traces(lifecycle_log(read, case, group="a+complete=x")) == [["x", "b"]]
    with pytest.raises(cotrace.InputError, match=r"a\+start"):
        lifecycle_log(read, case, group="a+start=x")


def test_the_topic_file_groups_a_log_with_starts(read, tmp_path):
    case = "a start 1, a complete 2, b start 3, b complete 4, c complete 5"
    topics = tmp_path / "topics.toml"
    topics.write_text('format = 1\n[topics]\nwork = ["a+start", "a+complete", "b+complete", "z"]')
    log = lifecycle_log(read, case, group=topics)
    assert traces(log) == [["work", "c"]]
    assert hours(log.durations.working[0]) == 3


@pytest.mark.parametrize(
    ("group", "cause"),
    [("chek*=review", "chek"), ("check*", "PATTERN=NAME"), ({"review": ["check a"]}, "to a name")],
)
def test_a_wrong_group_is_refused(read, group, cause):
    with pytest.raises(cotrace.InputError, match=cause):
        read(PERMITS, group=group)


def test_a_summarized_log_keeps_the_durations_of_its_cases(read, tmp_path):
    topics = tmp_path / "topics.toml"
    topics.write_text(
        'format = 1\n[topics]\nreview = ["check a", "check b"]\nrest = ["apply", "call"]'
    )
    for name in ("short.csv", "short.xes"):
        cotrace.summarize(read(PERMITS), topic_file=topics).write(tmp_path / name)
        assert_array_equal(hours(cotrace.read(tmp_path / name).durations.cases), [7, 2])
