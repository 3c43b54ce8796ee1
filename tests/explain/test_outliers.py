import csv
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cotrace
from cotrace.cli.main import main
from cotrace.explain.outliers import Outliers
from tests.builders import xes_file


def ordinary(cases=1000):
    """Purchases with a choice, two steps in either order, and a loop."""
    rng = np.random.default_rng(0)
    traces = []
    for _ in range(cases):
        trace = ["request", *["amend"] * rng.poisson(0.3), "check"]
        if rng.random() < 0.2:
            traces.append([*trace, "reject"])
        else:
            traces.append(
                [*trace, "order", *rng.permutation(["goods", "invoice"]), "approve", "pay"]
            )
    return traces


def frame_of(traces):
    rows = [(f"c{case}", str(step)) for case, trace in enumerate(traces) for step in trace]
    return pl.DataFrame(rows, ["case", "activity"], orient="row")


def test_ten_payments_without_approval_come_on_top():
    traces = ordinary()
    altered = [case for case, trace in enumerate(traces) if "pay" in trace][:10]
    for case in altered:
        traces[case].remove("approve")
    ranking = cotrace.outliers(frame_of(traces))
    assert list(ranking) == ["case", "score", "reason"]
    assert len(ranking) == len(traces)
    assert ranking["score"].is_monotonic_decreasing
    assert set(ranking["case"][:10]) == {f"c{case}" for case in altered}
    assert ranking["reason"][:10].str.startswith("skips 'approve', which 98.").all()
    assert (ranking["reason"] == "nothing unusual").mean() > 0.9


@pytest.mark.parametrize(
    ("trace", "reason"),
    [
        ("request check order goods invoice approve pay pay", "repeats 'pay' at once"),
        ("request check order goods invoice pay approve", "has no 'approve' before 'pay'"),
        ("request check override order goods invoice approve pay", "has 'override', which no"),
        ("check order goods invoice approve pay", "skips 'request'"),
        ("request check order goods invoice goods approve pay", "'goods'"),
        ("request check", "ends with 'check', unlike any other case"),
    ],
)
def test_an_altered_case_is_first_and_its_reason_names_the_fault(trace, reason):
    first = cotrace.outliers(frame_of([*ordinary(), trace.split()])).iloc[0]
    assert first["case"] == "c1000"
    assert reason in first["reason"]


def test_a_case_that_is_still_running_is_not_odd():
    start, traces = datetime(2024, 1, 1), ordinary(300)
    times = [
        start + timedelta(days=case, hours=11 * step)
        for case, trace in enumerate(traces)
        for step in range(len(trace))
    ]
    frame = frame_of(traces).with_columns(timestamp=pl.Series(times))
    log = cotrace.read(frame.filter(pl.col("timestamp") < start + timedelta(days=280, hours=1)))
    running = np.flatnonzero(log.unfinished)
    assert len(running)
    assert set(Outliers(log).reasons(running)) == {"nothing unusual"}
    blamed = Outliers(cotrace.read(log.to_dataframe(), time_column="none"))
    assert (Outliers(log).scores < blamed.scores)[running].all()


def test_the_order_of_the_cases_changes_nothing():
    frame = frame_of([*ordinary(200), ["pay"], ["check", "pay"]])
    rankings = [cotrace.outliers(rows) for rows in (frame, frame.sort("case", maintain_order=True))]
    assert rankings[0].equals(rankings[1])


@given(st.lists(st.lists(st.integers(0, 80), max_size=40), min_size=1, max_size=8))
def test_any_log_gets_finite_scores_and_reasons(tmp_path_factory, traces):
    path = xes_file(tmp_path_factory.mktemp("log"), [list(map(str, trace)) for trace in traces])
    ranking = cotrace.outliers(path)
    assert np.isfinite(ranking["score"]).all()
    assert ranking["reason"].str.len().all()


def test_the_command_prints_the_first_and_writes_all(tmp_path, capsys):
    log, out = tmp_path / "log.csv", tmp_path / "odd.csv"
    frame_of([*ordinary(200), ["pay"]]).with_columns(
        pl.col("case").replace("c200", "=1+1")
    ).write_csv(log)
    assert main(["outliers", str(log), "-o", str(out)]) == 0
    assert "=1+1" in capsys.readouterr().out
    rows = list(csv.reader(out.read_text(encoding="utf-8-sig").splitlines()))
    assert (rows[0], rows[1][0], len(rows)) == (["case", "score", "reason"], "'=1+1", 202)
    for wrong in (["-o", str(log)], ["--top", "0"], ["-o", "odd.xlsx"]):
        assert main(["outliers", str(log), *wrong]) == 2


def test_a_case_does_not_skip_what_it_has_elsewhere():
    moved = ["request", "check", "order", "goods", "invoice", "pay", "approve"]
    reason = cotrace.outliers(frame_of([*ordinary(), moved]))["reason"][0]
    assert "'approve'" in reason
    assert "skips" not in reason


def test_what_a_handful_of_cases_share_is_not_called_skipped():
    traces = [*ordinary(), *[["request", "check", "reject", "note", "amend"]] * 5]
    ranking = cotrace.outliers(frame_of([*traces, ["request", "check", "reject", "amend"]]))
    assert not ranking["reason"].str.contains("skips 'note'").any()
