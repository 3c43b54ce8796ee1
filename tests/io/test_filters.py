"""Choosing whole cases with where, since, until and ends_with."""

import json
from datetime import date, datetime, timedelta, timezone

import pytest

import cotrace
from cotrace._utils.progress import silent
from cotrace.models import splits

LOG = """case,activity,timestamp,case:region,amount,due,urgent
a,open,2024-02-29 23:59,north,100.0,2024-04-01,True
a,pay,2024-03-02 10:00,north,,,
b,open,2024-03-01 00:00,south,20,2024-05-01,False
b,reject,2024-03-03 10:00,south,7,,
c,open,2024-03-31 23:59,east,NA,,False
c,pay,2024-04-02 10:00,east,007,,
d,open,2024-04-01 00:00,,3000,2024-06-01,True
"""


@pytest.mark.parametrize("name", ["log.csv", "log.xes"])
@pytest.mark.parametrize(
    ("options", "cases"),
    [
        ({"where": "region=north"}, "a"),
        ({"where": ["Region = north", "case:region!=east"]}, "a"),
        ({"where": {"region": ["north", "east"]}}, "ac"),
        ({"where": ["region!=north", "region!=east"]}, "bd"),
        ({"where": {"region": None}}, "d"),
        ({"where": {"amount": 100}}, "a"),
        ({"where": "amount=7"}, "b"),
        ({"where": ["amount>=20", "amount<3000"]}, "ab"),
        ({"where": "due>2024-04-01"}, "bd"),
        ({"where": {"urgent": True}}, "ad"),
        ({"where": "activity!=pay"}, "bd"),
        ({"where": {"case": ["b", "d"]}}, "bd"),
        ({"where": "duration>2d"}, "b"),
        ({"where": ["duration >= 10 min", "duration<=34.5h"]}, "ac"),
        ({"where": "open before pay"}, "ac"),
        ({"where": "re* after open"}, "b"),
        ({"where": "open not before pay"}, "bd"),
        ({"where": "due<=2024-05"}, "ab"),
        ({"since": "2024-03-01"}, "bcd"),
        ({"since": "2024-03", "until": "2024-03"}, "bc"),
        ({"until": date(2024, 3, 31)}, "abc"),
        ({"until": datetime(2024, 3, 1, 1, tzinfo=timezone(timedelta(hours=1)))}, "ab"),
        ({"ends_with": ["pay", "reject"]}, "abc"),
        ({"ends_with": "pay", "since": "2024-03"}, "c"),
    ],
)
def test_filters_choose_whole_cases(read, tmp_path, name, options, cases):
    whole = read(LOG, "source.csv")
    whole.write(tmp_path / name)
    log = cotrace.read(tmp_path / name, **options)
    assert log.case_ids == list(cases)
    assert log.events == sum(whole.traces.lengths[whole.case_ids.index(case)] for case in cases)
    assert (log.left_out, log.notices[-1]) == (
        4 - len(cases),
        f"the filters chose {len(cases)} of 4 cases",
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"where": "north"}, "takes KEY=VALUE"),
        ({"where": "regoin=north"}, "did you mean 'region'"),
        ({"where": "region=North"}, "did you mean 'north'"),
        ({"where": "region>3"}, "cannot be compared"),
        ({"where": "amount>much"}, "needs a number"),
        ({"where": "duration>3"}, "a number and a unit"),
        ({"where": "amount>1,200"}, "without a mark for thousands"),
        ({"where": "open before Pay"}, "did you mean 'pay'"),
        ({"where": "pay before open"}, "0 pass"),
        ({"ends_with": "Pay"}, "no case has the last activity 'Pay'"),
        ({"where": "region=north", "since": "2024-03"}, "1 pass where= region=north, 3 pass"),
        ({"since": "01/03/2024"}, "give the year first"),
        ({"since": "2024-13"}, "give the year first"),
        ({"since": "2025", "until": "2024"}, "swap them"),
        ({"since": "2024", "time_column": "none"}, "need times"),
    ],
)
def test_a_filter_that_cannot_work_says_why(read, options, cause):
    with pytest.raises(cotrace.InputError, match=cause):
        read(LOG, **options)


@pytest.mark.parametrize(
    ("where", "cases"), [("due>=2024-04-03", "b"), ("due=2024-04-02", "a"), ("due<03.04.2024", "a")]
)
def test_an_attributes_dates_are_in_the_order_of_the_logs_times(read, where, cases):
    content = "case;activity;time;due\na;x;14.03.2024;02.04.2024\nb;x;15.03.2024;01.05.2024\n"
    assert read(content, where=where).case_ids == list(cases)
    with pytest.raises(cotrace.InputError, match="'soon'"):
        read(content + "c;x;16.03.2024;soon\n", where=where)


def test_grouped_logs_are_filtered_by_either_name(read):
    for where in ("open before End", "open before pay", "activity=pay"):
        assert read(LOG, group={"pay": "End"}, where=where).case_ids == ["a", "c"]


def test_a_mistyped_value_beside_a_good_one_gets_a_notice(read):
    log = read(LOG, where=["region=north", "region=suoth"])
    assert "no case has the region 'suoth' (did you mean 'south'?)" in log.notices


def test_the_output_holds_every_case_and_can_be_judged(read, run, tmp_path):
    path, out = read(LOG).path, tmp_path / "out"
    filters = ["--ends-with", "pay", "reject", "--where", "region!=east"]
    assert run("cluster", path, "-k", "2", *filters, "-o", out)[0] == 0
    names = ["cluster-1.csv", "cluster-2.csv", "filtered-out.csv"]
    written = [line for name in names for line in (out / name).read_text().splitlines()[1:]]
    assert sorted(written) == sorted(LOG.splitlines()[1:])
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["cases"], summary["filtered_out"]) == (2, 2)
    assert "--ends-with pay reject" in summary["command"]


def test_a_split_of_the_whole_log_serves_a_filtered_one(read):
    labels = {"a": 1, "b": 2, "c": 1, "d": 2}
    assert splits.assign(read(LOG, ends_with="pay"), labels, silent).labels.tolist() == [0, 0]


def test_filtering_twice_remembers_the_whole_log(read):
    log = cotrace.read(read(LOG, since="2024-03"), ends_with="pay")
    assert (log.case_ids, log.left_out) == (["c"], 3)


def test_convert_writes_the_other_cases_beside_its_output(run, tmp_path):
    (tmp_path / "log.csv").write_text(LOG)
    status, out, _ = run(
        "convert", tmp_path / "log.csv", tmp_path / "v1.2.xes.gz", "--until=2024-02"
    )
    assert status == 0
    assert "v1.2-filtered-out.xes.gz" in out
    assert cotrace.read(tmp_path / "v1.2.xes.gz").case_ids == ["a"]
    assert cotrace.read(tmp_path / "v1.2-filtered-out.xes.gz").case_ids == ["b", "c", "d"]
