import numpy as np
import pandas as pd
import polars as pl
import pytest

import cotrace
from cotrace.cli.main import main
from tests.timeline.stories import MAILING, NEW, OLD, drawn, events, history, hour


def positions(table, **options):
    return cotrace.changes(table, **options)["position"].tolist()


def test_a_sudden_change_is_dated_and_worded():
    [change] = cotrace.changes(events(drawn((OLD, 300), (NEW, 200)))).itertuples()
    assert (change.position, change.size, change.large, change.returns_to) == (300, 1, True, "")
    assert change.time == change.start == change.end == pd.Timestamp(hour(300), tz="UTC")
    assert change.change == (
        "audit came (from 0% to 100% of the cases); check went (from 100% to 0% of the cases)"
    )


def test_the_shares_are_those_of_the_two_versions():
    traces = drawn((OLD, 400), (dict(zip(OLD, (1, 3), strict=True)), 400))
    [change] = history(cotrace.read(events(traces))).changes
    rejects = ["reject" in trace for trace in traces]
    assert abs(change.position - 400) < 10
    [shift] = (each for each in change.shifts if str(each.subject) == "reject")
    assert shift.before == pytest.approx(np.mean(rejects[: change.position]))
    assert shift.after == pytest.approx(np.mean(rejects[change.position :]))


def test_steady_logs_have_no_change():
    logs = (events(drawn((OLD | NEW, 300), seed=seed), seed=seed) for seed in range(30))
    assert not any(map(positions, logs))


def test_a_return_is_told_and_a_short_version_is_found():
    found = cotrace.changes(events(drawn((OLD, 1000), (NEW, 25), (OLD, 900))))
    assert found["position"].tolist() == [1000, 1025]
    assert found["returns_to"].tolist() == ["", "the version of before 2024-02-11"]


def test_short_spells_of_one_kind_are_told_together():
    spells = [(OLD, 700), ({"open check close": 1}, 25)] * 3
    found = history(cotrace.read(events(drawn(*spells, (OLD, 700)))))
    headline, small, *_ = found.section().blocks
    assert headline.words.startswith("There is no large change")
    [line] = map(str, small.items)
    assert line.startswith("From 2024-01-30 to 2024-03-31, 6 changes: ")
    assert "swung between 0% and" in line


def test_a_short_version_between_two_outright_changes_stays():
    assert positions(events(drawn((OLD, 600), (NEW, 40), (MAILING, 600)))) == [600, 640]


@pytest.mark.parametrize("chances", [np.linspace(0, 1, 400), np.full(400, 0.5)])
def test_a_gradual_change_is_one_with_its_span(chances):
    is_new = np.random.default_rng(1).random(2400) < np.r_[np.zeros(1000), chances, np.ones(1000)]
    traces = np.where(is_new, drawn((NEW, 2400)), drawn((OLD, 2400)))
    [change] = history(cotrace.read(events(traces))).changes
    span = (np.array(change.span) - np.datetime64("2024-01-01")) / np.timedelta64(1, "h")
    assert span == pytest.approx([1000, 1400], abs=60)
    assert change.when.startswith("gradually, from 2024-02")


def test_a_slower_step_is_named():
    table = events(
        drawn((OLD, 600)), hours=lambda case, to: 4 if case >= 350 and to == "pay" else 1
    )
    [change] = cotrace.changes(table).itertuples()
    assert abs(change.position - 350) < 10
    assert "the step check → pay became slower (median from" in change.change


@pytest.mark.parametrize("export", ["cut short", "finished only"])
def test_the_end_of_the_log_is_no_change_and_hides_none(export):
    def exported(*versions):
        table = events(drawn(*versions), hours=lambda case, to: 200 if to == "pay" else 1)
        last = pl.col("timestamp").max().over("case") if "only" in export else pl.col("timestamp")
        return table.filter(last < hour(1500))

    assert positions(exported((OLD, 1500))) == []
    [change] = cotrace.changes(exported((OLD, 1200), (NEW, 300))).itertuples()
    assert hour(1200) <= change.time.tz_localize(None) < hour(1215)


