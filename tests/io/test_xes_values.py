"""Times, types and spellings in the formats that store an order: XES, MXML and `EventLog`."""

import copy
import json
from datetime import datetime

import numpy as np
import pytest
from lxml import etree
from pm4py.objects.log.obj import Event, EventLog, Trace

import cotrace
from cotrace.io import limits, writing
from cotrace.io.xes.values import join_keys, parse_dates, respelled, split_keys
from tests.builders import xes


def document(*traces, header=""):
    """XES whose events are a name and then (type, key, value) for each further attribute."""

    def event(name, *attributes):
        cells = [("string", "concept:name", name), *attributes]
        return "".join(f'<{kind} key="{key}" value="{value}"/>' for kind, key, value in cells)

    body = "".join(
        f'<trace><string key="concept:name" value="c{number}"/>'
        + "".join(f"<event>{event(*each)}</event>" for each in trace)
        + "</trace>\n"
        for number, trace in enumerate(traces)
    )
    return f'<log xmlns="http://www.xes-standard.org/">{header}{body}</log>'


def at(hour, key="time:timestamp", kind="date", zone="Z"):
    return kind, key, f"2024-03-14T{hour:02}:00:00{zone}"


def hours(log):
    return [moment and moment.hour for moment in log.times.tolist()]


def written(path, key):
    found = etree.parse(path).iterfind(f".//*[@key='{key}']")
    return [(etree.QName(each).localname, each.get("value")) for each in found]


@pytest.mark.parametrize("kind", ["date", "string"])
def test_the_only_changing_date_is_the_time(read, kind):
    trace = [("a", at(9, "done", kind), at(1, "due")), ("b", at(11, "done", kind), at(1, "due"))]
    log = read(document(trace), "log.xes")
    assert (log.roles.time, hours(log)) == ("done", [9, 11])
    assert log.notices == ("took the attribute 'done' as the time",)


def test_several_dates_are_a_question_and_any_can_be_named(read, refusal):
    text = document([("a", at(8, "x"), at(9, "y")), ("b", at(10, "x"), at(12, "y"))])
    assert "any of 'x', 'y'" in refusal(text, "log.xes")
    log = read(text, "log.xes", time_column="y", start_column="x")
    assert (hours(log), log.durations.cases.tolist()) == ([9, 12], [4 * 3600])
    assert read(text, "log.xes", time_column="none").roles.time is None
    assert "no event attribute 'z'" in refusal(text, "log.xes", time_column="z")


def test_a_date_that_never_changes_in_a_case_is_named(read):
    log = read(document([("a", at(1, "due")), ("b", at(1, "due"))]), "log.xes")
    assert log.roles.time is None
    assert "the dates in 'due'" in log.notices[0]


def test_a_displaced_timestamp_stays_in_a_conversion(read):
    log = read(document([("a", at(9), at(11, "done"))]), "log.xes", time_column="done")
    row = log.to_dataframe().iloc[0]
    assert (row["time:timestamp"].hour, row["time:timestamp (2)"].hour) == (11, 9)


def test_times_without_an_offset_are_counted_beside_others(read):
    log = read(document([("a", at(1, zone="")), ("b", at(11, zone="+09:00"))]), "log.xes")
    assert log.notices == ("took 1 time without an offset as UTC; the others have one",)
    assert read(document([("a", at(1, zone=""))]), "log.xes").notices == ()


UNSORTED = (
    [("c", at(11)), ("a", at(9)), ("b", at(9))],
    [("a", at(1)), ("b", at(2))],
    [("c", at(5)), ("d",), ("a", at(3)), ("b", at(3)), ("e", at(6))],
)


def test_sorting_turns_a_log_round_that_runs_from_newest_to_oldest(read):
    newest_first = document([("c", at(11)), ("b", at(9)), ("a", at(9))])
    assert read(newest_first, "log.xes", sort_by_time=True).traces.named(0) == ["a", "b", "c"]


def test_unsorted_traces_keep_their_order_and_are_counted(read):
    log = read(document(*UNSORTED), "log.xes")
    assert log.traces.named(0) == ["c", "a", "b"]
    assert "kept the stored order of 2 traces" in log.notices[0]
    assert "sort_by_time" in log.notices[0]


