"""Exports whose times must be found by their contents. Each has the same two cases."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import cotrace
from tests.io.samples import text

FIRST = datetime(2024, 3, 14, 9, 5)
EVENTS = [
    (case, activity, FIRST + timedelta(days=day, minutes=137 * step))
    for case, day, trace in (("c1", 0, "open check pay close"), ("c2", 3, "open ask reject"))
    for step, activity in enumerate(trace.split())
]
TIMES = [moment for *_, moment in EVENTS]
MIXED = [EVENTS[row] for row in (2, 0, 3, 1, 5, 4, 6)]
WORK = timedelta(minutes=20)


def table(columns, events=MIXED):
    """`columns` maps each name to a strftime pattern, or to a function of the event's time."""
    rows = [
        [case, activity, *(w(t) if callable(w) else t.strftime(w) for w in columns.values())]
        for case, activity, t in events
    ]
    return text([["case", "activity", *columns], *rows])


def unix(moment, unit=1):
    return int((moment - datetime(1970, 1, 1)).total_seconds() * unit)


def serial_day(moment):
    return (moment - datetime(1899, 12, 30)).days


def day_fraction(moment):
    return f"{unix(moment) % 86_400 / 86_400:.9f}"


def earlier(pattern="%F %T"):
    return lambda moment: (moment - WORK).strftime(pattern)


def marked(morning, afternoon, pattern):
    return lambda t: t.strftime(pattern).replace("AM", morning).replace("PM", afternoon)


@pytest.mark.parametrize(
    "columns",
    [
        {"event_ts": unix},
        {"loggedAt": lambda t: unix(t, 1000), "order": lambda t: 1_500_000_000 + t.minute},
        {"ERDAT": "%Y%m%d", "ERZET": "%H%M%S"},
        {"UDATE": "%Y%m%d", "UTIME": lambda t: int(t.strftime("%H%M%S"))},
        {"日付": "%Y%m%d", "時刻": "%H%M%S"},
        {"day": "%F", "hhmm time": "%H%M"},
        {"Uhrzeit": "%T", "Betrag": "12", "Datum": "%d.%m.%Y"},
        {"Fecha": "%d/%m/%Y 00:00", "Hora": marked("a. m.", "p. m.", "%I:%M %p")},
        {"date": "%F", "heure": "%H:%M", "duration": "00:20:00"},
        {"Tag": "%d.%m.%Y", "time": "%T"},
        {"Päivä": "%d.%m.%Y", "Klo": "%H.%M"},
        {"dato": "%d.%m.%Y", "kl": "%H.%M.%S"},
        {"when": "[%d/%b/%Y:%T +0000]"},
        {"Date": "%m/%d/%Y", "Time": "%I:%M", "half": "%p"},
        {"timestamp": "%F %I:%M", "half": "%p"},
        {"opened_at": "%F 08:00:00", "sys_updated_at": "%F %T"},
        {"BUDAT": "%Y%m01", "CPUDT": "%Y%m%d", "CPUTM": "%H%M%S"},
        {"when": marked("오전", "오후", "%Y. %m. %d. %p %I:%M:%S")},
        {"when": marked("上午", "下午", "%Y/%m/%d %p%I:%M")},
        {"when": "%a %b %d %T UTC %Y"},
        {"when": "%a %b %d %T %Y"},
        {"wann": "Donnerstag, %d. März %Y um %H:%M Uhr"},
        {"wann": "%d-MRZ-%y %H.%M.%S"},
        {"quand": "%d mars %Y à %Hh%M"},
        {"cuando": "%d de marzo de %Y, %H:%M"},
        {"когда": "%d мар. %Y г., %H:%M"},
        {"when": "%B %dth, %Y at %I:%M %p"},
        {"when": "%H:%M %d/%m/%Y"},
        {"when": "%d%b%Y:%T"},
        {"when": "%F-%H.%M.%S.000000"},
        {"when": "%F %T:000"},
        {"when": "%F %T +0000 UTC"},
        {"when": '="%F %T"'},
        {"CHANGED": "%Y%m%d%H%M%S.0000000"},
        {"CHANGED": lambda t: f"{int(t.strftime('%Y%m%d%H%M%S')):,}"},
        {"event_ts": lambda t: f"{unix(t):,}"},
        {"ChangedAt": lambda t: f"/Date({unix(t, 1000)})/"},
        {"ChangedAt": lambda t: unix(t) * 10**7 + 621_355_968 * 10**9},
        {"ChangedAt": lambda t: unix(t) * 10**7 + 116_444_736 * 10**9},
        {"Date": serial_day, "Time": day_fraction},
        {"Datum": serial_day, "Klokke": "%H:%M"},
        {"Fecha": "%d/%m/%Y", "Momento": lambda t: day_fraction(t).replace(".", ",")},
        {"Jour": "%d/%m/%Y", "Moment": "%Hh%M"},
        {"Tag": "%d.%m.%Y", "Wann": "%H:%M Uhr"},
        {"日付": "%Y/%m/%d", "時刻": "%H時%M分"},
        {"Day": "%F", "Clock": "PT%HH%MM%SS"},
        {"Ngày": "%d/%m/%Y", "Giờ": marked("SA", "CH", "%I:%M %p")},
        {"when": "%a %b %d %Y %T GMT+0000 (Greenwich Mean Time)"},
        {"when": "%FT%T+00:00[Europe/London]"},
        {"when": lambda t: t.strftime("%d.%m.%Y %H:%M" if t.hour % 2 else "%F %T")},
        {"when": lambda t: t.strftime("%F %T") if t.hour < 14 else unix(t) / 86400 + 25569},
    ],
    ids=" ".join,
)
def test_the_times_are_found(read, columns):
    log = read(table(columns))
    assert log.times.tolist() == TIMES
    assert log.start_times is None


