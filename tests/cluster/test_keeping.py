"""Correcting a split, giving one's own, and keeping it for the next log."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import silhouette_score

import cotrace
from cotrace import InputError
from tests.builders import words_of, xes_file
from tests.cluster.test_cluster import made_orders

STORED = Path(__file__).with_name("saved-by-0.1.0")
KINDS = ["abcd"] * 50 + ["axyz"] * 30 + ["apqr"] * 20


@pytest.fixture(scope="module")
def result(example):
    return cotrace.cluster(example, k=4)


def test_merging_keeps_the_other_clusters_and_the_names(result):
    merged = result.rename({2: "Kept", 3: "Left", 4: "Right"}).merge(3, 4)
    pairs = set(zip(result.labels.tolist(), merged.labels.tolist(), strict=True))
    new = dict(pairs)
    assert (len(pairs), merged.k, result.k) == (4, 3, 4)
    assert new[3] == new[4]
    assert merged.sizes == sorted(merged.sizes, reverse=True)
    assert [merged.names[new[old] - 1] for old in (2, 3)] == ["Kept", "Left + Right"]
    assert merged.silhouette == pytest.approx(cotrace.from_labels(result.log, merged).silhouette)
    assert "Kept" in merged.split(new[3]).names
    assert "Left + Right" in merged.report()


def test_all_clusters_can_be_merged_into_one(result, tmp_path):
    one = result.merge(1, 2, 3, 4)
    one.save(tmp_path)
    assert cotrace.load(tmp_path).apply(result.log).sizes == one.sizes == [600]


def test_moving_changes_only_those_cases(result):
    ids = np.array(result.case_ids)[result.labels == 1][:3]
    moved = result.move(ids, to=2)
    assert np.array(result.case_ids)[moved.labels != result.labels].tolist() == ids.tolist()
    assert result.move(ids[0], to=5).sizes[4] == 1
    assert result.move(result.sublogs()[3].case_ids, to=1).k == 3


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda r: r.merge(1), "two or more"),
        (lambda r: r.merge(1, 5), "choose from 1 to 4"),
        (lambda r: r.move("nobody", to=1), "lacks 1 case"),
        (lambda r: r.move(r.case_ids[0], to=0), "no cluster 0"),
        (lambda r: r.rename({1: ""}), "must be text"),
        (lambda r: r.rename({1: "A", 2: "A"}), "two clusters would be named 'A'"),
        (lambda r: r.features("edit"), "no features"),
        (lambda r: r.distances("activity", ["nobody"]), "no case 'nobody'"),
    ],
)
def test_a_bad_correction_gets_a_remedy(result, edit, message):
    with pytest.raises(InputError, match=message):
        edit(result)


def test_text_labels_are_names_and_counted_ones_stay_numbers(tmp_path):
    path = xes_file(tmp_path, KINDS)
    named = cotrace.from_labels(path, ["few"] * 10 + ["many"] * 90)
    assert (named.names, named.sizes) == (["many", "few"], [90, 10])
    assert cotrace.from_labels(path, [1] * 10 + [2] * 90).sizes == [10, 90]
    from_zero = cotrace.from_labels(path, [0] * 10 + [1] * 90)
    assert from_zero.sizes == [90, 10]
    assert "label 0 is cluster 2" in from_zero.notices[0]


def test_the_report_command_takes_an_attribute_or_an_edited_file(run, result, example, tmp_path):
    assert run("report", example, "--attribute", "channel", "-o", tmp_path / "a")[0] == 0
    cases = pd.read_csv(tmp_path / "a" / "cases.csv")
    assert cases["name"].tolist() == result.log.case_attributes["channel"].values()

    result.rename({1: "Fast lane"}).save(tmp_path / "b", report=False)
    table = pd.read_csv(tmp_path / "b" / "assignments.csv")
    table.loc[0, "cluster"] = 1 + table.loc[0, "cluster"] % 4
    table[::-1].to_csv(
        tmp_path / "b" / "assignments.csv", sep=";", index=False, encoding="utf-8-sig"
    )
    status, out, _ = run("report", example, "-o", tmp_path / "c", tmp_path / "b")
    assert (status, "Fast lane" in out) == (0, True)
    assert pd.read_csv(tmp_path / "c" / "assignments.csv").equals(table)
    assert "either SPLIT" in run("report", example)[2]


def test_a_saved_split_comes_back_with_its_numbers_and_names(result, tmp_path):
    kept = result.merge(2, 3).rename({1: "Mine"})
    kept.save(tmp_path / "jan", report=False)
    text = (tmp_path / "jan" / "model.json").read_text()
    assert not any(json.dumps(case) in text for case in kept.case_ids)
    again = cotrace.load(tmp_path / "jan").apply(result.log)
    assert (again.labels == kept.labels).all()
    assert (again.names, again.notices) == (kept.names, ())

    new = made_orders(tmp_path, 200, 5)
    seen = set(zip(result.log.case_attributes["planted"].values(), kept.labels, strict=True))
    assert (
        set(zip(new.case_attributes["planted"].values(), kept.apply(new).labels, strict=True))
        <= seen
    )


def test_assigning_says_what_has_changed(run, tmp_path):
    run("cluster", xes_file(tmp_path, KINDS), "-k", 3, "-o", tmp_path / "jan")
    new = xes_file(tmp_path, ["abcd"] * 10 + ["axyz"] * 89 + ["aNbcd"], name="feb.xes")
    status, out, err = run("assign", tmp_path / "jan", new, "-o", tmp_path / "feb")
    assert status == 0
    assert "never saw: 'N'" in err
    assert "no cluster fits 1 case, such as 'c99'" in err
    assert "+59 points" in out
    summary = json.loads((tmp_path / "feb" / "summary.json").read_text())
    assert summary["sizes"] == [11, 89, 0]
    assert any("cluster 2 from 30.0% to 89.0%" in notice for notice in summary["notices"])
    assert summary["names"] == cotrace.load(tmp_path / "jan").names
    assert pd.read_csv(tmp_path / "feb" / "cases.csv")["misfit"].tolist() == [False] * 99 + [True]
    assert run(*words_of(summary["command"])[1:])[0] == 0
    assert cotrace.load(tmp_path / "feb").apply(tmp_path / "log.xes").sizes == [50, 30, 20]
    assert "choose another place" in run("assign", tmp_path / "jan", new, "-o", tmp_path / "jan")[2]


def test_the_next_export_is_read_as_the_first_was(run, tmp_path):
    rows = [f"{n},{n % 2},{step}" for n, trace in enumerate(KINDS) for step in trace]
    (tmp_path / "log.csv").write_text("\n".join(["one,two,three", *rows]))
    columns = ("--case-column", "one", "--activity-column", "three")
    run("cluster", tmp_path / "log.csv", *columns, "-k", 3, "--no-report", "-o", tmp_path / "out")
    model = cotrace.load(tmp_path / "out")
    assert model.apply(tmp_path / "log.csv").sizes == [50, 30, 20]
    assert model.apply(xes_file(tmp_path, KINDS)).sizes == [50, 30, 20]


def test_the_share_that_comes_back_of_another_split_is_printed(run, example, tmp_path):
    out = run("report", example, "--attribute", "channel", "--no-report", "-o", tmp_path)[1]
    given = pd.read_csv(tmp_path / "assignments.csv")["cluster"]
    share = (cotrace.load(tmp_path).apply(example).labels == given).mean()
    assert share < 0.99
    assert f"would put {share:.1%}" in out


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "is damaged"),
        (lambda text: "[]", "is damaged"),
        (lambda text: text.replace('"format": 2', '"format": 3'), "newer cotrace"),
        (lambda text: text.replace('"mixture"', '"other"'), "lacks 'mixture'"),
        (lambda text: text.replace('clusters": [1', 'clusters": [9'), "is damaged"),
        (lambda text: text.replace('"reading": {}', '"reading": {"cases": "x"}'), "is damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, damage, message):
    cotrace.from_labels(xes_file(tmp_path, KINDS), KINDS).save(tmp_path / "out", report=False)
    path = tmp_path / "out" / "model.json"
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=message):
        cotrace.load(tmp_path / "out")


def test_the_command_for_an_edited_folder_has_the_logs_folder(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my logs").mkdir()
    log = xes_file(Path("my logs"), KINDS)
    cotrace.from_labels(log, KINDS).save("out", report=False)
    table = pd.read_csv("out/assignments.csv")
    table.assign(cluster=table["cluster"][::-1].to_numpy()).to_csv(
        "out/assignments.csv", index=False
    )
    _, _, err = run("assign", "out", log)
    assert run(*words_of(err[err.index("cotrace report") :])[1:])[0] == 0


def test_a_folder_of_0_1_0_gets_a_model_and_can_be_replaced(run, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))
    status, _, err = run("assign", "saved", "log.csv")
    assert status == 2
    words = words_of(err[err.index("cotrace report") :])
    assert run(*words[1:])[0] == 0
    labels = cotrace.load(words[-1]).apply("log.csv").labels
    assert labels.tolist() == pd.read_csv("saved/assignments.csv")["cluster"].tolist()
    summary = json.loads(Path("saved/summary.json").read_text())
    assert cotrace.cluster("log.csv", **summary["options"]).sizes == summary["sizes"]
    assert run(*words_of(summary["command"])[1:], "-o", "saved")[0] == 0


def test_the_frame_and_the_file_have_a_row_a_case(result, tmp_path):
    named = result.rename({1: '=Fast, "very"'})
    frame = named.to_frame()
    assert list(frame) == [
        *("case", "cluster", "name", "probability", "silhouette"),
        *("unusualness", "unfinished", "events", "duration"),
    ]
    assert (frame["case"].tolist(), frame["cluster"].tolist()) == (
        result.case_ids,
        result.labels.tolist(),
    )
    assert frame["silhouette"].mean() == pytest.approx(result.silhouette, abs=1e-4)
    assert frame["events"].sum() == result.log.events
    assert frame["probability"].between(0.25, 1 + 1e-9).all()
    named.save(tmp_path, report=False)
    with (tmp_path / "cases.csv").open(newline="") as file:
        assert '\'=Fast, "very"' in {row["name"] for row in csv.DictReader(file)}
    saved = pd.read_csv(tmp_path / "cases.csv").drop(columns="name")
    pd.testing.assert_frame_equal(saved, frame.drop(columns="name"), atol=1e-4, check_dtype=False)


def test_features_and_distances_are_those_of_the_silhouette(result, tmp_path):
    counts = cotrace.from_labels(xes_file(tmp_path, ["abab", "c"]), [1, 2]).features("transition")
    assert counts.to_frame().loc["c0"].to_dict() == {"a → b": 2, "b → a": 1}
    for view, expected in result.summary()["silhouette_by_view"].items():
        scaled = result.features(view, scaled=True).matrix
        assert silhouette_score(scaled, result.labels) == pytest.approx(expected, abs=1e-4)
    distances = result.distances(view, result.case_ids)
    found = silhouette_score(distances, result.labels, metric="precomputed")
    assert found == pytest.approx(expected, abs=1e-4)
    small = cotrace.from_labels(xes_file(tmp_path, ["abc", "x", "ac"]), [1, 2, 1])
    assert small.distances("edit", ["c2", "c0"]).to_numpy().tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("select", ["behaviour", "silhouette"])
def test_an_impossible_floor_is_said_before_the_search(result, caplog, select):
    def cancel(stage, share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cotrace.cluster(result.log, k=60, select=select, progress=cancel)
    assert (
        "60 clusters cannot each have 2% of the 600 cases, so the floor is 2 cases" in caplog.text
    )


def test_an_attribute_that_changes_or_is_an_amount_still_gives_groups():
    rows = [
        (case, step, "x" if case < 50 or (case, step) == (79, "b") else "y", case)
        for case in range(80)
        for step in "ab"[: 1 + case % 2]
    ]
    frame = pl.DataFrame(rows, ["case", "activity", "team", "amount"], orient="row")
    teams = cotrace.from_labels(frame, attribute="team")
    assert (teams.names, teams.sizes) == (["x", "y"], [50, 30])
    assert "'team' changes within 1 case; took the first value" in teams.notices
    amounts = cotrace.from_labels(frame, attribute="amount")
    assert amounts.sizes == [20] * 4
    assert {"amount < 20", "20 ≤ amount < 40", "amount ≥ 60"} < set(amounts.names)


def priced(count=120):
    """Two kinds of trace, and apart from them three sizes of order and some without one."""
    amounts = [(10, 500, 9000, None)[case % 4] for case in range(count)]
    rows = [
        (f"c{case}", activity, amounts[case], f"ticket {case}")
        for case in range(count)
        for activity in ("abc", "axy")[case % 3 == 0]
    ]
    return pd.DataFrame(rows, columns=["case", "activity", "case:amount", "case:ticket"])


def test_the_saved_measures_are_taken_again_where_the_log_has_them(tmp_path):
    first = cotrace.cluster(priced(), k=2, measure=["amount", "x"])
    first.save(tmp_path, report=False)
    assert cotrace.load(tmp_path).apply(priced()).measures.equals(first.measures)
    without = first.apply(priced().drop(columns="case:amount"))
    assert list(without.summary()["measures"]) == ["with x"]
    assert "left out the saved measure 'amount'" in without.notices[-1]


def test_merged_clusters_of_an_applied_result_keep_only_given_names(result, tmp_path):
    again = result.rename({2: "Mine"}).apply(result.log)
    assert set(again.merge(3, 4).names) - set(again.names)
    assert not any(" + " in name for name in again.merge(3, 4).names)
    assert "Mine" in again.merge(2, 3).names
    again.merge(3, 4).split(1).save(tmp_path, report=False)
    clusters = json.loads((tmp_path / "model.json").read_text(encoding="utf-8"))["clusters"]
    assert [each["name"] for each in clusters if each["named_by_user"]] == ["Mine"]


def test_an_attribute_of_ids_gives_no_split():
    with pytest.raises(InputError, match="is the case id"):
        cotrace.from_labels(priced(), attribute="concept:name")
    with pytest.raises(InputError, match="120 values in 120 cases"):
        cotrace.from_labels(priced(), attribute="ticket")


def test_a_divided_split_by_an_attribute_comes_back():
    divided = cotrace.cluster(priced(), k=2, views=["amount"]).split(1)
    assert (divided.apply(priced()).labels == divided.labels).all()


def test_an_unfaithful_model_sees_no_change_in_its_own_log():
    given = cotrace.from_labels(priced(), ["early"] * 70 + ["late"] * 50)
    again = given.apply(priced())
    assert again.sizes != given.sizes
    assert again.summary()["drift"]["shifted"] == []


def test_a_view_with_gaps_names_its_clusters():
    names = cotrace.cluster(priced(), k=4, views=["amount"]).names
    assert "no amount" in names
    assert all("amount" in name for name in names)


@pytest.mark.parametrize("library", [pd, pl])
def test_the_table_of_cases_can_be_a_dataframe(library):
    regions = library.DataFrame({"id": ["c2", "c0", "c1"], "region": ["north", "south", "north"]})
    assert cotrace.read(priced(), cases=regions, where="region=north").case_ids == ["c1", "c2"]
    with pytest.raises(InputError, match="the table of cases: no column has"):
        cotrace.read(priced(), cases=regions[["region"]])


def test_a_view_of_ids_groups_nothing():
    with pytest.raises(InputError, match="no two cases share a value of 'ticket'"):
        cotrace.cluster(priced(), views=["ticket"])


def test_a_stray_word_among_next_months_amounts_moves_only_its_case():
    first = cotrace.cluster(priced(), k=4, views=["amount"])
    later = priced().astype({"case:amount": object})
    later.loc[later["case"] == "c0", "case:amount"] = "pending"
    assert np.flatnonzero(first.apply(later).labels != first.labels).tolist() == [0]
    with pytest.raises(InputError, match="'12 kg', which cannot be read as a number"):
        first.apply(later.replace("pending", "12 kg"))
    with pytest.raises(InputError, match="the clusters go by 'amount', which this log lacks"):
        first.apply(priced().drop(columns="case:amount"))
