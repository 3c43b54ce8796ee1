"""Workers give the labels of a run on one machine."""

import numpy as np
import polars as pl
import pytest

import cotrace
from tests.dask.scattered import assert_alike, both, events, files

pytestmark = pytest.mark.usefixtures("small_samples")
CASES = 1500


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return files(events(CASES), tmp_path_factory.mktemp("log"))


def in_one_case(value, otherwise, case="order 1"):
    return pl.when(pl.col("case") == case).then(pl.lit(value)).otherwise(otherwise)


def unsampled(folder):
    """A case that is last by lot."""
    from cotrace.log.sampling import drawn_order

    log = cotrace.read(folder)
    return log.case_ids[drawn_order(log.ids, 0)[-1]]


@pytest.mark.parametrize("options", [{}, {"restarts": 1}], ids=["default", "silhouette"])
def test_choosing_k_and_going_on_from_a_result(folder, client, options):
    many, one = both(folder, client, k=None, **options)
    assert many.clustering.criterion == ("silhouette" if options else "behaviour")
    assert many.mix().equals(one.mix())
    assert len(many.log) == 600
    assert many.case_ids == one.case_ids
    assert many.silhouette_error == pytest.approx(one.silhouette_error)
    assert "sample of 600 cases" in many.notices[0]
    assert_alike(many.at(2).split(1), one.at(2).split(1))
    np.testing.assert_array_equal(many.assign(events(50, 1)), one.assign(events(50, 1)))
    with pytest.raises(cotrace.InputError, match=r"save\(\)"):
        many.sublogs()


@pytest.mark.parametrize(
    "options",
    [
        {"method": "paper", "seed": 5, "ignore": ["step 1"]},
        {"group": {"step 1": "early", "step 2": "early"}, "ignore": ["step 3"]},
        {"select": "time", "sample": None, "k": None},
        {"exact": True, "distance": "cosine", "views": ["transition", "amount"]},
    ],
)
def test_options(folder, client, options):
    both(folder, client, **options)


def test_parquet_through_several_rounds_of_shuffling(tmp_path, client, monkeypatch):
    for module in ("dask.executor", "dask.parts"):
        monkeypatch.setattr(f"cotrace.{module}.FAN", 2)
    monkeypatch.setattr("cotrace.dask.loading._part_count", lambda *_: 5)
    monkeypatch.setattr("cotrace.dask.writing._STRETCH", 2000)
    frame = events(CASES).with_columns(pl.col("case").str.slice(6).cast(pl.Float64))
    step = pl.col("activity").str.slice(5).cast(pl.Float64)
    frame = frame.with_columns(activity=step + (pl.col("case") == 77) / 2)
    files(frame, tmp_path, 5, ".parquet")
    frame.head(9).cast({"case": pl.Int32}).write_parquet(tmp_path / "events-6.parquet")
    many, one = both(tmp_path / "*.parquet", client)
    assert many.case_ids == one.case_ids


def test_what_one_unsampled_case_decides_holds_in_all_parts(folder, tmp_path, client):
    case = unsampled(folder)
    frame = events(CASES).with_columns(
        lifecycle=in_one_case("start", pl.lit("complete"), case),
        resource=in_one_case("clerk 1", pl.lit("clerk 2"), case),
        size=in_one_case("large", pl.col("amount").round().cast(pl.String), case),
        amount=pl.when(pl.col("amount") < 2).then("amount"),
        timestamp=pl.when(pl.col("amount") != 1).then("timestamp"),
    )
    views = ["standard", "amount", "size"]
    many, _ = both(files(frame, tmp_path), client, views=views, select="silhouette")
    assert many.log.roles.activity == ("activity", "lifecycle")
    assert "resource" in many.clustering.views
    assert "without a time" in many.log.notices[0]


def test_a_kind_of_case_that_the_sample_lacks_is_found(folder, tmp_path, client):
    activity = in_one_case("b", pl.lit("a"), unsampled(folder))
    frame = events(CASES).unique("case", maintain_order=True).select("case", activity=activity)
    many, _ = both(files(frame, tmp_path), client, k=2)
    assert many.sizes == [CASES - 1, 1]