def test_cases_that_start_together_have_no_order():
    table = events(drawn((OLD, 100), (NEW, 100)), apart=0)
    assert positions(table) == []
    days = events(drawn((OLD, 250), (NEW, 230))).with_columns(pl.col("timestamp").dt.truncate("1d"))
    assert positions(days) in ([240], [264], [240, 264])


def test_ignored_activities_make_no_change():
    table = events(drawn((NEW, 200), (MAILING, 200)), hours=lambda case, to: to != "mail")
    assert (positions(table), positions(table, ignore="mail")) == ([200], [])


@pytest.mark.parametrize("cases", [1, 2, 19, 20, 21])
def test_a_tiny_log_gives_an_empty_table(cases):
    found = cotrace.changes(events(drawn((OLD, cases))))
    assert (len(found), list(found.columns[:2])) == (0, ["time", "position"])


def test_times_are_needed_and_cases_without_them_are_counted():
    table = events(drawn((OLD, 200), (NEW, 200)))
    with pytest.raises(cotrace.InputError, match="no times"):
        cotrace.changes(table.drop("timestamp"))
    timed = pl.when(pl.col("case") != "case 7").then(pl.col("timestamp"))
    found = history(cotrace.read(table.with_columns(timestamp=timed)))
    assert [change.position for change in found.changes] == [199]
    assert "1 case without a time" in found.notes[0]


def test_the_command_prints_and_writes(tmp_path, capsys):
    events(drawn((OLD, 300), (NEW, 200))).write_csv(tmp_path / "log.csv")
    main(["changes", str(tmp_path / "log.csv"), "-o", str(tmp_path / "changes.csv")])
    assert "On 2024-01-13, after 300 cases\n- audit came" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "changes.csv")["position"].tolist() == [300]
    main(["changes", str(tmp_path / "log.csv"), "--until", "2024-01-12"])
    assert "There is no change" in capsys.readouterr().out


@pytest.fixture(scope="module")
def three_versions():
    some_mail = {trace: 2 * odds for trace, odds in NEW.items()} | MAILING
    return events(drawn((OLD, 240), (NEW, 480), (some_mail, 240)))


def test_the_versions_are_clusters_in_order(three_versions, tmp_path):
    result = cotrace.cluster(three_versions, select="time")
    assert result.names == ["before 2024-01-11", "2024-01-11 to 2024-01-31", "since 2024-01-31"]
    assert result.sizes == pytest.approx([240, 480, 240], abs=8)
    result.save(tmp_path / "out", report=False)
    model = cotrace.load(tmp_path / "out")
    assert (model.agreement, model.apply(three_versions).sizes) == (1, result.sizes)


def test_k_takes_the_largest_changes(three_versions):
    assert cotrace.cluster(three_versions, select="time", k=2).sizes == [240, 720]
    with pytest.raises(cotrace.InputError, match="these cases have 2"):
        cotrace.cluster(three_versions, select="time", k=4)
    assert cotrace.cluster(events(drawn((OLD, 100))), select="time").sizes == [100]


def test_an_ignored_first_event_still_starts_its_case():
    table = events(drawn((OLD, 200), (NEW, 200)), hours=lambda case, to: 10)
    assert cotrace.cluster(table, select="time", ignore="open").sizes == [200, 200]


@pytest.mark.slow
def test_dask_sees_every_case(tmp_path):
    table = events(drawn((OLD, 15_000), (NEW, 100), (OLD, 15_000)), apart=60)
    for part in range(3):
        own = pl.col("case").hash() % 3 == part
        table.filter(own).write_parquet(tmp_path / f"{part}.parquet")
    found = cotrace.changes(tmp_path, dask="local")
    pd.testing.assert_frame_equal(found, cotrace.changes(table))
    assert found["position"].tolist() == [15_000, 15_100]
    result = cotrace.cluster(tmp_path, k=2, dask="local")
    assert result.mix()["cases"].sum() == 30_100