@pytest.mark.parametrize("as_event_log", [False, True])
def test_sorting_by_time_reaches_the_sublogs(read, tmp_path, as_event_log):
    log = read(document(*UNSORTED), "log.xes", sort_by_time=not as_event_log)
    if as_event_log:
        log = cotrace.read(log.to_pm4py(), sort_by_time=True)
    writing.write(log, tmp_path / "sorted.xes")
    for each in (log, cotrace.read(tmp_path / "sorted.xes")):
        assert ["".join(each.traces.named(case)) for case in range(3)] == ["abc", "ab", "abcde"]
        assert hours(each) == [9, 9, 11, 1, 2, 3, 3, 5, None, 6]


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2024-1-1T9:05:00+1:00", "2024-01-01T08:05"),
        ("2016-12-31T23:59:60Z", "2017-01-01T00:00"),
        ("2024-1-2T3:4:5.25-0330", "2024-01-02T06:34:05.25"),
        ("2024-01-02T03:04:05.123456789+01", "2024-01-02T02:04:05.123456"),
        ("2024-02-29T24:00:00", "2024-03-01T00:00"),
        (" 2024/01/02 03:04 ", "2024-01-02T03:04"),
    ],
)
def test_loosely_written_dates(read, text, utc):
    log = read(document([("a", ("date", "time:timestamp", text))]), "log.xes")
    assert log.times[0] == np.datetime64(utc)


@pytest.mark.parametrize(
    "text", ["2024-02-30T00:00:00.000+01:00", "2024-01-01T24:01:00", "2024-1-1T13:05 AM"]
)
def test_impossible_dates_are_refused(refusal, text):
    message = refusal(document([("a", ("date", "time:timestamp", text))]), "log.xes")
    assert f"trace 1 has {text!r} in the attribute 'time:timestamp'" in message


def test_offsets_are_kept():
    dates = parse_dates(["2024-1-1T9:05:00-3:30", "2024-01-01T00:00:00+02:00", ""])
    assert dates.zones.tolist() == [-210, 120, 0]


@pytest.mark.parametrize("blank", [[], [("string", "lifecycle:transition", "")]])
def test_spellings_of_a_transition_make_no_new_activity(read, blank):
    def step(transition):
        return "a", ("string", "lifecycle:transition", transition)

    one = read(document([step("complete"), step("COMPLETE "), ("a", *blank)]), "log.xes")
    assert one.traces.named(0) == ["a"] * 3
    two = read(document([step("START"), step("Complete"), step("Start"), ("a", *blank)]), "log.xes")
    assert two.traces.named(0) == ["a+Start", "a+Complete"] * 2


def test_spellings_of_a_transition_in_a_table(read):
    log = read("case,activity,lifecycle\n1,a,complete\n2,a,COMPLETE\n3,a,\n")
    assert log.activity.names == ["a"]


def test_numbers_that_java_rejects_get_a_notice_and_convert_mends_them(read, tmp_path):
    values = [("float", "nan"), ("float", "-INF"), ("int", "3.0"), ("int", "2.5"), ("int", "many")]
    header = '<global scope="event"><float key="x" value="inf"/></global>'
    trace = [("a", (kind, "x", text)) for kind, text in [*values, ("int", "")]]
    log = read(document(trace, header=header), "log.xes")
    assert "ProM will refuse this log and its XES sublogs alike" in log.notices[0]
    log.write(tmp_path / "out.xes")
    assert written(tmp_path / "out.xes", "x") == [
        ("float", "Infinity"),
        ("float", "NaN"),
        ("float", "-Infinity"),
        ("int", "3"),
        ("float", "2.5"),
        ("string", "many"),
    ]
    assert cotrace.read(tmp_path / "out.xes").notices == ()


def test_values_that_java_reads_stay_as_they_are():
    for kind, text in [("float", "1.0E-100"), ("float", "NaN"), ("int", "9223372036854775807")]:
        assert respelled(kind, text) == (kind, text)


def test_declared_types_survive_in_a_dataframe(read):
    rows = [
        ("INF", "1", "007", "5", "2024-1-1T9:05:00+1:00"),
        ("1.0E-100", "false", "+8", "6", "2024-01-02T00:00:00.5Z"),
    ]
    kinds = ("float", "boolean", "int", "string", "date")
    trace = [("a", at(1), *zip(kinds, kinds, row, strict=True)) for row in rows]
    frame = read(document(trace), "log.xes").to_dataframe()
    assert [frame[kind].tolist() for kind in kinds[:4]] == [
        [np.inf, 1e-100],
        [True, False],
        [7, 8],
        ["5", "6"],
    ]
    assert frame["date"].dt.hour.tolist() == [8, 0]


def test_fractions_are_written_with_three_or_six_digits(read, tmp_path):
    fractions = {".5": ".500", ".1234": ".123400", ".123456789": ".123456"}
    stamps = [f"2024-01-01T10:00:00{fraction}+00:00" for fraction in fractions]
    table = "".join(f"1,a,2024-01-01,{stamp}\n" for stamp in stamps)
    sources = {
        "log.csv": "case,activity,timestamp,due\n" + table,
        "log.xes": document([("a", at(1), ("date", "due", stamp)) for stamp in stamps]),
    }
    for name, text in sources.items():
        time = "timestamp" if name == "log.csv" else None
        read(text, name, time_column=time).write(path := tmp_path / f"{name}.xes")
        assert [value[19:-6] for _, value in written(path, "due")] == list(fractions.values())


