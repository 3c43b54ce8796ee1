import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_array_equal

import cotrace
from cotrace.log.columns import Column
from cotrace.log.durations import Durations
from cotrace.log.lifecycle import Lifecycle
from cotrace.log.sequences import Sequences
from tests.builders import xes

INTERVALS = (
    "case,activity,start,end\n"
    "1,repair,2024-01-13 00:00,2024-01-16 00:00\n"
    "1,test,2024-01-15 23:00,2024-01-16 01:00\n"
    "1,close,2024-01-16 03:00,2024-01-16 04:00\n"
    "2,repair,2024-01-14 00:00,2024-01-14 01:00\n"
)


def hours(seconds):
    return seconds / 3600


def test_a_case_lasts_from_its_first_start_to_its_last_end_in_every_format(read, tmp_path):
    table = read(INTERVALS)
    table.write(tmp_path / "log.xes")
    for log in (table, cotrace.read(tmp_path / "log.xes"), cotrace.read(table.to_dataframe())):
        assert_array_equal(hours(log.durations.cases), [76, 1])
        assert_array_equal(hours(log.durations.waiting), [nan, 0, 2, nan])
        assert_array_equal(hours(log.durations.working), [72, 2, 1, 1])
        assert log.durations.tells_working
        assert_array_equal(hours(log.take(np.array([1])).durations.cases), [1])


def test_working_time_alone_can_tell_cases_apart(read):
    rows = [f"{n},repair,2024-01-{13 + n % 2 * 3} 00:00,2024-01-16 01:00" for n in range(8)]
    log = read("\n".join(["case,activity,start,end", *rows]))
    labels = cotrace.cluster(log, k=2, views=["performance"]).labels
    assert len(set(labels[::2])) == len(set(labels[1::2])) == 1
    assert labels[0] != labels[1]


def timed(*events):
    return [
        {
            "concept:name": name,
            "lifecycle:transition": transition,
            "time:timestamp": f"2024-01-13T{hour:0>2}:00:00Z",
        }
        for name, transition, hour in map(str.split, events)
    ]


def test_start_and_complete_events_give_working_time(read):
    first = timed("a START 1", "b complete 2", "a COMPLETE 4", "c start 9", "c complete 10")
    second = timed("c complete 1", "a start 3", "b complete 4")
    durations = read(xes([first, [], second]), "log.xes").durations
    assert_array_equal(hours(durations.cases), [9, nan, 3])
    assert_array_equal(hours(durations.waiting), [nan, 0, nan, 5, nan, nan, 2, 1])
    assert_array_equal(hours(durations.working), [nan, nan, 3, nan, 1, nan, nan, nan])


def test_instants_only_wait_and_a_clock_that_runs_back_tells_nothing(read):
    trace = timed("a complete 1", "b complete 5", "c complete 3")
    durations = read(xes([trace]), "log.xes").durations
    assert_array_equal(hours(durations.waiting), [nan, 4, nan])
    assert not durations.tells_working


@given(st.lists(st.tuples(st.sampled_from("ab"), st.booleans()), min_size=1, max_size=14))
def test_pairing_gives_the_working_time_of_a_stack(events):
    total, open_since = 0, {"a": [], "b": []}
    for second, (task, opens) in enumerate(events):
        if opens:
            open_since[task].append(second)
        elif open_since[task]:
            total += second - open_since[task].pop()
    tasks = Column.of(task for task, _ in events)
    durations = Durations(
        traces=Sequences(tasks.codes, np.array([0, len(events)]), tasks.names),
        times=np.arange(len(events)).astype("datetime64[s]").astype("datetime64[us]"),
        work=Lifecycle(
            owners=np.zeros(len(events), int),
            tasks=tasks,
            transitions=Column.of("start" if opens else "complete" for _, opens in events),
        ),
    )
    assert np.nansum(durations.working) == total