def test_a_data_frame_of_numbers_is_read_alike():
    frame = pd.DataFrame(MIXED, columns=["case", "activity", "t"])
    moments = frame.pop("t").dt
    frame["ERDAT"] = moments.strftime("%Y%m%d").astype(float)
    frame["ERZET"] = moments.strftime("%H%M%S").astype(int)
    assert cotrace.read(frame).times.tolist() == TIMES


@pytest.mark.parametrize(
    "columns",
    [
        {"start_time": earlier(), "completed_time": "%F %T"},
        {"Fertig": "%d.%m.%Y %T", "Los": earlier("%d.%m.%Y %T")},
        {"ACTIVITY START": earlier(), "ACTIVITY END": "%F %T"},
        {"timestamp": earlier(), "finished_at": "%F %T"},
        {"Beginn": earlier(), "end": "%F %T"},
        {"Date": "%F", "Start Time": earlier("%T"), "End Time": "%T"},
        {"Startdatum": "%F", "Enddatum": "%F", "Startzeit": earlier("%T"), "Endzeit": "%T"},
        {"start_ts": lambda t: unix(t - WORK), "end_ts": unix},
    ],
    ids=" ".join,
)
def test_starts_and_ends_are_both_used(read, columns):
    log = read(table(columns))
    assert log.times.tolist() == TIMES
    assert (log.durations.working == WORK.seconds).all()


def test_work_may_run_past_midnight(read):
    log = read("case,activity,Date,Start Time,End Time\n1,a,2024-03-14,23:30,00:15\n")
    assert log.durations.cases.tolist() == [45 * 60]


def test_the_start_of_a_contract_is_not_that_of_each_event(read):
    assert read(table({"timestamp": "%F %T", "start_date": "2019-01-01"})).start_times is None


@pytest.mark.parametrize(
    ("columns", "named"),
    [
        ({"x": unix}, "'x' could be the time"),
        ({"j": "%Y", "m": "%m", "t": "%d"}, "'j', 'm', 't' seem to be the parts of a date"),
        ({"Uhr": "%T"}, "'Uhr' could be the time"),
        ({"start": "%F %T", "due": lambda t: t + timedelta(days=9)}, "'start', 'due' could be"),
        ({"date": "%F", "changed": "%F %T"}, "'date', 'changed' could be"),
        ({"kdy": "%d. Smarch %Y"}, "in the column 'kdy'"),
        ({"day": "%F", "at": marked("xy.", "yx.", "%I:%M %p")}, "in the column 'day + at'"),
        ({"logged": "%m/%d %H:%M"}, "'logged' could be the time"),
        ({"TRDATE": "1%y%m%d", "TRTIME": "%H%M%S"}, "'TRTIME' could be the time"),
        ({"date": "%F", "logged": unix}, "'date', 'logged' could be"),
        ({"date": "%F", "hour": "%H"}, "'date', 'hour' could be"),
        ({"when": marked("ஃ", "ஔ", "%F %p %I:%M")}, "in the column 'when'"),
    ],
)
def test_a_column_that_may_be_the_time_is_named(read, refusal, columns, named):
    assert named in refusal(table(columns))
    assert read(table(columns), time_column="none").roles.time is None


def test_other_dates_beside_a_plain_time_get_a_notice(read):
    log = read(table({"timestamp": "%F %T", "due": lambda t: t + timedelta(days=9)}))
    assert log.times.tolist() == TIMES
    assert "did not use the dates in 'due'" in log.notices[0]


def test_numbers_and_codes_are_no_times(read):
    columns = {"amount": lambda t: t.minute * 1000, "ip": "10.1.%m.%H", "ref": "INV-%Y-%M"}
    assert read(table(columns)).roles.time is None
    log = read(table({"date": "%F", "clerk": lambda t: 100_000 + t.hour}))
    assert log.roles.time == "date"
    for share in (lambda t: f"0.{t.minute:02}", lambda t: 1 / (t.minute + 7)):
        assert read(table({"date": "%F", "rebate": share})).roles.time == "date"
    assert read(table({"cycle_time": lambda t: t.minute % 7})).roles.time is None


