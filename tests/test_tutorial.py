"""What the tutorial says of its example is so. `test_docs.py` runs its commands."""

from pathlib import Path

import pytest

import cotrace

ROOT = Path(__file__).parents[1]
PAGE = " ".join((ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8").split())
READING = {
    "case_column": "Order No.",
    "activity_column": "Step",
    "resource_column": "Changed by",
    "skip_bad_rows": True,
    "cases": ROOT / "examples" / "order-details.csv.gz",
    "where": "Channel!=test",
}


@pytest.fixture(scope="module")
def log():
    return cotrace.read(ROOT / "examples" / "february.csv.gz", **READING)


def test_the_clusters_and_the_second_month(log):
    february = cotrace.cluster(log)
    stock, built, reminded, refunded = february.sizes
    assert f"{stock} orders from stock, {built} that are built to order, {reminded} that" in PAGE
    assert f"{refunded} that were refunded" in PAGE
    assert february.names[1:] == ["with Build", "with Send reminder", "with Refund"]

    march = february.apply(ROOT / "examples" / "march.csv.gz", **READING)
    before, after = (result.sizes[3] / sum(result.sizes) for result in (february, march))
    assert f"from {before:.0%} to {after:.0%}" in PAGE
    assert "Ask supplier" in str(march)

    odd = cotrace.outliers(log).head(10)
    assert odd["reason"].str.contains("Receive payment").sum() >= 3


def test_both_ways_to_steer(log):
    table = cotrace.examples(log, n=12)
    table["cluster"] = table["steps"].str.contains("Send reminder|Refund")
    assert "{} are smooth, and {} are".format(*cotrace.cluster(log, examples=table).sizes) in PAGE

    grouped = cotrace.read(log, group=dict.fromkeys(["Pick items", "Pack", "Ship"], "Deliver"))
    ignored = ["Send *", "Receive payment", "Hand to collector", "Write off"]
    warehouse = cotrace.cluster(grouped, ignore=ignored)
    for sublog in warehouse.sublogs():
        reminded = sum("Send reminder" in sublog.traces.named(c) for c in range(len(sublog)))
        assert reminded < len(sublog) / 2
