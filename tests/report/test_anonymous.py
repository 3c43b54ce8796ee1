import re
from dataclasses import replace

import pandas as pd
import pytest

import cotrace
from cotrace.report.anonymous import Mask
from cotrace.result import Result
from tests.explain.made import clustering_of, log_of, timed
from tests.report.pages import HALVES, everything, words


def shared_log(log, reveal=(), **options):
    return Mask(clustering_of(log, [0] * len(log), **options), reveal).clustering().log


def shared_names(activities, reveal=(), **attributes):
    log = log_of([timed(activities, range(len(activities)), **attributes), ["Receive"]])
    return shared_log(log, reveal).traces.named(0)


@pytest.mark.parametrize(
    ("person", "activity", "shown"),
    [
        ("Officer Sigma", "Send to OFFICER SIGMA", "Send to name 1"),
        ("Officer Sigma", "Ask_Officer_Sigma_again", "Ask_name 1_again"),
        ("Officer Sigma", "AskOfficerSigma", "Askname 1"),
        ("Employé Oméga", "Ask employe\u0301-omega", "Ask name 1"),
        ("甲员", "交给甲员处理", "交给name 1处理"),
        ("90210", "Page 90210", "Page name 1"),
        ("A", "Release A", "Release A"),
        ("era", "General check", "General check"),
        ("Officer Sigma", "Ask an officer", "Ask an officer"),
    ],
)
def test_an_activity_loses_whole_resources_and_nothing_else(person, activity, shown):
    assert shared_names([activity], **{"org:resource": person}) == [shown]


@pytest.mark.parametrize(
    ("attributes", "activity", "shown"),
    [
        ({}, "Ring +999 000 1234 again", "Ring name 1 again"),
        ({}, "Mail sigma@example.org", "Mail name 1"),
        ({"way": "Credit Card"}, "Pay by Credit Card", "Pay by Credit Card"),
        ({"role": "BUDGET OWNER"}, "APPROVED by BUDGET OWNER", "APPROVED by BUDGET OWNER"),
        ({"result": "accept"}, "accept", "accept"),
        ({"next": "Check Invoice"}, "Check Invoice", "Check Invoice"),
    ],
)
def test_addresses_are_replaced_and_other_attributes_values_are_not(attributes, activity, shown):
    assert shared_names([activity], **attributes) == [shown]


def test_a_revealed_resource_stays_in_the_activities():
    assert shared_names(["Ask Sigma"], ["org:resource"], **{"org:resource": "Sigma"}) == [
        "Ask Sigma"
    ]


def test_activities_that_differ_only_in_a_name_stay_apart():
    names = shared_names(["Ask SIGMA", "Ask Sigma"], **{"org:resource": "Sigma"})
    assert sorted(names) == ["Ask name 1", "Ask name 2"]


@pytest.mark.parametrize(
    "activity", [(), ("concept:name", "org:resource"), ("with", "concept:name")]
)
def test_a_page_has_no_case_id_and_no_attribute_but_the_numbers_asked_for(activity):
    traces = [
        timed("ab", [0, 1], **{"org:resource": f"secret clerk {half}", "with": f"secret {half}"})
        for half in HALVES
    ]
    attributes = [
        {"concept:name": f"secret-{n}", "STAFF": 47100 + n % 3 + 50 * half, "fee": n + 99 * half}
        for n, half in enumerate(HALVES)
    ]
    clustering = clustering_of(log_of(traces, attributes, activity=activity), HALVES)
    result = Result(replace(clustering, views=("case:fee",), notices=("skipped secret-3",)))
    assert all(part in result.report() for part in ("secret-", "STAFF"))
    page = result.report(anonymous=True)
    assert not any(part in everything(page) for part in ("secret", "STAFF"))
    assert all(part in words(page) for part in ("fee", "1 notice"))


@pytest.fixture
def table(tmp_path):
    rows = [
        (f"secret{7000 + n}", step, f"2025-01-01 0{hour}:00", *[f"secret {'xy'[half]}"] * 3, n)
        for n, half in enumerate(HALVES)
        for hour, step in enumerate(["Order", "PQ"[half], "Wait", f"Bill secret{7000 + n % 2}"])
    ]
    columns = ["case", "activity", "timestamp", "resource", "doctor", "Assigned To", "amount"]
    (tmp_path / "secret").mkdir()
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "secret/secret.csv", index=False)
    return tmp_path / "secret/secret.csv"


