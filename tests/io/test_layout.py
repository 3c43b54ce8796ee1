import pickle
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cotrace
from cotrace.io import opening
from cotrace.io.assemble import assemble
from cotrace.io.options import ReadOptions
from cotrace.io.tabular import cases, fields, layout
from tests.io.samples import EXPECTED, HEADER, ROWS, events, text


@pytest.mark.parametrize(
    "header",
    [
        "case:concept:name,concept:name,time:timestamp,org:resource",
        "Case ID,Activity,Complete Timestamp,Resource",
        "_CASE_KEY,ACTIVITY_EN,EVENTTIME,USER_NAME",
        "case id,activity,completion time,originator",
        "case_id,activity,timestamp,resource_id",
        "CaseID , Activity Name ,End-Time, RESOURCE",
        "case,activity,Start Timestamp,resource",
    ],
)
def test_the_tools_names_are_recognised(read, header):
    assert events(read(text([[*header.split(","), "cost"], *ROWS]))) == EXPECTED


def test_unknown_names_get_the_columns_and_the_options(read, refusal):
    content = "Report\n" + text([["Order", "Step", "When", "Who", "cost"], *ROWS])
    message = refusal(content)
    assert "Choose with case_column= and activity_column=" in message
    assert "\n  'Step': " in message
    log = read(content, case_column="order", activity_column="Step", resource_column="Who")
    assert events(log) == EXPECTED
    assert "took the times from 'When'" in log.notices[-1]
    assert events(read(content, case_column="Order", activity="Step", resource="Who")) == EXPECTED
    assert "did you mean 'Order'" in refusal(content, case_column="Ordr", activity="Step")


def test_rival_columns_are_a_question(read, refusal):
    assert "any of 'Case ID', 'case_id' could be the case" in refusal(
        "Case ID,case_id,activity\n1,2,a"
    )
    dated = "case,activity,made,due\n1,b,2024-01-02,2024-02-02\n1,a,2024-01-01,2024-02-03\n"
    assert "any of 'made', 'due' could be the time" in refusal(dated)
    assert read(dated, time_column="made").traces.named(0) == ["a", "b"]
    assert read(dated, time_column="none").traces.named(0) == ["b", "a"]


def test_a_duration_or_a_repeated_name_is_not_taken_for_the_time(refusal):
    assert "'time', 'made' could be the time" in refusal(
        "case,activity,time,made\n1,a,50,2024-01-01"
    )
    assert "could be the time" in refusal("case,activity,timestamp,timestamp\n1,a,1,2")


def test_a_name_is_never_a_pattern(read):
    log = read("case,^a$,*\n1,x,y\n", activity_column="^a$")
    assert (log.activity.names, log.event_attributes["[*]"].names) == (["x"], ["y"])


def test_time_and_resource_are_optional(read):
    log = read("case,activity\n2,b\n1,c\n2,a\n")
    assert events(log) == {"2": [("b", None, None), ("a", None, None)], "1": [("c", None, None)]}
    assert log.notices == ()


def test_start_and_complete_columns_give_one_event_a_row(read):
    log = read(
        "case,activity,start time,end time\n"
        "1,c,13/01/2024 09:00,01/02/2024 10:00\n"
        "1,b,12/01/2024 09:00,01/02/2024 10:00\n"
        "1,d,02/02/2024 09:00,\n"
        "1,a,14/01/2024 09:00,01/02/2024 09:00\n"
    )
    assert log.traces.named(0) == ["a", "b", "c", "d"]
    assert log.times[-1] == np.datetime64("2024-02-02T09:00")
    assert log.event_attributes["start time"].values()[0] == "2024-01-14T09:00:00.000+00:00"
    assert log.notices == ("1 event without an end took the start",)


def test_a_lifecycle_column_joins_the_activity_and_a_sorting_column_breaks_ties(read):
    log = read(
        "case,activity,lifecycle,time,_SORTING\n1,a,complete,2024-01-01,10\n1,a,start,2024-01-01,9\n"
    )
    assert log.traces.named(0) == ["a+start", "a+complete"]


