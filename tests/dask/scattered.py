"""Made-up logs whose cases are scattered over several files."""

import numpy as np
import polars as pl

import cotrace

QUICK = {"k": 3, "sample": 200}


def events(cases, seed=0):
    """Three kinds of cases, in rows by time. Hours tie often, so the rows' order matters."""
    rng = np.random.default_rng(seed)
    kinds = rng.choice(3, cases, p=[0.5, 0.3, 0.2])
    case = np.repeat(np.arange(cases), 2 + kinds + rng.integers(3, size=cases))
    hours = rng.integers(9000, size=cases)[case] + rng.integers(3 + 2000 * kinds[case])
    columns = {
        "case": case,
        "activity": 3 * kinds[case] + rng.integers(5, size=len(case)),
        "resource": kinds[case] + rng.integers(4, size=len(case)),
        "timestamp": 1_700_000_000 + 3600 * hours,
        "amount": np.round(rng.lognormal(kinds, 0.5), 2)[case],
    }
    frame = pl.DataFrame(columns).sort("timestamp", maintain_order=True)
    return frame.with_columns(
        pl.format("order {}", "case").alias("case"),
        pl.format("step {}", "activity").alias("activity"),
        pl.format("clerk {}", "resource").alias("resource"),
        pl.from_epoch("timestamp"),
    )


def files(frame, folder, count=4, suffix=".csv"):
    """Cut the rows into files, and give their folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, rows in enumerate(frame.iter_slices(-(-frame.height // count)), 1):
        write = rows.write_csv if suffix == ".csv" else rows.write_parquet
        write(folder / f"events-{number}{suffix}")
    return folder


def both(source, client, **options):
    """The results with Dask and without, once their labels and figures have proved equal."""
    options = QUICK | options
    many, one = (cotrace.cluster(source, dask=dask, **options) for dask in (client, None))
    assert_alike(many, one)
    return many, one


def assert_alike(many, one):
    np.testing.assert_array_equal(many.labels, one.labels)
    assert many.sizes == one.sizes
    assert many.log.roles == one.log.roles
    assert many.log.notices == one.log.notices
    assert many.clustering.views == one.clustering.views
    np.testing.assert_allclose(list(many.scores.values()), list(one.scores.values()), atol=1e-6)


def lines(*paths):
    """The rows of CSV files, sorted, without the headers."""
    return sorted(line for path in paths for line in path.read_text().splitlines()[1:])


def contents(folder):
    """Everything in a folder, hidden or not."""
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}
