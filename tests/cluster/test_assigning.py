"""A case's cluster depends on that case and the saved model alone."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cotrace
from cotrace import InputError
from cotrace.clustering import calibration
from tests.builders import words_of, xes_file

STORED = Path(__file__).with_name("saved-by-0.2.0")
START = pd.Timestamp("2024-01-01")
FLOWS = ["open check offer sign pay", "open check offer cancel", "open decline"]


def loans(cases=600, seed=0, start=START):
    """A case starts every six hours. Half are paid, and a fifth cancelled after the same steps."""
    rng = np.random.default_rng(seed)
    rows = []
    for case, kind in enumerate(rng.choice(3, cases, p=[0.5, 0.2, 0.3])):
        time = start + pd.Timedelta(hours=6 * case)
        for activity in FLOWS[kind].split():
            rows.append((f"c{case}", activity, time))
            time += pd.Timedelta(days=rng.uniform(1, 9))
    return pd.DataFrame(rows, columns=["case", "activity", "timestamp"])


def exported(frame, day, start=START):
    return frame[frame["timestamp"] < start + pd.Timedelta(days=day)]


def open_cases(frame):
    last = frame.groupby("case")["activity"].transform("last")
    return frame[~last.isin(["pay", "cancel", "decline"])]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    cotrace.cluster(exported(loans(2000), 480), k=3).save(folder, report=False)
    return cotrace.load(folder)


@pytest.mark.parametrize("start", ["2023-01-01", "2026-01-01"])
def test_the_other_cases_in_the_file_change_nothing(model, start):
    start = pd.Timestamp(start)
    later = exported(loans(seed=1, start=start), 100, start)
    columns = ["cluster", "probability", "unfinished", "misfit"]
    among_all = model.apply(later).to_frame().set_index("case")[columns]
    alone = model.apply(open_cases(later)).to_frame().set_index("case")[columns]
    assert len(alone) > 30
    assert alone["unfinished"].all()
    assert among_all["unfinished"].sum() == len(alone)
    assert alone.equals(among_all.loc[alone.index])
    one = model.apply(later[later["case"] == alone.index[0]])
    assert one.labels[0] == alone["cluster"].iloc[0]


def test_a_running_cases_probability_comes_true(model):
    whole = loans(3000, seed=2)
    ending = model.apply(whole).to_frame().set_index("case")["cluster"]
    days = range(60, 700, 40)
    said = pd.concat(model.apply(open_cases(exported(whole, day))).to_frame() for day in days)
    said["right"] = said["cluster"].to_numpy() == ending[said["case"]].to_numpy()
    groups = said.groupby("probability")["right"].agg(["mean", "size"]).query("size >= 100")
    assert groups.index.min() < 0.8
    assert np.abs(groups["mean"] - groups.index).max() < 0.1


def test_a_few_very_long_cases_are_not_copied_for_every_cut(tmp_path):
    log = cotrace.read(xes_file(tmp_path, ["ab"] * 500 + ["ab" * 2500]))
    begun, _ = calibration.cut_off(log)
    assert 0 < begun.events <= 500_000


def test_all_cases_can_be_declared_running(run, tmp_path):
    first = xes_file(tmp_path, ["ab"] * 20 + ["abcd"] * 80)
    run("cluster", first, "-k", 2, "--no-report", "-o", tmp_path / "model")
    begun = xes_file(tmp_path, ["ab"], name="begun.xes")
    assert cotrace.load(tmp_path / "model").apply(begun).labels.tolist() == [2]
    assert run("assign", tmp_path / "model", begun, "--running", "-o", tmp_path / "out")[0] == 0
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["sizes"] == [1, 0]
    assert "--running" in summary["command"]
    assert cotrace.load(tmp_path / "out").apply(first).sizes == [80, 20]


@pytest.mark.parametrize("options", [{}, {"select": "silhouette"}, {"method": "hierarchical"}])
def test_assign_gives_the_labels_of_apply(options):
    result = cotrace.cluster(exported(loans(200), 45), k=3, **options)
    later = exported(loans(200, seed=3), 45)
    assert (result.assign(later) == result.apply(later).labels).all()
    assert np.mean(result.assign(result.log) == result.labels) == pytest.approx(result.agreement)


@pytest.mark.parametrize(
    ("name", "labels"),
    [("steps", "211213133322232311332232"), ("amount", "112112212112111211211221")],
)
def test_a_model_that_0_2_0_wrote_gives_the_clusters_that_it_gave(name, labels, tmp_path):
    result = cotrace.load(STORED / f"{name}.json").apply(STORED / "next.csv")
    assert "".join(map(str, result.labels)) == labels
    stored = json.loads((STORED / f"{name}.json").read_text(encoding="utf-8"))
    assert result.names == [cluster["name"] for cluster in stored["clusters"]]
    assert list(result.summary()["measures"]) == stored["measure"]
    result.save(tmp_path, report=False)
    assert (cotrace.load(tmp_path).apply(STORED / "next.csv").labels == result.labels).all()


def test_a_model_fits_the_same_log_with_one_or_two_events_a_row():
    rows = loans(120).rename(columns={"timestamp": "start_timestamp"})
    rows["timestamp"] = rows["start_timestamp"] + pd.Timedelta(hours=1)
    events = pd.concat(
        rows[["case", "activity"]].assign(timestamp=rows[time], **{"lifecycle:transition": name})
        for name, time in (("start", "start_timestamp"), ("complete", "timestamp"))
    ).sort_index(kind="stable")
    for first, second in ((rows, events), (events, rows)):
        result = cotrace.cluster(first, k=3)
        again = result.apply(second)
        assert (again.labels == result.labels).all()
        assert not again.to_frame()["misfit"].any()


def test_the_model_keeps_the_groups(tmp_path):
    first = xes_file(tmp_path, [["a1", "a2", "x"]] * 30 + [["b1", "x"]] * 20)
    cotrace.cluster(first, k=2, group={"a*": "A", "b*": "B"}).save(tmp_path / "out", report=False)
    later = xes_file(tmp_path, [["b7", "b8", "x"]], name="later.xes")
    for source in (later, cotrace.read(later)):
        result = cotrace.load(tmp_path / "out").apply(source)
        assert result.labels.tolist() == [2]
        assert result.summary()["drift"]["new_activities"] == ()
        assert result.sublogs()[1].events == 3


def test_the_model_keeps_how_a_measure_was_counted():
    def orders(amounts):
        rows = [
            (case, step, amount)
            for case in range(40)
            for step, amount in zip(("abc", "axy")[case % 2], amounts(case), strict=True)
        ]
        return pd.DataFrame(rows, columns=["case", "activity", "amount"])

    first = cotrace.cluster(orders(lambda case: [100 + case] * 3), k=2, measure=["amount"])
    later = first.apply(orders(lambda case: [100 + case - 7 * (case < 20), *[100 + case] * 2]))
    assert later.measures.equals(first.measures)


def test_the_model_keeps_that_the_day_came_first(tmp_path):
    def table(name, days):
        rows = [
            f"{case},{step},{days[place]:02}/03/2024 10:00"
            for case in range(20)
            for place, step in enumerate(("ab", "ac")[case % 2])
        ]
        (tmp_path / name).write_text("\n".join(["case,activity,time", *rows]))
        return tmp_path / name

    later = cotrace.cluster(table("first.csv", [13, 25]), k=2).apply(table("later.csv", [1, 2]))
    assert (later.to_frame()["duration"] == 86400).all()


def test_an_edited_folder_lends_neither_wrong_names_nor_old_clusters(run, tmp_path):
    log, folder = xes_file(tmp_path, ["abcd"] * 50 + ["axyz"] * 30 + ["apqr"] * 20), tmp_path / "r"
    cotrace.cluster(log, k=3).rename({1: "One", 2: "Two", 3: "Three"}).save(folder, report=False)
    table = pd.read_csv(folder / "assignments.csv")
    table.replace({"cluster": {2: 1, 3: 2}}).to_csv(folder / "assignments.csv", index=False)
    assert cotrace.from_labels(log, folder).names == ["One + Two", "Three"]

    with pytest.raises(InputError, match="was edited") as refusal:
        cotrace.load(folder)
    assert cotrace.load(folder / "model.json").k == 3
    words = words_of(str(refusal.value).partition("run: ")[2])
    assert run("report", log, *words[3:])[0] == 0
    assert cotrace.load(words[-1]).apply(log).sizes == [80, 20]


@pytest.mark.parametrize(
    ("name", "labels", "running"),
    [("behaviour", "221111111211122211111121", 16), ("examples", "221111111211122211111121", 16)],
)
def test_a_model_that_0_3_0_wrote_gives_the_clusters_that_it_gave(name, labels, running):
    stored = STORED.with_name("saved-by-0.3.0")
    result = cotrace.load(stored / f"{name}.json").apply(stored / "next.csv")
    assert "".join(map(str, result.labels)) == labels
    assert result.to_frame()["unfinished"].sum() == running
