"""How well `cotrace.changes` finds known changes, how often it errs, and its time beside pm4py's.

    python changes.py [generated] [joined] [public] [pm4py]

`public` and `pm4py` take the benchmark of Adams et al. (PVLDB 16(8), 2023) from the folder `drift`
of COTRACE_LOGS. Its rule counts a detection within 200 cases of a change, once.
"""

import logging
import sys
import time
from itertools import permutations

import numpy as np
import pandas as pd

import cotrace
from changes_logs import STORIES, told
from cotrace._utils.text import table
from harness import public_log

HELD_OUT_SEEDS = range(3000, 3025)
"""The method was developed on logs with seeds under 3,000."""
JOINED = ("sepsis", "helpdesk", "receipt", "repair", "bpic13_closed", "bpic20_prepaid")
PM4PY_NAMES = {
    "case": "case:concept:name",
    "activity": "concept:name",
    "timestamp": "time:timestamp",
}


def positions(events):
    return cotrace.changes(events)["position"].tolist()


def score(found, true, lag):
    """The changes that have a detection of their own within `lag`, the detections, the changes."""
    unused, hits = sorted(found), 0
    for change in true:
        if near := [position for position in unused if abs(position - change) <= lag]:
            unused.remove(near[0])
            hits += 1
    return np.array([hits, len(found), len(true)])


def f1(hits, found, true):
    return 2 * hits / (found + true) if true else np.nan


def in_turn(events, cases):
    """These cases a day apart in this order, with a second between events."""
    day = events["case"].map(pd.Series(range(len(cases)), cases))
    seconds = day * 86_400 + events.groupby("case").cumcount()
    return events.assign(timestamp=pd.to_datetime(seconds + 1e9, unit="s", utc=True))


def generated():
    """A detection counts within a fortieth of the log, 10 cases, or a quarter of a passage."""
    rows = []
    for name, story in STORIES.items():
        lag = max(sum(story.cases) // 40, 10, story.passage // 4)
        found = (positions(told(story, seed)) for seed in HELD_OUT_SEEDS)
        hits, detections, changes = sum(score(each, story.changes, lag) for each in found).tolist()
        rows.append((name, changes, hits, detections - hits, f1(hits, detections, changes)))
    print(table(("logs", "changes", "found", "false", "F1"), rows))


def joined():
    """Each pair of real logs end to end, with their own times, and the miss at the seam."""
    logs = {}
    for name in JOINED:
        events = cotrace.read(public_log(name)).to_dataframe()[list(PM4PY_NAMES.values())]
        logs[name] = events.set_axis(list(PM4PY_NAMES), axis=1)
    misses = []
    for first, second in permutations(logs.values(), 2):
        last_start = first.groupby("case")["timestamp"].min().max()
        shift = last_start - second["timestamp"].min() + pd.Timedelta(hours=1)
        later = second.assign(case="+" + second["case"], timestamp=second["timestamp"] + shift)
        found = np.array(positions(pd.concat([first, later])))
        misses.append(np.abs(found - first["case"].nunique()).min(initial=len(first)))
    print(f"{len(misses)} seams: {misses.count(0)} to the case, the worst off by {max(misses)}")


def benchmark():
    folder = public_log("drift.").with_name("drift")
    for log in pd.read_csv(folder / "truth.csv", dtype=str).itertuples():
        events = pd.read_parquet(folder / f"{log.name}.parquet")
        yield log.source, events, list(map(int, log.change_points.split()))


def public():
    """A false alarm is any change in the same log with its cases shuffled."""
    totals, rng = {}, np.random.default_rng(1)
    for source, events, true in benchmark():
        shuffled = in_turn(events, rng.permutation(events["case"].unique()))
        figures = [*score(positions(events), true, 200), bool(positions(shuffled)), 1]
        for key in (source, "all"):
            totals[key] = totals.get(key, 0) + np.array(figures)
    rows = [(key, *row.tolist(), f1(*row[:3])) for key, row in sorted(totals.items())]
    print(table(("source", "hits", "found", "true", "false alarms", "logs", "F1"), rows))


def beside_pm4py():
    """Both with their defaults on every fifth log, from a DataFrame, in seconds of CPU."""
    from pm4py.algo.concept_drift import algorithm

    def by_pm4py(events):
        _, times, _ = algorithm.apply(events.rename(columns=PM4PY_NAMES))
        starts = sorted(start.timestamp() for start in events.groupby("case")["timestamp"].min())
        return np.searchsorted(starts, times).tolist()

    logs, rows = list(benchmark())[::5], []
    for name, find in (("cotrace", positions), ("pm4py", by_pm4py)):
        find(logs[1][1])  # the imports are not timed
        start = time.process_time()
        total = sum(score(find(events), true, 200) for _, events, true in logs)
        rows.append((name, f1(*total), (time.process_time() - start) / len(logs)))
    print(table((f"{len(logs)} logs", "F1", "seconds a log"), rows))


if __name__ == "__main__":
    logging.getLogger("cotrace").setLevel(logging.ERROR)
    parts = {"generated": generated, "joined": joined, "public": public, "pm4py": beside_pm4py}
    for part in sys.argv[1:] or parts:
        parts[part]()
