"""Steering by examples, on a log that has two true splits."""

import random

import numpy as np
import openpyxl
import pandas as pd
import pytest

import cotrace
from benchmarks import recovery
from cotrace import InputError
from tests.builders import words_of

OUTCOMES = ["approved", "declined", "cancelled"]


def loans(cases=600, seed=0):
    """Each loan comes by one of two long channels, and has one of three outcomes."""
    rng, rows = random.Random(seed), []
    for case in range(cases):
        channel, outcome = rng.choice(["web", "branch"]), rng.choices(OUTCOMES, [5, 3, 2])[0]
        steps = [f"{channel} {step}" for step in range(5) if step < 3 or rng.random() < 0.6]
        trace = ["apply", *steps, *["call"] * rng.randrange(3), outcome, "archive"]
        region = rng.choice(["north", "south"])
        rows += [(f"{case:04}", activity, channel, outcome, region) for activity in trace]
    return pd.DataFrame(rows, columns=["case", "activity", "channel", "outcome", "region"])


EVENTS = loans()
CASES = EVENTS.groupby("case").first()


def some(column, each=4):
    return CASES[column].groupby(CASES[column]).head(each).to_dict()


def named(result):
    return pd.Series(np.array(result.names)[result.labels - 1], result.case_ids)


@pytest.mark.parametrize("meant", ["outcome", "channel"])
def test_the_answers_decide_which_split_is_found(meant):
    table = cotrace.examples(EVENTS, n=15)
    assert table["case"].nunique() == 15
    assert table["share"].sum() == pytest.approx(1, abs=0.002)
    assert (table["cluster"] == "").all()
    table["cluster"] = CASES.loc[table["case"], meant].to_numpy()
    table.loc[14, "cluster"] = np.nan
    result = cotrace.cluster(EVENTS, examples=table)
    assert (named(result) == CASES[meant]).all()
    assert "14 of 14 right" in " ".join(str(result).split())


def test_each_mark_and_step_is_true_of_its_case():
    traces = EVENTS.groupby("case")["activity"].agg(list)
    for row in cotrace.examples(EVENTS, n=12).itertuples():
        trace = traces[row.case]
        assert row.steps.replace("call (x2)", "call > call") == " > ".join(trace)
        assert row.marks
        for mark in row.marks.split("; "):
            kind, _, activity = mark.partition(" ")
            assert kind not in ("with", "without") or (activity in trace) == (kind == "with")


def test_a_second_round_asks_where_the_first_left_doubt():
    answers = {case: name for case, name in some("outcome", 8).items() if name != "cancelled"}
    table = cotrace.examples(EVENTS, n=2, examples=answers)
    assert not set(table["case"]) & set(answers)
    assert set(CASES.loc[table["case"], "outcome"]) == {"cancelled"}


def test_an_attribute_that_is_mostly_blank_gives_the_examples():
    events = EVENTS.assign(verdict=EVENTS["case"].map(some("outcome")))
    result = cotrace.cluster(events, examples="verdict")
    assert (named(result) == CASES["outcome"]).all()
    assert "--examples verdict" in result.command


def test_a_larger_k_finds_the_cases_that_are_like_no_example():
    answers = {case: name for case, name in some("outcome", 8).items() if name != "cancelled"}
    result = cotrace.cluster(EVENTS, examples=answers, k=3)
    assert result.names[:2] == ["approved", "declined"]
    assert ((result.labels == 3) == (CASES["outcome"] == "cancelled")).all()
    assert result.at(2).k == 2
    assert result.split(1).names.count("declined") == 1


def test_an_example_stays_where_it_was_put_and_a_contradiction_is_named():
    traces = EVENTS.groupby("case")["activity"].agg(tuple)
    first, twin = traces.index[traces == traces.iloc[0]][:2]
    answers = some("outcome") | {twin: "odd"}
    result = cotrace.cluster(EVENTS, examples=answers)
    assert named(result)[list(answers)].to_dict() == answers
    assert any(f"{twin} (odd)" in notice and first in notice for notice in result.notices)


def test_a_slip_and_a_lone_example_are_named():
    answers = some("outcome", 6)
    slip = next(case for case, name in answers.items() if name == "declined")
    notices = cotrace.cluster(EVENTS, examples=answers | {slip: "approved"}).notices
    assert any(f"{slip} (approved) looks like declined" in notice for notice in notices)
    notices = cotrace.cluster(EVENTS, examples=answers | {slip: "declnied"}).notices
    assert any("only one example is named 'declnied'" in notice for notice in notices)


