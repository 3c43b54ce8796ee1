"""The features that `everything.py` times: each one's form in every interface, and its peers.

A call is prepared in a folder that holds the log in each format. What it takes to prepare is not
timed, so Python calls and their peers start from a log in memory, with their imports done.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

import cotrace

Prepare = Callable[[], Callable[[], Any]]
QUERIES = 100
SINCE = "2024-01-01"


@dataclass(frozen=True)
class Feature:
    """`command` follows `cotrace`; `plugin` is a call in a ProM script on `log` and `options`.

    `quadratic` peers hold an n × n matrix, and are run on the small log alone.
    """

    python: Prepare
    command: str = ""
    plugin: str = ""
    peers: Mapping[str, Prepare] = field(default_factory=dict)
    quadratic: bool = False


def log():
    return cotrace.read("log.parquet")


def few():
    """A few cases, on which a call is tried first so that its imports are done."""
    return log().take(np.arange(100))


def labels():
    return cotrace.cluster(log(), k=4).labels


def file_work(side, source, target=""):
    import reading

    return reading.prepared(side, Path(source), target)


def clustering(**options):
    if options.get("select") != "models":  # whose workers' start is part of its time
        cotrace.cluster(few(), **options)
    return partial(cotrace.cluster, log(), **options)


def pm4py_clustering(*ks):
    import pm4py
    from sklearn.cluster import KMeans

    list(pm4py.cluster_log(few().to_pm4py(), KMeans(2, random_state=0)))
    events = log().to_pm4py()
    return lambda: [list(pm4py.cluster_log(events, KMeans(k, random_state=0))) for k in ks]


def dense_cotraining():
    import kmedoids  # noqa: F401
    import sklearn.metrics  # noqa: F401

    from dense import dense

    return partial(dense, log(), 0)


def scipy_hierarchy():
    from hierarchical import peer

    return partial(peer, log())


def asking():
    cotrace.examples(few())
    return partial(cotrace.examples, log())


def steering():
    cotrace.cluster(log(), examples="answers.csv")
    return partial(cotrace.cluster, log(), examples="answers.csv")


def finding_changes():
    cotrace.changes(few())
    return partial(cotrace.changes, log())


def summarizing():
    cotrace.summarize(few(), topics=2)
    return partial(cotrace.summarize, log(), topics=10)


def searching():
    index = cotrace.TraceIndex(log())
    return partial(index.nearest_each, index.log.case_ids[:QUERIES], 10)


def rapidfuzz_searching():
    from search import Peer

    peer = Peer(log())
    return lambda: [peer.on_variants(None, case) for case in range(QUERIES)]


def assigning():
    cotrace.load("split").apply(few())
    return partial(cotrace.load("split").apply, log())


def ranking():
    cotrace.outliers(few())
    return partial(cotrace.outliers, log())


def explaining_any_split():
    whole, split = log(), labels()
    return lambda: cotrace.from_labels(whole, split).explain()


def filtering():
    return partial(cotrace.read, log(), since=SINCE)


def evaluating():
    cotrace.evaluate(log().take([0, 1]), [1, 2])  # starts the miners' processes
    return partial(cotrace.evaluate, log(), labels())


def pm4py_evaluating():
    from models import by_pm4py, event_logs

    return partial(by_pm4py, event_logs(log(), labels()), "inductive")


def explaining():
    return cotrace.cluster(log(), k=4).explain


def reporting():
    result = cotrace.cluster(log(), k=4)
    result.explain()
    return result.report


def _file_features():
    xes = "r4pm" if find_spec("r4pm") else "pm4py"
    readers = {"xes": xes, "mxml": None, "csv": "pm4py", "parquet": "pm4py", "xlsx": "pm4py"}
    for suffix, peer in readers.items():
        source = f"log.{suffix}"
        peers = {peer: partial(file_work, peer, source)} if peer else {}
        command = f"convert {source} out.parquet"
        yield f"read {suffix}", Feature(partial(file_work, "cotrace", source), command, peers=peers)
    writers = {"xes": "r4pm", "csv": "polars", "parquet": "polars", "xlsx": "polars"}
    for suffix, peer in writers.items():
        files = (f"log.{suffix}", f"out.{suffix}")
        peers = {peer: partial(file_work, peer, *files)} if find_spec(peer) else {}
        command = f"convert {' '.join(files)}"
        yield (
            f"write {suffix}",
            Feature(partial(file_work, "cotrace", *files), command, peers=peers),
        )


def _method(peers, *, quadratic=False, plugin="cotrace_cluster", **options):
    flags = " ".join(f"{'-' if name == 'k' else '--'}{name} {v}" for name, v in options.items())
    typed = {name: value for name, value in options.items() if value != "hierarchical"}
    sets = "".join(f'.set("{name}", "{value}")' for name, value in typed.items())
    command = f"cluster log.parquet {flags} -o out --no-report"
    call = f"{plugin}(log, options{sets})"
    return Feature(partial(clustering, **options), command, call, peers, quadratic)


_PM4PY = {"pm4py": partial(pm4py_clustering, 4)}
FEATURES = {
    **dict(_file_features()),
    "default": _method(_PM4PY, k=4),
    "choosing k": _method({"pm4py": partial(pm4py_clustering, 2, 3, 4, 5, 6)}),
    "ask for examples": Feature(asking, "examples log.parquet -o out.csv"),
    "learn from examples": Feature(
        steering, "cluster log.parquet --examples answers.csv -o out --no-report"
    ),
    "changes": Feature(finding_changes, "changes log.parquet"),
    "select by silhouette": _method(_PM4PY, k=4, select="silhouette"),
    "paper": _method({"dense": dense_cotraining}, quadratic=True, k=4, method="paper"),
    "joint": _method(_PM4PY, k=4, method="joint"),
    "ensemble": _method(_PM4PY, k=4, method="ensemble"),
    "hierarchical": _method(
        {"scipy": scipy_hierarchy},
        quadratic=True,
        plugin="cotrace_cluster_by_edit_distance",
        k=4,
        method="hierarchical",
    ),
    "summarize": Feature(
        summarizing,
        "summarize log.parquet --topics 10",
        'cotrace_summarize(log, options.set("topics", "10"))',
    ),
    "search": Feature(
        searching,
        "search log.parquet --queries queries.txt --nearest 10",
        'cotrace_search(log, options.set("case", "case 0").set("nearest", "10"))',
        {"RapidFuzz": rapidfuzz_searching},
    ),
    "evaluate": Feature(
        evaluating, "evaluate log.parquet split/assignments.csv", peers={"pm4py": pm4py_evaluating}
    ),
    "select by models": _method({}, k=4, select="models"),
    "filter": Feature(filtering, f"convert log.parquet out.parquet --since {SINCE}"),
    "assign": Feature(assigning, "assign split log.parquet -o out --no-report"),
    "outliers": Feature(ranking, "outliers log.parquet"),
    "any split": Feature(explaining_any_split, "report log.parquet split/assignments.csv -o out"),
    "explain": Feature(explaining, "cluster log.parquet -k 4 --explain"),
    "report": Feature(reporting, "cluster log.parquet -k 4 -o out"),
}