def test_a_date_column_and_a_time_column_are_joined(read):
    content = "case,activity,Date,Time\n1,b,14.01.2024,08:00\n1,a,13.01.2024,9:30:05\n"
    expected = [datetime(2024, 1, 13, 9, 30, 5), datetime(2024, 1, 14, 8)]
    assert read(content).times.tolist() == expected
    named = content.replace("Date,Time", "UDATE,UZEIT")
    assert read(named, time_column=["UDATE", "UZEIT"]).times.tolist() == expected


def test_marked_columns_with_one_value_a_case_are_case_attributes(read):
    log = read("case,activity,case:kind,(case) size,case:step\n1,a,,3,1\n2,a,y,,1\n1,b,x,3,2\n")
    assert {k: c.values() for k, c in log.case_attributes.items()} == {
        "concept:name": ["1", "2"],
        "kind": ["x", "y"],
        "size": ["3", ""],
    }
    assert list(log.event_attributes) == ["activity", "case:step"]


@given(
    st.lists(st.tuples(st.integers(0, 4), st.none() | st.integers(0, 3)), min_size=1, max_size=30)
)
@pytest.mark.slow
def test_rows_are_sorted_stably_and_an_untimed_row_follows_its_neighbour(rows):
    frame = pl.DataFrame(rows, {"case": pl.Int64, "time": pl.Int64}, orient="row")
    names = ["a" * (row + 1) for row in range(len(rows))]  # a number could be a footer's count
    log = cotrace.read(frame.with_columns(activity=pl.Series(names)))
    expected, latest = {str(case): [] for case, _ in rows}, {}
    numbered = list(enumerate(rows))
    if any("newest to oldest" in notice for notice in log.notices):
        numbered.reverse()
    for place, (number, (case, time)) in enumerate(numbered):
        latest[case] = latest.get(case, -1) if time is None else time
        expected[str(case)].append((latest[case], place, number))
    assert log.case_ids == list(expected)
    assert log.activity.values() == [
        names[n] for found in expected.values() for *_, n in sorted(found)
    ]


@pytest.mark.parametrize(("values", "run"), [(5, 1), (3000, 1), (30_000, 3), (10**6, 1)])
def test_coding_agrees_with_sorting(values, run):
    numbers = np.random.default_rng(0).integers(0, values, 6000).repeat(run)
    column = [
        None,
        *(
            None if number % 7 == 3 else f"é{number % 3}é{number:09}"[: 9 + number % 5]
            for number in numbers
        ),
    ]
    codes, names = fields.coded(pl.Series(column))
    assert names.to_list() == sorted(set(column) - {None})
    assert list(map([*names, None].__getitem__, codes)) == column


def test_one_layout_serves_other_parts_and_everything_pickles(tmp_path):
    def copied(value):
        return pickle.loads(pickle.dumps(value))

    options = ReadOptions()
    rows = [[c, a, f"{t[8:10]}/{t[5:7]}/{t[:4]}{t[10:]}", *rest] for c, a, t, *rest in ROWS]
    for name, part in {"all.csv": rows, "unclear.csv": rows[1:2]}.items():
        (tmp_path / name).write_text(text([HEADER, *part]), encoding="utf-8")
    settled = copied(layout.infer(opening.read_table(tmp_path / "all.csv", options), options))
    table = copied(opening.read_table(tmp_path / "unclear.csv", options))
    log = copied(assemble(copied(cases.contents(table, settled)), options))
    assert log.times.tolist() == [datetime(2024, 1, 3, 9, 10)]
    assert log.event_attributes["cost"].values() == ["7"]


def test_ids_that_a_spreadsheet_rounded_are_refused(read):
    with pytest.raises(cotrace.InputError, match=r"row 3 has the case id '4,50001E\+12'.*as text"):
        read("case;activity\n1e3;a\n4,50001E+12;a\n")