def test_classifier_keys_are_escaped_and_declared_global(read, tmp_path):
    keys = ("owner's step", "it's")
    assert join_keys(keys) == r"'owner\'s step' it\'s"
    assert split_keys("'owner's step' it's", keys) == keys
    log = read("case,activity,owner's step,it's\n1,a,b,c\n", activity=keys)
    log.write(tmp_path / "out.xes")
    assert cotrace.read(tmp_path / "out.xes", classifier="Activity").activity.names == ["b+c"]
    declared = etree.parse(tmp_path / "out.xes").find("{*}global[@scope='event']")
    assert tuple(each.get("key") for each in declared) == keys
    assert log.to_pm4py().classifiers["Activity"] == list(keys)


def grouped(*instances):
    entry = "<AuditTrailEntry><WorkflowModelElement>a</WorkflowModelElement></AuditTrailEntry>"
    parts = [
        f'<ProcessInstance id="g{number}"><Data>'
        + "".join(f'<Attribute name="{key}">{value}</Attribute>' for key, value in data.items())
        + f"</Data>{entry}</ProcessInstance>"
        for number, data in enumerate(instances)
    ]
    return f"<WorkflowLog><Process>{''.join(parts)}</Process></WorkflowLog>"


def test_a_grouped_instance_counts_as_its_cases(read, tmp_path):
    listed = {"numSimilarInstances": 2, "GroupedIdentifiers": "x,y"}
    log = read(grouped({"numSimilarInstances": 3}, listed, {}), "log.mxml")
    assert (log.case_ids, log.events) == (["g0", "g0 #2", "g0 #3", "x", "y", "g2"], 6)
    log.write(tmp_path / "out.xes")
    assert "numSimilar" not in (tmp_path / "out.xes").read_text()


@pytest.mark.parametrize(("count", "cause"), [("-1", "whole number"), (10**12, "past the limit")])
def test_a_bad_count_of_grouped_cases(refusal, count, cause):
    assert cause in refusal(grouped({"numSimilarInstances": count}), "log.mxml")


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("\n<!DOCTYPE html>\n<html><head><meta charset=utf-8>", "log.xes", "this is a web page"),
        ("<!-- x --><HTML lang='en'>", "log.csv", "this is a web page"),
        ("<!doctype html><html>", "log.xes.gz", "this is a web page"),
        ("<?xml version='1.0'?><log><object-types/></log>", "log.xml", "ocel_flattening"),
        ("<log><global scope='log'/><events><event/></events></log>", "log.xes", "object-centric"),
        (json.dumps({"ocel:global-log": {}}), "log.json", "object-centric"),
        (json.dumps({"objectTypes": [], "events": []}), "log.json", "object-centric"),
    ],
)
def test_what_is_no_log_is_named(refusal, content, name, cause):
    assert cause in refusal(content, name)


def test_a_log_with_too_many_rare_keys_is_no_table_but_still_xes(read, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SPARE_CELLS", 1000)
    log = read(xes([[{"concept:name": "a", f"key {n}": n}] for n in range(400)]), "log.xes")
    with pytest.raises(cotrace.InputError, match="402 different attribute keys"):
        log.write(tmp_path / "out.csv")
    log.write(tmp_path / "out.xes")
    assert len(cotrace.read(tmp_path / "out.xes").event_attributes) == 401


def test_sublogs_do_not_follow_later_changes_to_an_event_log(tmp_path):
    def trace(number):
        own = {"time:timestamp": datetime(2024, 1, 1), "box": {"value": 1, "children": {"n": 2}}}
        events = [Event({"concept:name": a, **copy.deepcopy(own)}) for a in ("ab", "c")[number % 2]]
        return Trace(events, attributes={"concept:name": str(number)})

    def contents(logs):
        return [(log.attributes, [(t.attributes, list(map(dict, t))) for t in log]) for log in logs]

    source = EventLog(map(trace, range(6)), attributes={"origin": "here"})
    result = cotrace.cluster(source, k=2)
    before = copy.deepcopy(contents(result.sublogs()))
    source._list.reverse()
    for log in (source, *result.sublogs()):
        log.attributes["origin"] = "elsewhere"
        log[0].attributes["concept:name"] = "other"
        log[0][0]["concept:name"] = "edited"
        log[0][0]["box"]["children"]["n"] = 3
    assert contents(result.sublogs()) == before
    result.save(tmp_path, report=False)
    assert not any("edited" in path.read_text() for path in tmp_path.glob("*.xes"))