@pytest.mark.parametrize(
    "options",
    [
        {"measure": ["doctor", "amount", "doctor=secret x", "Bill secret7000"]},
        {"views": ["doctor"], "ignore": ["*secret7001"], "where": ["doctor!=secret z"]},
        {"group": {"Bill secret*": "Bill"}},
    ],
)
def test_no_option_lets_a_value_through(table, options):
    cotrace.cluster(table, k=2, **options).save(table.parent / "secret out", anonymous=True)
    page = (table.parent / "secret out/report.html").read_text("utf-8")
    assert "secret" not in everything(page)
    assert not re.search(r"7,?0\d\d", words(page))
    assert "Order" in words(page)


def test_values_are_numbered_unless_they_are_revealed(table):
    result = cotrace.from_labels(table, attribute="Assigned To", measure=["doctor", "amount"])
    page = result.report(anonymous=True)
    assert "secret" not in everything(page)
    assert all(part in words(page) for part in ("1 value 1", "doctor = value 2", "amount"))
    shown = words(result.report(anonymous=True, reveal=["doctor"]))
    assert "doctor = secret y" in shown
    assert "1 value 1" in shown
    with pytest.raises(cotrace.InputError, match="doctor"):
        result.report(anonymous=True, reveal=["doctors"])


def test_given_names_are_shown_only_if_they_are_revealed(table):
    result = cotrace.from_labels(table, [("Fast lane", "Slow lane")[half] for half in HALVES])
    assert "lane" not in everything(result.report(anonymous=True))
    assert "Fast lane" in words(result.report(anonymous=True, reveal=["cluster"]))


def test_versions_keep_their_dates_but_not_a_given_name():
    traces = [timed("ab" if n < 100 else "ac", [24 * n, 24 * n + 1]) for n in range(200)]
    result = cotrace.cluster(log_of(traces), select="time").rename({1: "secret"})
    page = result.report(anonymous=True)
    assert "secret" not in everything(page)
    assert result.names[1] in words(page, "clusters")


def test_an_applied_model_shows_nothing_of_the_earlier_log(table):
    first = cotrace.from_labels(table, attribute="doctor", measure=["doctor"])
    later = pd.read_csv(table).replace("secret[ ]?(\\w+)", r"private \1", regex=True)
    result = first.apply(later)
    assert "secret" in result.report()
    for each in (result, result.merge(1, 2)):
        page = each.report(anonymous=True)
        assert not re.search("secret|private", everything(page))
    assert "are compared with" in words(result.report(anonymous=True), "change")


def test_the_user_is_told_to_read_the_activities(table, caplog):
    cotrace.from_labels(table, HALVES).report(anonymous=True)
    assert "read its activities" in caplog.text


def test_the_shared_log_has_the_same_times():
    stages = [("schedule", 0), ("start", 1), ("complete", 3), ("start", 5), ("complete", 6)]
    log = log_of([[{"concept:name": "a", "lifecycle:transition": s, "hour": h} for s, h in stages]])
    durations = shared_log(log).durations
    assert durations.working.tolist() == [7200, 3600]
    assert durations.cases.tolist() == [6 * 3600]


@pytest.mark.slow
@pytest.mark.parametrize("dask", [None, "local"])
def test_a_resource_of_the_cases_that_were_filtered_out_is_replaced(tmp_path, dask):
    for region, clerk in (("north", "sigma"), ("south", "tau")):
        rows = [
            (f"{region}{n}", step, clerk, region)
            for n, half in enumerate(HALVES)
            for step in ("Order", "PQ"[half], "Forward to sigma")
        ]
        frame = pd.DataFrame(rows, columns=["case", "activity", "resource", "region"])
        frame.to_csv(tmp_path / f"{region}.csv", index=False)
    from cotrace.cli.main import main

    out = tmp_path.with_name(f"{tmp_path.name}-out")
    flags = ["--where", "region=south", "-k", "2", "--anonymous", "-o", str(out)]
    assert main(["cluster", str(tmp_path), *flags, *(["--dask", dask] if dask else [])]) == 0
    page = everything((out / "report.html").read_text("utf-8"))
    assert "Forward to name 1" in page
    assert not re.search(r"\b(sigma|tau)\b", page)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bpic20_prepaid", "reviewing", "sepsis", "helpdesk"])
def test_a_public_log_without_people_keeps_every_activity(logs, name):
    log = cotrace.read(logs / f"{name}.xes.gz")
    assert shared_log(log).activity.names == log.folded.activity.names