@pytest.mark.parametrize(
    "mark",
    ["?", "(null)", "<NA>", "--", "0000-00-00", "00.00.0000 00:00:00", "9999-12-31", "1900-01-01"],
)
def test_marks_for_no_time(read, mark):
    log = read(table({"created": lambda t: mark if t == TIMES[0] else t}, EVENTS))
    assert log.times.tolist() == [None, *TIMES[1:]]


@pytest.mark.parametrize("columns", [{"ts": unix}, {"ERDAT": "%Y%m%d", "ERZET": "%H%M%S"}])
def test_zero_among_numbers_is_no_time(read, columns):
    content = table(columns, EVENTS) + "c2,close" + ",0" * len(columns) + "\n"
    assert read(content).times.tolist() == [*TIMES, None]


def test_zone_names_give_offsets_and_an_ambiguous_one_is_a_question(read, refusal, tmp_path):
    rows = (
        "case,activity,timestamp\n1,a,Sun Mar 31 01:30:00 {} 2024\n1,b,Sun Mar 31 03:10:00 {} 2024"
    )
    log = read(rows.format("CET", "CEST"))
    assert log.times.tolist() == [datetime(2024, 3, 31, 0, 30), datetime(2024, 3, 31, 1, 10)]
    assert log.notices == ()
    log.write(tmp_path / "log.xes")
    assert "2024-03-31T03:10:00.000+02:00" in (tmp_path / "log.xes").read_text()
    assert read(rows.format("CST", "CDT")).durations.cases.tolist() == [40 * 60]
    assert "date_format=, as in IST=+05:30" in refusal(rows.format("IST", "IST"))
    log = read(rows.format("IST", "IST"), date_format="IST=+05:30")
    assert log.times[0] == np.datetime64("2024-03-30T20:00")


@pytest.mark.parametrize("values", [("01.02.2024", "2024-02-03"), ("2024-02-03", "01.02.2024")])
def test_a_second_format_is_never_guessed(read, refusal, values):
    content = "case,activity,timestamp\n1,a,{}\n1,b,{}".format(*values)
    assert "day-first or month-first" in refusal(content)
    for given in ("day-first", "%d.%m.%Y"):
        times = read(content, date_format=given).times.tolist()
        assert times == [datetime(2024, 2, 1), datetime(2024, 2, 3)]


@pytest.mark.parametrize("by_case", [True, False])
def test_a_table_that_runs_from_newest_to_oldest_gives_the_same_traces(read, by_case):
    events = [
        (f"c{case}", activity, FIRST + timedelta(days=case + step // 3))
        for case in range(4)
        for step, activity in enumerate(["receive", "check", "pack", "ship", "invoice"])
    ]
    events = events if by_case else sorted(events, key=lambda event: event[2])
    log = read(table({"date": "%F"}, events[::-1]))
    assert log.activity.values() == ["receive", "check", "pack", "ship", "invoice"] * 4
    assert "newest to oldest" in log.notices[0]


def test_a_time_that_is_marked_as_the_cases_but_changes_is_used(read):
    assert read(table({"case:when": "%F %T", "case:due": "2024-05-01"})).times.tolist() == TIMES


@pytest.mark.parametrize("written", ["%d%m%Y", "%m%d%Y", lambda t: int(t.strftime("%d%m%Y"))])
def test_digits_that_end_in_the_year_are_dates(read, written):
    days = [datetime(2023, 12, 30), datetime(2024, 1, 2), datetime(2024, 2, 1)]
    events = [("c", "step", day) for day in days[::-1]]
    assert read(table({"x": written}, events)).times.tolist() == days


def test_numbers_that_order_shuffled_rows_are_asked_about(read, refusal):
    traces = ["open check pay close", "open check reject", "open ask check pay close"] * 4
    rows = [
        [f"c{case}", activity, 7 * step + case]
        for case, trace in enumerate(traces)
        for step, activity in enumerate(trace.split())
    ]
    header = ["case", "activity", "x"]
    assert len(read(text([header, *rows]))) == 12
    shuffled = text([header, *(rows[row] for row in np.random.default_rng(0).permutation(48))])
    assert "'x' could be the time" in refusal(shuffled)
    assert len(read(shuffled, time_column="x").traces.variants.counts) == 3


def test_a_duration_beside_a_start_is_named(read, refusal):
    content = table({"start": "%F %T", "duration": "20"})
    assert "'start' and 'duration'" in refusal(content)
    assert read(content, time_column="start").times.tolist() == TIMES


def test_years_of_the_buddhist_era_are_refused(refusal):
    assert "Buddhist era" in refusal(table({"timestamp": "%d/%m/2567 %T"}))


def test_starts_that_are_all_a_placeholder_are_none(read):
    log = read(table({"start": "1970-01-01 01:00:00", "end": "%F %T"}))
    assert log.times.tolist() == TIMES
    assert np.isnat(log.start_times).all()
