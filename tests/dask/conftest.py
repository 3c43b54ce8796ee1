import os
from importlib import import_module
from unittest import mock

import pytest

distributed = pytest.importorskip("distributed")

MEMORY_LIMIT = 500_000_000


@pytest.fixture(scope="package")
def client(tmp_path_factory):
    """Two worker processes on loopback, which their nannies restart."""
    from cotrace.dask.local import loopback_cluster

    details = {"memory_limit": MEMORY_LIMIT, "local_directory": tmp_path_factory.mktemp("spill")}
    with (
        mock.patch.dict(os.environ),  # a nanny sets its workers' variables in this process
        loopback_cluster(2, **details) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def small_samples(monkeypatch):
    """Let a log of a few thousand cases be a large one, in three parts."""
    searches = ("clustering.behaviour.sample", "clustering.saved")
    for module in ("metrics.silhouette", "dask.backend", *searches):
        monkeypatch.setattr(f"cotrace.{module}.MEASURED", 600)
    for module in ("metrics.silhouette", "clustering.sample"):
        monkeypatch.setattr(import_module(f"cotrace.{module}"), "EXACT_UP_TO", 300)
    monkeypatch.setattr("cotrace.dask.loading._part_count", lambda *_: 3)
