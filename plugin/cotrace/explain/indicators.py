"""The old names of the measures, until their callers have moved."""

from collections.abc import Sequence
from typing import Any

from cotrace.clustering.partition import Clustering
from cotrace.explain import measured
from cotrace.explain.measured import Measured
from cotrace.traits.measures import decide

__all__ = ["Measured", "indicators", "measure_clusters"]
indicators = decide


def measure_clusters(backend: Any, partition: Any, texts: Sequence[str]) -> list[Measured]:
    """Each cluster's figures."""
    from cotrace.clustering.options import ClusterOptions

    split = {partition.k: partition}
    run = Clustering(
        log=backend.log,
        backend=backend,
        options=ClusterOptions(),
        partitions=split,
        k=partition.k,
        views=(),
        sample=partition.labels,
    )
    return measured.measure_clusters(run, decide(backend.log, texts))