def test_dates_are_settled_by_the_whole_log(tmp_path, client):
    frame = events(CASES).with_columns(pl.col("timestamp").dt.strftime("02/%m/%Y %H:%M"))
    files(frame, tmp_path, 2)
    with pytest.raises(cotrace.InputError, match=r"cannot be told apart.*events-1\.csv"):
        cotrace.cluster(tmp_path, dask=client)
    late = frame.tail(1).with_columns(timestamp=pl.lit("13/01/2025 10:00"))
    pl.concat([frame, late]).write_csv(tmp_path / "events-3.csv")
    many, _ = both(tmp_path, client)
    assert many.log.keys.date_order == "day-first"


def test_a_log_within_the_sample_is_alike_by_any_method(tmp_path, client):
    both(
        files(events(250), tmp_path / "some"),
        client,
        method="hierarchical",
        sample=None,
    )
    both(files(events(2), tmp_path / "few"), client, k=2)


def test_a_method_that_needs_all_cases_says_that_it_had_a_sample(folder, client):
    options = {"k": 3, "method": "hierarchical"}
    many, one = (cotrace.cluster(folder, dask=dask, **options) for dask in (client, None))
    assert "can give other clusters" in many.notices[1]
    assert np.bincount(many.labels)[1:].tolist() == many.sizes
    assert many.silhouette > one.silhouette - 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": ["step"]}, "there is no activity 'step'"),
        ({"views": ["amont"]}, "did you mean 'amount'"),
        ({"views": {"own": np.ones(CASES)}}, "stay with the workers"),
        ({"views": ["edit"], "exact": True}, "cannot measure the edit view"),
    ],
)
def test_refusals(folder, client, options, message):
    with pytest.raises(cotrace.InputError, match=message):
        cotrace.cluster(folder, dask=client, **options)


def test_a_workers_message_names_the_row_and_the_flag(tmp_path, client, run):
    with (files(events(30), tmp_path) / "events-2.csv").open("a") as file:
        file.write("order 1,step 1,clerk 1,soon,1\n")
    without = run("cluster", tmp_path)
    assert run("cluster", tmp_path, "--dask", client.scheduler.address) == without
    assert without[0] == 2
    assert "of events-2.csv has 'soon'" in without[2]
    assert "--date-format" in without[2]


def test_correcting_saving_and_applying_part_by_part(folder, tmp_path, client, run):
    case = unsampled(folder)
    many, one = (
        cotrace.cluster(folder, dask=dask, k=3).merge(2, 3).move(case, to=3).rename({1: "Main"})
        for dask in (client, None)
    )
    assert_alike(many, one)
    columns = ["case", "cluster", "probability", "silhouette", "events", "duration"]
    assert many.to_frame()[columns].equals(one.to_frame()[columns])

    one.merge(2, 3).save(tmp_path / "first", report=False)
    frame = events(CASES, seed=1).with_columns(
        activity=in_one_case("new", pl.col("activity"), case)
    )
    later = files(frame, tmp_path / "later")
    words = ("assign", tmp_path / "first", later, "--no-report", "-o")
    assert run(*words, tmp_path / "one")[0] == 0
    status, out, err = run(*words, tmp_path / "many", "--dask", client.scheduler.address)
    assert (status, "Main" in out, "never saw: 'new'" in err) == (0, True, True)
    here, there = (pl.read_csv(tmp_path / name / "cases.csv") for name in ("one", "many"))
    alike = ["case", "cluster", "probability", "unfinished", "misfit"]
    assert here[alike].equals(there[alike])
    assert f"no cluster fits {here['misfit'].sum()} case" in err


def test_a_local_cluster_lasts_until_the_result_is_printed(tmp_path, client, run):
    folder = files(events(60), tmp_path)
    status, out, _ = run("cluster", folder, "-k", 2, "--explain", "--dask", "local")
    assert (status, out) == run("cluster", folder, "-k", 2, "--explain")[:2]
