"""Evaluating a 4-way split: cotrace against pm4py alone, in time and in the figures they give.

    PYTHONHASHSEED=0 python benchmarks/models.py [speed] [agreement]

Both sides start from a log in memory, with their imports done. cotrace's time includes the
silhouette and the whole log's model, which pm4py is spared.
"""

import os
import sys
from functools import partial

os.environ["PM4PY_SHOW_PROGRESS_BAR"] = "False"

import numpy as np
import pm4py
from pm4py.objects.log.obj import Event, EventLog, Trace

import cotrace
from cotrace._utils.text import table
from harness import QUALITY_SET, public_log, timed

MINERS = {
    "inductive": partial(pm4py.discover_petri_net_inductive, noise_threshold=0.2),
    "heuristics": pm4py.discover_petri_net_heuristics,
    "alpha": pm4py.discover_petri_net_alpha,
}
AGREEMENT_CASES = 400


def event_logs(log, labels):
    """Each cluster as pm4py's EventLog."""

    def trace(case):
        return Trace(Event({"concept:name": name}) for name in log.traces.named(case))

    return [EventLog(map(trace, np.flatnonzero(labels == c))) for c in np.unique(labels)]


def by_pm4py(sublogs, miner):
    """Fitness and precision, a row for each cluster."""
    found = []
    for sublog in sublogs:
        model = MINERS[miner](sublog)
        fitness = pm4py.fitness_token_based_replay(sublog, *model)["log_fitness"]
        found.append((fitness, pm4py.precision_token_based_replay(sublog, *model)))
    return np.array(found)


def gaps(evaluation, theirs):
    """The differences in fitness and precision, a row for each cluster.

    The second is NaN for a net in which no activity can start, since cotrace gives it no precision.
    """
    replays = [cluster.model.conformance for cluster in evaluation.clusters]
    ours = np.array([(each.fitness, each.precision) for each in replays], dtype=float)
    return np.abs(ours - theirs)


def speed():
    rows = []
    for name in ("sepsis", "bpic13_incidents", "receipt"):
        log = cotrace.read(public_log(name))
        labels = np.asarray(cotrace.cluster(log, k=4, select="silhouette").labels)
        ours, evaluation = timed(partial(cotrace.evaluate, log, labels), repeats=3)
        peer, theirs = timed(partial(by_pm4py, event_logs(log, labels), "inductive"))
        rows.append([name, ours, peer, round(peer / ours), *gaps(evaluation, theirs).max(axis=0)])
    return table(["log", "cotrace s", "pm4py s", "times", "fitness gap", "precision gap"], rows)


def agreement():
    found = {miner: [] for miner in MINERS}
    for name in (*QUALITY_SET, "etm", "reviewing", "bpic13_incidents", "road_traffic"):
        log = cotrace.read(public_log(name))
        log = log.take(np.random.default_rng(0).permutation(len(log))[:AGREEMENT_CASES])
        labels = np.asarray(cotrace.cluster(log, k=4, select="silhouette").labels)
        for miner in MINERS:
            evaluation = cotrace.evaluate(log, labels, miner=miner)
            found[miner].extend(gaps(evaluation, by_pm4py(event_logs(log, labels), miner)))
    rows = []
    for miner, each in found.items():
        larger = np.max(each, axis=1)
        counts = [len(each), int((larger < 1e-9).sum()), int(np.isnan(larger).sum())]
        rows.append([miner, *counts, *np.nanmax(each, axis=0)])
    header = ["miner", "nets", "equal", "no precision", "fitness gap", "precision gap"]
    return table(header, rows)


if __name__ == "__main__":
    for part in (speed, agreement):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(part(), end="\n\n", flush=True)
