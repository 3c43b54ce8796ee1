"""Made-up logs and splits, so that a test knows what the explanation should say."""

from datetime import UTC, datetime, timedelta

import numpy as np

from cotrace._utils.arrays import offsets_of
from cotrace.clustering.backend import Backend
from cotrace.clustering.options import ClusterOptions
from cotrace.clustering.partition import Clustering, Partition
from cotrace.explain.explanation import Explanation
from cotrace.io.assemble import Contents, assemble
from cotrace.io.options import RoleOptions
from cotrace.log.columns import Column

START = datetime(2025, 1, 1, tzinfo=UTC).replace(tzinfo=None)


def log_of(traces, cases=None, **roles):
    """An event is an activity's name, or a dictionary in which `hour` gives its time."""
    events = [e if isinstance(e, dict) else {"concept:name": e} for trace in traces for e in trace]
    cases = [{"concept:name": f"c{n}", **c} for n, c in enumerate(cases or [{}] * len(traces))]
    times = [START + timedelta(hours=e["hour"]) if "hour" in e else None for e in events]
    attributes = _columns(cases)
    contents = Contents(
        ids=attributes["concept:name"],
        offsets=offsets_of(np.array([len(trace) for trace in traces])),
        times=np.array(times, "datetime64[us]"),
        event_attributes=_columns(events),
        case_attributes=attributes,
    )
    return assemble(contents, RoleOptions(**roles))


def timed(activities, hours, **attributes):
    return [
        {"concept:name": activity, "hour": hour, **attributes}
        for activity, hour in zip(activities, hours, strict=True)
    ]


def clustering_of(log, labels, **options):
    """The split with these labels, from 0, as if the user had given it but named no cluster."""
    partition = Partition.of(np.array(labels))
    return Clustering(
        log=log,
        backend=Backend(log),
        options=ClusterOptions(**options),
        partitions={partition.k: partition},
        k=partition.k,
        views=(),
        sample=np.arange(len(log)),
        origin="labels",
    )


def explained(*groups, cases=None, **options):
    """The explanation of a split into these groups of traces."""
    traces = [trace for group in groups for trace in group]
    labels = np.repeat(range(len(groups)), [len(group) for group in groups])
    return Explanation(clustering_of(log_of(traces, cases), labels, **options))


def _columns(rows):
    keys = dict.fromkeys(key for row in rows for key in row if key != "hour")
    return {key: Column.of(str(row[key]) if key in row else None for row in rows) for key in keys}
