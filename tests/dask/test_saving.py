"""What the workers write, also when they die or have little memory."""

import json
import os
import signal

import numpy as np
import polars as pl
import pytest

import cotrace
from tests.dask.conftest import MEMORY_LIMIT
from tests.dask.scattered import QUICK, both, contents, events, files, lines


@pytest.fixture
def results(tmp_path, client, small_samples):
    frame = events(900).with_columns(
        code=pl.when(pl.col("case") == "order 1").then(pl.lit("1.5")).otherwise(pl.lit("2")),
        **{"case:team": pl.when(pl.col("case") == "order 1").then(pl.row_index()).otherwise(0)},
    )
    return both(files(frame, tmp_path / "log"), client)


def assert_same_output(many, one, k=3):
    assert (many / "assignments.csv").read_bytes() == (one / "assignments.csv").read_bytes()
    for name in (f"cluster-{number + 1}" for number in range(k)):
        assert lines(*(many / name).iterdir()) == lines(one / f"{name}.csv")


def test_the_parts_have_the_rows_of_the_sublogs(results, tmp_path):
    many, one = results
    many.save(tmp_path / "many")
    one.save(tmp_path / "one", report=False)
    assert_same_output(tmp_path / "many", tmp_path / "one")
    summary = json.loads((tmp_path / "many" / "summary.json").read_text())
    assert (summary["cases"], summary["events"]) == (900, one.log.events)
    assert "from a sample of 600 cases" in (tmp_path / "many" / "report.html").read_text()
    assert len(cotrace.read(tmp_path / "many" / "cluster-2")) == one.sizes[1]


def test_filters_a_case_table_and_bad_rows_are_as_on_one_machine(tmp_path, client, small_samples):
    folder, cases = files(events(900), tmp_path / "log"), tmp_path / "cases.csv"
    with (folder / "events-2.csv").open("a") as file:
        file.write(",nightly job,,2024-01-01T00:00:00,\n")
    cases.write_text("id,region\n" + "".join(f"order {n},r{n % 4}\n" for n in range(5, 910)))
    options = {"where": ["region!=r1", "amount<20"], "since": "2023-12", "skip_bad_rows": True}
    many, one = both(folder, client, cases=cases, **options)
    for result, name in ((many, "many"), (one, "one")):
        result.save(tmp_path / name, report=False)
    assert_same_output(tmp_path / "many", tmp_path / "one")
    others = lines(*(tmp_path / "many" / "filtered-out").iterdir())
    assert others == lines(tmp_path / "one" / "filtered-out.csv")
    assert "row " in lines(tmp_path / "many" / "skipped-rows.csv")[0]
    for figure in ("cases", "events", "filtered_out"):
        assert many.summary()[figure] == one.summary()[figure] > 0


def test_other_formats_have_the_whole_logs_types(results, tmp_path):
    for result, name in zip(results, ("many", "one"), strict=True):
        result.save(tmp_path / name, format="parquet", one_log=True, report=False)
    parts = pl.concat(map(pl.read_parquet, (tmp_path / "many" / "clustered").iterdir()))
    whole = pl.read_parquet(tmp_path / "one" / "clustered.parquet")
    assert parts.sort("case", maintain_order=True).equals(whole.sort("case", maintain_order=True))
    results[0].save(tmp_path / "many", format="xes.gz", report=False)
    logs = list(map(cotrace.read, (tmp_path / "many").glob("cluster-*/*.xes.gz")))
    assert sum(map(len, logs)) == 900
    assert all("case:team" in log.event_attributes for log in logs)
    assert not (tmp_path / "many" / "clustered").exists()


def test_nothing_foreign_is_replaced_and_no_half_result_is_left(results, tmp_path):
    many, out = results[0], tmp_path / "out"
    many.save(out, report=False)
    before = contents(tmp_path)

    def cancel(stage, share):
        if stage == "writing" and share:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        many.save(out, format="xes", report=False, progress=cancel)
    with pytest.raises(cotrace.InputError, match="is the input"):
        cotrace.cluster(out / "cluster-1", **QUICK).save(out)
    assert contents(tmp_path) == before
    (out / "cluster-2" / "notes.txt").write_text("mine")
    with pytest.raises(cotrace.InputError, match="cluster-2 was changed"):
        many.save(out, report=False)
    assert (out / "cluster-2" / "notes.txt").read_text() == "mine"


@pytest.mark.slow
def test_killed_workers_change_nothing(tmp_path, client, small_samples):
    folder, stages = files(events(1500), tmp_path / "log"), {"sampling", "writing"}

    def kill(stage, share):
        """End the worker that holds the most, when a stage's tasks have just been sent."""
        if stage in stages:
            stages.remove(stage)
            client.wait_for_workers(2)
            held, processes = client.has_what(), client.run(os.getpid)
            os.kill(processes[max(held, key=lambda worker: len(held[worker]))], signal.SIGKILL)

    result = cotrace.cluster(folder, dask=client, progress=kill, **QUICK)
    result.save(tmp_path / "many", report=False, progress=kill)
    cotrace.cluster(folder, **QUICK).save(tmp_path / "one", report=False)
    assert not stages
    assert_same_output(tmp_path / "many", tmp_path / "one")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["log", "many", "one"]
    client.wait_for_workers(2)


@pytest.mark.slow
def test_a_file_that_changed_is_not_read_again(tmp_path, client, small_samples):
    folder = files(events(100), tmp_path / "log")
    result = cotrace.cluster(folder, dask=client, **QUICK)
    files(events(101), folder)
    client.restart_workers(list(client.nthreads()))
    with pytest.raises(cotrace.InputError, match=r"events-\d\.csv changed while"):
        result.save(tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["log"]


@pytest.mark.slow
def test_a_log_larger_than_a_workers_memory(tmp_path, client):
    frame, folder = events(60_000), tmp_path / "log"
    folder.mkdir()
    rng = np.random.default_rng(0)
    for number, rows in enumerate(frame.iter_slices(6000)):
        noise = pl.Series([rng.bytes(1150) for _ in range(rows.height)]).bin.encode("hex")
        rows.with_columns(note=noise).write_csv(folder / f"{number}.csv")
    size, workers = sum(path.stat().st_size for path in folder.iterdir()), client.run(os.getpid)
    assert size > MEMORY_LIMIT
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cotrace.dask.backend.MEASURED", 1000)
        result = cotrace.cluster(folder, dask=client, **QUICK)
    result.save(tmp_path / "out", report=False)
    np.testing.assert_array_equal(result.labels, cotrace.cluster(frame, **QUICK).labels)
    assert sum(path.stat().st_size for path in tmp_path.glob("out/*/*")) >= size
    assert client.run(os.getpid) == workers
    for path in tmp_path.rglob("*.csv"):
        path.unlink()


def test_the_table_of_cases_can_be_a_dataframe(tmp_path, client, small_samples):
    regions = pl.DataFrame({"id": [f"order {n}" for n in range(300)], "region": ["n", "s"] * 150})
    many, one = both(files(events(300), tmp_path / "log"), client, cases=regions, where="region=n")
    assert sum(many.sizes) == sum(one.sizes) == 150