def test_answers_in_another_encoding_get_advice_that_works(tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text("case;cluster\n0001;annulé\n0002;payé\n", encoding="cp1252")
    with pytest.raises(InputError, match="save it as CSV UTF-8"):
        cotrace.cluster(EVENTS, examples=path)


def test_a_group_of_two_cases_keeps_its_rare_activity():
    rare = pd.DataFrame({"case": list("xxyy"), "activity": ["apply", "fraud check"] * 2})
    events = pd.concat([loans(1500), rare])[["case", "activity"]]
    result = cotrace.cluster(events, examples=some("outcome") | {"x": "fraud"})
    assert named(result).loc[lambda names: names == "fraud"].index.tolist() == ["x", "y"]


@pytest.mark.parametrize("own", [False, True])
def test_views_count(own):
    views = {"north": (CASES["region"] == "north") * 1.0} if own else "region"
    result = cotrace.cluster(EVENTS, examples=some("region", 6), views=["activity", views])
    assert (named(result) == CASES["region"]).all()


def test_the_result_is_saved_and_applies_to_next_month(tmp_path):
    result = cotrace.cluster(EVENTS, examples=some("outcome"))
    result.save(tmp_path, report=False)
    later = loans(200, seed=1)
    applied = cotrace.load(tmp_path).apply(later)
    assert (named(applied) == later.groupby("case")["outcome"].first()).all()
    again = cotrace.cluster(EVENTS, examples=tmp_path / "named-cases.csv")
    assert again.labels.tolist() == result.labels.tolist()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_two_rounds_in_a_spreadsheet(run, tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    EVENTS.replace("call", "=call").to_csv("loans.csv", index=False)

    def fill(name):
        if suffix == ".csv":
            table = pd.read_csv(name, dtype=str)
            table["cluster"] = CASES.loc[table["case"], "outcome"].to_numpy()
            table.loc[3, "cluster"] = f" {table.loc[3, 'cluster'].upper()}"
            table.to_csv(name, index=False, sep=";", encoding="utf-8-sig")
            return len(table)
        book = openpyxl.load_workbook(name)
        for row in book.active.iter_rows(min_row=2):
            assert all(cell.data_type != "f" for cell in row)
            row[4].value = CASES.loc[row[0].value, "outcome"]
        book.save(name)
        return book.active.max_row - 1

    assert run("examples", "loans.csv", "-n", 10, "-o", f"first{suffix}")[0] == 0
    assert fill(f"first{suffix}") == 10
    assert run("examples", "loans.csv", "-o", f"first{suffix}")[0] == 2  # answers are not replaced
    words = ["loans.csv", "-n", 5, "--examples", f"first{suffix}", "-o", f"second{suffix}"]
    _, out, _ = run("examples", *words)
    assert fill(f"second{suffix}") == 15
    assert run(*words_of(out.splitlines()[-1])[1:])[0] == 0
    cases = pd.read_csv("out/cases.csv", dtype=str).set_index("case")
    assert (cases["name"].str.lower() == CASES["outcome"]).all()


def test_examples_that_a_filter_leaves_out_are_passed_over():
    result = cotrace.cluster(EVENTS, examples=some("outcome", 10), where="region=north")
    assert (named(result) == CASES.loc[result.case_ids, "outcome"]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"examples": {"7": "a", "0008": "b"}}, r"lacks 1 example \('7'\).*007"),
        ({"examples": {"0001": "a", "0002": "A "}}, "all examples have the same name"),
        ({"examples": {"0001": ""}}, "names of their groups"),
        ({"examples": some("outcome"), "k": 2}, "name 3 groups"),
        ({"examples": some("outcome"), "select": "models"}, "cannot steer"),
        ({"examples": "answers.csv"}, "no file"),
        ({"examples": ["0001"]}, "not a list"),
        ({"examples": pd.DataFrame({"case": ["0001"]})}, "columns case and cluster"),
        ({"examples": pd.DataFrame({"case": ["0001"] * 2, "cluster": list("ab")})}, "named both"),
    ],
)
def test_bad_examples_are_named(options, message):
    with pytest.raises(InputError, match=message):
        cotrace.cluster(EVENTS, **options)


def test_examples_are_ahead_of_a_regression_on_logs_that_they_were_not_tuned_on(logs):
    held_out = [recovery.prepared(pd.read_parquet(path)) for path in recovery.held_out(logs)]
    asked, brought = recovery.means(held_out, recovery.steered)
    [regression] = recovery.means(held_out, recovery.by_regression)
    assert min(asked, brought) > regression + 0.02


def test_the_bank_gets_its_outcomes_from_eighteen_answers(logs):
    log = cotrace.read(logs / "bpic12.xes.gz")
    events = log.to_dataframe()
    ends = events[events["concept:name"].isin(["A_APPROVED", "A_DECLINED", "A_CANCELLED"])]
    outcomes = ends.groupby("case:concept:name")["concept:name"].first()
    answers = outcomes.reindex(cotrace.examples(log, n=18)["case"])
    result = cotrace.cluster(log, examples=answers)
    assert "probably still running, 3% of all" in " ".join(str(result).split())
    found = named(result)
    assert (found[outcomes.index] == outcomes).mean() > 0.99
